#include <fmt/format.h>

#include <cmath>
#include <memory>

#include "cli/bench.hpp"
#include "cli/bundled.hpp"
#include "cli/report/summary.hpp"
#include "cli/result_file.hpp"
#include "harness/analysis/crossover.hpp"

namespace tapibench::cli {
namespace {

/// Returns what stopped it early, such as an input that has gone, so that the cases before are still saved.
std::optional<std::string> measure_all(Bench& bench, std::vector<spec::Case>& cases, ResultFile& file,
                                       Console& console, bool verbose) {
  result::Result& run = bench.result();
  for (size_t i = 0; i < cases.size() && (i == 0 || !os::interrupted()); ++i) {
    const std::string place = cases.size() > 1 ? fmt::format(" ({} of {})", i + 1, cases.size()) : "";
    std::optional<result::Case> in_hand;
    try {
      run.cases.push_back(
          bench.measure(cases[i], "Measuring " + cases[i].id + place, cases[i].id,
                        [&](const result::Case& so_far) { file.checkpoint(run, *(in_hand = so_far)); }));
    } catch (const std::exception& error) {
      if (in_hand) run.cases.push_back(std::move(*in_hand));
      return error.what();
    }
    report::Page page(report::Page::Style::kTerminal, verbose);
    report::add_case(page, run, run.cases.back());
    console.show(page.text());
  }
  return std::nullopt;
}

class Run : public Command {
 public:
  Declaration declare() override {
    constexpr int kMostStreams = 256;
    return {
        "run", "Times and checks pipelines on Mat and UMat, explains the result, and writes it as JSON.",
        options_.declare(
            {{"spec", "SPEC...", "Pipeline files, folders of them, or names from `tapibench pipelines`.",
              into(specs_), true},
             {"-o,--output", "FILE",
              "The result; - is standard output. By default, a new file under results/.", into(output_)},
             {"--any-size", "",
              "On native and fused, run the kernels that `export --any-size` has for other sizes.",
              into(options_.settings.any_size)},
             {"--streams", "N", "Also run N threads at once, each with the whole pipeline, as for N cameras.",
              count_into(options_.settings.streams, 1, kMostStreams)},
             {"--soak", "SECONDS",
              "Also run each lane this long in one process, and watch its memory and its time.",
              [this](const std::string& text) { options_.settings.soak_s = positive_number(text); }}})};
  }

  int run(Context& context) override {
    const double start = driver::now_s();
    Console& console = context.console;
    std::vector<spec::Case> cases =
        spec::expand(load_specs(specs_, options_.overrides), options_.settings.any_size);
    ResultFile file(output_, cases.front().name == cases.back().name ? cases.front().name : "run", console);
    options_.require_distinct_files(output_, cases);
    Bench bench(options_, context, cases);

    const std::optional<std::string> fault = measure_all(bench, cases, file, console, options_.verbose);
    result::Result& run = bench.result();
    run.duration_s = std::round((driver::now_s() - start) * 1e3) / 1e3;
    run.crossovers = analysis::crossovers(run.cases);
    report::Page sweeps;
    report::add_sweeps(sweeps, run);
    console.show(sweeps.text());
    const int code = bench.finish_files(bench.conclude());
    run.interrupted = run.interrupted || fault;
    file.save(run);
    if (fault) throw InputError(*fault);
    return code;
  }

 private:
  BenchOptions options_;
  Names specs_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<Run>(); }

}  // namespace tapibench::cli
