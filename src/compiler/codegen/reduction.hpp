#pragma once

#include "compiler/codegen/block_memory.hpp"

namespace tapibench::compiler {

/// The statements of one reduction in a kernel. Each work-item gathers its blocks in variables, and the
/// work-group then combines those in local memory, and writes one row of partial results. A histogram is
/// counted with atomics.
class Reduction {
 public:
  /// Adds what must come before the first phase, apart from a barrier.
  Reduction(KernelContext& kernel, int func, int group_size);

  /// Whether it has prepared local memory, which work-items must wait for.
  bool needs_barrier() const { return local_memory_ >= 0 && !adds_floats(); }
  /// What a column is before it has taken in any pixel.
  Expr neutral() const;
  /// Two pixels' columns as one's. It is not for a histogram.
  Pixel combined(const Pixel& a, const Pixel& b) const;
  /// Takes in those of some pixels that are inside the image. They come in the image's order.
  void gather(const std::vector<Pixel>& block, const std::function<Expr(int)>& is_pixel_inside,
              std::vector<Effect>& effects);
  /// Takes in partial results, in any order.
  void gather_unordered(const std::vector<Pixel>& partials, std::vector<Effect>& effects);
  /// Adds what comes after the last phase.
  void finish();

 private:
  bool adds_floats() const { return func_.depth() == CV_32F; }
  int columns() const { return func_.bins > 0 ? func_.bins : static_cast<int>(func_.pixel.size()); }
  /// A loop in which the work-items share out the columns.
  void for_each_column(const std::function<Effect(const Expr& column)>& effect);
  Expr load_local(const Expr& column) const;
  Store to_row(const Expr& column, const Expr& value) const;
  void finish_float_sums();

  KernelContext& kernel_;
  const Func& func_;
  int group_size_;
  int image_;
  int local_memory_ = -1;  ///< In local memory. A large histogram has none.
  Pixel own_;              ///< A variable for each column.
};

}  // namespace tapibench::compiler
