#pragma once

#include <opencv2/core.hpp>

#include "compiler/infer.hpp"
#include "compiler/lower/parameters.hpp"
#include "runtime/program.hpp"

namespace tapibench::compiler {

/// Thrown where OpenCV would throw. The text follows "needs".
struct Refused {
  std::string need;
};

/// Throws Uncovered unless an image with padded rows fits the 32 bits that kernels address memory with.
void cover_bytes(const Extent& size, int pixel_bytes);
/// Throws Uncovered unless kernels can hold an image of this shape. `takes_words` is as in a Rule.
void cover_shape(const Shape& shape, bool takes_words = false);

/// What a rule infers its results' shapes with.
class Inferrer {
 public:
  Inferrer(const Graph& graph, const Call& its_call) : declared(its_call), call(its_call), graph_(graph) {}

  const Call& declared;
  const Parameters call;
  Inference found;

  bool is_image(size_t operand) const {
    return operand < declared.operands.size() && declared.operands[operand].is_image();
  }
  Shape shape_of(const View& view) const { return view.shape_in(graph_.values); }
  Shape shape(size_t operand = 0) const;
  Extent size(size_t operand = 0) const { return shape(operand).size; }
  int type(size_t operand = 0) const { return shape(operand).type; }
  int depth(size_t operand = 0) const { return CV_MAT_DEPTH(type(operand)); }
  int channels(size_t operand = 0) const { return CV_MAT_CN(type(operand)); }
  /// The shape of the image that a result changes. It is required to be there.
  Shape changed_shape(size_t result = 0);
  /// The depth that a parameter gives, or `otherwise` for -1.
  int depth_from(const char* param, int otherwise) const;
  /// Of a kernel or a transform, whether it is written out or an image.
  Extent matrix_size(const char* param) const;

  /// What is sure to fail throws Refused, and what may fail becomes a Requirement.
  void require(const Expr& holds, const std::string& need);
  void require(bool holds, const std::string& need) { require(truth(holds), need); }
  void require_depth(std::initializer_list<int> depths, const std::string& need);
  /// Any mask must be 8-bit and of this size, with one channel or with `channels`.
  void require_mask(const Extent& size, int channels = 1);

  /// Each of these adds a result.
  void give(const Extent& size, int depth, int channels);
  void give_like(size_t operand = 0) { give(size(operand), depth(operand), channels(operand)); }
  void give_numbers(int count) { found.shapes.push_back({{count, 1}, CV_64FC1, ops::Holds::kScalars}); }

 private:
  const Graph& graph_;
};

inline void like_source(Inferrer& s) { s.give_like(); }
/// A length that was required not to be negative, with the range that it then has.
inline Expr as_margin(const Expr& length) {
  return length.is_constant() ? length : clamp(length, 0, runtime::kLargestSide);
}

}  // namespace tapibench::compiler
