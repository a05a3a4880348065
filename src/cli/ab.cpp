#include <fmt/format.h>

#include <memory>

#include "cli/ab_cases.hpp"
#include "cli/bench.hpp"
#include "cli/gate_options.hpp"
#include "core/base/files.hpp"
#include "core/base/output_file.hpp"
#include "harness/driver/pairing.hpp"

namespace tapibench::cli {
namespace {

/// One side, from what the user typed to what was measured.
struct AbSide {
  std::string title;
  std::string spec;
  os::Environment settings;
  std::string worker;
  driver::Site site;
  std::vector<spec::Case> cases;
  std::optional<Bench> bench;

  std::vector<Option> options() {
    const std::string prefix = "--" + lower(title);
    return {{prefix + "-env", "KEY=VALUE",
             "A variable for " + title + " alone, as for another OpenCV, driver or setting.",
             [this](const std::string& text) {
               const size_t equals = text.find('=');
               if (equals == 0 || equals == std::string::npos)
                 throw InputError("must be like KEY=VALUE, got '" + text + "'");
               settings[os::variable_key(text.substr(0, equals))] = text.substr(equals + 1);
             },
             true},
            {prefix + "-worker", "FILE",
             "A tapibench-worker for " + title + ", built against another OpenCV.", into(worker)}};
  }

  void open(const BenchOptions& options, Context& context) {
    site = {settings, worker.empty() ? "" : resolve_path(".", worker), true};
    site.environment.insert(context.environment.begin(), context.environment.end());
    try {
      bench.emplace(options, context.console, site, cases);
    } catch (const DeviceMissing& error) {
      throw DeviceMissing(title + ": " + error.what());
    } catch (const InputError& error) {
      throw InputError(title + ": " + error.what());
    }
  }

  bool failed() {
    for (const result::Case& measured : bench->result().cases) {
      if (std::any_of(measured.lanes.begin(), measured.lanes.end(),
                      [](const auto& entry) { return entry.second.failed(); }))
        return true;
    }
    return false;
  }

  analysis::PairedRun outcome() {
    bench->result().interrupted = os::interrupted();
    return {bench->result(), bench->loaded(), site.environment, site.worker};
  }
};

class Ab : public Command {
 public:
  Declaration declare() override {
    constexpr int kMostPairs = 1000;
    std::vector<Option> own = {
        {"base", "BASE_SPEC",
         "A pipeline, a folder of them, or saved results, whose pipelines are run again.", into(base_.spec)},
        {"new", "[NEW_SPEC]", "The same, for the side to judge; BASE_SPEC by default.", into(new_.spec)},
        {"--pairs", "N",
         fmt::format("Pairs of processes for each lane; {} by default.", driver::default_pairs({})),
         count_into(pairs_, 2, kMostPairs)}};
    for (AbSide* side : {&base_, &new_}) {
      for (Option& option : side->options()) own.push_back(std::move(option));
    }
    for (Option& option : options_.declare({})) {
      if (!contains(
              {"--processes", "--cold", "--deadline", "--trace", "-v,--verbose", "--label", "--fail-on"},
              option.names))
        own.push_back(std::move(option));
    }
    return {"ab", "Measures two sides in turns, and exits with 1 if NEW is a regression.",
            gate_.declare(std::move(own)),
            "0 no regression; 1 a regression, or what --fail-on names; 2 bad usage or input; 3 no such "
            "device; 4 a side failed, crashed or hung; 130 interrupted."};
  }

  int run(Context& context) override {
    base_.cases = load_side(base_.spec, options_.overrides);
    new_.cases = new_.spec.empty() ? base_.cases : load_side(new_.spec, options_.overrides);
    for (const std::string& path : gate_.output.paths().empty() ? Names{"-"} : gate_.output.paths()) {
      for (const AbSide* side : {&base_, &new_}) options_.require_distinct_files(path, side->cases);
      if (path != "-") OutputFile::require_writable(path);
    }
    base_.open(options_, context);
    new_.open(options_, context);

    const int pairs = pairs_.value_or(driver::default_pairs(options_.settings));
    const std::vector<size_t> places =
        match_cases(base_.cases, new_.cases, is_folder(base_.spec) || is_folder(new_.spec));
    for (size_t i = 0; i < places.size() && !os::interrupted(); ++i) {
      if (places[i] < new_.cases.size()) {
        measure(base_.cases[i], new_.cases[places[i]], pairs);
      } else {
        base_.bench->result().cases.push_back(driver::describe_case(base_.cases[i]));
      }
    }
    for (size_t i = 0; i < new_.cases.size(); ++i) {
      if (std::count(places.begin(), places.end(), i) == 0)
        new_.bench->result().cases.push_back(driver::describe_case(new_.cases[i]));
    }

    analysis::Comparison comparison =
        analysis::compare_paired(base_.outcome(), new_.outcome(), pairs, gate_.threshold);
    for (AbSide* side : {&base_, &new_}) {
      const driver::Target& target = side->bench->target();
      if (!target.device && lanes::need_device(target.lanes))
        comparison.warnings.push_back(side->title + " was measured on Mat alone: " + target.reason);
    }
    gate_.output.write(comparison, {}, context.console);
    return base_.bench->finish_files(comparison.interrupted            ? kInterrupted
                                     : base_.failed() || new_.failed() ? kLaneFailed
                                                                       : gate_.exit_code(comparison));
  }

 private:
  void measure(spec::Case& before, spec::Case& after, int pairs) {
    const driver::Watch watch = base_.bench->watch("Measuring " + before.id, before.id);
    const auto inspected = [&](AbSide& side, spec::Case& pipeline) -> driver::Side {
      Bench& bench = *side.bench;
      bench.target().always_searches = !options_.settings.quick;
      const driver::Watch alone = base_.bench->watch(
          fmt::format("Checking {} in {}", pipeline.id, side.title), pipeline.id + " in " + side.title);
      return {side.title, bench.driver(), pipeline, bench.target(),
              bench.result().cases.emplace_back(bench.driver().inspect(pipeline, bench.target(), alone))};
    };
    const std::array<driver::Side, 2> sides = {inspected(base_, before), inspected(new_, after)};
    if (os::interrupted()) {  // Half a check would read as a change.
      for (AbSide* side : {&base_, &new_}) side->bench->result().cases.pop_back();
      return;
    }
    sides[1].measured.id = before.id;
    driver::measure_in_pairs(sides, pairs, watch);
  }

  AbSide base_{"BASE"};
  AbSide new_{"NEW"};
  std::optional<int> pairs_;
  BenchOptions options_;
  GateOptions gate_;
};

}  // namespace

std::unique_ptr<Command> ab_command() { return std::make_unique<Ab>(); }

}  // namespace tapibench::cli
