#pragma once

// What is live, and how each func reads the others.

#include "compiler/graph/ir.hpp"

namespace tapibench::compiler {

/// How one coordinate of a func's reads follows from its own: scale * own + an offset from `low` to `high`.
struct AxisUse {
  enum class Form { kLinear, kConstant, kOther };
  Form form = Form::kOther;
  int scale = 1;
  int low = 0;
  int high = 0;
  // If a border then folds it into [origin, origin + size), from as far as `before` and `after` outside that.
  int border = -1;
  int origin = 0;
  Expr size;
  int before = 0;
  int after = 0;

  bool folds() const { return border >= 0; }
  int overshoot() const { return std::max(before, after); }
  /// Whether a block of this side can pick its mirrored pixels out of registers.
  bool folds_in_registers(int block) const;
};

/// Reads of one func that have the same form.
struct Use {
  int func = 0;
  std::array<AxisUse, 2> axes;
  int taps = 0;  ///< The distinct places, for each pixel.
};

/// What the scheduler knows of a func.
struct FuncFacts {
  bool live = false;
  bool kept = false;  ///< It must be in memory whoever reads it, as an output or a state must.
  int last_reader = -1;
  bool starts_kernel = false;  ///< No kernel holds both it and the generated func before it.
  std::vector<Use> uses;
  std::vector<Expr> reads;                  ///< A kRead or a kWindow for each func and place that it reads.
  double operations = 0;                    ///< For each pixel, without its reads and windows.
  std::array<std::vector<int>, 2> windows;  ///< The lengths of those along each axis.
};

/// With `fuses` false, every call's results are kept, and no kernel spans two calls.
std::vector<FuncFacts> analyse(const Ir& ir, bool fuses);
/// The form of a read's coordinate along `axis`, kX or kY.
AxisUse axis_use(Expr coordinate, int axis);

}  // namespace tapibench::compiler
