#pragma once

#include "compiler/schedule/dataflow.hpp"

namespace tapibench::compiler {

/// How a func's rows lie, should it be stored.
struct RowLayout {
  runtime::Padding padding = runtime::Padding::kToBlocks;
  int alignment = runtime::kVectorBytes;  ///< Of every row's start.

  /// Any other may be a caller's image, whose step and offset a kernel must be told.
  bool is_private() const { return padding == runtime::Padding::kToBlocks; }
  /// How much of a row kernels may touch.
  Expr row_bytes(const Expr& width, int pixel_bytes) const;
};

/// One for each func. Rows are padded to whole blocks wherever only kernels see them.
std::vector<RowLayout> choose_layouts(const Ir& ir, const std::vector<FuncFacts>& facts, bool fuses);

}  // namespace tapibench::compiler
