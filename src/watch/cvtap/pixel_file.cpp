#include "watch/cvtap/pixel_file.hpp"

#include <map>
#include <mutex>
#include <system_error>

#include "core/os/environment.hpp"
#include "core/os/file.hpp"
#include "core/os/thread.hpp"
#include "watch/cvtap/runtime.hpp"
#include "watch/tap/log.hpp"

namespace tapibench::cvtap {

namespace {

std::mutex files_mutex;

/// Else a child could be born with the mutex held by a thread that it lacks.
__attribute__((constructor)) void guard_forks() {
  os::around_fork([] { files_mutex.lock(); }, [] { files_mutex.unlock(); }, [] { files_mutex.unlock(); });
}

struct PixelFile {
  std::map<uint64_t, uint64_t> offsets;  ///< By hash.
  uint64_t bytes = 0;
  bool has_failed = false;
  uint64_t lap = 0;
  std::map<uint64_t, bool> made_in_lap;  ///< By hash: whether a call made it by writing to a view.
};

/// A replay computes again what a call has made in the same frame, unless that call is left out. So such
/// pixels are kept only while there is much room, and never after each of many writes to a small view.
bool is_worth_keeping(const PixelFile& file, uint64_t hash) {
  const auto made = file.made_in_lap.find(hash);
  return made == file.made_in_lap.end() || (!made->second && file.bytes < kMostPixelBytes / 2);
}

/// Gives where the process's file has these pixels, or kNotKept. `value` has their hash.
uint64_t keep_pixels(const Value& value, const ops::PixelRows& pixels, const Reading& reading) {
  static const std::string& folder = *new std::string(os::variable(tap::kLogVariable).value_or(""));
  const std::string path = folder + "/" + std::to_string(os::process_id()) + kPixelsSuffix;
  // A forked child has a file of its own. Programs make calls while they exit, so this is never destroyed.
  static auto& files = *new std::map<std::string, PixelFile>;
  const std::lock_guard lock(files_mutex);
  PixelFile& file = files[path];
  if (std::exchange(file.lap, reading.lap) != reading.lap) file.made_in_lap.clear();
  if (const auto known = file.offsets.find(value.hash); known != file.offsets.end()) return known->second;
  if (reading.most_bytes == 0) return Value::kNotKept;
  if (value.is_after != 0) {
    file.made_in_lap[value.hash] = value.cols != pixels.cols || value.rows != pixels.rows;
    return Value::kNotKept;
  }
  const size_t bytes = pixels.bytes();
  if (file.has_failed || file.bytes + bytes > reading.most_bytes || !is_worth_keeping(file, value.hash))
    return Value::kNotKept;
  try {
    os::File(path, os::File::Mode::kAppend).write(pixels.packed());
  } catch (const std::system_error& error) {
    file.has_failed = true;
    const bool is_full = error.code() == std::errc::no_space_on_device;
    log_event(kNoteEvent,
              "No more pixels could be kept: " + (is_full ? "the disk is full" : error.code().message()) +
                  ". TMPDIR names another place for them.");
    return Value::kNotKept;
  }
  return file.offsets[value.hash] = std::exchange(file.bytes, file.bytes + bytes);
}

}  // namespace

void store_pixels(Value value, const ops::PixelRows& pixels, std::string_view numbers,
                  const Reading& reading) {
  value.hash = ops::hash_of(pixels);
  value.hash_in_any_order =
      std::min(pixels.rows, pixels.cols) == 1 ? ops::hash_in_any_order(pixels) : value.hash;
  value.extra_bytes = static_cast<uint32_t>(numbers.size());
  if (numbers.empty() && !pixels.is_empty()) value.offset = keep_pixels(value, pixels, reading);
  log_event(kValueEvent, tap::bytes_of(value), numbers);
}

}  // namespace tapibench::cvtap
