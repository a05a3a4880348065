#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <opencv2/core.hpp>

#include "harness/measure/tap_link.hpp"
#include "harness/measure/tasks.hpp"
#include "harness/measure/timer.hpp"

namespace tapibench::measure {

namespace {

/// As a program's own array is logged: a view by its parent, and a device's list in any order.
protocol::Fingerprint replayed(const spec::Case& pipeline, int index, lanes::Inspector& lane) {
  const spec::Buffer& buffer = pipeline.buffers[index];
  const cv::Mat content = lane.fetch(buffer.root);
  // As text, since JSON has no NaN.
  if (buffer.holds == ops::Holds::kScalars)
    return {fmt::format("{}", fmt::join(content.begin<double>(), content.end<double>(), " ")), {}};
  const bool has_order = buffer.holds == ops::Holds::kImage || buffer.holds == ops::Holds::kContours;
  return {std::to_string(has_order ? ops::hash_of(content) : ops::hash_in_any_order(content)), {}};
}

}  // namespace

void replay(const Work& work) {
  const spec::Case& pipeline = work.pipeline;
  const auto lane = work.make_lane();
  SystemClock clock;
  Timer(*lane, pipeline.first_timed_stage(), clock, work.progress).set_up();
  const tap::Control* const tap = find_tap();
  if (tap != nullptr) tap->observe(true);
  for (int frame = 0; frame < work.job.frames; ++frame) {
    lane->prepare(lanes::Lane::Start::kOnHost);
    lane->upload();
    for (auto stage = static_cast<int>(pipeline.first_timed_stage());
         stage < static_cast<int>(pipeline.stages.size()); ++stage) {
      work.progress.at_stage(stage);
      lane->run(stage);
      lane->finish();
      const std::vector<tap::Record> records =
          tap != nullptr ? take_records(*tap) : std::vector<tap::Record>{};
      const auto is_launch = [](const tap::Record& record) { return record.computes(); };
      if (frame == 0 && std::any_of(records.begin(), records.end(), is_launch))
        work.report.device_stages.push_back(stage);
      const bool is_view = pipeline.stages[stage].op->yields == ops::Yields::kView;
      for (const int buffer : pipeline.stages[stage].results)
        work.report.outputs.push_back(is_view ? protocol::Fingerprint{} : replayed(pipeline, buffer, *lane));
    }
    lane->release();
  }
}

}  // namespace tapibench::measure
