#include <algorithm>
#include <cmath>

#include "core/base/units.hpp"
#include "core/os/system.hpp"
#include "core/stats/growth.hpp"
#include "core/stats/stats.hpp"
#include "harness/measure/tap_link.hpp"
#include "harness/measure/tasks.hpp"
#include "harness/measure/timer.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::measure {

namespace {

/// Untouched memory counts, so a leak shows at once. Free memory does not, so a heap that was once larger
/// does not.
std::optional<double> host_bytes_in_use() {
  const std::optional<uint64_t> bytes = os::private_bytes();
  return bytes ? std::optional(static_cast<double>(*bytes)) : std::nullopt;
}

class Soaker {
 public:
  explicit Soaker(const Work& work)
      : work_(work),
        tap_(lanes::on_device(work.job.lanes[0]) && !lanes::kind_of(work.job.lanes[0]).is_peer() ? find_tap()
                                                                                                 : nullptr),
        lane_(work.make_lane()),
        timer_(*lane_, work.pipeline.first_timed_stage(), clock_, work.progress),
        soak_(work.report.soak.emplace()) {}

  void run() {
    constexpr int kSamples = 100;
    constexpr size_t kMostTimes = 4096;
    // What the harness keeps is allocated here, so that it does not look like growth.
    LaneRecord record;
    record.end_to_end_ms.reserve(kMostTimes);
    soak_.samples.reserve(kSamples + 1);
    if (tap_ != nullptr) tap_->unfreed_bytes();  // It counts from here.
    timer_.set_up();
    timer_.end_to_end(record);  // It compiles the kernels.
    const double start = clock_.now_ms();
    const double length = work_.job.seconds * 1e3;
    uint64_t iterations = 0;
    for (double elapsed = 0; elapsed < length;) {
      record.end_to_end_ms.clear();
      const double next = (std::floor(elapsed / length * kSamples) + 1) * length / kSamples;
      do {
        if (record.end_to_end_ms.size() == kMostTimes) record.end_to_end_ms.clear();
        timer_.end_to_end(record, work_.job.schedule.period_ms);
        forget_records();
        ++iterations;
      } while ((elapsed = clock_.now_ms() - start) < next);
      soak_.samples.push_back({rounded_ms(elapsed) / 1e3, iterations, host_bytes_in_use(), device_bytes(),
                               stats::median(record.end_to_end_ms)});
      summarise();
      work_.publish();
    }
    for (size_t unit = timer_.first_timed_unit();
         (soak_.host_grows || soak_.device_grows) && unit < lane_->units().size(); ++unit)
      repeat(unit);
  }

 private:
  void forget_records() {
    if (tap_ != nullptr && !take_records(*tap_).empty()) is_tapped_ = true;
  }
  std::optional<double> device_bytes() const {
    return is_tapped_ ? std::optional(static_cast<double>(tap_->unfreed_bytes())) : std::nullopt;
  }

  static std::optional<stats::Growth> growth_of(const std::vector<result::SoakSample>& samples,
                                                std::optional<double> result::SoakSample::*bytes) {
    std::vector<stats::Reading> readings;
    for (const result::SoakSample& sample : samples) {
      if (sample.*bytes) readings.push_back({static_cast<double>(sample.iterations), *(sample.*bytes)});
    }
    return stats::growth_of(readings);
  }

  void summarise() {
    if (const auto host = growth_of(soak_.samples, &result::SoakSample::host_bytes)) {
      soak_.host_bytes_per_iteration = host->bytes_per_iteration;
      soak_.host_grows = host->is_steady;
    }
    if (const auto device = growth_of(soak_.samples, &result::SoakSample::device_bytes)) {
      soak_.device_bytes_per_iteration = device->bytes_per_iteration;
      soak_.device_grows = device->is_steady;
    }
    stats::Samples times;
    for (const result::SoakSample& sample : soak_.samples) times.push_back(sample.median_ms);
    const auto fifth = static_cast<std::ptrdiff_t>(times.size() / 5);
    if (fifth > 0)
      soak_.slowdown = stats::median({times.end() - fifth, times.end()}) /
                       stats::median({times.begin(), times.begin() + fifth});
  }

  /// OpenCV frees a stage's temporaries during a later one, so a stage's share is found by repeating it
  /// alone.
  void repeat(size_t unit) {
    constexpr int kReadings = 20;
    const double length =
        std::max(work_.job.seconds * 1e3 / 4, 1e3) / static_cast<double>(lane_->units().size());
    const size_t stage = lane_->units()[unit].last;
    lane_->prepare(lanes::Lane::Start::kOnDevice);
    for (size_t before = timer_.first_timed_unit(); before < unit; ++before) lane_->run(before);
    std::vector<result::SoakSample> samples;
    samples.reserve(kReadings);
    uint64_t calls = 0;
    while (samples.size() < kReadings) {
      const double end = clock_.now_ms() + length / kReadings;
      do {
        work_.progress.at_stage(static_cast<int>(stage));
        lane_->run(unit);
        lane_->finish();
        forget_records();
        ++calls;
      } while (clock_.now_ms() < end);
      samples.push_back({0, calls, host_bytes_in_use(), device_bytes()});
    }
    result::StageGrowth& share =
        soak_.stages.emplace_back(result::StageGrowth{work_.pipeline.stages[stage].name});
    if (const auto host = growth_of(samples, &result::SoakSample::host_bytes))
      share.host_bytes = host->bytes_per_iteration;
    if (const auto device = growth_of(samples, &result::SoakSample::device_bytes))
      share.device_bytes = device->bytes_per_iteration;
  }

  const Work& work_;
  const tap::Control* tap_;
  bool is_tapped_ = false;
  SystemClock clock_;
  std::unique_ptr<lanes::InspectableLane> lane_;
  Timer timer_;
  result::Soak& soak_;
};

}  // namespace

void soak(const Work& work) { Soaker(work).run(); }

}  // namespace tapibench::measure
