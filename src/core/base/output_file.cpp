#include "core/base/output_file.hpp"

#include <fmt/format.h>

#include <system_error>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/os/paths.hpp"
#include "core/os/thread.hpp"

namespace tapibench {

namespace {

using Mode = os::File::Mode;

template <class Step>
void writing(const std::string& path, Step step) {
  try {
    step();
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("{}: cannot write it: {}", path, error.code().message()));
  }
}

/// None if the name is taken.
os::File create(const std::string& path) {
  try {
    return {path, Mode::kCreate};
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::file_exists) throw;
    return {};
  }
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : path_(path), target_(path) {
  writing(path_, [&] { open(); });
}

void OutputFile::open() {
  const os::Kind kind = os::kind_of(path_);
  if (kind != os::Kind::kMissing || path_.empty()) file_ = os::File(path_, Mode::kWrite);
  if (file_ && kind != os::Kind::kRegular) return;
  if (const std::string real = real_path(path_); !real.empty()) target_ = real;
  file_ = {};  // It has shown that it may be replaced.
  for (int attempt = 0; !file_; ++attempt) {
    const std::string name =
        fmt::format("{}/.tapibench-{}-{}.tmp", folder_of(target_), os::process_id(), attempt);
    file_ = create(name);
    if (file_) temporary_ = name;
  }
  if (kind == os::Kind::kRegular) copy_permissions(target_, temporary_);
}

OutputFile::~OutputFile() {
  file_ = {};
  if (!temporary_.empty()) remove_file(temporary_);
}

void OutputFile::require_writable(const std::string& path) {
  writing(path, [&] {
    if (os::kind_of(path) == os::Kind::kPipe) return;  // Opening it now would hand its reader an empty file.
    OutputFile trial(path);
    if (!trial.temporary_.empty()) trial.write("\n");  // A full disk still lets an empty file be created.
  });
}

void OutputFile::write(std::string_view bytes) {
  writing(path_, [&] { file_.write(bytes); });
}

void OutputFile::commit() {
  if (temporary_.empty()) return;
  writing(path_, [&] {
    file_.flush();
    os::rename(temporary_, target_);
  });
  temporary_.clear();
}

std::string OutputFile::commit_as_new() {
  const size_t dot = path_.rfind('.');
  writing(path_, [&] {
    file_.flush();
    // Claiming the name and renaming over the claim works on FAT too, which has no hard links.
    target_ = path_;
    for (int number = 2; !create(target_); ++number)
      target_ = fmt::format("{}-{}{}", path_.substr(0, dot), number, path_.substr(dot));
  });
  commit();
  return target_;
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace tapibench
