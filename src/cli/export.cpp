#include "harness/export/export.hpp"

#include <fmt/format.h>

#include "cli/bench.hpp"
#include "cli/bundled.hpp"
#include "cli/command.hpp"
#include "cli/report/groups.hpp"
#include "cli/report/summary.hpp"
#include "core/base/files.hpp"
#include "core/base/output_file.hpp"
#include "harness/translate/device_machine.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "watch/record/proof.hpp"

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

/// `wanted` is the value of --schedule.
compiler::Schedule unmeasured_schedule(const compiler::Compiler& compiler, const compiler::Machine& machine,
                                       std::string wanted) {
  return strip_prefix(wanted, "random:") ? compiler.random_schedule(machine, std::stoul(wanted))
                                         : compiler.default_schedule(machine);
}

std::string note_on(const std::vector<exporter::Variant>& variants, const std::optional<std::string>& target,
                    const std::optional<device::Info>& device) {
  const std::string& origin = variants[0].schedule.origin;
  const std::string schedule = "the " + origin + " schedule" + (target ? " for the target " + *target : "");
  if (!device)
    return "There was no device to time on, so it has " + schedule + ", and its kernels are unchecked.";
  std::string note = origin == "searched" || origin == "cached"
                         ? "Its schedule was timed, and its output checked, on " + device->name + "."
                         : "It has " + schedule + ", and its output was checked on " + device->name + ".";
  if (variants.back().form.any_size) note += " Its kernels for any size were checked at the case's own.";
  if (!variants.back().form.rois.empty()) note += " Its kernels for ROIs are unchecked.";
  return note;
}

class Export : public Command {
 public:
  Declaration declare() override {
    std::vector<Option> options = {
        {"spec", "SPEC", "A pipeline file with one case, or a name from `tapibench pipelines`.", into(spec_)},
        {"-o,--output", "FILE", "The header. By default, standard output.", into(output_)},
        {"--class", "NAME", "The class's name. By default, the pipeline's in CamelCase.",
         [this](const std::string& text) {
           if (!exporter::is_class_name(text))
             throw InputError("must be a C++ name that is no keyword, got '" + printable(text) + "'");
           class_name_ = text;
         }},
        {"--any-size", "", "Take inputs of any size, which the parameters that give it then follow.",
         into(options_.settings.any_size)},
        {"--explain", "", "Print the groups, their kernels, and why each ends where it does.",
         into(explains_)},
        {"--ir", "", "Print the compiler's intermediate forms: its funcs, and each kernel's statements.",
         into(prints_ir_)}};
    for (Option& option : options_.declare({})) {
      if (contains({"--device", "--input", "--file-range", "--set", "--schedule", "--target", "--timeout",
                    "--worker-log"},
                   option.names))
        options.push_back(std::move(option));
    }
    return {
        "export",
        "Compiles a pipeline into a C++ class of fused OpenCL or CUDA kernels, in one header that needs only "
        "OpenCV.",
        options,
        "0 done; 1 its output differs from Mat's; 2 bad usage or input; 3 no such device; 4 it failed on the "
        "device; 130 interrupted."};
  }

  int run(Context& context) override {
    Console& console = context.console;
    std::vector<spec::Case> cases =
        spec::expand(load_specs({spec_}, options_.overrides), options_.settings.any_size);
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
    options_.settings.quick = options_.is_always_quick = true;
    Bench bench(options_, context, cases);
    bench.target().always_searches = true;
    const spec::Shapes shapes = bench.driver().shapes_of(pipeline);
    if (shapes.results.empty()) throw InputError(spec_ + ": its trial on Mat timed out; raise --timeout");
    const compiler::Machine machine = translate::machine_for(options_.settings.target, bench.target().device);
    for (const spec::Stage& stage : pipeline.stages) {
      if (machine.is_cuda && stage.op->is_own_kernel)
        throw InputError(stage.where, stage.name + " is an OpenCL kernel, which a class for CUDA cannot run");
    }
    compiler::Options without_device;
    without_device.traits = machine.traits();
    const exporter::ChooseSchedule unmeasured = [&](const compiler::Compiler& compiler) {
      return unmeasured_schedule(compiler, machine, options_.settings.schedule);
    };
    std::vector<exporter::Variant> variants;
    for (const bool any_size : pipeline.sizing ? std::vector{false, true} : std::vector{false}) {
      // The programs share the ops' objects, which must stay on one side.
      if (any_size) bench.target().placements = variants[0].schedule.placements;
      const std::optional<compiler::Schedule> measured = measure(bench, pipeline, any_size, console);
      if (const int code = measured ? bench.conclude() : kDone; code != kDone)
        return bench.finish_files(code);
      const exporter::ChooseSchedule as_measured = [&](const compiler::Compiler&) { return *measured; };
      variants.push_back(exporter::compile_variant(pipeline, shapes, {any_size},
                                                   measured ? measured->options(true) : without_device,
                                                   measured ? as_measured : unmeasured));
    }
    if (auto for_rois = exporter::variant_for_rois(pipeline, shapes, variants.back(), unmeasured))
      variants.push_back(std::move(*for_rois));
    const std::string note = note_on(variants, options_.settings.target, bench.target().device);

    report::Page page;
    std::string forms;
    for (const exporter::Variant& variant : variants) {
      if (!variant.form.rois.empty()) continue;
      if (explains_ && variant.form.any_size) page.paragraph("At any other size:");
      if (explains_) report::add_groups(page, pipeline, variant.compiled);
      if (prints_ir_) forms += variant.compiler.print(variant.schedule) + "\n";
    }
    page.paragraph(note);
    const spec::Node* const description = pipeline.resolved.find("description");
    if (description != nullptr && description->text.find(watch::kNotTheSame) != std::string::npos)
      page.item("Warning", "The class does what the pipeline does, which says of itself: " +
                               printable(description->text));
    console.show(forms + page.text());
    if (output_.empty()) return bench.finish_files(kDone);
    const std::string name = class_name_.value_or(exporter::default_class_name(pipeline.name));
    console.write(output_,
                  exporter::emit_header({pipeline, shapes, variants,
                                         first_frames(bench.driver().inputs_of(pipeline)), name, note}));
    if (output_ != "-") console.show("Header: " + printable(output_) + ", with the class " + name + "\n");
    return bench.finish_files(kDone);
  }

 private:
  /// Nothing if there is no device.
  static std::optional<compiler::Schedule> measure(Bench& bench, spec::Case pipeline, bool any_size,
                                                   Console& console) {
    if (!bench.target().device) return std::nullopt;
    if (!any_size) pipeline.sizing.reset();
    const std::string step = "Compiling " + pipeline.id + (any_size ? " for any size" : "");
    const result::Case& measured = bench.result().cases.emplace_back(bench.measure(pipeline, step, ""));
    report::Page page;
    report::add_export_check(page, bench.result(), measured);
    console.show(page.text());
    return measured.lane(lanes::kFused)->schedule;
  }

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
