#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tapibench::tap {

// A traced process writes its events to a mapped file, which costs no system call and outlives a crash. The
// file is named PID-SUFFIX, and is made of chunks. An event is a header and a payload, padded to 8 bytes.

constexpr size_t kChunkBytes = 1 << 20;
/// A process that stops logging for want of space renames its file to end so.
constexpr const char* kCutShort = ".full";

struct EventHeader {
  uint32_t size = 0;  ///< Of the payload. It is written last, and 0 ends a chunk.
  uint32_t type = 0;
  int32_t thread = 0;
  int32_t unused = 0;
};

/// A Record up to the end of its name, and then a failed build's log. Other types are cvtap's.
constexpr uint32_t kRecordEvent = 0;

inline size_t padded_size(size_t payload) { return sizeof(EventHeader) + (payload + 7) / 8 * 8; }

template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace tapibench::tap
