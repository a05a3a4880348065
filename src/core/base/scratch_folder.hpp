#pragma once

#include <string>

#include "core/os/file.hpp"

namespace tapibench {

/// A temporary folder that only this user can enter. It goes with all that is in it: when this object does,
/// or, if the process is killed, at the next `remove_abandoned`.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  /// It starts empty.
  std::string path() const { return root_ + "/files"; }

  /// Removes the scratch folders whose processes have ended.
  static void remove_abandoned();

 private:
  std::string root_;
  os::File lock_;
};

}  // namespace tapibench
