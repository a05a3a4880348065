#include "harness/measure/timer.hpp"

#include <algorithm>
#include <ctime>

#include "core/base/units.hpp"

namespace tapibench::measure {
namespace {

using Start = lanes::Lane::Start;

}  // namespace

Timer::Timer(lanes::Lane& lane, size_t first_timed, Clock& clock, Progress& progress,
             std::function<void()> evictor)
    : lane_(lane), clock_(clock), progress_(progress), evictor_(std::move(evictor)) {
  while (lane.units()[first_].first < first_timed) ++first_;
}

size_t Timer::stage_count() const {
  size_t count = 0;
  for (const lanes::Unit& unit : lane_.units()) count = std::max(count, unit.last + 1);
  return count;
}

size_t Timer::enter(size_t unit) {
  const size_t stage = lane_.units()[unit].last;
  progress_.at_stage(static_cast<int>(stage));
  return stage;
}

double Timer::since(double start_ms) { return rounded_ms(clock_.now_ms() - start_ms); }

void Timer::begin(Start start) {
  progress_.at_stage(-1);
  lane_.prepare(start);
  lane_.finish();
  evict();
}

void Timer::run_stages() {
  for (size_t i = first_; i < lane_.units().size(); ++i) {
    enter(i);
    lane_.run(i);
  }
  // A fault in the wait that follows may come from any stage that is still queued.
  if (lane_.units().size() - first_ > 1) progress_.at_stage(-1);
}

void Timer::set_up() {
  progress_.at_stage(-1);
  lane_.reset();
  for (size_t i = 0; i < first_; ++i) {
    enter(i);
    lane_.run(i);
    lane_.finish();
  }
  progress_.at_stage(-1);
  lane_.end_setup();
}

void Timer::first_call(LaneRecord& into) {
  begin(Start::kOnHost);
  const double start = clock_.now_ms();
  lane_.upload();
  lane_.finish();
  for (size_t i = first_; i < lane_.units().size(); ++i) {
    StageRecord& stage = into.stages[enter(i)];
    const double stage_start = clock_.now_ms();
    lane_.run(i);
    lane_.finish();
    stage.first_call_ms = since(stage_start);
  }
  progress_.at_stage(-1);
  lane_.download();
  lane_.release();
  lane_.finish();
  into.first_call_ms = since(start);
}

void Timer::stages(LaneRecord& into) {
  begin(Start::kOnDevice);
  for (size_t i = first_; i < lane_.units().size(); ++i) {
    if (i > first_) evict();
    StageRecord& stage = into.stages[enter(i)];
    const double start = clock_.now_ms();
    lane_.run(i);
    const double returned = clock_.now_ms();
    lane_.finish();
    stage.time_ms.push_back(since(start));
    stage.enqueue_ms.push_back(rounded_ms(returned - start));
  }
}

void Timer::resident(LaneRecord& into) {
  begin(Start::kOnDevice);
  const auto allocated = lane_.footprint().allocated_bytes;
  const double start = clock_.now_ms();
  run_stages();
  lane_.keep_outputs();
  lane_.finish();
  into.resident_ms.push_back(since(start));
  if (allocated) temporary_bytes_ = *lane_.footprint().allocated_bytes - *allocated;
}

void Timer::end_to_end(LaneRecord& into, double period_ms) {
  begin(Start::kOnHost);
  // Reading the CPU clock is a system call. Half of each of the two reads is counted as CPU time, so the wall
  // time that it is divided by takes in half of each as well.
  const double before = clock_.now_ms();
  const std::optional<double> cpu_start = clock_.cpu_ms();
  // Threads that spin between frames use the CPU too, so the wait counts towards that.
  if (last_frame_ms_ + period_ms > before) clock_.sleep_ms(last_frame_ms_ + period_ms - before);
  const double start = last_frame_ms_ = clock_.now_ms();
  lane_.upload();
  run_stages();
  lane_.download();
  lane_.release();
  lane_.finish();
  const double elapsed = since(start);
  if (cpu_start) into.cpu_ms += *clock_.cpu_ms() - *cpu_start;
  into.cpu_wall_ms += period_ms > 0 ? std::max(period_ms, elapsed) : (since(before) + elapsed) / 2;
  ++into.cpu_iterations;
  into.end_to_end_ms.push_back(elapsed);
}

void Timer::transfers(LaneRecord& into) {
  begin(Start::kOnHost);
  double start = clock_.now_ms();
  lane_.upload();
  lane_.finish();
  const double upload_ms = since(start);
  run_stages();
  lane_.finish();
  evict();
  start = clock_.now_ms();
  lane_.download();
  lane_.finish();
  const double download_ms = since(start);
  const lanes::Footprint footprint = lane_.footprint();
  if (footprint.copies_in) into.upload_ms.push_back(upload_ms);
  if (footprint.copies_out) into.download_ms.push_back(download_ms);
  lane_.release();
}

void Timer::pipelined(int depth, LaneRecord& into) {
  progress_.at_stage(-1);
  lane_.prepare_batch(depth);
  lane_.finish();
  evict();
  const double start = clock_.now_ms();
  for (int i = 0; i < depth; ++i) {
    lane_.select(i);
    run_stages();
    lane_.keep_outputs();
  }
  lane_.finish();
  into.pipelined_ms.push_back(rounded_ms((clock_.now_ms() - start) / depth));
}

void Timer::end_to_end_pinned(lanes::PinnedCalls& calls, LaneRecord& into) {
  progress_.at_stage(-1);
  evict();
  const double start = clock_.now_ms();
  calls.call();
  lane_.finish();
  into.end_to_end_pinned_ms.push_back(since(start));
}

void Timer::streamed(lanes::PinnedCalls& calls, int frames, LaneRecord& into) {
  progress_.at_stage(-1);
  evict();
  const double start = clock_.now_ms();
  calls.stream(frames);
  into.streamed_ms.push_back(rounded_ms((clock_.now_ms() - start) / frames));
}

}  // namespace tapibench::measure
