#include <algorithm>
#include <memory>

#include "cli/bench.hpp"
#include "cli/bundled.hpp"
#include "cli/report/summary.hpp"
#include "cli/report/tuning.hpp"
#include "core/base/files.hpp"
#include "core/base/output_file.hpp"
#include "harness/driver/pairing.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "pipeline/spec/limits.hpp"

namespace tapibench::cli {
namespace {

using Effort = tune::Measurer::Effort;

class Tune : public Command {
 public:
  Declaration declare() override {
    std::vector<Option> options = options_.declare(
        {{"spec", "SPEC", "A pipeline file with one case.", into(spec_)},
         {"--for", "FIGURE", "What to minimise: resident (default) or end-to-end.",
          choice_into(goal_, {"resident", "end-to-end"})},
         {"-o,--output", "FILE", "Write the tuned pipeline; - is standard output.", into(output_)}});
    const std::map<std::string, std::string> narrower_help = {
        {"--device",
         "An OpenCL device. auto (default): a GPU, else any. gpu: a real GPU. opencl-cpu; an index; or part "
         "of a name."},
        {"--lanes", "Only mat,umat, which is the default."},
        {"--sweep", "Only with one value, as --set."}};
    for (Option& option : options) {
      if (const auto own = narrower_help.find(option.names); own != narrower_help.end())
        option.help = own->second;
    }
    return {
        "tune",
        "Tries remedies on a pipeline's UMat lane, and keeps those that are faster and give the same output.",
        std::move(options)};
  }

  int run(Context& context) override {
    Console& console = context.console;
    const std::vector<spec::Document> documents = load_specs({spec_}, options_.overrides);
    std::vector<spec::Case> cases = spec::expand(documents);
    if (cases.size() != 1)
      throw InputError(spec_ + ": tune takes one case, and this has " + std::to_string(cases.size()) +
                       "; choose one with --set");
    if (same_name(options_.device, "cpu") || !contains(options_.lanes, lanes::kUMat))
      throw InputError("tune works on the umat lane, which these options leave out");
    for (const std::string& lane : options_.lanes) {
      if (lane != lanes::kMat && lane != lanes::kUMat)
        throw InputError("tune does not measure the " + lane + " lane; give that to `tapibench run`");
    }
    options_.require_distinct_files(output_, cases);
    if (output_ == "-") console.reserve_out();
    if (!output_.empty() && output_ != "-") OutputFile::require_writable(output_);
    options_.lanes = {lanes::kMat, lanes::kUMat};
    options_.is_about_umat = true;
    Bench bench(options_, context, cases);
    if (!bench.target().device && bench.target().status == result::Status::kSkipped)
      throw DeviceMissing("tune needs an OpenCL device, but " + bench.target().reason);

    driver::Driver incumbent(options_.settings, {context.environment});  // It keeps the other side's inputs.
    const tune::Tuning tuning = tune::search(
        documents[0], cases[0], goal_ == "resident" ? tune::Goal::kResident : tune::Goal::kEndToEnd,
        measurer(bench, incumbent, cases[0]));
    const result::Lane& umat = *tuning.original.measured.lane(lanes::kUMat);
    report::Page page(report::Page::Style::kTerminal, options_.verbose);
    if (umat.status != result::Status::kOk || !umat.end_to_end) {
      report::add_case(page, bench.result(), tuning.original.measured);
    } else {
      report::add_tuning(page, tuning);
    }
    console.show(page.text());
    bench.result().cases = {(tuning.tuned ? *tuning.tuned : tuning.original).measured};
    if (umat.status == result::Status::kOk && !os::interrupted()) show_export(bench, tuning, console);
    const int code = bench.conclude();
    if (!output_.empty()) console.write(output_, text_of(tuning));
    if (!output_.empty() && output_ != "-")
      console.show("Pipeline: " + printable(output_) + (tuning.tuned ? "\n" : ", unchanged\n"));
    return bench.finish_files(code);
  }

 private:
  tune::Measurer measurer(Bench& bench, driver::Driver& incumbent, spec::Case& original) const {
    const auto is_equivalent = [&bench, wanted = bench.driver().validate(original)](spec::Case& pipeline) {
      try {
        return bench.driver().validate(pipeline) == wanted;
      } catch (const driver::Interrupted&) {
        return false;
      }
    };
    const auto measure = [this, &bench](spec::Case& pipeline, bool in_full, const std::string& purpose) {
      bench.driver().use(options_.settings);
      bench.target().lanes = in_full ? options_.lanes : Names{lanes::kUMat};
      if (in_full) return bench.measure(pipeline, purpose, purpose);
      return bench.driver().inspect(pipeline, bench.target(), bench.watch("Trying: " + purpose, pipeline.id));
    };
    const auto pair = [this, &bench, &incumbent](tune::Draft& before, tune::Draft& after, Effort effort,
                                                 const std::string& purpose) {
      constexpr int kCheckPairs = 5;
      result::Settings settings = options_.settings;
      settings.quick = true;
      bench.driver().use(settings);
      incumbent.use(settings);
      bench.target().lanes = {lanes::kUMat};
      driver::measure_in_pairs(
          {{{"before", incumbent, before.pipeline, bench.target(), before.measured},
            {"after", bench.driver(), after.pipeline, bench.target(), after.measured}}},
          effort == Effort::kGlance  ? 1
          : effort == Effort::kCheck ? kCheckPairs
                                     : driver::default_pairs(settings),
          bench.watch(effort == Effort::kFull ? purpose : "Trying: " + purpose, after.pipeline.id));
    };
    return {is_equivalent, measure, pair, os::interrupted,
            [&bench](spec::Case& pipeline) { return bench.driver().shapes_of(pipeline); }};
  }

  void show_export(Bench& bench, const tune::Tuning& tuning, Console& console) const {
    spec::Case best = (tuning.tuned ? *tuning.tuned : tuning.original).pipeline;
    bench.driver().use(options_.settings);
    bench.target().lanes = {lanes::kUMat, lanes::kFused};
    try {
      bench.driver().validate(best);
    } catch (const driver::Interrupted&) {
      return;
    }
    report::Page page;
    report::add_export_outlook(page, bench.measure(best, "Trying generated kernels", ""));
    if (!os::interrupted()) console.show(page.text());
  }

  std::string text_of(const tune::Tuning& tuning) const {
    const tune::Draft& draft = tuning.tuned ? *tuning.tuned : tuning.original;
    spec::Node root = draft.document.root;
    if (tuning.tuned) {
      root.set("name", spec::Node::of(draft.pipeline.name + "_tuned"));
      return spec::to_yaml(root);
    }
    // The file itself, comments and all, unless it would mean something else in its new place.
    const spec::Overrides& given = options_.overrides;
    const auto has_files = [](const auto& part) { return !part.files.empty(); };
    const bool same = given.inputs.empty() && given.sets.empty() && given.sweeps.empty() &&
                      std::none_of(draft.pipeline.inputs.begin(), draft.pipeline.inputs.end(), has_files) &&
                      std::none_of(draft.pipeline.stages.begin(), draft.pipeline.stages.end(), has_files);
    return same ? read_file(draft.document.path, spec::limits::kFileBytes) : spec::to_yaml(root);
  }

  BenchOptions options_;
  std::string spec_;
  std::string goal_ = "resident";
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> tune_command() { return std::make_unique<Tune>(); }

}  // namespace tapibench::cli
