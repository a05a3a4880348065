#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "pipeline/ops/op.hpp"
#include "watch/log/frames.hpp"

namespace tapibench::watch {

/// Lines of one source file, as `--lines` names them.
struct Region {
  std::string file;  ///< The end of its path.
  int first = 0;
  int last = 0;

  /// Reads FILE:FIRST-LAST. Throws InputError.
  static Region parse(const std::string& text);
  /// Whether the call is on these lines, or in a function that they call.
  bool holds(const Site& site) const;
};

/// Which of a program's calls may be stages.
struct Selection {
  std::optional<Region> region;
  std::map<size_t, std::string> left_out;  ///< By site: why its calls cannot be.
  std::set<size_t> uneven;                 ///< The sites that frames call a varying number of times.
};

/// One call of OpenCV, as a recording sees it.
struct LoggedCall {
  enum class Role {
    kNothing,   ///< It computes nothing from an image: it frees one, or makes zeros or a small matrix.
    kSetting,   ///< It makes an object, or sets one of its numbers.
    kTransfer,  ///< It moves a whole image, which the lanes do for themselves.
    kStage,
    kLeftOut,
  };

  Role role = Role::kNothing;
  size_t site = 0;              ///< Of the wrapper that has its values.
  size_t outer = 0;             ///< Of the call as the program wrote it.
  const ops::Op* op = nullptr;  ///< Of a stage.
  std::string why_left_out;     ///< Empty if the selection's region or `uneven` says it all.
  std::vector<Value> values;
  double ms = 0;  ///< On the host and on the device.
  bool launched_kernel = false;

  bool has(Value::Form form) const;
};

/// Reads the whole log, and gives `visit` each call, with its thread and its frame; that is 0 outside the
/// loop.
using CallVisitor = std::function<void(LoggedCall&, const Frames::Strand&, uint64_t frame)>;
void read_calls(Log& log, Frames& frames, const Selection& selection, const CallVisitor& visit);

}  // namespace tapibench::watch
