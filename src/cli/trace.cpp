#include <fmt/format.h>
#include <sys/wait.h>

#include <memory>

#include "command.hpp"
#include "tapibench/driver/driver.hpp"
#include "tapibench/driver/tracer.hpp"
#include "tapibench/observe/describe.hpp"
#include "tapibench/report/listings.hpp"
#include "tapibench/report/summary.hpp"
#include "trace_file.hpp"

namespace tapibench::cli {
namespace {

class Trace : public Command {
 public:
  Declaration declare() override {
    return {
        "trace",
        "Runs your own OpenCV program, unmodified, and shows what it did with OpenCL.",
        {{"-o,--output", "FILE", "The Chrome trace. By default, a new file under results/.", into(output_)},
         {"command", "-- COMMAND...", "The program and its arguments.", into(command_), true}},
        "the program's own, or 128 plus the signal that ended it; 2 if it could not start, or if it "
        "succeeded and the trace could not be written."};
  }

  int run(Context& context) override {
    constexpr int kSignalBase = 128;  // As shells report a death by signal.
    Console& console = context.console;
    console.reserve_out();
    TraceFile file(output_);
    observe::Totals totals;
    const auto add = [&](int process, const tap::Record& record, std::string_view log) {
      totals.add(record, log);
      result::Span span = observe::span_of(record);
      if (!log.empty()) span.details["log"] = std::string(log);
      file.add(fmt::format("process {}", process), span);
    };
    // The device's times wait on disk until its clock has been checked, which would disturb the program.
    struct DeviceTime {
      int process = 0;
      tap::Record record;
    };
    const Descriptor device_times = temporary_file();
    const int status = driver::trace_program(
        command_, context.environment, console.out_fd(),
        [&](int process, const tap::Record& record, std::string_view log) {
          if (!record.on_device || record.status != 0) return add(process, record, log);
          const DeviceTime time{process, record};
          write_all(device_times.get(), {reinterpret_cast<const char*>(&time), sizeof time});
        });
    report::Page page;
    driver::forget_interrupt();  // Ctrl-C is how many programs are ended.
    const driver::Driver driver({}, context.environment);
    const uint64_t size = file_size(device_times.get());
    const bool believed =
        size == 0 || std::all_of(totals.devices.begin(), totals.devices.end(),
                                 [&](const std::string& name) { return driver.has_true_clock(name); });
    DeviceTime time;
    for (uint64_t at = 0; believed && at < size; at += sizeof time) {
      read_at(device_times.get(), at, &time, sizeof time);
      add(time.process, time.record, {});
    }
    if (!believed) page.paragraph(report::kFalseClock);
    if (WIFSIGNALED(status))
      page.paragraph("The program ended with " + driver::describe_exit(status) +
                     ". This is what it did until then.");
    report::add_trace_summary(page, totals);
    console.show("\n" + page.text());
    const bool saved = file.finish(console);
    const int code = WIFSIGNALED(status) ? kSignalBase + WTERMSIG(status) : WEXITSTATUS(status);
    return code == kDone && !saved ? kBadInput : code;
  }

 private:
  std::string output_;
  Names command_;
};

}  // namespace

std::unique_ptr<Command> trace_command() { return std::make_unique<Trace>(); }

}  // namespace tapibench::cli
