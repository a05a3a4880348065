#include "compiler/export/export.hpp"

#include <fmt/format.h>

#include "cli/bench.hpp"
#include "cli/bundled.hpp"
#include "cli/command.hpp"
#include "cli/report/groups.hpp"
#include "cli/report/summary.hpp"
#include "compiler/compiler.hpp"
#include "core/base/files.hpp"
#include "core/base/output_file.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::cli {

namespace {

std::vector<cv::Mat> first_frames(const inputs::Store& store) {
  std::vector<cv::Mat> frames;
  for (const spec::Frames& input : store.frames) {
    cv::Mat& frame = frames.emplace_back(input.rows, input.cols, input.type);
    store.file.read_at(input.offset, frame.data, frame.total() * frame.elemSize());
  }
  return frames;
}

/// For the limits that every device of note meets. `wanted` is the value of --schedule.
compiler::Schedule schedule_without_device(const compiler::Compiler& compiler, std::string wanted) {
  return strip_prefix(wanted, "random:") ? compiler.random_schedule({}, std::stoul(wanted))
                                         : compiler.default_schedule({});
}

std::string note_on(const compiler::Schedule& schedule, const std::optional<device::Info>& device) {
  if (!device)
    return "There was no device to time on, so it has the " + schedule.origin +
           " schedule, and its kernels are unchecked.";
  if (schedule.origin == "searched" || schedule.origin == "cached")
    return "Its schedule was timed, and its output checked, on " + device->name + ".";
  return "It has the " + schedule.origin + " schedule, and its output was checked on " + device->name + ".";
}

class Export : public Command {
 public:
  Declaration declare() override {
    std::vector<Option> options = {
        {"spec", "SPEC", "A pipeline file with one case, or a name from `tapibench pipelines`.", into(spec_)},
        {"-o,--output", "FILE", "The header. By default, standard output.", into(output_)},
        {"--class", "NAME", "The class's name. By default, the pipeline's in CamelCase.",
         [this](const std::string& text) {
           if (!compiler::is_class_name(text))
             throw InputError("must be a C++ name that is no keyword, got '" + printable(text) + "'");
           class_name_ = text;
         }},
        {"--explain", "", "Print the groups, their kernels, and why each ends where it does.",
         into(explains_)},
        {"--ir", "", "Print the compiler's intermediate form.", into(prints_ir_)}};
    for (Option& option : options_.declare({})) {
      if (contains(
              {"--device", "--input", "--file-range", "--set", "--schedule", "--timeout", "--worker-log"},
              option.names))
        options.push_back(std::move(option));
    }
    return {
        "export",
        "Compiles a pipeline into a C++ class of fused OpenCL kernels, in one header that needs only OpenCV.",
        options,
        "0 done; 1 its output differs from Mat's; 2 bad usage or input; 3 no such device; 4 it failed on the "
        "device; 130 interrupted."};
  }

  int run(Context& context) override {
    Console& console = context.console;
    std::vector<spec::Case> cases = spec::expand(load_specs({spec_}, options_.overrides));
    if (cases.size() != 1)
      throw InputError(fmt::format("{}: export takes one case, and this has {}; choose one with --set", spec_,
                                   cases.size()));
    spec::Case& pipeline = cases[0];
    if (output_.empty() && !explains_ && !prints_ir_) output_ = "-";
    options_.require_distinct_files(output_, cases);
    if (output_ == "-") console.reserve_out();
    if (!output_.empty() && output_ != "-") OutputFile::require_writable(output_);

    // A brief run chooses the schedule, and checks the very kernels that are written.
    options_.lanes = {lanes::kMat, lanes::kFused};
    options_.settings.quick = true;
    Bench bench(options_, context, cases);
    bench.target().always_searches = true;
    const compiler::Shapes shapes = bench.driver().shapes_of(pipeline);
    if (shapes.results.empty()) throw InputError(spec_ + ": its trial on Mat timed out; raise --timeout");
    std::optional<compiler::Schedule> schedule;
    if (bench.target().device) {
      const result::Case& measured =
          bench.result().cases.emplace_back(bench.measure(pipeline, "Compiling " + pipeline.id, ""));
      report::Page page;
      report::add_export_check(page, bench.result(), measured);
      console.show(page.text());
      if (const int code = bench.conclude(); code != kDone) return bench.finish_files(code);
      schedule = measured.lane(lanes::kFused)->schedule;
    }
    const compiler::Compiler compiler(pipeline, shapes, true,
                                      schedule ? schedule->calls : std::vector<int>{});
    if (!schedule) schedule = schedule_without_device(compiler, options_.settings.schedule);
    const compiler::Program program = compiler.build(*schedule);
    const std::string note = note_on(*schedule, bench.target().device);

    report::Page page;
    if (explains_) report::add_groups(page, pipeline, program);
    page.paragraph(note);
    console.show((prints_ir_ ? compiler.print() + "\n" : "") + page.text());
    if (output_.empty()) return bench.finish_files(kDone);
    const std::string name = class_name_.value_or(compiler::default_class_name(pipeline.name));
    console.write(output_,
                  compiler::emit_header(
                      {pipeline, program, first_frames(bench.driver().inputs_of(pipeline)), name, note}));
    if (output_ != "-") console.show("Header: " + printable(output_) + ", with the class " + name + "\n");
    return bench.finish_files(kDone);
  }

 private:
  BenchOptions options_;
  std::string spec_;
  std::string output_;
  std::optional<std::string> class_name_;
  bool explains_ = false;
  bool prints_ir_ = false;
};

}  // namespace

std::unique_ptr<Command> export_command() { return std::make_unique<Export>(); }

}  // namespace tapibench::cli
