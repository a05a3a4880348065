// Each of tune's rewrites gives Mat's pixels exactly.
#include <gtest/gtest.h>

#include <opencv2/core.hpp>

#include "harness/lanes/make.hpp"
#include "harness/tune/remedies.hpp"
#include "pipeline/inputs/store.hpp"

namespace tapibench::tune {
namespace {

cv::Mat output_of(spec::Case pipeline) {
  const inputs::Store store = inputs::load(pipeline, 1 << 30);
  const lanes::Source source{store.file, store.frames};
  const auto lane = lanes::make_lane("mat", pipeline, source);
  lane->reset();
  lane->end_setup();
  for (size_t i = 0; i < lane->units().size(); ++i) lane->run(i);
  return lane->fetch(pipeline.outputs.at(0)).clone();
}

/// How many rewrites the stage has.
size_t expect_exact(const std::string& stage) {
  const spec::Document document = spec::parse_document(
      "inputs: {a: {generate: scene, size: 97x61, type: 8UC1}}\nstages: [{" + stage + "}]", "p.yaml");
  Draft draft{{}, spec::expand(document)[0], {}, {{{97, 61, CV_8UC1}}, {}}};
  draft.document = spelled_out(document, draft.pipeline);
  result::Stage& seen = draft.measured.lanes["umat"].stages.emplace_back();
  seen.name = draft.pipeline.stages[0].name;
  seen.ran_on = result::RanOn::kCpu;
  const std::vector<Remedy> remedies = rewrites_for(draft);
  for (const Remedy& remedy : remedies) {
    spec::Document changed = draft.document;
    remedy.apply(changed.root);
    EXPECT_EQ(cv::norm(output_of(draft.pipeline), output_of(spec::expand(changed)[0]), cv::NORM_INF), 0)
        << stage << ": " << remedy.what;
  }
  return remedies.size();
}

TEST(Rewrites, Morphology) {
  for (const std::string operation : {"ERODE", "DILATE", "OPEN", "CLOSE", "GRADIENT", "TOPHAT", "BLACKHAT"}) {
    for (const char* rest :
         {"kernel: 15", "kernel: 22x8, out: a", "iterations: 9", "kernel: 1x19, borderType: REPLICATE"})
      EXPECT_EQ(expect_exact("op: morphologyEx, operation: " + operation + ", " + rest), 2U);
  }
  EXPECT_EQ(expect_exact("op: erode, kernel: {shape: ELLIPSE, ksize: 15}"), 0U);
}

TEST(Rewrites, AdaptiveThreshold) {
  for (const std::string method : {"MEAN_C", "GAUSSIAN_C"}) {
    for (const char* rest :
         {"BINARY, C: 2.5, maxValue: 255", "BINARY_INV, C: 2.5, maxValue: 100", "BINARY, C: -3, maxValue: 1"})
      EXPECT_EQ(expect_exact("op: adaptiveThreshold, blockSize: 11, adaptiveMethod: " + method +
                             ", thresholdType: " + rest),
                1U);
  }
}

TEST(Rewrites, WarpWithABorder) {
  for (const char* rest : {"REPLICATE", "REFLECT, flags: CUBIC|WARP_INVERSE_MAP", "WRAP, dsize: 50x80"})
    EXPECT_EQ(
        expect_exact(std::string("op: warpAffine, M: [[0.98, 0.17, 3], [-0.17, 0.98, -2]], borderMode: ") +
                     rest),
        1U);
  EXPECT_EQ(expect_exact("op: warpAffine, M: [[0.1, 0, 0], [0, 0.1, 0]], borderMode: WRAP"), 0U);
}

}  // namespace
}  // namespace tapibench::tune
