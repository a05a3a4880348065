#pragma once

#include <functional>
#include <map>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <string>
#include <vector>

#include "harness/driver/worker.hpp"
#include "pipeline/inputs/store.hpp"
#include "result/result.hpp"

namespace tapibench::driver {

/// Thrown when a signal arrives before there is anything to keep.
struct Interrupted {};

/// The devices, or how the worker that listed them failed.
struct Listing {
  device::Survey survey;
  std::optional<result::Status> failure;
  std::optional<device::Loaded> loaded;
};

/// What workers are started with.
struct Site {
  os::Environment environment;
  std::string worker;      ///< Empty for the one that is installed with tapibench.
  bool is_paired = false;  ///< It is one side of a comparison, so another's workers are alive beside its own.
};

struct Plan;

/// What to measure on.
struct Target {
  Names lanes;
  std::optional<device::Info> device;
  /// If there is no device, what becomes of the lanes that need one, and why.
  result::Status status = result::Status::kSkipped;
  std::string reason;
  /// Where the stages that are left to OpenCV run, if that is not to be measured.
  std::optional<std::vector<compiler::Placement>> placements;
  bool always_searches = false;  ///< For a schedule, even in a brief run.
};

/// Why a lane cannot run on a device, or cannot run this pipeline there.
std::optional<std::string> why_unfit(const std::string& lane, const device::Info& device,
                                     const spec::Case* pipeline = nullptr);

/// What is going on, for a progress display.
struct Activity {
  int process = 0;  ///< Counted from 1; 0 before the first.
  std::string doing;
};

/// What a caller learns while a case is measured.
struct Watch {
  std::function<void(const Activity&)> show;
  std::function<void(const result::Span&)> draw;  ///< If it is set, a time line is made.
  std::function<void(const std::string&)> log;    ///< The end of what each worker printed.
  std::function<void(const result::Case&)> keep;  ///< The figures so far, after each worker.
};

struct Replay {
  /// For each frame and timed stage, its results.
  std::vector<std::vector<std::vector<protocol::Fingerprint>>> frames;
  std::vector<bool> ran_on_device;  ///< By timed stage.
  std::string failure;
};

/// Does through workers everything that could crash or hang. It never loads an OpenCL driver itself.
class Driver {
 public:
  Driver(const result::Settings& settings, Site site)
      : settings_(settings), site_(std::move(site)), started_s_(now_s()) {}

  /// Listing takes a while, so it can go on beside `validate`. Without `opencl`, it only says what is loaded.
  void start_listing(bool opencl = true);
  Listing finish_listing();

  /// Loads the inputs, completes the resolved spec, and tries the pipeline on Mat, whose outputs it returns.
  /// Throws InputError.
  std::vector<protocol::Fingerprint> validate(spec::Case& pipeline);
  /// Changes how the next cases are measured.
  void use(const result::Settings& settings) {
    settings_ = settings;
    started_s_ = now_s();
  }
  /// Measures a validated case in fresh processes. If interrupted, it returns what it has.
  result::Case measure(spec::Case& pipeline, const Target& target, const Watch& watch);
  /// The same in one short process: its checks and observations count, and its times are rough.
  result::Case inspect(spec::Case& pipeline, const Target& target, const Watch& watch);
  /// A worker that holds one lane, and runs only when it is given a turn.
  Worker start_turns(spec::Case& pipeline, const Target& target, const std::string& name,
                     const result::Lane& inspected);
  const result::Settings& settings() const { return settings_; }

  /// Runs the first frames of a validated case: on UMat if there is a device, else on Mat.
  Replay replay(spec::Case& pipeline, int frames, const std::optional<device::Info>& device);

  /// What the trial of a validated case has shown; nothing if it timed out.
  spec::Shapes shapes_of(spec::Case& pipeline);
  /// Why a peer lane cannot run on this device; or with none, why its plug-in cannot be loaded.
  std::optional<std::string> problem_of_peer(const std::string& lane,
                                             const std::optional<device::Info>& device) const;
  /// Why a worker could not run the kernels of an answer of `accelerate`; nothing if it could.
  std::optional<std::string> rehearse(const std::string& request, const std::string& answer,
                                      const device::Info& device) const;
  /// Whether the profiling clock of the device with this name can be believed.
  bool has_true_clock(const std::string& device_name) const;
  /// The case's inputs, which stay loaded until another case's are wanted.
  const inputs::Store& inputs_of(spec::Case& pipeline);

 private:
  result::Case measure(spec::Case& pipeline, const Target& target, const Plan& plan, const Watch& watch);
  /// Has a job use the schedule or the ways that a lane was measured with.
  static void repeat_choices(const std::string& name, const result::Lane& lane, protocol::Job& job);
  os::Environment environment_on(const std::optional<device::Info>& device, const spec::Case* pipeline,
                                 bool tapped = true) const;
  /// What one lane's buffers may take.
  uint64_t room_for_one_lane() const;
  protocol::Job job_for(spec::Case& pipeline, protocol::Task task);
  /// By lane. A lane has none if the worker that chooses them failed at once.
  std::map<std::string, compiler::Schedule> schedule(spec::Case& pipeline, const Target& target,
                                                     const Watch& watch);
  /// Finds what makes each fallback run on the device.
  void probe(spec::Case& pipeline, const Target& target, const Watch& watch, result::Case& measured);
  /// The soak and the streams, each in a process of its own for each lane.
  void run_long(spec::Case& pipeline, const Target& target, const Watch& watch, result::Case& measured);
  Outcome follow_up(const protocol::Job& job, const spec::Case& pipeline, const Target& target,
                    const Watch& watch) const;
  os::Environment environment_for(const spec::Case* pipeline, bool opencl, bool tapped = true) const;
  Worker start_measuring(protocol::Job job, const spec::Case& pipeline, const Target& target) const;

  result::Settings settings_;
  Site site_;
  double started_s_;  ///< When the time for the next case began; the first one's includes start-up.
  std::optional<Worker> lister_;
  std::optional<bool> true_clock_;  ///< Of the device that cases are measured on.
  std::string loaded_;              ///< The resolved inputs that `store_` holds.
  inputs::Store store_;
  std::map<std::string, spec::Shapes> shapes_;                   ///< By resolved spec.
  std::map<std::string, std::optional<result::Nearby>> nearby_;  ///< By resolved inputs and stage.
};

/// A case's identity, with no lanes.
result::Case describe_case(const spec::Case& pipeline);

}  // namespace tapibench::driver
