// blobFromImage and blobFromImages. One kernel resizes and normalises every image, and writes all the planes.
#include "compiler/lower/operands.hpp"
#include "compiler/lower/probing.hpp"
#include "compiler/lower/resizing.hpp"

namespace tapibench::compiler {

namespace {

bool has_own_size(const Parameters& call) { return !is_same(call.extent("size"), Extent()); }

/// With `crop`, an image keeps its aspect and covers the plane, which is then cut from its middle.
struct ScaledToFill {
  Expr factor;
  Extent size;

  ScaledToFill(const Extent& image, const Extent& plane)
      : factor(to_double(max(to_float(plane.width) / to_float(image.width),
                             to_float(plane.height) / to_float(image.height)))),
        size(side(image.width), side(image.height)) {}

 private:
  Expr side(const Expr& length) const {
    return clamp(whole(to_double(length) * factor), 1, runtime::kLargestSide);
  }
};

void infer_blob(Inferrer& s) {
  const int depth = s.call.integer("ddepth");
  const Extent plane = has_own_size(s.call) ? s.call.extent("size") : s.size();
  const auto images = static_cast<int>(s.declared.operands.size());
  s.require(depth == CV_8U || depth == CV_32F, "a ddepth of 8U or 32F");
  s.require(s.channels() != 2, "images of 1, 3 or 4 channels");
  for (int i = 0; i < images; ++i) {
    cover(s.channels(i) == s.channels(), "images with different counts of channels");
    s.require(s.depth(i) == CV_8U || s.depth(i) == depth, "images of 8 bits, or of the blob's depth");
    const Extent covering = ScaledToFill(s.size(i), plane).size;
    if (s.call.flag("crop"))
      s.require((covering.width >= plane.width) & (covering.height >= plane.height),
                "an image that can be scaled to cover its size");
  }
  if (depth == CV_8U) {
    s.require(equal(s.call.number("scalefactor"), float64(1)), "no scalefactor for a ddepth of 8U");
    for (const Expr& mean : s.call.scalar("mean"))
      s.require(equal(mean, float64(0)), "no mean for a ddepth of 8U");
  }
  s.give({plane.width, plane.height * (images * s.channels())}, depth, 1);
}

Pixel resized_pixel(CallBuilder& s, const Image& image, const Extent& plane, const Expr& x, const Expr& y) {
  constexpr bool kIsArea = false;
  if (equal(image.size(), plane).is(1)) return s.at(image, x, y);
  if (!s.call.flag("crop")) return linear_sample(s, Resizing::to_size(image, plane), kIsArea, x, y);
  const ScaledToFill covering(image.size(), plane);
  const Extent spare = covering.size - plane;
  return linear_sample(s, Resizing::by_factors(image, covering.size, covering.factor, covering.factor),
                       kIsArea, x + (as_margin(spare.width) >> 1), y + (as_margin(spare.height) >> 1));
}

/// Whether OpenCV makes of each 8-bit level what `normalised` does, both in its vector loop and in its scalar
/// tail.
bool fits_every_level(const CallBuilder& s, const std::function<Pixel(const Pixel&)>& normalised) {
  constexpr int kShorterThanVector = 3;
  const cv::Mat levels = all_levels(s, 0);
  const auto fits = [&](int first, int count) {
    Probe probe = bare_probe(s);
    for (Probe::Operand& operand : probe.operands)
      operand.pixels = levels.colRange(first, first + count).clone();
    set_parameter(probe, s, "size", {0, 0});
    const cv::Mat_<float> planes = run_on_mat(s, probe);
    for (int x = 0; x < count; ++x) {
      const Pixel ours = normalised(Pixel(levels.channels(), first + x));
      for (int c = 0; c < levels.channels(); ++c) {
        if (!ours[c].is(planes(c, x))) return false;
      }
    }
    return true;
  };
  bool all_fit = fits(0, levels.cols);
  for (int first = 0; all_fit && first < levels.cols; first += kShorterThanVector)
    all_fit = fits(first, std::min(kShorterThanVector, levels.cols - first));
  return all_fit;
}

struct BlobArithmetic {
  bool swaps_grey_mean;   ///< OpenCV 4 does with swapRB, and 5 does not.
  bool has_double_scale;  ///< 4.10 has, and 4.6 rounds it to a float first.
};
constexpr std::array<BlobArithmetic, 4> kBlobArithmetics = {
    {{true, false}, {true, true}, {false, false}, {false, true}}};

void blob(CallBuilder& s) {
  const Extent plane = has_own_size(s.call) ? s.call.extent("size") : s.image().size();
  const bool swaps = s.call.flag("swapRB");
  Scalar means = s.call.scalar("mean");  // They are given in the blob's order.
  const BlobArithmetic& arithmetic = s.choose(kBlobArithmetics);
  if (swaps && (s.channels(s.image()) > 1 || arithmetic.swaps_grey_mean)) std::swap(means[0], means[2]);
  const Expr scale = s.call.number("scalefactor");
  const auto normalised = [&](Pixel pixel) {
    for (size_t c = 0; c < pixel.size() && s.result_depth() != CV_8U; ++c) {
      const Expr centred = means.at(c).is(0) ? to_float(pixel[c]) : to_float(pixel[c]) - to_float(means[c]);
      pixel[c] = arithmetic.has_double_scale ? times_double(centred, scale) : centred * to_float(scale);
    }
    if (swaps && pixel.size() > 1) std::swap(pixel[0], pixel[2]);
    return pixel;
  };
  bool is_of_bytes = true;
  for (size_t i = 0; s.is_image(i); ++i) is_of_bytes = is_of_bytes && s.depth(s.image(i)) == CV_8U;
  if (is_of_bytes && s.result_depth() == CV_32F && fits_every_level(s, normalised)) s.exact = true;
  s.give_stack(as_margin(plane.height), [&](const Expr& x, const Expr& y) {
    Pixel planes;
    for (size_t i = 0; s.is_image(i); ++i) {
      const Pixel pixel = normalised(resized_pixel(s, s.image(i), plane, x, y));
      planes.insert(planes.end(), pixel.begin(), pixel.end());
    }
    return planes;
  });
}

std::vector<Probe> blob_probes(const CallBuilder& s) {
  const bool is_of_bytes = s.call.integer("ddepth") == CV_8U;
  std::vector<Probe> probes = default_probes(s);
  // Neither side divides the probe's own, so it is really resized.
  if (has_own_size(s.call) || s.is_image(1)) set_parameter(probes[0], s, "size", {37, 9});
  if (is_of_bytes) set_parameter(probes[0], s, "scalefactor", {1});
  if (is_of_bytes) set_parameter(probes[0], s, "mean", {0, 0, 0, 0});
  return probes;
}

}  // namespace

Rules blob_rules() {
  const Rule rule{infer_blob, blob, blob_probes};
  return {{"blobFromImage", rule}, {"blobFromImages", rule}};
}

}  // namespace tapibench::compiler
