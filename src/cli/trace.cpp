#include <memory>

#include "cli/report/listings.hpp"
#include "cli/watched.hpp"

namespace tapibench::cli {
namespace {

class Trace : public Command {
 public:
  Declaration declare() override {
    return {
        "trace",
        "Runs your own OpenCV program, unmodified, and shows what it did with OpenCL.",
        {{"-o,--output", "FILE", "The Chrome trace. By default, a new file under results/.", into(output_)},
         program_option(command_)},
        "the program's own, or 128 plus the signal that ended it; 2 if it could not start, or if it "
        "succeeded and the trace could not be written."};
  }

  int run(Context& context) override {
    require_replaceable(output_, kTraceKind, command_);
    TraceFile file(output_);
    Watched program(command_, context);
    program.draw(file);
    report::Page page;
    for (const Names& notes : {program.notes(), program.log().notes()}) {
      for (const std::string& note : notes) page.paragraph(note);
    }
    report::add_trace_summary(page, program.totals());
    context.console.show("\n" + page.text());
    require_replaceable(output_, kTraceKind, command_);  // The program may have written it meanwhile.
    return !file.finish(context.console) && program.exit_code() == kDone ? kBadInput : program.exit_code();
  }

 private:
  std::string output_;
  Names command_;
};

}  // namespace

std::unique_ptr<Command> trace_command() { return std::make_unique<Trace>(); }

}  // namespace tapibench::cli
