#pragma once

// How a strip reads and writes images. Whatever the pixels hold, and wherever the strip lies, it stays within
// them.

#include "compiler/strips/coordinates.hpp"

namespace tapibench::compiler::strips {

class ImageAccess {
 public:
  ImageAccess(KernelContext& kernel, Vectors& vectors) : kernel_(kernel), vectors_(vectors) {}

  /// One channel at a place. A ramp along a row takes a few aligned loads, and any other place a gather.
  Expr load(int func, int channel, const Place& place);
  /// Stores a block that starts at `x` of a row. `values` has, for each of its vectors, every channel.
  void store(int func, const Expr& x, const Expr& y, const std::vector<Pixel>& values, const Expr& guard,
             std::vector<Effect>& effects);

 private:
  /// A func's image, counted in elements.
  struct Layout {
    int memory;
    Element element;
    int channels;
    Expr step;    ///< In bytes.
    Expr offset;  ///< In bytes.
    Expr length;  ///< Of a row, with its padding.
    int alignment;
    int length_multiple;
  };
  /// How the elements from a multiple of some stride on are moved.
  struct Pieces {
    int lanes;
    int alignment;    ///< As a Load's.
    bool fit_in_row;  ///< Each lies wholly inside a row, or wholly outside.
  };

  Layout layout_of(int func);
  Pieces pieces_for(const Layout& layout, int stride) const;
  bool is_for_cpu() const { return kernel_.plan.choice.config.has_one_item(); }
  Expr row_start(int func, const Layout& layout, const Expr& y);
  Expr load_ramp(int func, int channel, const VectorValue& x, const Expr& y);
  Expr gather(int func, int channel, const Expr& x, const Expr& y);
  /// For a CPU, which loads a word from any address as fast as a byte. The word also holds the pixel's other
  /// channels, and its next neighbours.
  Expr gather_from_words(int func, int channel, const Expr& row, const Expr& x);
  Expr add_load(Opcode code, int func, const Load& load, int lanes, const std::vector<Expr>& operands) const;

  KernelContext& kernel_;
  Vectors& vectors_;
};

}  // namespace tapibench::compiler::strips
