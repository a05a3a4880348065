#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace cv {
class Mat;
}

namespace tapibench::lanes {

/// One way of running a case. The timing loop and the checks know lanes only through this.
class Lane {
 public:
  /// Where an iteration finds its inputs.
  enum class Start { kOnDevice, kOnHost };

  struct Memory {
    uint64_t needed_bytes = 0;       ///< The pipeline's buffers, on the device and on the host.
    uint64_t kept_bytes = 0;         ///< Copies from which overwritten buffers are restored.
    uint64_t per_batch_bytes = 0;    ///< The copies that each further iteration of a batch needs.
    uint64_t kept_device_bytes = 0;  ///< The part of `kept_bytes` that is on the device.
  };

  struct Storage {
    uint64_t handle = 0;  ///< The cl_mem; 0 if the content is not on the device.
    uint64_t bytes = 0;
  };

  virtual ~Lane() = default;

  /// Goes back to the first frame and state. The set-up stages are run next, then `end_setup`.
  virtual void reset() = 0;
  virtual void end_setup() = 0;

  /// Untimed: restores what the last iteration overwrote, and moves to the next frame.
  virtual void prepare(Start start) = 0;
  virtual void upload() = 0;
  virtual void run_stage(size_t stage) = 0;
  /// Ends a resident iteration: outputs that the host computed go to the device.
  virtual void keep_outputs() = 0;
  virtual void download() = 0;
  /// Ends an end-to-end iteration: lets go of host memory that the device borrowed.
  virtual void release() = 0;
  /// Waits until the device is idle.
  virtual void finish() = 0;

  /// Whether `upload` and `download` copy anything, at once, so that timing them alone means something.
  virtual bool copies_in() const = 0;
  virtual bool copies_out() const = 0;

  /// Like `prepare` on the device, for `depth` iterations, each of which starts with `select`.
  virtual void prepare_batch(int depth) = 0;
  virtual void select(int iteration) = 0;
  virtual void end_batch() = 0;

  virtual Memory memory() const = 0;
  virtual Storage storage(int buffer) const = 0;
  /// A running total of the device memory allocated, which can pile up in a queue; nothing if it is unknown.
  virtual std::optional<uint64_t> allocated_bytes() const = 0;

  /// A buffer's content. On the Mat lane it is the buffer itself, view and all.
  virtual cv::Mat fetch(int buffer) = 0;
  /// Gives a buffer this content; if it is a view, its parent's too.
  virtual void load(int buffer, const cv::Mat& content) = 0;
  /// Puts wrong values where a stage will next write a result, so that a kernel which writes nothing fails
  /// its check.
  virtual void prefill_result(size_t stage, size_t result, const cv::Mat& wrong) = 0;
};

}  // namespace tapibench::lanes
