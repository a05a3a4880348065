#include <fmt/format.h>
#include <sys/wait.h>

#include <memory>

#include "command.hpp"
#include "tapibench/driver/tracer.hpp"
#include "tapibench/observe/describe.hpp"
#include "tapibench/report/listings.hpp"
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
    const int status =
        driver::trace_program(command_, context.environment, console.out_fd(),
                              [&](int process, const tap::Record& record, std::string_view log) {
                                totals.add(record, log);
                                result::Span span = observe::span_of(record);
                                if (!log.empty()) span.details["log"] = std::string(log);
                                file.add(fmt::format("process {}", process), span);
                              });
    report::Page page;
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
