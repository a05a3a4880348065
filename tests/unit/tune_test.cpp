#include <gtest/gtest.h>

#include <random>

#include "harness/tune/search.hpp"
#include "parse_all.hpp"
#include "results.hpp"

namespace tapibench::tune {
namespace {

/// A device on which a pipeline's time follows from the words in its resolved spec, with 3% noise.
struct Tune : testing::Test {
  std::map<std::string, double> savings_ms;
  std::string changes_output = "nothing";
  std::string goes_wrong = "nothing";
  std::mt19937 random{7};

  static bool has(const spec::Case& pipeline, const std::string& word) {
    return spec::to_yaml(pipeline.resolved).find(word) != std::string::npos;
  }

  result::Case measure(const spec::Case& pipeline, size_t processes) {
    double ms = 10;
    for (const auto& [word, saving] : savings_ms) ms -= has(pipeline, word) ? saving : 0;
    std::vector<std::vector<double>> samples(processes);
    for (auto& process : samples) process = {ms * std::lognormal_distribution<double>(0, 0.03)(random)};
    result::Case measured = healthy_run().cases[0];
    result::Lane& umat = measured.lanes["umat"];
    umat.resident = umat.end_to_end = result::Timing::of(samples);
    umat.stages[0].image_bytes_to_host = umat.stages[0].allocated_bytes = 1e7;
    umat.stages[0].allow = pipeline.stages[0].allow;
    if (has(pipeline, goes_wrong) && !pipeline.stages[0].on_cpu)
      umat.stages[0].check->status = result::Match::kMismatch;
    return measured;
  }

  Tuning run(const std::string& allow = "[]") {
    const spec::Document document = spec::parse_document(
        "inputs: {a: {fill: 1, size: 8, type: 8U}}\nstages: [{op: blur, ksize: 3, out: a, allow: " + allow +
            "}]",
        "p.yaml");
    return search(document, spec::expand(document)[0], Goal::kResident,
                  {[&](spec::Case& pipeline) { return !has(pipeline, changes_output); },
                   [&](spec::Case& pipeline, bool in_full, const std::string&) {
                     return measure(pipeline, in_full ? 5 : 1);
                   },
                   [&](Draft& before, Draft& after, Measurer::Effort effort, const std::string&) {
                     const size_t pairs = effort == Measurer::Effort::kGlance  ? 1
                                          : effort == Measurer::Effort::kCheck ? 5
                                                                               : 8;
                     for (Draft* draft : {&before, &after}) draft->measured = measure(draft->pipeline, pairs);
                   },
                   [] { return false; }, [](spec::Case&) { return spec::Shapes{}; }});
  }
};

TEST_F(Tune, CombinesWhatHelps) {
  savings_ms = {{"ISOLATED", 7}, {"buffer_pool: 134217728", 1}, {"out: blur_out", 1}, {"usage: host", -5}};
  const Tuning tuning = run();
  EXPECT_NEAR(tuning.gain->resident.value, 10, 0.6);
  EXPECT_TRUE(has(tuning.tuned->pipeline, "outputs: [blur_out]"));
  EXPECT_FALSE(has(tuning.tuned->pipeline, "usage: host"));
}

TEST_F(Tune, PaysForTheCureOfAMismatchOnlyIfItIsNotAllowed) {
  goes_wrong = "blur";
  savings_ms = {{"run_on: cpu", -20}};
  EXPECT_TRUE(has(run().tuned->pipeline, "run_on: cpu"));
  EXPECT_FALSE(run("[mismatch]").tuned);
}

TEST_F(Tune, NeverKeepsAChangeThatAltersOrBreaksTheOutput) {
  savings_ms = {{"ISOLATED", 5}, {"buffer_pool", 4}};
  changes_output = "ISOLATED";
  goes_wrong = "buffer_pool";
  EXPECT_FALSE(run().tuned);
}

TEST_F(Tune, DoesNotSellNoise) {
  int sold = 0;
  for (int i = 0; i < 300; ++i) sold += run().tuned ? 1 : 0;
  EXPECT_LE(sold, 1);
}

}  // namespace
}  // namespace tapibench::tune
