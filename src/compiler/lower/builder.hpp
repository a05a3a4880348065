#pragma once

#include <functional>

#include "compiler/graph/ir.hpp"
#include "pipeline/ops/call.hpp"

namespace tapibench::compiler {

/// Thrown by a lowering rule. The text follows "not covered:".
struct Uncovered {
  std::string what;
};

inline void cover(bool holds, const char* what_is_not) {
  if (!holds) throw Uncovered{what_is_not};
}

/// OpenCV's border type, with or without BORDER_ISOLATED, and the value of a constant one.
struct Border {
  int type = cv::BORDER_REPLICATE | cv::BORDER_ISOLATED;
  cv::Scalar value;

  int mode() const { return type & ~cv::BORDER_ISOLATED; }
  bool is_isolated() const { return (type & cv::BORDER_ISOLATED) != 0; }
};

/// Adds one stage's funcs to the IR.
class Builder {
 public:
  using Body = std::function<Pixel(const Expr& x, const Expr& y)>;
  /// For a depth: the smallest that holds the values.
  static constexpr int kAnyDepth = -1;

  Builder(Ir& ir, int stage) : ir_(ir), stage_(stage) {}

  const Func& func(const Image& image) const { return ir_[image.func]; }
  Func& edit(const Image& image) { return ir_.funcs[image.func]; }
  int depth(const Image& image) const { return func(image).depth(); }
  int channels(const Image& image) const { return func(image).channels(); }
  bool is_view(const Image& image) const { return ir_.is_view(image); }

  /// The body's values are saturated to `depth`.
  Image define(const std::string& name, cv::Size size, int depth, const Body& body);
  /// The same, for a body that gives one channel at a time, of as many as `like` has.
  Image define_each(const std::string& name, cv::Size size, int depth, const Image& like,
                    const std::function<Expr(const Expr& x, const Expr& y, int channel)>& body);
  Image reduce(const std::string& name, Func::Kind kind, cv::Size size, const Body& body);
  /// A func that no generated kernel computes. It can hold any value of its type.
  Image declare(const std::string& name, Func::Kind kind, cv::Size size, int type,
                std::vector<int> inputs = {});
  Image table(const cv::Mat& content);

  // These are for use within a body.
  Expr at(const Image& image, const Expr& x, const Expr& y, int channel) const;
  Pixel at(const Image& image, const Expr& x, const Expr& y) const;
  /// Combines `count` pixels, from (x, y) on and `step` apart.
  Expr window(Opcode code, const Image& image, const Expr& x, const Expr& y, int channel, int count,
              cv::Point step) const;
  /// Each column's entry at `index`. A column that is a linear function of the index needs no table.
  Pixel look_up(const std::vector<std::vector<int>>& columns, const Expr& index);

  /// As cv::copyMakeBorder: unless the border is isolated, a view takes what its parent has.
  Image pad(const Image& image, cv::Size before, cv::Size after, const Border& border);
  /// `whole`'s func, with `part` in the place of its rectangle.
  Image paste(const Image& whole, const Image& part);

 protected:
  const Ir& ir() const { return ir_; }

 private:
  Image add(Func func);
  Func trace(const std::string& name, cv::Size size,
             const std::function<Pixel(const Expr&, const Expr&)>& body);

  Ir& ir_;
  int stage_;
  Graph* graph_ = nullptr;  ///< Of the body that is running.
};

/// What a lowering rule works with.
class StageBuilder : public Builder {
 public:
  StageBuilder(Ir& ir, int index, const spec::Stage& stage, const std::vector<Shape>& result_shapes)
      : Builder(ir, index),
        declared(stage),
        call(*stage.op, stage.values),
        shapes(result_shapes),
        first_func_(ir.size()) {}

  const spec::Stage& declared;
  const ops::Call call;  ///< For its parameters.
  const std::vector<Shape>& shapes;
  std::map<int, Image> buffers;      ///< Those that the stage reads.
  std::map<int, cv::Mat> constants;  ///< Those among them whose content is written in the pipeline.
  std::optional<Image> destination;  ///< What the first result overwrites, if that has its size and type.
  std::vector<Image> results;
  /// Whether the result is exact, as StageFacts defines that. Unless a rule says, it is if no float is
  /// rounded.
  std::optional<bool> exact;
  /// If the stage is a table that OpenCV has filled: its operand, and the 256 levels that it was filled from.
  std::optional<std::pair<size_t, cv::Mat>> tabulated;
  size_t variant = 0;   ///< Which of the rule's variants to lower.
  size_t variants = 1;  ///< How many it has turned out to have.

  /// For a rule whose arithmetic depends on the OpenCV in use: one of its variants. Probes decide which.
  template <class Variant, size_t kCount>
  const Variant& choose(const std::array<Variant, kCount>& all) {
    variants = kCount;
    return all.at(variant);
  }

  cv::Size size() const { return {shapes[0].cols, shapes[0].rows}; }
  int result_depth() const { return CV_MAT_DEPTH(shapes[0].type); }
  int result_channels() const { return CV_MAT_CN(shapes[0].type); }

  bool is_image(size_t operand) const {
    return operand < declared.operands.size() && declared.operands[operand].buffer >= 0;
  }
  Image image(size_t operand = 0) const;
  cv::Scalar scalar(size_t operand) const;
  /// A kernel or a transform; empty for "none".
  cv::Mat matrix(const char* param) const;
  std::optional<Image> mask();
  Border border(const char* param = "borderType") const { return {call.integer(param)}; }

  /// Defines the next result, in the size and depth that it has on Mat.
  void give(const Body& body);
  void give_each(const std::function<Expr(const Expr& x, const Expr& y, int channel)>& body);
  /// The result is a copy of `image`.
  void give(const Image& image);

  /// Of the funcs that the rule has added.
  StageFacts facts() const;

 private:
  int first_func_;
};

/// One probe, if the op has a tolerance: OpenCV's own implementations of it are then known to differ. It is
/// of noise, or of every level of a table.
std::vector<Probe> default_probes(const StageBuilder& s);
/// For a rule that the interpreter cannot run.
inline std::vector<Probe> no_probes(const StageBuilder& /*s*/) { return {}; }

/// How an op is lowered, and how OpenCV is asked whether that is right.
struct Rule {
  using Probes = std::vector<Probe> (*)(const StageBuilder&);
  template <class Function>
  Rule(Function function, Probes its_probes = default_probes) : lower(function), probes(its_probes) {}

  void (*lower)(StageBuilder&);
  Probes probes;
};
/// By the op's name.
using Rules = std::map<std::string, Rule>;
Rules pointwise_rules();
Rules colour_rules();
Rules geometry_rules();
Rules warp_rules();
Rules resize_rules();
Rules filter_rules();
Rules rank_rules();
Rules canny_rules();
Rules reduction_rules();
Rules histogram_rules();

/// As cv::sepFilter2D, without the final rounding.
Image separable_filter(Builder& builder, const Image& src, const std::vector<double>& across,
                       const std::vector<double>& down, cv::Point anchor, double delta, const Border& border);
/// As cv::Sobel, without the final rounding.
Image derivative(Builder& builder, const Image& src, cv::Point order, int ksize, double scale, double delta,
                 const Border& border);
/// Combines all the pixels under a box.
Image box_window(Builder& builder, Opcode code, const Image& src, cv::Size box, cv::Point anchor,
                 const Border& border);
/// Otsu's threshold of an 8UC1 image, as an image of one pixel.
Image otsu_level(StageBuilder& s, const Image& src);
std::vector<Probe> otsu_probes(const StageBuilder& s);
/// The counts of an 8UC1 image's levels, which a kernel of `library` turns into `shape`.
Image from_grey_levels(Builder& builder, const Image& src, LibraryCall library, const Shape& shape);
/// An anchor with its -1s replaced.
inline cv::Point centred(cv::Point anchor, cv::Size box) {
  return {anchor.x < 0 ? box.width / 2 : anchor.x, anchor.y < 0 ? box.height / 2 : anchor.y};
}

}  // namespace tapibench::compiler
