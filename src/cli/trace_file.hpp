#pragma once

#include "cli/console.hpp"
#include "cli/report/chrome_trace.hpp"
#include "core/base/output_file.hpp"

namespace tapibench::cli {

/// A Chrome trace on its way to a file. If the disk fills up, the work that it records goes on.
class TraceFile {
 public:
  /// Without a path, it is a new file under results/. Throws InputError if it cannot be written.
  explicit TraceFile(const std::string& path);

  void add(const std::string& process, const result::Span& span) { trace_.add(process, span); }
  /// Puts the file in place and says where, or says what went wrong and returns false.
  bool finish(Console& console);

 private:
  std::string path_;
  bool replaces_;
  OutputFile file_;
  report::ChromeTrace trace_;
  std::optional<std::string> error_;
};

}  // namespace tapibench::cli
