#include "core/base/scratch_folder.hpp"

#include "core/base/files.hpp"
#include "core/os/paths.hpp"

namespace tapibench {

namespace {

/// This file tells a scratch folder from a user's own of a like name. Its owner keeps it locked, and the
/// system unlocks it however that process ends.
constexpr const char* kLockFile = "/tapibench-scratch.lock";

}  // namespace

ScratchFolder::ScratchFolder() : root_(resolve_path(".", os::make_private_folder())) {
  // It gets its name only once it is locked, or another process could take the folder for abandoned.
  const std::string draft = root_ + "/draft";
  lock_ = os::File(draft, os::File::Mode::kCreate);
  if (lock_.try_lock()) os::rename(draft, root_ + kLockFile);
  make_folder(path());
}

ScratchFolder::~ScratchFolder() {
  remove_folder(path());
  lock_ = {};
  remove_folder(root_);
}

void ScratchFolder::remove_abandoned() {
  const std::string parent = os::scratch_parent();
  for (const std::string& name : names_if_there(parent)) {
    const std::string root = join_path(parent, name);
    if (name.rfind("tapibench-", 0) != 0 || !is_plain_file(root + kLockFile)) continue;
    try {
      const bool is_abandoned = os::File(root + kLockFile, os::File::Mode::kUpdate).try_lock();
      if (is_abandoned) remove_folder(root);
    } catch (const std::system_error&) {
      continue;  // Another process has just removed it.
    }
  }
}

}  // namespace tapibench
