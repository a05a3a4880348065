#pragma once

#include "cli/console.hpp"
#include "result/result.hpp"

namespace tapibench::cli {

/// results/STEM-DATE-TIME.json. It makes the folder.
std::string default_path(const std::string& stem);

/// Where a run's result goes: to `-o`, or to a new file under results/.
class ResultFile {
 public:
  /// Throws InputError, before anything is measured, if it could not be written.
  ResultFile(const std::string& path, const std::string& default_name, Console& console);

  /// Keeps what there is so far in FILE.partial, in case this process is killed. `latest` is the case in
  /// hand.
  void checkpoint(result::Result& run, const result::Case& latest);
  /// If the place has become unwritable, the result goes to the temporary folder, and the error says so.
  void save(const result::Result& run);

 private:
  std::string path_;
  bool replaces_;
  Console& console_;
  std::string partial_;  ///< Empty until it has been written.
  double next_checkpoint_s_ = 0;
};

}  // namespace tapibench::cli
