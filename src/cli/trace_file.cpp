#include "cli/trace_file.hpp"

#include <fmt/format.h>

#include "cli/result_file.hpp"
#include "core/base/error.hpp"

namespace tapibench::cli {
namespace {

std::string place_for(const std::string& path) {
  if (path == "-") throw InputError("a trace needs a file; it cannot go to standard output");
  return path.empty() ? default_path("trace") : path;
}

}  // namespace

TraceFile::TraceFile(const std::string& path)
    : path_(place_for(path)),
      replaces_(!path.empty()),
      file_(path_),
      trace_([this](const std::string& piece) {
        try {
          if (!error_) file_.write(piece);
        } catch (const InputError& error) {
          error_ = error.what();
        }
      }) {}

bool TraceFile::finish(Console& console) {
  trace_.finish();
  try {
    if (error_) throw InputError(*error_);
    if (replaces_) {
      file_.commit();
    } else {
      path_ = file_.commit_as_new();
    }
  } catch (const InputError& error) {
    console.error(error.what());
    return false;
  }
  if (trace_.left_out() > 0)
    console.warning(
        fmt::format("the trace is full; its last {} events are only in the summary", trace_.left_out()));
  console.show("Trace: " + printable(path_) + " (open it in Perfetto)\n");
  return true;
}

}  // namespace tapibench::cli
