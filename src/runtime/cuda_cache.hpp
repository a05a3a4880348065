#pragma once

// Compiled kernels on the disk, since NVRTC takes a Jetson seconds.

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "runtime/cuda_system.hpp"

namespace tapibench {
namespace runtime {
namespace cuda {

inline std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// One compiled source in the user's cache folder. CUDA_CACHE_DISABLE=1 turns that off, as it does the
// driver's.
class CachedCode {
 public:
  explicit CachedCode(const std::string& key) : key_(key) {
    const std::string home = variable("HOME");
    folder_ = variable("XDG_CACHE_HOME");
    if (folder_.empty() && !home.empty()) folder_ = home + "/.cache";
    if (variable("CUDA_CACHE_DISABLE") == "1") folder_.clear();
  }

  // Empty unless the file is whole, and is of this key.
  std::string read() const {
    if (folder_.empty()) return "";
    std::ostringstream content;
    content << std::ifstream(path(), std::ios::binary).rdbuf();
    const std::string text = content.str();
    const size_t start = text.find('\n', key_.size());
    const std::string code = start == std::string::npos ? "" : text.substr(start + 1);
    return text == file_for(code) ? code : "";
  }
  // A folder that cannot be written only means compiling again.
  void write(const std::string& code) const {
    static std::atomic<int> written(0);
    if (folder_.empty()) return;
    for (const char* below : {"", "/tapibench", "/tapibench/cuda"}) make_private_folder(folder_ + below);
    const std::string draft = path() + "." + std::to_string(process_id()) + "." + std::to_string(++written);
    const bool is_written =
        static_cast<bool>(std::ofstream(draft, std::ios::binary) << file_for(code) << std::flush);
    if (!is_written || std::rename(draft.c_str(), path().c_str()) != 0) std::remove(draft.c_str());
  }

 private:
  static std::string hash_of(const std::string& text) {
    return std::to_string(std::hash<std::string>()(text));
  }
  std::string path() const { return folder_ + "/tapibench/cuda/" + hash_of(key_); }
  std::string file_for(const std::string& code) const { return key_ + hash_of(code) + "\n" + code; }

  std::string key_;
  std::string folder_;
};

}  // namespace cuda
}  // namespace runtime
}  // namespace tapibench
