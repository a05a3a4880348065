#pragma once

// One rule for each op that kernels are generated for, and what the families of rules share.

#include "compiler/lower/call_builder.hpp"
#include "compiler/lower/inferrer.hpp"

namespace tapibench::compiler {

/// One probe, if the op has a tolerance: OpenCV's own implementations of it are then known to differ. It is
/// of noise, or of every level of a table.
std::vector<Probe> default_probes(const CallBuilder& s);

inline std::vector<Probe> no_probes(const CallBuilder& /*s*/) { return {}; }

struct Rule {
  /// Gives the results' shapes, and says what OpenCV demands of the call.
  void (*infer)(Inferrer&);
  /// Defines the results as funcs.
  void (*lower)(CallBuilder&);
  /// How OpenCV is asked whether that is right.
  std::vector<Probe> (*probes)(const CallBuilder&) = default_probes;
  /// It must see all of its image before it gives anything, and so ends a kernel.
  bool needs_whole_image = false;
  /// Its result may be of a type that generated kernels do not take.
  bool checks_own_result = false;
  /// It also takes 32-bit integers, in up to 8 channels, as four of NumPy's 64-bit numbers need.
  bool takes_words = false;
};
Rule rule_for_words(void (*infer)(Inferrer&), void (*lower)(CallBuilder&));
/// Such a rule has no probes, since the interpreter cannot run it.
Rule whole_image_rule(void (*infer)(Inferrer&), void (*lower)(CallBuilder&));

const Rule& rule_for(const std::string& op);

/// By the op's name.
using Rules = std::map<std::string, Rule>;
Rules pointwise_rules();
Rules arithmetic_rules();
Rules function_rules();
Rules transform_rules();
Rules layout_rules();
Rules blob_rules();
Rules colour_rules();
Rules geometry_rules();
Rules warp_rules();
Rules resize_rules();
Rules filter_rules();
Rules box_rules();
Rules rank_rules();
Rules bilateral_rules();
Rules canny_rules();
Rules reduction_rules();
Rules moment_rules();
Rules integral_rules();
Rules histogram_rules();
Rules clahe_rules();
Rules numpy_rules();

/// Gives an image that is shorter than `padded` along one axis, by the filter's length less 1.
using Pass = std::function<Image(const Image& padded, const Extent& size, bool is_across)>;
/// Runs a filter along one axis and then the other.
Image two_passes(Builder& builder, const Image& src, cv::Size box, cv::Point anchor, const Border& border,
                 bool across_first, const Pass& pass);
/// As cv::GaussianBlur computes in floats with a sigma of 0, without the final rounding.
Image gaussian_in_floats(Builder& builder, const Image& src, cv::Size box, const Border& border);
/// As cv::Sobel, without the final rounding. `scale` and `delta` are doubles.
Image derivative(Builder& builder, const Image& src, cv::Point order, int ksize, const Expr& scale,
                 const Expr& delta, const Border& border);
/// Combines all the pixels under a box.
Image box_window(Builder& builder, Opcode code, const Image& src, cv::Size box, cv::Point anchor,
                 const Border& border);
/// What OpenCV demands of any filter with a `borderType`, an `anchor` in `box`, or a `ddepth`; and its
/// result.
void infer_filter(Inferrer& s, const Extent& box);
/// The number that some doubles are the digits of, lowest first. A digit may be larger than its place.
Expr from_digits(const Expr* digits, int count, int digit_bits);
/// The least and the greatest of the first operand's values, as floats, for later kernels.
std::pair<Expr, Expr> range_on_device(CallBuilder& s);
/// Otsu's threshold of an 8UC1 image, as an image of one pixel.
Image otsu_level(CallBuilder& s, const Image& src);
std::vector<Probe> otsu_probes(const CallBuilder& s);
/// The counts of an 8UC1 image's levels, which a kernel of `library` turns into `shape`.
Image from_grey_levels(Builder& builder, const Image& src, LibraryCall library, const Shape& shape);
/// A file of kernels whose first input is the 8-bit `src`, as codegen/kernels/bytes.cl says. It has no
/// launches yet.
LibraryCall reading_bytes(const Builder& builder, const Image& src, const std::string& file,
                          std::map<std::string, Expr> numbers);
/// value / 2^bits, rounded.
inline Expr descale(const Expr& value, int bits) { return (value + (1 << (bits - 1))) >> bits; }
/// An anchor with its -1s replaced.
inline cv::Point centred(cv::Point anchor, cv::Size box) {
  return {anchor.x < 0 ? box.width / 2 : anchor.x, anchor.y < 0 ? box.height / 2 : anchor.y};
}

}  // namespace tapibench::compiler
