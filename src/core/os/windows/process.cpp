#include "core/os/process.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "core/os/windows/win32.hpp"

namespace tapibench::os {
namespace {

std::atomic<bool> interrupt_flag{false};

HANDLE as_handle(intptr_t number) { return reinterpret_cast<HANDLE>(number); }

BOOL WINAPI note_interrupt(DWORD event) {
  interrupt_flag = true;
  // After any other event, such as a window's closing, the process is ended as soon as this returns.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) ::Sleep(INFINITE);
  return TRUE;
}

/// As the C library takes a command line apart: backslashes count double only before a quote.
std::string in_quotes(const std::string& word) {
  std::string text = "\"";
  size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') text.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    text += c;
  }
  return text.append(backslashes, '\\') + '"';
}

std::wstring command_line(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& word : command) {
    line += line.empty() ? "" : " ";
    line += word.empty() || word.find_first_of(" \t\n\"") != std::string::npos ? in_quotes(word) : word;
  }
  return widen(line);
}

std::wstring block_of(const Environment& environment) {
  std::wstring block;
  for (const auto& [key, value] : environment)
    block.append(widen(key)).append(L"=").append(widen(value)) += L'\0';
  return block + L'\0';
}

/// A job ends its processes when its last handle closes, as it does however this process ends.
File make_job(bool holds_descendants) {
  File job = own(::CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | (holds_descendants ? JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
                                                              : JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK);
  check(::SetInformationJobObject(handle_of(job), JobObjectExtendedLimitInformation, &limits, sizeof limits));
  return job;
}

/// What a child starts with: its streams, its other files and nothing else, and its place in a job.
class Start {
 public:
  Start(const Child::Files& files, HANDLE job) : job_(job) {
    info_.StartupInfo.cb = sizeof info_;
    info_.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    info_.StartupInfo.hStdInput = hand_over(files.in, STD_INPUT_HANDLE);
    info_.StartupInfo.hStdOutput = hand_over(files.out, STD_OUTPUT_HANDLE);
    info_.StartupInfo.hStdError = hand_over(files.error, STD_ERROR_HANDLE);
    for (const File* file : files.others) hand_over(file, 0);

    SIZE_T size = 0;
    ::InitializeProcThreadAttributeList(nullptr, 2, 0, &size);
    attributes_.resize(size);
    info_.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes_.data());
    check(::InitializeProcThreadAttributeList(info_.lpAttributeList, 2, 0, &size));
    constexpr DWORD_PTR kJobList = 0x2000D;  // PROC_THREAD_ATTRIBUTE_JOB_LIST, which MinGW lacks.
    add(kJobList, &job_, 1);
    if (!handles_.empty()) add(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles_.data(), handles_.size());
  }
  Start(const Start&) = delete;
  Start& operator=(const Start&) = delete;
  ~Start() { ::DeleteProcThreadAttributeList(info_.lpAttributeList); }

  STARTUPINFOW* info() { return &info_.StartupInfo; }

 private:
  HANDLE hand_over(const File* file, DWORD otherwise) {
    HANDLE handle = file != nullptr ? handle_of(*file) : ::GetStdHandle(otherwise);
    if (::SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) == FALSE) return nullptr;
    if (std::count(handles_.begin(), handles_.end(), handle) == 0) handles_.push_back(handle);
    return handle;
  }

  void add(DWORD_PTR attribute, HANDLE* handles, size_t count) const {
    check(::UpdateProcThreadAttribute(info_.lpAttributeList, 0, attribute, handles, count * sizeof(HANDLE),
                                      nullptr, nullptr));
  }

  HANDLE job_;
  std::vector<HANDLE> handles_;
  std::vector<char> attributes_;
  STARTUPINFOEXW info_{};
};

Ending ending_of(DWORD code) {
  static const std::map<DWORD, const char*> names = {
      {0xC0000005, "access violation"},       {0xC000001D, "illegal instruction"},
      {0xC00000FD, "stack overflow"},         {0xC0000135, "a DLL is missing"},
      {0xC0000139, "a DLL lacks a function"}, {0xC000013A, "Ctrl-C"},
      {0xC0000374, "heap corruption"},        {0xC0000409, "it aborted"}};
  if (code >> 28 != 0xC) return {static_cast<int>(code)};
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "exception 0x%08lX", code);
  return {static_cast<int>(code),
          text.data() + (names.count(code) != 0 ? " (" + std::string(names.at(code)) + ")" : "")};
}

}  // namespace

void catch_interrupts() {
  ::SetConsoleCtrlHandler(note_interrupt, TRUE);
  // Workers inherit this, so that none waits at a dialogue after a crash or for a missing DLL.
  ::SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
}

bool interrupted() { return interrupt_flag; }

void forget_interrupt() { interrupt_flag = false; }

Child::Child(const std::vector<std::string>& command, const Environment& environment, const Files& files,
             bool isolated)
    : job_(make_job(isolated)) {
  Start start(files, handle_of(job_));
  PROCESS_INFORMATION started{};
  check(::CreateProcessW(
      nullptr, command_line(command).data(), nullptr, nullptr, TRUE,
      CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT | (isolated ? DETACHED_PROCESS : 0),
      block_of(environment).data(), nullptr, start.info(), &started));
  ::CloseHandle(started.hThread);
  process_ = reinterpret_cast<intptr_t>(started.hProcess);
}

Child::~Child() {
  kill();
  ::CloseHandle(as_handle(process_));
}

const std::optional<Ending>& Child::poll(int wait_ms) {
  if (!ending_ && ::WaitForSingleObject(as_handle(process_), static_cast<DWORD>(wait_ms)) == WAIT_OBJECT_0) {
    DWORD code = 0;
    ::GetExitCodeProcess(as_handle(process_), &code);
    ending_ = ending_of(code);
    job_ = File();  // Whatever it started, such as a driver's compiler.
  }
  return ending_;
}

void Child::suspend(bool on) {
  if (!ending_ && std::exchange(is_suspended_, on) != on)
    from_ntdll<LONG NTAPI(HANDLE)>(on ? "NtSuspendProcess" : "NtResumeProcess")(as_handle(process_));
}

// The console sends its events to every process that is attached to it.
void Child::pass_on_interrupt() const {}

void Child::kill() {
  if (!ending_) ::TerminateJobObject(handle_of(job_), 1);
  poll(kPatienceMs);
}

std::string shell_word(const std::string& word) {
  return word.empty() || word.find_first_of(" \t\"'&|<>^(){},;`@#") != std::string::npos ? in_quotes(word)
                                                                                         : word;
}

void lower_priority() { ::SetPriorityClass(::GetCurrentProcess(), BELOW_NORMAL_PRIORITY_CLASS); }

// Even _exit lets each DLL clean up.
void exit_at_once(int code) {
  ::TerminateProcess(::GetCurrentProcess(), static_cast<UINT>(code));
  std::_Exit(code);
}

}  // namespace tapibench::os
