#pragma once

#include "compiler/lower/builder.hpp"
#include "compiler/schedule/machine.hpp"

namespace tapibench::compiler {

/// A kernel or a transform, whose numbers may vary.
struct Matrix {
  std::vector<Expr> numbers;  ///< As doubles, row by row.
  cv::Size size;

  const Expr& operator()(int row, int column) const { return numbers[row * size.width + column]; }
};

/// What a lowering rule works with.
class CallBuilder : public Builder {
 public:
  /// Gives the pixels of a view that the call reads, in a layout that kernels can address.
  using Images = std::function<Image(const View&)>;

  CallBuilder(Ir& ir, int place, bool has_doubles, const Call& its_call, std::vector<Shape> result_shapes,
              Images images)
      : Builder(ir, place, has_doubles),
        declared(its_call),
        call(its_call),
        shapes(std::move(result_shapes)),
        images_(std::move(images)),
        first_func_(ir.size()) {}

  const Call& declared;
  const Parameters call;
  const std::vector<Shape> shapes;
  std::map<size_t, Image> overwritten;  ///< By result: what it overwrites, where that matters.
  /// Whether any of the call's numbers varies. A probe's are constants, but it says what its call does.
  bool has_varying_numbers = false;
  bool prefers_exact = false;  ///< As in Options. It implies doubles.
  Traits traits;
  size_t variant = 0;  ///< Which of the rule's variants to lower.

  // The rule sets these.
  std::vector<Image> results;
  /// By result and element: a number as later kernels can compute it, with no wait for the host.
  std::map<std::pair<size_t, int>, Expr> numbers_on_device;
  /// Whether the result is exact, as CallFacts defines that. Unless a rule says, it is if no float is
  /// rounded.
  std::optional<bool> exact;
  bool orders_floats = false;  ///< As in CallFacts. A least or a greatest float need not be said.
  /// If the call is a table of one 8-bit operand: which that is.
  std::optional<size_t> tabulated_operand;
  size_t variants = 1;  ///< How many it has turned out to have.

  /// For a rule whose arithmetic depends on the OpenCV in use: one of its variants. Probes decide which.
  template <class Variant, size_t kCount>
  const Variant& choose(const std::array<Variant, kCount>& all) {
    variants = kCount;
    return all.at(variant);
  }

  std::optional<Image> destination(size_t result = 0) const {
    return overwritten.count(result) != 0 ? std::optional(overwritten.at(result)) : std::nullopt;
  }
  const Extent& size() const { return shapes[0].size; }
  int result_depth() const { return CV_MAT_DEPTH(shapes[0].type); }
  int result_channels() const { return CV_MAT_CN(shapes[0].type); }

  bool is_image(size_t operand) const {
    return operand < declared.operands.size() && declared.operands[operand].is_image();
  }
  Image image(size_t operand = 0) const;
  /// The channels of all the operands, which are images, in their order.
  Pixel all_channels_at(const Expr& x, const Expr& y) const;
  Scalar scalar(size_t operand) const { return scalar_of(declared.operands[operand].numbers); }
  /// One that only the device has is read back.
  Matrix matrix(const char* param);
  /// One that must be known in advance; empty for "none".
  cv::Mat known_matrix(const char* param) const;
  std::optional<Image> mask();
  Border border(const char* param = "borderType") const { return {call.integer(param)}; }

  /// Defines the next result, in the size and depth that it has on Mat.
  void give(const Body& body);
  void give_each(const ChannelBody& body);
  /// The result is a copy of `image`.
  void give(const Image& image);
  /// The only result is planes of this height; see `define_stack`.
  void give_stack(const Expr& plane_height, const Body& body) {
    results.push_back(define_stack(size(), shapes[0].type, plane_height, body));
  }
  /// The next result is numbers. Later kernels can compute the first of them as `on_device` says.
  void give_numbers(const Pixel& on_host, const Pixel& on_device);

  /// Of the funcs that the rule has added.
  CallFacts facts() const;
  bool uses_doubles() const;
  /// Replaces each fma of the call's kernels by a product and a sum.
  void split_fmas();

 private:
  Images images_;
  int first_func_;
};

}  // namespace tapibench::compiler
