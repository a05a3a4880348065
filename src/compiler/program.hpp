#pragma once

#include <map>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/ops/content.hpp"
#include "pipeline/ops/param.hpp"
#include "runtime/runtime.hpp"

namespace tapibench::compiler {

// A compiled pipeline, as plain data. The lanes run it, and `export` writes it as C++.

/// Storage for one value: an image on the device, or a few numbers or a list on the host.
struct Slot {
  std::string name;
  runtime::Layout layout{};  ///< It has no columns if a UMat call decides them.
  ops::Holds holds = ops::Holds::kImage;
  cv::Mat table;                                    ///< The content that it starts with, if any.
  std::optional<runtime::Perspective> perspective;  ///< Or the warp whose map it holds.
  bool one_number = false;                          ///< Which, as an operand, is for all channels.

  bool is_on_host() const { return ops::is_on_host(holds); }
};

/// Where a buffer of the pipeline is.
struct Binding {
  int slot = -1;  ///< -1 if it is never stored.
  cv::Rect part;  ///< Empty for all of the slot. Of numbers, the columns count.
};

struct Kernel {
  std::string name;
  std::string source;
  std::vector<int> slots;  ///< Each is passed as its pointer.
  int reads = 0;           ///< How many of them, from the first on, it leaves as they are.
  int groups = 1;
  int group_size = 1;   ///< A power of two. Any smaller one gives the same result.
  unsigned placed = 0;  ///< A bit for each slot whose step and offset follow its pointer.
  int choice = -1;      ///< Its place among the schedule's kernels, if it is generated.
  std::string summary;
};

/// Reads a reduction's partial results back, and finishes it.
struct Totals {
  int partials = 0;
  int numbers = 0;
  runtime::Formula formula{};
};

/// A stage that runs as its UMat call.
struct UMatCall {
  std::map<int, Binding> reads;      ///< By buffer.
  std::map<int, cv::Mat> constants;  ///< By buffer: kernels and transforms that stay on the host.
  std::vector<Binding> results;
  /// The slots that the results' slots first copy, where their old content matters; -1 stands for zeros.
  std::map<int, int> keeps;
};

/// Exactly one of these is set.
struct Step {
  int first_stage = 0;
  int stage = 0;  ///< The last that it works for.
  std::optional<Kernel> kernel;
  std::optional<Totals> totals;
  std::optional<UMatCall> call;
};

/// Stages that run together, because a kernel spans them.
struct Group {
  int first = 0;
  int last = 0;
  std::vector<Step> steps;
  std::map<int, Binding> bindings;  ///< By buffer: those that it changes.
  std::string why_it_ends;
};

/// A stage's call on tiny images; runtime/probe.hpp says what for.
struct Probe {
  struct Input {
    cv::Mat pixels;
    /// If it is runtime::noise, with its buffer as the seed: the low and the high.
    std::optional<std::pair<double, double>> noise;
  };
  std::vector<ops::Value> values;  ///< Of the op's parameters. None is a buffer.
  std::map<int, Input> inputs;     ///< By the buffers that the stage reads.
  bool updates = false;            ///< Its result is one of those, changed.
  bool is_whole = false;           ///< Each element of its result counts, as a table's or a tail's do.
  cv::Mat result;                  ///< What the stage's kernels give.
  double allowed = 0;              ///< How far OpenCV's result may be from that.
};

struct StageFacts {
  std::string uncovered;  ///< Why it runs as its UMat call; empty if it does not.
  /// It equals Mat on any pixels: it is integer arithmetic, one correctly rounded float operation, or a table
  /// that OpenCV fills alike in its vector and its scalar code.
  bool exact = false;
  bool reorders = false;      ///< It adds floats in an order that depends on the schedule.
  std::vector<Probe> probes;  ///< Those that OpenCV has passed.
};

struct Program {
  std::vector<Slot> slots;
  std::vector<Group> groups;
  std::vector<StageFacts> stages;
  std::vector<int> inputs;       ///< A slot for each.
  std::vector<Binding> outputs;  ///< One for each. In a fused program, each image has a whole slot to itself.
  std::vector<std::pair<int, int>> states;  ///< After an iteration, each of these pairs of slots is swapped.
  /// By output: the slot for what it held before the call, if a stage keeps some of that, as a mask does. It
  /// has zeros unless a caller brings such content.
  std::map<int, int> earlier_outputs;

  size_t largest_partials_bytes() const {
    size_t most = 0;
    for (const Group& group : groups) {
      for (const Step& step : group.steps)
        most = std::max(most, step.totals ? slots[step.totals->partials].layout.bytes() : 0);
    }
    return most;
  }
  size_t largest_argument_bytes() const {
    size_t most = 0;
    const auto take = [&](int slot) { most = std::max(most, slot < 0 ? 0 : slots[slot].layout.bytes()); };
    std::for_each(inputs.begin(), inputs.end(), take);
    for (const Binding& output : outputs) take(output.slot);
    return most;
  }
};

}  // namespace tapibench::compiler
