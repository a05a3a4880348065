#include <cmath>

#include "cli/bench.hpp"
#include "cli/bundled.hpp"
#include "cli/report/verification.hpp"
#include "cli/result_file.hpp"
#include "core/base/files.hpp"
#include "core/base/output_file.hpp"
#include "harness/verify/rule_table.hpp"
#include "harness/verify/verifier.hpp"

namespace tapibench::cli {
namespace {

constexpr const char* kFloorPart = "floor";
/// Its frame is large enough to show the device's bandwidth.
constexpr const char* kPipelineForFloor = "multiply";
/// Checks need no large frames, and Mat is slow on a board.
constexpr const char* kSmallFrames = "size=320x240";

/// Without the surveys, whose stages the rules cover, and those that need OpenCV's optional modules.
Names pipeline_names() {
  Names names;
  for (const std::string& file : bundled_files()) {
    if (name_of_file(folder_of(file)) != "modules" && stem_of(file).rfind("survey", 0) != 0)
      names.push_back(stem_of(file));
  }
  return names;
}

Names all_parts() {
  Names parts = {kFloorPart};
  for (const Names& more : {verify::family_names(), pipeline_names()})
    parts.insert(parts.end(), more.begin(), more.end());
  return parts;
}

/// A file of that name in the working folder is not taken.
spec::Document bundled_pipeline(const std::string& name, const Names& sets) {
  for (const std::string& file : bundled_files()) {
    if (stem_of(file) == name) return load_specs({file}, {{}, {}, sets}).at(0);
  }
  throw InputError("the bundled pipeline " + name + " is not installed");
}

class Verify : public Command {
 public:
  Declaration declare() override {
    std::vector<Option> options = {
        {"-o,--output", "FILE", "The result; - is standard output. By default, a new file under results/.",
         into(output_)},
        {"--only", "LIST",
         "Among floor, the bundled pipelines, and the families of rules: " +
             join(verify::family_names(), ", ") + ".",
         [this](const std::string& text) {
           for (const std::string& name : split(text, ',')) add_once(parts_, choose(name, all_parts()));
         },
         true}};
    for (Option& option : options_.declare({})) {
      if (contains({"--device", "--target", "--timeout", "--worker-log"}, option.names))
        options.push_back(std::move(option));
    }
    return {
        "verify",
        "Holds every rule of the compiler and the bundled pipelines to Mat on this device, and measures its "
        "floor.",
        options,
        "0 no fault in the generated kernels; 1 a fault; 2 bad usage; 3 no such device; 130 interrupted."};
  }

  int run(Context& context) override {
    const double start = driver::now_s();
    Console& console = context.console;
    if (same_name(options_.device, "cpu"))
      throw InputError("--device cpu runs no kernels; for OpenCL on the CPU, give --device opencl-cpu");
    if (output_.empty()) output_ = default_path("verify");
    if (output_ == "-") {
      console.reserve_out();
    } else {
      OutputFile::require_writable(output_);
    }
    options_.require_distinct_files(output_, {});
    options_.lanes = {lanes::kMat, lanes::kNative};
    options_.names_lanes = true;
    options_.settings.schedule = "safe";
    options_.settings.tap = false;
    options_.settings.processes = 1;
    std::vector<spec::Case> none;
    Bench bench(options_, context, none);
    if (!bench.target().device) throw DeviceMissing(bench.target().reason);
    bench.target().placements.emplace();  // What is left to OpenCV runs on Mat.

    const result::Result& about = bench.result();
    result::Verification found{result::kVerificationSchema,
                               about.tool,
                               about.started,
                               0,
                               false,
                               about.host,
                               about.opencv,
                               *bench.target().device,
                               options_.settings.target};
    found.parts = parts_.empty() ? all_parts() : parts_;
    found.has_all_parts = found.parts.size() == all_parts().size();
    try {
      for (const std::string& part : found.parts) verify_part(part, bench, found);
    } catch (const driver::Interrupted&) {
      found.interrupted = true;
    }
    found.duration_s = std::round(driver::now_s() - start);

    report::Page page;
    report::add_verification(page, found);
    console.show(page.text());
    console.write(output_, result::to_json(found));
    if (output_ != "-") console.show("Result: " + printable(output_) + "\n");
    return bench.finish_files(found.interrupted ? kInterrupted : found.faults.empty() ? kDone : kGateFailed);
  }

 private:
  static verify::Trial run_trial(Bench& bench, const std::string& part, const spec::Document& document,
                                 const Names& lanes) {
    verify::Trial trial{spec::expand(document).at(0)};
    bench.driver().validate(trial.pipeline);
    trial.shapes = bench.driver().shapes_of(trial.pipeline);
    driver::Target target = bench.target();
    target.lanes = lanes;
    target.lanes.insert(target.lanes.begin(), lanes::kMat);
    const driver::Watch watch = bench.watch("Verifying " + part, part);
    trial.measured = part == kFloorPart ? bench.driver().measure(trial.pipeline, target, watch)
                                        : bench.driver().inspect(trial.pipeline, target, watch);
    if (os::interrupted()) throw driver::Interrupted{};
    return trial;
  }

  static void verify_part(const std::string& part, Bench& bench, result::Verification& found) {
    if (part == kFloorPart) {
      found.floor =
          run_trial(bench, part, bundled_pipeline(kPipelineForFloor, {}), {lanes::kNative}).measured.floor;
      return;
    }
    const bool is_family = contains(verify::family_names(), part);
    const spec::Document document =
        is_family ? spec::Document{part + ".yaml"} : bundled_pipeline(part, {kSmallFrames});
    verify::Verifier verifier(found, [&](const spec::Node& root, const Names& lanes) {
      return run_trial(bench, part, {document.path, root}, lanes);
    });
    if (is_family) {
      verifier.verify_rules(part);
    } else {
      verifier.verify_pipeline(part, document.root);
    }
  }

  BenchOptions options_;
  std::string output_;
  Names parts_;
};

}  // namespace

std::unique_ptr<Command> verify_command() { return std::make_unique<Verify>(); }

}  // namespace tapibench::cli
