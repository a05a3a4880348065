#include "cli/watched.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/report/summary.hpp"
#include "core/base/files.hpp"
#include "core/os/paths.hpp"
#include "watch/observe/describe.hpp"

namespace tapibench::cli {

void require_replaceable(const std::string& path, const FileKind& kind, const Names& command) {
  if (path.empty() || path == "-") return;
  if (is_plain_file(path)) {
    const auto names_it = [&](const std::string& word) {
      return os::is_same_file(word, path) || os::is_same_file(word.substr(word.find('=') + 1), path);
    };
    if (std::any_of(command.begin(), command.end(), names_it))
      throw InputError(path + ": the program's command names this file, and it would be overwritten");
    const std::string start = start_of_file(path);
    if (!start.empty() && start.find(kind.mark) == std::string::npos)
      throw InputError(
          fmt::format("{}: this file is no {} of tapibench's, and would be overwritten; remove it, or choose "
                      "another name",
                      path, kind.name));
  }
  OutputFile::require_writable(path);
}

bool save_after_program(const std::string& path, const FileKind& kind, const Names& command,
                        const std::string& content, Console& console) {
  try {
    require_replaceable(path, kind, command);
    write_file(path, content);
  } catch (const InputError& error) {
    console.error(error.what());
    return false;
  }
  return true;
}

Watched::Watched(const Names& command, Context& context, std::optional<int> frame)
    : ending_(
          driver::trace_program(command, context.environment, context.console.out_file(), folder_, frame)),
      log_(folder_.path(), [] {
        if (os::interrupted()) throw driver::Interrupted{};
      }) {
  context.console.reserve_out();
  os::forget_interrupt();  // Ctrl-C is how many programs are ended.
  bool has_device_times = false;
  const auto add_record = [&](int /*process*/, const tap::Record& record, std::string_view text) {
    totals_.add(record, text);
    has_device_times = has_device_times || record.on_device;
  };
  log_.read({[&](watch::Call& call) {
               const watch::Site& site = log_.site(call.site);
               frames_.learn(call, site.is_io);
               calls_ += call.is_stray ? 0 : 1;
               lacks_lines_ =
                   lacks_lines_ || (!call.is_stray && !site.file && !site.is_housekeeping() && site.caller);
             },
             add_record});
  frames_.rewind();
  // The clock is checked only now, since that would have disturbed the program.
  const driver::Driver driver({}, {context.environment});
  has_true_clock_ = !has_device_times || frame ||
                    std::all_of(totals_.devices.begin(), totals_.devices.end(),
                                [&](const std::string& name) { return driver.has_true_clock(name); });
  if (has_true_clock_) return;
  log_.distrust_clock();
  totals_ = {};
  log_.read({nullptr, add_record});
}

void Watched::require_calls(const std::string& command) {
  if (!driver::sees_opencv_calls())
    throw InputError(command +
                     " needs Linux, where a library can stand between a program and OpenCV. Here, `tapibench "
                     "trace` shows what a program does with OpenCL");
}

std::optional<device::Info> Watched::find_device(driver::Driver& driver) const {
  if (totals_.devices.empty()) return std::nullopt;
  driver.start_listing();
  for (const device::Info& info : driver.finish_listing().survey.devices) {
    if (info.name.rfind(totals_.devices[0], 0) == 0) return info;  // The log may have cut a long name short.
  }
  return std::nullopt;
}

Names Watched::notes() const {
  Names notes;
  if (ending_.crash)
    notes.push_back("The program ended with " + *ending_.crash + ". This is what it did until then.");
  if (!has_true_clock_) notes.emplace_back(report::kFalseClock);
  if (lacks_lines_)
    notes.emplace_back(
        "Some calls have no line, since the program has no debug information there. Build it with -g, and do "
        "not strip it.");
  if (!driver::sees_opencv_calls() && totals_.devices.empty())
    notes.emplace_back(
        "No OpenCL device was used. A program that loads OpenCL.dll itself, before OpenCV does, cannot be "
        "traced.");
  if (driver::sees_opencv_calls() && calls_ == 0 && log_.notes().empty()) {
    notes.push_back(std::string(totals_.devices.empty()
                                    ? "No call of OpenCV was seen."
                                    : "Only OpenCL calls were seen, so work on the CPU is missing.") +
                    " If the program has OpenCV linked statically, nothing can stand between the two; link "
                    "it with OpenCV's shared libraries.");
  }
  return notes;
}

void Watched::draw(TraceFile& file) {
  const auto title = [](int process) { return fmt::format("process {}", process); };
  // A viewer shows tracks in the order of their first spans.
  log_.read({[&](watch::Call& call) {
    const watch::Site& site = log_.site(call.site);
    if (!call.is_stray)
      file.add(title(call.process), {site.function,
                                     "opencv",
                                     fmt::format("OpenCV calls, thread {}", call.thread),
                                     static_cast<double>(call.start_ns) / 1e3,
                                     call.ms() * 1e3,
                                     {{"at", site.place()}}});
  }});
  log_.read({nullptr, [&](int process, const tap::Record& record, std::string_view text) {
               result::Span span = observe::span_of(record);
               if (!text.empty()) span.details["log"] = std::string(text);
               file.add(title(process), span);
             }});
}

}  // namespace tapibench::cli
