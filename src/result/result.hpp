#pragma once

// What a run found, as plain data. Members are named as in the JSON; an empty optional is null there,
// and means that the thing was not measured.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/schedule/schedule.hpp"
#include "core/base/plain.hpp"
#include "result/machine.hpp"
#include "result/observation.hpp"
#include "result/peer_call.hpp"

namespace tapibench::result {

constexpr const char* kSchema = "tapibench.result/1";

struct Timing {
  double median_ms = 0;          ///< The geometric mean of the processes' medians.
  std::optional<double> low_ms;  ///< With `high_ms`, its 95% interval.
  std::optional<double> high_ms;
  double min_ms = 0;
  double p95_ms = 0;                            ///< Of all samples together.
  std::vector<std::vector<double>> samples_ms;  ///< One list for each process.

  /// Nothing if no process has a sample.
  static std::optional<Timing> of(std::vector<std::vector<double>> samples_ms);
  /// Widens the interval for a machine whose own speed was seen to move, by the calibration load's times.
  void allow_for_drift(const Timing& load);
  std::vector<double> process_medians() const;
  /// How far the interval reaches above the median, as a fraction of it.
  std::optional<double> uncertainty() const;
};

/// Mat's time over this lane's, from each process's own ratio.
struct Speedup {
  double ratio = 0;
  std::optional<double> low;
  std::optional<double> high;

  bool surely_faster() const { return low && *low > 1; }
  bool surely_slower() const { return high && *high < 1; }
};

enum class Match { kMatch, kMismatch };

enum class Status { kOk, kError, kCrashed, kTimeout, kSkipped };
const Names& names_of(Match);

const Names& names_of(Status);
template <class Enum>
const std::string& name_of(Enum value) {
  return names_of(value)[static_cast<size_t>(value)];
}

/// A stage's output against Mat's, from the same input.
struct Check {
  Match status = Match::kMatch;
  std::optional<double> max_abs_diff =
      0;                         ///< Nothing if shapes differ, or a value is finite on one side only.
  double mismatch_fraction = 0;  ///< The elements that differ by more than the tolerance.
  double allowed_fraction = 0;
  std::optional<std::string> detail;  ///< The worst difference, in words.
  /// Both outputs were empty, or one value throughout, so that their agreement proves little.
  bool trivial = false;
  std::optional<double> distance_px;  ///< The mean distance from Mat's places or displacements.
  std::optional<double> overlap;      ///< The least intersection over union with Mat's rectangles.
};

/// Combines the checks of one stage's several outputs, frames or processes.
void keep_worst(std::optional<Check>& kept, const Check& other);

/// A pipeline's output against Mat's, after each lane has run the whole chain on its own data.
struct ChainDifference {
  std::string output;
  std::optional<double> max_abs_diff;
  double differing_fraction = 0;
  bool scalar = false;  ///< The output is a few numbers, not an image or a list.
};

/// A call with one thing changed, which was seen to run on the device.
struct NearbyCall {
  std::string parameter;  ///< Or kInputType or kInputSize.
  Plain value;
  bool same_output = false;            ///< Within the stage's tolerance of what Mat gives without the change.
  bool is_largest = false;             ///< It is a size, and the next larger one fell back.
  std::optional<double> max_abs_diff;  ///< From that, if it is within the tolerance.
};
constexpr const char* kInputType = "input type";
constexpr const char* kInputSize = "input size";

/// What was tried around a stage that fell back.
struct Nearby {
  int tried = 0;
  std::vector<NearbyCall> on_device;
};

/// Where a compiled lane has put a stage.
enum class Placed { kGenerated, kUMat, kMat };
const Names& names_of(Placed);

struct Stage : Observation {
  std::string name;
  std::string op;
  bool once = false;
  bool in_place = false;
  bool placed_on_cpu = false;  ///< By the pipeline's `run_on`, so it is no fallback.
  bool generated = false;      ///< It ran as the compiler's kernels.
  std::optional<bool> exact;   ///< Of a generated stage: it is held to equal Mat, with no tolerance.
  std::optional<std::string> uncovered;  ///< Why a compiled lane ran OpenCV's call instead.
  std::optional<Placed> placed;
  std::optional<std::string> why_placed;  ///< Of an uncovered stage.
  Names allow;
  std::optional<Timing> time;
  std::optional<Timing> without_transfers;  ///< In the observed iterations, of a stage that has transfers.
  std::optional<double> enqueue_ms;
  std::optional<double> first_call_ms;
  std::optional<Speedup> speedup;
  std::optional<Check> check;
  std::optional<double> floor_ms;  ///< One launch, and its bytes at the device's copy bandwidth.
  std::optional<Nearby> nearby;
  std::optional<PeerCall> peer;

  bool on_cpu() const { return ran_on == RanOn::kCpu || ran_on == RanOn::kMixed; }
  /// On an OpenCL lane.
  bool fell_back() const { return on_cpu() && !placed_on_cpu && placed != Placed::kMat; }
  bool hides_transfer() const { return ran_on == RanOn::kDevice && image_bytes_to_host > 0; }
  bool differs() const { return check && check->status == Match::kMismatch; }
  /// A peer makes no claim to give OpenCV's pixels, so it differs without being wrong.
  bool mismatched() const { return differs() && !peer; }
  bool is_lacking() const { return peer && !peer->calls; }
};

/// Stages that a lane runs as one.
struct Group {
  Names stages;
  std::optional<Timing> time;
  std::optional<std::vector<Kernel>> kernels;
  std::optional<double> device_ms;
  std::optional<Check> check;  ///< Against the same stages run one by one, on the same inputs.
  std::string why_it_ends;
};

/// One of several ways to the same picture.
struct Variant {
  std::string name;
  Names stages;
  std::optional<Timing> time;
  std::optional<double> max_abs_diff;  ///< From the first variant's picture, on the same lane.
  double differing_fraction = 0;
};

struct LaneError {
  std::optional<std::string> stage;
  std::string message;
};

struct LaneSpeedup {
  std::optional<Speedup> resident;
  std::optional<Speedup> end_to_end;
};

struct SoakSample {
  double time_s = 0;
  uint64_t iterations = 0;
  std::optional<double> host_bytes;
  std::optional<double> device_bytes;
  double median_ms = 0;  ///< End to end, since the sample before.
};

/// What memory gains with each call of a stage, when that is repeated alone.
struct StageGrowth {
  std::string stage;
  std::optional<double> host_bytes;
  std::optional<double> device_bytes;
};

struct Soak {
  std::vector<SoakSample> samples;
  std::optional<double> host_bytes_per_iteration;  ///< Over the second half.
  std::optional<double> device_bytes_per_iteration;
  std::optional<double> slowdown;  ///< The last fifth's time over the first's.
  bool host_grows = false;         ///< Steadily, up to the end.
  bool device_grows = false;
  std::vector<StageGrowth> stages;  ///< Only if something grows.
};

/// The mean time that a thread spends in one step of a frame.
struct StepTime {
  std::string step;
  double alone_ms = 0;
  double together_ms = 0;
};

struct Streams {
  int count = 0;
  double frames_per_s = 0;  ///< Of all threads together.
  Timing latency;           ///< With a list of samples for each thread.
  double alone_frames_per_s = 0;
  std::optional<double> own_queues_frames_per_s;  ///< With an OpenCL queue for each thread.
  double cpu_load = 0;
  std::vector<StepTime> steps;
  std::optional<Check> check;  ///< The worst thread's outputs, against those of one that ran alone.

  bool mismatched() const { return check && check->status == Match::kMismatch; }
};

struct Lane {
  Status status = Status::kOk;
  std::optional<LaneError> error;
  std::optional<bool> warmed_up;  ///< In most processes, the times stopped falling before sampling began.
  std::optional<bool> settled;    ///< Warmed up, and the intervals are within kSettledUncertainty.
  std::optional<bool> quiet;      ///< In most processes, other threads had stopped spinning before its turns.
  std::optional<Timing> resident;
  std::optional<Timing> end_to_end;
  std::optional<Timing> end_to_end_pinned;  ///< From and to the memory of an exported class's `allocate`.
  std::optional<Timing> streamed;  ///< A frame's share, from and to that memory, with several in flight.
  std::optional<std::string> pinned_error;  ///< Why those two could not be measured.
  std::optional<Timing> pipelined;
  std::optional<int> pipelined_depth;
  std::optional<Timing> upload;
  std::optional<Timing> download;
  std::optional<double> first_call_ms;
  std::optional<double> startup_ms;  ///< Up to a usable OpenCL context.
  std::optional<double> cpu_ms;
  std::optional<double> cpu_load;
  std::optional<uint64_t> peak_device_bytes;
  LaneSpeedup speedup;
  std::map<std::string, LaneSpeedup> speedup_over;  ///< By lane.
  std::optional<std::string> host_memory;           ///< "ordinary" or "pinned".
  std::optional<compiler::Schedule> schedule;
  std::optional<std::vector<Group>> groups;
  std::vector<Stage> stages;
  std::optional<std::vector<ChainDifference>> chain;
  std::vector<Variant> variants;
  std::optional<std::vector<Build>> builds;      ///< In the last process's first call.
  std::optional<std::vector<Failure>> failures;  ///< In all processes.
  std::optional<std::string> unobserved;         ///< Why `ran_on` is unknown.
  std::optional<std::string>
      untimed_stage;  ///< The first that it cannot run, which leaves it without totals.
  std::optional<Soak> soak;
  std::optional<Streams> streams;

  bool failed() const { return status != Status::kOk && status != Status::kSkipped; }
  const Stage* stage(const std::string& name) const;
  bool all_on_cpu() const;
  bool mismatched() const;
  /// On an OpenCL lane: some timed stage did.
  bool fell_back() const;
};

/// An interval wider than this cannot tell a regression at `compare`'s default threshold from noise.
constexpr double kSettledUncertainty = 0.10;

struct Finding {
  std::string code;
  std::optional<std::string> lane;
  std::optional<std::string> stage;
  std::string message;
  std::optional<double> cost_ms;  ///< What it adds to each iteration.
  std::map<std::string, Plain> evidence;
};

/// The times of fixed loads in the same workers: arithmetic on all cores, and copying on one.
struct Calibration {
  std::optional<Timing> compute;
  std::optional<Timing> memory;
  std::optional<Timing> compute_cpu;  ///< The CPU time of the first, which other programs do not add to.
};

/// What the device can do at best.
struct Floor {
  double launch_ms = 0;                   ///< An empty kernel, and the finish.
  std::optional<double> copy_gb_per_s;    ///< Bytes read plus bytes written, without the launch.
  std::optional<double> upload_gb_per_s;  ///< From pinned memory; nothing where memory is shared.
  std::optional<double> download_gb_per_s;
};

struct Case {
  std::string id;
  std::string pipeline;
  std::map<std::string, Plain> params;
  RawJson spec;
  std::optional<uint64_t> peak_worker_bytes;  ///< The most resident memory that a worker had.
  double duration_s = 0;
  std::optional<Floor> floor;
  std::optional<bool>
      true_device_clock;  ///< If the device's profiling clock failed its check, its times are unknown.
  Calibration calibration;
  device::Throttling throttling;  ///< While it was measured.
  std::map<std::string, Lane> lanes;
  std::vector<Finding> findings;

  const Lane* lane(const std::string& name) const;
  /// Null too if its status is not `ok`.
  const Lane* ok_lane(const std::string& name) const;
  /// Mat first, then the others in the order in which they are shown.
  Names lane_order() const;
};

/// Where a lane overtakes Mat as a swept parameter grows.
struct Crossover {
  enum class Verdict { kOvertakes, kAlways, kNever, kUnclear };

  std::string id;  ///< The cases' id, with * for the parameter's value.
  std::string param;
  std::string lane;
  std::string figure;
  Verdict verdict = Verdict::kUnclear;
  std::optional<Plain> below;  ///< The largest value at which it is slower.
  std::optional<Plain> above;  ///< The smallest from which on it is faster.
};
const Names& names_of(Crossover::Verdict);

struct Tool {
  std::string name;
  std::string version;
  std::string build_type;
};

/// The options that shaped the measurement. An empty count was adaptive.
struct Settings {
  std::optional<int> processes;
  std::optional<int> warmup;
  std::optional<int> iterations;
  std::optional<int> threads;
  bool quick = false;
  bool cold = false;
  bool tap = true;
  double timeout_s = 120;
  Names fail_on = {"mismatch"};
  std::optional<double> fps;
  std::optional<double> deadline_ms;
  std::string schedule = "auto";
  std::optional<std::string>
      target;  ///< The family of devices that kernels are scheduled for, if not this one.
  std::optional<double> soak_s;
  std::optional<int> streams;
  bool flush_caches = false;
  bool any_size = false;  ///< The compiled lanes run the kernels that take any size.
};

struct Result {
  std::string schema = kSchema;
  std::optional<std::string> label;
  std::string started;  ///< UTC, as in 2026-01-31T12:00:00Z.
  double duration_s = 0;
  bool interrupted = false;
  Tool tool;
  Settings settings;
  device::Host host;
  device::OpenCv opencv;
  std::optional<device::Info> device;
  std::vector<Case> cases;
  std::vector<Crossover> crossovers;
};

/// "Mat", "UMat": a lane as people write it.
std::string lane_title(const std::string& lane);

}  // namespace tapibench::result
