#include "harness/measure/floor.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

#include "core/stats/stats.hpp"
#include "harness/lanes/floor.hpp"

namespace tapibench::measure {

namespace {

double median_ms(const std::function<void()>& work, Clock& clock, Progress& progress) {
  constexpr size_t kMostSamples = 41;
  constexpr double kBudgetMs = 15;
  constexpr double kSimulatorMs = 1000;
  stats::Samples samples;
  for (double spent = 0; samples.size() < 4 || (samples.size() <= kMostSamples && spent < kBudgetMs);) {
    progress.at_stage(-1);
    const double start = clock.now_ms();
    work();
    samples.push_back(clock.now_ms() - start);
    if (samples.size() > 1) spent += samples.back();  // The first compiles, or touches new memory.
    if (spent > kSimulatorMs) break;
  }
  return stats::median({samples.begin() + 1, samples.end()});
}

}  // namespace

result::Floor measure_floor(const lanes::Source& source, Clock& clock, Progress& progress) {
  uint64_t bytes = 0;
  for (const spec::Frames& input : source.inputs)
    bytes = std::max(bytes, uint64_t{1} * input.rows * input.cols * CV_ELEM_SIZE(input.type));
  clock.await_quiet();
  return lanes::measure_floor(bytes, [&](const auto& work) { return median_ms(work, clock, progress); });
}

}  // namespace tapibench::measure
