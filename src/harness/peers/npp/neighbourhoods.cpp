// The filters, and the ops that move pixels.
#include <numeric>
#include <utility>

#include "harness/peers/npp/npp.hpp"

namespace tapibench::peer::npp {
namespace {

constexpr NppiPoint kOrigin{0, 0};
constexpr NppiBorderType kReplicate = NPP_BORDER_REPLICATE;  // NPP's filters have no other.

using Run = std::function<void()>;

Run then(const Run& first, const Run& second) {
  return [=] {
    first();
    second();
  };
}

bool is_grey(const Stage& s) { return is_between(s, 1, CV_8UC1, CV_8UC1); }

/// A filter's differences: its border's, if the stage asks for another, and then `more`.
std::string differing(int border, const std::string& more = "") {
  if (border == cv::BORDER_REPLICATE) return more;
  return "replicates the border" + (more.empty() ? "" : ", and " + more);
}

/// A call of one of NPP's filters, which all begin with the same arguments.
template <class Function, class... Arguments>
Run filter(const Stage& s, Function function, const View& in, const View& out, Arguments... arguments) {
  return [=, context = s.context] {
    check(function(in.data, in.step, in.size, kOrigin, out.data, out.step, out.size, arguments..., context));
  };
}

NppiSize mask_of(cv::Size size) { return {size.width, size.height}; }
NppiPoint centre_of(cv::Size size) { return {size.width / 2, size.height / 2}; }

Run rows_then_columns(const Stage& s, const View& out, const std::vector<int>& across,
                      const std::vector<int>& down) {
  const View between = s.scratch(out.size, CV_8UC1);
  const auto pass = [&](auto function, const View& from, const View& to, const std::vector<int>& weights) {
    const auto taps = static_cast<int>(weights.size());
    return filter(s, function, from, to, s.on_device(weights), taps, (taps - 1) / 2,
                  std::accumulate(weights.begin(), weights.end(), 0), kReplicate);
  };
  return then(pass(nppiFilterRowBorder_8u_C1R_Ctx, s.in(), between, across),
              pass(nppiFilterColumnBorder_8u_C1R_Ctx, between, out, down));
}

constexpr const char* kRowsAndColumns = "nppiFilterRowBorder, nppiFilterColumnBorder";
constexpr const char* kRoundsTwice = "rounds to 8 bits between its passes";

Ways gaussian_blur(const Stage& s) {
  const auto weights = gaussian_weights(s);
  if (!is_grey(s) || !weights) return {};
  std::vector<int> whole;
  for (const float weight : *weights) whole.push_back(cvRound(weight * 4096));
  // nppiFilterGaussBorder has a sigma of its own for each size, so it is another filter.
  return {
      {"nppiFilterGaussAdvancedBorder", differing(border_of(s), "computes in floating point"),
       filter(s, nppiFilterGaussAdvancedBorder_8u_C1R_Ctx, s.in(), s.out(), static_cast<int>(weights->size()),
              s.on_device(*weights), kReplicate)},
      {kRowsAndColumns, differing(border_of(s), kRoundsTwice), rows_then_columns(s, s.out(), whole, whole)}};
}

Ways box(const Stage& s, const View& out, cv::Size size, int border) {
  int bytes = 0;
  check(nppiFilterBoxBorderAdvancedGetDeviceBufferSize(out.size, 1, &bytes));
  const std::string differences = differing(border, "rounds down");
  return {
      {"nppiFilterBoxBorderAdvanced", differences,
       filter(s, nppiFilterBoxBorderAdvanced_8u_C1R_Ctx, s.in(), out, mask_of(size), centre_of(size),
              kReplicate, s.scratch(bytes))},
      {"nppiFilterBoxBorder", differences,
       filter(s, nppiFilterBoxBorder_8u_C1R_Ctx, s.in(), out, mask_of(size), centre_of(size), kReplicate)},
      {kRowsAndColumns, differing(border, kRoundsTwice),
       rows_then_columns(s, out, std::vector(size.width, 1), std::vector(size.height, 1))}};
}

Ways blur(const Stage& s) {
  return is_grey(s) && is_centred(s) ? box(s, s.out(), s.size("ksize"), border_of(s)) : Ways{};
}

Ways adaptive_threshold(const Stage& s) {
  const int offset = cvCeil(s.number("C"));
  if (s.integer("adaptiveMethod") != cv::ADAPTIVE_THRESH_MEAN_C ||
      s.integer("thresholdType") != cv::THRESH_BINARY || s.number("maxValue") != 255 || offset < 0 ||
      offset > 255)
    return {};
  const cv::Size size(s.integer("blockSize"), s.integer("blockSize"));
  const View means = s.scratch(s.in().size, CV_8UC1);
  Ways ways = box(s, means, size, cv::BORDER_REPLICATE);
  for (Way& way : ways) {
    way.calls += ", nppiSubC, nppiCompare";
    way.run = then(way.run, [=, in = s.in(), out = s.out(), context = s.context] {
      check(nppiSubC_8u_C1IRSfs_Ctx(offset, means.data, means.step, means.size, 0, context));
      check(nppiCompare_8u_C1R_Ctx(in.data, in.step, means.data, means.step, out.data, out.step, out.size,
                                   NPP_CMP_GREATER, context));
    });
  }
  ways.push_back({"nppiFilterThresholdAdaptiveBoxBorder", "does not round the mean",
                  filter(s, nppiFilterThresholdAdaptiveBoxBorder_8u_C1R_Ctx, s.in(), s.out(), mask_of(size),
                         static_cast<float>(offset), Npp8u{255}, Npp8u{0}, kReplicate)});
  return ways;
}

Ways sobel(const Stage& s) {
  if (!is_grey(s) || !is_plain_sobel(s) || s.integer("dx") != 1) return {};
  return {{"nppiFilterSobelVertBorder", differing(border_of(s)),
           filter(s, nppiFilterSobelVertBorder_8u_C1R_Ctx, s.in(), s.out(), kReplicate)}};
}

Ways canny(const Stage& s) {
  if (!is_grey(s) || s.integer("apertureSize") != 3) return {};
  int bytes = 0;
  check(nppiFilterCannyBorderGetBufferSize(s.in().size, &bytes));
  // NPP rejects what is below its low threshold, and OpenCV what is not above. At 0, NPP would reject
  // nothing.
  const auto low =
      cv::saturate_cast<Npp16s>(cvFloor(std::min(s.number("threshold1"), s.number("threshold2"))) + 1);
  const auto high = cv::saturate_cast<Npp16s>(std::max(s.number("threshold1"), s.number("threshold2")));
  return {{"nppiFilterCannyBorder", "thins edges by a rule of its own, and links only next neighbours",
           filter(s, nppiFilterCannyBorder_8u_C1R_Ctx, s.in(), s.out(), NPP_FILTER_SOBEL, NPP_MASK_SIZE_3_X_3,
                  low, high, s.integer("L2gradient") != 0 ? nppiNormL2 : nppiNormL1, kReplicate,
                  s.scratch(bytes))}};
}

Ways median_blur(const Stage& s) {
  if (!is_grey(s)) return {};
  const cv::Size size(s.integer("ksize"), s.integer("ksize"));
  Npp32u bytes = 0;
  check(nppiFilterMedianBorderGetBufferSize_8u_C1R_Ctx(s.in().size, mask_of(size), &bytes, kReplicate,
                                                       s.context));
  return {{"nppiFilterMedianBorder", "",
           filter(s, nppiFilterMedianBorder_8u_C1R_Ctx, s.in(), s.out(), mask_of(size), centre_of(size),
                  s.scratch(bytes), kReplicate)}};
}

/// The greatest or the least within a rectangle. For that, a replicated border is as good as OpenCV's
/// default.
Ways extreme(const Stage& s, bool greatest, cv::Size size, const View& in, const View& out) {
  const std::string name = greatest ? "nppiFilterMaxBorder" : "nppiFilterMinBorder";
  const auto ranked = [&](const View& from, const View& to, cv::Size part) {
    return filter(s, greatest ? nppiFilterMaxBorder_8u_C1R_Ctx : nppiFilterMinBorder_8u_C1R_Ctx, from, to,
                  mask_of(part), centre_of(part), kReplicate);
  };
  const auto masked = [&](const View& from, const View& to, cv::Size part) {
    return filter(s, greatest ? nppiDilateBorder_8u_C1R_Ctx : nppiErodeBorder_8u_C1R_Ctx, from, to,
                  s.on_device(std::vector<Npp8u>(part.area(), 1)), mask_of(part), centre_of(part),
                  kReplicate);
  };
  const std::string masked_name = greatest ? "nppiDilateBorder" : "nppiErodeBorder";
  const View between = s.scratch(in.size, CV_8UC1);
  Ways ways = {{name, "", ranked(in, out, size)},
               {name + " by rows and columns", "",
                then(ranked(in, between, {size.width, 1}), ranked(between, out, {1, size.height}))},
               {masked_name, "", masked(in, out, size)},
               {masked_name + " by rows and columns", "",
                then(masked(in, between, {size.width, 1}), masked(between, out, {1, size.height}))}};
  if (size.width != size.height || size.width < 3) return ways;
  Run steps = [] {};
  View from = in;
  for (int left = size.width / 2; left > 0; --left) {
    const View to = left % 2 == 1 ? out : between;
    steps = then(steps, filter(s, greatest ? nppiDilate3x3Border_8u_C1R_Ctx : nppiErode3x3Border_8u_C1R_Ctx,
                               std::exchange(from, to), to, kReplicate));
  }
  ways.push_back(
      {std::to_string(size.width / 2) + " of " + (greatest ? "nppiDilate3x3Border" : "nppiErode3x3Border"),
       "", steps});
  return ways;
}

Ways morphology(const Stage& s) {
  const int operation = s.op == "dilate"  ? cv::MORPH_DILATE
                        : s.op == "erode" ? cv::MORPH_ERODE
                                          : s.integer("operation");
  const cv::Mat_<double>& element = s.params.at("kernel");
  const cv::Size once = element.empty() ? cv::Size(3, 3) : element.size();
  const bool is_rectangle = element.empty() || cv::countNonZero(element) == once.area();
  const bool ignores_border = border_of(s) != cv::BORDER_CONSTANT || s.params.at("borderValue").empty();
  if (!is_grey(s) || !is_centred(s) || !is_rectangle || !ignores_border || once.area() % 2 == 0 ||
      operation > cv::MORPH_CLOSE)
    return {};
  const cv::Size size = (once - cv::Size(1, 1)) * s.integer("iterations") + cv::Size(1, 1);
  const bool grows_first = operation == cv::MORPH_DILATE || operation == cv::MORPH_CLOSE;
  if (operation <= cv::MORPH_DILATE) return extreme(s, grows_first, size, s.in(), s.out());
  const View between = s.scratch(s.in().size, CV_8UC1);
  Ways ways = extreme(s, grows_first, size, s.in(), between);
  const Ways back = extreme(s, !grows_first, size, between, s.out());
  for (size_t i = 0; i < ways.size(); ++i)
    ways[i] = {ways[i].calls + ", " + back[i].calls, "", then(ways[i].run, back[i].run)};
  return ways;
}

Ways resize(const Stage& s) {
  const int type = s.outputs[0]->type;
  if ((type != CV_8UC1 && type != CV_8UC3) || s.integer("interpolation") != cv::INTER_LINEAR) return {};
  const View in = s.in();
  const View out = s.out();
  const NppStreamContext context = s.context;
  // nppiResize is no faster, and places its samples elsewhere than OpenCV does.
  const auto by_factor = type == CV_8UC1 ? nppiResizeSqrPixel_8u_C1R_Ctx : nppiResizeSqrPixel_8u_C3R_Ctx;
  return {{"nppiResizeSqrPixel", "computes in floating point", [=] {
             check(by_factor(in.data, in.size, in.step, in.whole(), out.data, out.step, out.whole(),
                             1.0 * out.size.width / in.size.width, 1.0 * out.size.height / in.size.height, 0,
                             0, NPPI_INTER_LINEAR, context));
           }}};
}

Ways warp_affine(const Stage& s) {
  if (!is_grey(s) || s.integer("flags") != cv::INTER_LINEAR) return {};
  const cv::Mat_<double>& m = s.params.at("M");
  const double matrix[2][3] = {{m(0), m(1), m(2)}, {m(3), m(4), m(5)}};
  return {{"nppiWarpAffine",
           "leaves unwritten the pixels that come from outside the picture, and has finer coordinates",
           [=, in = s.in(), out = s.out(), context = s.context] {
             check(nppiWarpAffine_8u_C1R_Ctx(in.data, in.size, in.step, in.whole(), out.data, out.step,
                                             out.whole(), matrix, NPPI_INTER_LINEAR, context));
           }}};
}

Ways make_border(const Stage& s) {
  const int type = s.outputs[0]->type;
  if ((type != CV_8UC1 && type != CV_8UC3) || border_of(s) != cv::BORDER_CONSTANT) return {};
  const cv::Vec4b value = cv::Vec4d(s.params.at("value").ptr<double>());
  return {{"nppiCopyConstBorder", "",
           [=, in = s.in(), out = s.out(), top = s.integer("top"), left = s.integer("left"),
            context = s.context] {
             check(type == CV_8UC1
                       ? nppiCopyConstBorder_8u_C1R_Ctx(in.data, in.step, in.size, out.data, out.step,
                                                        out.size, top, left, value[0], context)
                       : nppiCopyConstBorder_8u_C3R_Ctx(in.data, in.step, in.size, out.data, out.step,
                                                        out.size, top, left, value.val, context));
           }}};
}

}  // namespace

Rules neighbourhood_rules() {
  return {{"GaussianBlur", gaussian_blur},
          {"blur", blur},
          {"adaptiveThreshold", adaptive_threshold},
          {"Sobel", sobel},
          {"Canny", canny},
          {"medianBlur", median_blur},
          {"dilate", morphology},
          {"erode", morphology},
          {"morphologyEx", morphology},
          {"resize", resize},
          {"warpAffine", warp_affine},
          {"copyMakeBorder", make_border}};
}

}  // namespace tapibench::peer::npp
