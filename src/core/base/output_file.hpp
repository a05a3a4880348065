#pragma once

#include <string>
#include <string_view>

#include "core/os/file.hpp"

namespace tapibench {

/// A file that appears whole or not at all. A device or a pipe is written directly.
/// Every failure is an InputError that names the path.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Throws unless `path` could be written now. Changes nothing.
  static void require_writable(const std::string& path);

  void write(std::string_view bytes);
  /// Puts the file in place, replacing any that is there.
  void commit();
  /// Puts the file in place under the first free name of x.json, x-2.json, ..., and returns that.
  std::string commit_as_new();

 private:
  void open();

  std::string path_;
  std::string target_;     ///< `path_`, with a symbolic link followed.
  std::string temporary_;  ///< Empty when writing directly, and once committed.
  os::File file_;
};

void write_file(const std::string& path, std::string_view bytes);

}  // namespace tapibench
