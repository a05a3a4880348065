#pragma once

// What the driver and a worker say to each other.

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/spec/frames.hpp"
#include "pipeline/spec/shapes.hpp"
#include "pipeline/spec/sizing.hpp"
#include "result/result.hpp"
#include "result/span.hpp"

namespace tapibench::protocol {

/// Raise it when either end would misread the other's earlier self: a job, a report, the progress page or the
/// tap's table. Those that state none have 0.
constexpr int kVersion = 1;

/// If it is set, a worker on CUDA records its calls of the driver, as the tap does OpenCL's.
constexpr const char* kWatchCudaVariable = "TAPIBENCH_WATCH_CUDA";

/// What a worker inherits. Its job and its reports are files, so that the driver sleeps while it measures.
/// Turns are asked for through one pipe and answered through another, which also closes when the worker ends.
enum WorkerFile { kJobFile, kReportFile, kProgressFile, kInputsFile, kAnswersPipe, kTurnsPipe, kWorkerFiles };
/// It lists their handles, in that order.
constexpr const char* kFilesVariable = "TAPIBENCH_WORKER_FILES";

/// What a worker that takes turns is asked for: one iteration for a total, then one for the stages, whose
/// times scatter most.
struct Turn {
  bool is_end_to_end = false;  ///< Or else resident.
  bool leads_in = false;       ///< Untimed iterations come first.
};

enum class Phase {
  kStarting,
  kOpeningDevice,
  kScheduling,
  kFirstCall,
  kChecking,
  kWarmingUp,
  kSampling,
  kCheckingClock,
  kMeasuringFloor,
  kObserving,
  kProbing,
  kSoaking,
  kStreaming,
  kSubmitting
};
/// "checking", as in "crashed while checking".
const Names& names_of(Phase);

/// Where a worker is, in memory shared with the driver, which reads it after a crash or a hang.
struct Progress {
  std::atomic<uint32_t> beats{0};  ///< A heartbeat. A worker that stops counting has hung.
  std::atomic<int> lane{-1};       ///< An index into the job's lanes.
  std::atomic<int> stage{-1};
  std::atomic<Phase> phase{Phase::kStarting};

  void at_stage(int index) {
    stage.store(index, std::memory_order_relaxed);
    beats.store(beats.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
};

/// An iteration longer than this makes a lane "slow": each process then takes one sample of most figures,
/// and skips the untimed iterations that otherwise come before each figure.
constexpr double kSlowIterationMs = 50;

/// How long one process measures.
struct Schedule {
  std::optional<int> warmup;  ///< Fixed counts; adaptive if empty.
  std::optional<int> iterations;
  double warmup_ms = 0;    ///< For each lane.
  double sampling_ms = 0;  ///< For all lanes together.
  double block_ms = 0;
  /// How many blocks of stage samples a slow lane may take. If it is above 1, an untimed pass comes first.
  int slow_stage_blocks = 1;
  bool brief = false;    ///< One warm-up, and only the figures that `compare` gates.
  double period_ms = 0;  ///< From one end-to-end iteration's start to the next; 0 for back to back.
};

enum class Task {
  kSurvey,
  kTrial,
  kMeasure,
  kCheckClock,
  kSchedule,
  kProbe,
  kSoak,
  kStreams,
  kReplay,
  kTurns,
  kOpenPeer,
  kRehearse
};
const Names& names_of(Task);

struct Job {
  int version = 0;
  Task task = Task::kMeasure;
  std::string runtime;  ///< The user's OPENCV_OPENCL_RUNTIME.
  std::string spec;     ///< The resolved spec, as JSON.
  std::optional<spec::Sizing> sizing;
  std::vector<spec::Frames> inputs;
  uint64_t memory_bytes = 0;  ///< What a trial's buffers may take.
  Names lanes;
  int device_index = -1;
  std::string device_name;
  std::optional<int> cuda_index;
  bool lists_cuda = false;  ///< For kSurvey.
  std::optional<int> threads;
  spec::Shapes shapes;
  std::map<std::string, compiler::Schedule> kernel_schedules;  ///< By compiled lane.
  std::map<std::string, std::string>
      wanted_schedules;                    ///< For kSchedule: "search", "cached", "safe" or "random:SEED".
  std::map<std::string, Names> peer_ways;  ///< With `way_number`, as in lanes::Compilation.
  std::optional<int> way_number;
  Schedule schedule;
  std::optional<std::string> target;  ///< For kSchedule: as the settings have it.
  bool check = false;
  bool observe = false;
  bool floor = false;
  bool pinned = false;             ///< Whether to time `allocate`'s frames and `submit`.
  bool timeline = false;           ///< While observing.
  std::optional<bool> true_clock;  ///< Whether the device's clock can be believed, if a worker has found out.
  std::map<std::string, int> depths;  ///< Batch depths by lane, so that every process uses the first one's.
  bool flush_caches = false;
  std::vector<int> fallbacks;  ///< For kProbe: the stages around which to try other calls.
  double seconds = 0;          ///< For kSoak, and for each part of kStreams.
  int streams = 0;
  int frames = 0;       ///< For kReplay.
  std::string request;  ///< With `answer`, for kRehearse: as `accelerate` encodes them.
  std::string answer;
};

struct StageRecord {
  std::vector<double> time_ms;
  std::vector<double> enqueue_ms;
  std::vector<double> without_transfers_ms;  ///< In the observed iterations.
  std::optional<double> first_call_ms;
  std::optional<result::Check> check;
  std::optional<result::Observation> observation;
  bool is_untimed =
      false;  ///< A peer lacks it; or on Mat, it is an unchecked kernel or had only zeros from one.
};

/// Stages that a lane runs as one. Its times and its observation are in the record of its last stage.
struct UnitRecord {
  size_t first = 0;
  size_t last = 0;
  bool generated = false;
  std::string uncovered;
  std::string why_it_ends;
  std::optional<result::PeerCall> peer;
  bool exact = false;
  std::vector<size_t> skipped;  ///< As in lanes::Unit.
  bool on_mat = false;
  std::string why_placed;
  std::optional<result::Check> check;
};

/// What one process has measured on one lane so far.
struct LaneRecord {
  std::string lane;
  result::Status status = result::Status::kOk;
  std::optional<result::LaneError> error;
  std::optional<double> first_call_ms;
  std::optional<double> startup_ms;
  std::optional<bool> warmed_up;
  std::optional<bool> quiet;
  std::vector<double> resident_ms;
  std::vector<double> end_to_end_ms;
  std::vector<double> end_to_end_pinned_ms;
  std::vector<double> streamed_ms;
  std::optional<std::string> pinned_error;  ///< What kept it from those two.
  std::vector<double> pipelined_ms;
  std::vector<double> upload_ms;
  std::vector<double> download_ms;
  std::optional<int> depth;
  double cpu_ms = 0;  ///< Summed over `cpu_iterations` end-to-end iterations, which took `cpu_wall_ms`.
  double cpu_wall_ms = 0;
  int cpu_iterations = 0;
  double check_ms = 0;  ///< How long the checks took.
  std::vector<StageRecord> stages;
  std::vector<UnitRecord> units;
  std::optional<std::vector<result::ChainDifference>> chain;
  std::vector<result::Variant> variants;  ///< Without their times.
  bool tapped = false;                    ///< Its OpenCL calls passed through the tap.
  std::vector<result::Build> builds;
  std::vector<result::Failure> failures;
  std::optional<uint64_t> peak_device_bytes;
};

/// Why OpenCV refuses a pipeline.
struct Refusal {
  int stage = 0;
  std::string message;
};

/// What a pipeline leaves in one of its outputs or states, on Mat.
struct Fingerprint {
  std::string digest;           ///< Of an image, or of numbers that are not finite.
  std::vector<double> numbers;  ///< Scalars, which another formula may round differently.

  bool operator==(const Fingerprint& other) const;
};

/// All that a worker has to say. It appends one after each step, and the last whole one counts.
struct Report {
  int version = 0;
  std::string release;
  std::optional<device::Survey> survey;
  std::optional<device::Loaded> loaded;
  std::optional<Refusal> refusal;
  std::vector<Fingerprint> outputs;  ///< For kReplay: of each result, of each timed stage, in each frame.
  std::vector<int> device_stages;    ///< For kReplay: those that were seen to launch a kernel.
  spec::Shapes shapes;
  std::map<std::string, compiler::Schedule> kernel_schedules;
  std::vector<LaneRecord> lanes;
  std::optional<uint64_t> peak_resident_bytes;
  std::optional<result::Floor> floor;
  std::optional<bool> true_clock;
  std::vector<double> compute_ms;  ///< This and the next two are the calibration.
  std::vector<double> compute_cpu_ms;
  std::vector<double> memory_ms;
  std::vector<result::Span> timeline;
  std::map<std::string, result::Nearby> nearby;  ///< By stage.
  std::optional<result::Soak> soak;
  std::optional<result::Streams> streams;
  std::optional<result::LaneError> error;  ///< What ended a task on one lane.
  bool done = false;
};

/// These two state the version themselves. Of a job or a report with another, nothing else is read.
std::string encode(Job job);
Job decode_job(const std::string& text);
std::string encode(const compiler::Schedule& schedule);
/// Nothing if the text is no schedule.
std::optional<compiler::Schedule> decode_schedule(const std::string& text);
/// One line.
std::string encode(Report report);
/// The last whole line of `lines`, if there is one.
std::optional<Report> decode_last_report(const std::string& lines);

}  // namespace tapibench::protocol
