#include "core/os/file.hpp"

#include <algorithm>
#include <array>

#include "core/os/paths.hpp"
#include "core/os/windows/win32.hpp"

namespace tapibench::os {
namespace {

constexpr DWORD kBoth = GENERIC_READ | GENERIC_WRITE;

File open_file(const std::string& path, DWORD access, DWORD creation, DWORD flags = FILE_ATTRIBUTE_NORMAL) {
  const std::wstring wide = widen(path);
  HANDLE handle = ::CreateFileW(wide.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                nullptr, creation, flags, nullptr);
  if (handle != INVALID_HANDLE_VALUE) return own(handle);
  const DWORD error = ::GetLastError();
  const DWORD attributes = ::GetFileAttributesW(wide.c_str());
  if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0)
    throw std::system_error(
        std::make_error_code(creation == CREATE_NEW ? std::errc::file_exists : std::errc::is_a_directory));
  fail(error);
}

/// As much of `size` as one call moves.
DWORD portion(size_t size) { return static_cast<DWORD>(std::min<size_t>(size, 1 << 24)); }

DWORD high_half(uint64_t number) { return static_cast<DWORD>(number >> 32); }

void set_end(const File& file, uint64_t size) {
  LARGE_INTEGER end{};
  end.QuadPart = static_cast<LONGLONG>(size);
  check(::SetFilePointerEx(handle_of(file), end, nullptr, FILE_BEGIN));
  check(::SetEndOfFile(handle_of(file)));
}

void* map(HANDLE file, uint64_t offset, size_t size) {
  const uint64_t end = offset + size;
  const File section = own(
      ::CreateFileMappingW(file, nullptr, PAGE_READWRITE, high_half(end), static_cast<DWORD>(end), nullptr));
  void* const data = ::MapViewOfFile(handle_of(section), FILE_MAP_WRITE, high_half(offset),
                                     static_cast<DWORD>(offset), size);
  if (data == nullptr) fail();
  return data;
}

/// A console shows bytes in its own code page, but characters as they are.
bool write_to_console(HANDLE handle, std::string_view bytes) {
  if (DWORD mode = 0; ::GetFileType(handle) != FILE_TYPE_CHAR || ::GetConsoleMode(handle, &mode) == FALSE)
    return false;
  const std::wstring text = widen(bytes.data(), bytes.size());
  for (DWORD at = 0, written = 0; at < text.size(); at += written)
    check(::WriteConsoleW(handle, text.data() + at, portion(text.size() - at), &written, nullptr));
  return true;
}

}  // namespace

File::File(const std::string& path, Mode mode) {
  constexpr std::array<std::pair<DWORD, DWORD>, 6> kWays = {
      {{GENERIC_READ, OPEN_EXISTING},
       {GENERIC_READ, OPEN_EXISTING},
       {GENERIC_WRITE, OPEN_EXISTING},
       {kBoth, OPEN_EXISTING},
       {kBoth, CREATE_NEW},
       {FILE_APPEND_DATA | FILE_READ_ATTRIBUTES, OPEN_ALWAYS}}};
  const auto [access, creation] = kWays.at(static_cast<size_t>(mode));
  *this = open_file(path, access, creation);
}

File::~File() {
  if (*this) ::CloseHandle(handle_of(*this));
}

File File::anonymous() {
  const std::string path = temporary_folder() + "/" + unique_name();
  try {
    return open_file(path, kBoth, CREATE_NEW, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot create " + path);
  }
}

File File::inherited(Handle handle) {
  check(::SetHandleInformation(reinterpret_cast<HANDLE>(handle), HANDLE_FLAG_INHERIT, 0));
  return File(handle);
}

uint64_t File::size() const {
  LARGE_INTEGER size{};
  if (::GetFileType(handle_of(*this)) == FILE_TYPE_DISK) check(::GetFileSizeEx(handle_of(*this), &size));
  return static_cast<uint64_t>(size.QuadPart);
}

void File::write(std::string_view bytes) const {
  if (write_to_console(handle_of(*this), bytes)) return;
  for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written))
    check(::WriteFile(handle_of(*this), bytes.data(), portion(bytes.size()), &written, nullptr));
}

size_t File::read(void* into, size_t size) const {
  DWORD got = 0;
  if (::ReadFile(handle_of(*this), into, portion(size), &got, nullptr) == FALSE &&
      ::GetLastError() != ERROR_BROKEN_PIPE)
    fail();
  return got;
}

void File::read_at(uint64_t offset, void* into, size_t size) const {
  for (size_t done = 0; done < size;) {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset + done);
    place.OffsetHigh = high_half(offset + done);
    DWORD got = 0;
    check(::ReadFile(handle_of(*this), static_cast<char*>(into) + done, portion(size - done), &got, &place));
    if (got == 0) fail(ERROR_HANDLE_EOF);
    done += got;
  }
}

std::optional<size_t> File::await(void* into, size_t size, std::optional<int> wait_ms) const {
  const File finished = own(::CreateEventW(nullptr, TRUE, FALSE, nullptr));
  OVERLAPPED request{};
  request.hEvent = handle_of(finished);
  if (::ReadFile(handle_of(*this), into, portion(size), nullptr, &request) == FALSE) {
    if (::GetLastError() == ERROR_BROKEN_PIPE) return 0;
    if (::GetLastError() != ERROR_IO_PENDING) fail();
    if (::WaitForSingleObject(request.hEvent, wait_ms ? static_cast<DWORD>(*wait_ms) : INFINITE) !=
        WAIT_OBJECT_0)
      ::CancelIoEx(handle_of(*this), &request);
  }
  DWORD got = 0;
  if (::GetOverlappedResult(handle_of(*this), &request, &got, TRUE) != FALSE) return got;
  if (::GetLastError() == ERROR_OPERATION_ABORTED) return std::nullopt;
  if (::GetLastError() != ERROR_BROKEN_PIPE) fail();
  return 0;
}

void File::clear() const { set_end(*this, 0); }

void File::reserve(uint64_t offset, size_t size) const { set_end(*this, offset + size); }

bool File::try_lock() const {
  OVERLAPPED start{};
  return ::LockFileEx(handle_of(*this), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                      &start) != FALSE;
}

void File::flush() const { check(::FlushFileBuffers(handle_of(*this))); }

// Only a named pipe can be waited on for a limited time.
Pipe::Pipe() {
  constexpr DWORD kBufferBytes = 4096;
  const std::string name = R"(\\.\pipe\)" + unique_name();
  reader = own(::CreateNamedPipeW(widen(name).c_str(),
                                  PIPE_ACCESS_INBOUND | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                  PIPE_REJECT_REMOTE_CLIENTS, 1, kBufferBytes, kBufferBytes, 0, nullptr));
  writer = File(name, File::Mode::kWrite);
}

Mapping::Mapping(size_t size) : data_(map(INVALID_HANDLE_VALUE, 0, size)), size_(size) {}

Mapping::Mapping(const File& file, uint64_t offset, size_t size)
    : data_(map(handle_of(file), offset, size)), size_(size) {}

Mapping::~Mapping() {
  if (data_ != nullptr) ::UnmapViewOfFile(data_);
}

void rename(const std::string& from, const std::string& to) {
  check(::MoveFileExW(widen(from).c_str(), widen(to).c_str(), MOVEFILE_REPLACE_EXISTING));
}

uint64_t free_bytes(const std::string& folder) {
  ULARGE_INTEGER bytes{};
  check(::GetDiskFreeSpaceExW(widen(folder).c_str(), &bytes, nullptr, nullptr));
  return bytes.QuadPart;
}

}  // namespace tapibench::os
