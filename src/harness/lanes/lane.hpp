#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "result/peer_call.hpp"

namespace cv {
class Mat;
}

namespace tapibench::lanes {

/// Stages that run, and are timed, as one. Set-up is never in a unit with a timed stage.
struct Unit {
  size_t first = 0;
  size_t last = 0;
  std::vector<int> results;  ///< The buffers that hold its results afterwards.
  bool has_work = true;      ///< A view, or a stage that nothing reads, may take none.
  bool generated = false;    ///< It runs the compiler's kernels.
  bool exact = false;        ///< It must equal Mat, with no tolerance.
  bool repeatable = false;   ///< Any schedule gives the same bits.
  std::string uncovered;     ///< Why a compiled lane left it to OpenCV.
  std::string why_it_ends;
  std::optional<result::PeerCall> peer;
  std::vector<size_t> skipped;  ///< The stages between `first` and `last` that other units run.
  bool on_mat = false;          ///< It is uncovered, and runs on the host.
  std::string why_placed;
  std::map<int, size_t> writers;  ///< If it merges stages: the one that makes each of its `results`.
};

/// The stages of a Unit, or of its record.
template <class AnyUnit>
std::vector<size_t> stages_of(const AnyUnit& unit) {
  std::vector<size_t> stages;
  for (size_t stage = unit.first; stage <= unit.last; ++stage) {
    if (std::count(unit.skipped.begin(), unit.skipped.end(), stage) == 0) stages.push_back(stage);
  }
  return stages;
}

/// What a lane holds and moves.
struct Footprint {
  uint64_t needed_bytes = 0;       ///< The pipeline's buffers, on the device and on the host.
  uint64_t kept_bytes = 0;         ///< Copies from which overwritten buffers are restored.
  uint64_t per_batch_bytes = 0;    ///< The copies that each further iteration of a batch needs.
  uint64_t kept_device_bytes = 0;  ///< What the device holds for the harness, and not for the pipeline.
  /// A running total of the device memory allocated, which can pile up in a queue; nothing if it is unknown.
  std::optional<uint64_t> allocated_bytes;
  /// Whether `upload` and `download` copy anything, at once, so that timing them alone means something.
  bool copies_in = false;
  bool copies_out = false;
};

/// A lane's buffers, for the checks and the observer. None of this is timed.
class Inspector {
 public:
  struct Storage {
    uint64_t handle = 0;  ///< The cl_mem; 0 if the content is not on the device.
    uint64_t bytes = 0;
  };

  virtual ~Inspector() = default;
  virtual Storage storage(int buffer) const = 0;
  /// A buffer's content. On the Mat lane it is the buffer itself, view and all.
  virtual cv::Mat fetch(int buffer) = 0;
  /// Gives a buffer this content; if it is a view, its parent's too.
  virtual void load(int buffer, const cv::Mat& content) = 0;
  /// Puts wrong values where a unit will next write one of its results, so that a kernel which writes nothing
  /// fails its check.
  virtual void prefill_result(size_t unit, size_t result, const cv::Mat& wrong) = 0;
  /// A compiled lane never overwrites a buffer, and may run stages in another order than they are written.
  /// Until it next runs, each buffer stands for what it holds once so many stages are done.
  virtual void look_after(size_t /*stages*/) {}
  /// Mat cannot run a user's kernel. Later stages get this in place of what it would have written.
  virtual void stand_in(size_t /*stage*/, size_t /*result*/, const cv::Mat& /*content*/) {}
};

/// A lane's program, run as an exported class runs it, from and to the memory of that class's `allocate`.
class PinnedCalls {
 public:
  virtual ~PinnedCalls() = default;
  /// One frame, by the class's call.
  virtual void call() = 0;
  /// So many frames, by its `submit`. It returns when the last is done.
  virtual void stream(int frames) = 0;
};

/// One way of running a case. The timing loop knows lanes only through this.
class Lane {
 public:
  /// Where an iteration finds its inputs.
  enum class Start { kOnDevice, kOnHost };

  virtual ~Lane() = default;
  /// In the order in which they run. Each stage is in one.
  virtual const std::vector<Unit>& units() const = 0;
  virtual Footprint footprint() const = 0;

  /// Goes back to the first frame and state. The set-up's units are run next, then `end_setup`.
  virtual void reset() = 0;
  virtual void end_setup() = 0;

  /// Untimed, after the first call: where it has several ways to a unit, it times them and keeps the best.
  virtual void choose_ways() {}

  /// Untimed: restores what the last iteration overwrote, and moves to the next frame.
  virtual void prepare(Start start) = 0;
  virtual void upload() = 0;
  virtual void run(size_t unit) = 0;
  /// Ends a resident iteration: outputs that the host computed go to the device.
  virtual void keep_outputs() {}
  virtual void download() = 0;
  /// Ends an end-to-end iteration: lets go of host memory that the device borrowed.
  virtual void release() {}
  /// Waits until the device is idle.
  virtual void finish() = 0;

  /// Like `prepare` on the device, for `depth` iterations, each of which starts with `select`.
  virtual void prepare_batch(int depth) = 0;
  virtual void select(int iteration) = 0;
  virtual void end_batch() {}

  /// Null, unless the lane is what `export` writes. It has buffers of its own.
  virtual std::unique_ptr<PinnedCalls> open_pinned_calls() const { return nullptr; }
};

/// A lane whose work can be checked, as every real one is.
class InspectableLane : public Lane, public Inspector {};

}  // namespace tapibench::lanes
