#include "cli/result_file.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/output_file.hpp"
#include "core/os/paths.hpp"
#include "harness/driver/worker.hpp"
#include "result/json.hpp"

namespace tapibench::cli {
namespace {

std::string new_name(std::string stem) {
  constexpr size_t kLongestStem = 80;
  std::replace_if(
      stem.begin(), stem.end(),
      [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '-'; }, '_');
  const std::time_t now = std::time(nullptr);
  return fmt::format("{}-{:%Y%m%d-%H%M%S}.json", stem.substr(0, kLongestStem), *std::localtime(&now));
}

std::string write_new(const std::string& path, const std::string& text) {
  OutputFile file(path);
  file.write(text);
  return file.commit_as_new();
}

}  // namespace

std::string default_path(const std::string& stem) {
  make_folder("results");
  return "results/" + new_name(stem);
}

ResultFile::ResultFile(const std::string& path, const std::string& default_name, Console& console)
    : path_(path), replaces_(!path.empty()), console_(console) {
  if (path_ == "-") {
    console.reserve_out();
    return;
  }
  try {
    if (!replaces_) path_ = default_path(default_name);
    OutputFile::require_writable(path_);
  } catch (const InputError& error) {
    throw InputError(std::string(error.what()) + "; choose another place with -o");
  }
}

void ResultFile::checkpoint(result::Result& run, const result::Case& latest) {
  constexpr double kRestFactor = 20;  // So that saving stays a small part of a run of any length.
  constexpr double kUnnoticedS = 0.01;
  const double start = driver::now_s();
  if (path_ == "-" || start < next_checkpoint_s_ || (path_exists(path_) && !is_plain_file(path_))) return;
  run.cases.push_back(latest);
  run.interrupted = true;
  const std::string text = result::to_json(run);
  run.interrupted = false;
  run.cases.pop_back();
  try {
    if (partial_.empty()) {
      partial_ = write_new(path_ + ".partial", text);
    } else {
      write_file(partial_, text);
    }
  } catch (const InputError&) {
    return;  // The final save will say what is wrong, and has somewhere else to go.
  }
  const double took_s = driver::now_s() - start;
  next_checkpoint_s_ = took_s < kUnnoticedS ? 0 : start + kRestFactor * took_s;
}

void ResultFile::save(const result::Result& run) {
  const std::string text = result::to_json(run);
  try {
    if (replaces_) {
      if (!console_.write(path_, text)) throw InputError("standard output was closed");
    } else {
      path_ = write_new(path_, text);
    }
  } catch (const InputError& error) {
    const std::string kept = write_new(os::temporary_folder() + "/" + new_name("tapibench"), text);
    throw InputError(fmt::format("{}; the result is in {} instead", error.what(), kept));
  }
  if (!partial_.empty()) remove_file(partial_);
  if (path_ != "-") console_.show("Result: " + printable(path_) + "\n");
}

}  // namespace tapibench::cli
