// The ops that work pixel by pixel, and the reductions.
#include <array>
#include <cmath>

#include "harness/peers/npp/npp.hpp"

namespace tapibench::peer::npp {
namespace {

constexpr const char* kInFloats = "computes in floating point";

Ways convert_colour(const Stage& s) {
  const View in = s.in();
  const View out = s.out();
  const NppStreamContext context = s.context;
  if (const auto whole = grey_weights(s)) {
    const cv::Vec3f weights = cv::Vec3f(*whole) / 32768;
    return {{"nppiColorToGray", kInFloats, [=] {
               check(nppiColorToGray_8u_C3C1R_Ctx(in.data, in.step, out.data, out.step, out.size, weights.val,
                                                  context));
             }}};
  }
  const int code = s.integer("code");
  if ((code != cv::COLOR_YUV2RGB_NV12 && code != cv::COLOR_YUV2BGR_NV12) ||
      !is_between(s, 1, CV_8UC1, CV_8UC3))
    return {};
  // The plain nppiNV12ToRGB takes the full range for granted, and OpenCV a camera's.
  const float red = code == cv::COLOR_YUV2RGB_NV12 ? 1 : 0;
  const Npp32f twist[3][4] = {{1.164F, 2.018F * (1 - red), 1.596F * red, -16},
                              {1.164F, -0.391F, -0.813F, -128},
                              {1.164F, 2.018F * red, 1.596F * (1 - red), -128}};
  return {
      {"nppiNV12ToRGB_ColorTwist32f", "computes in floating point, and does not raise luma below 16", [=] {
         const std::array<const Npp8u*, 2> planes = {in.data,
                                                     in.data + size_t{1} * in.step * out.size.height};
         std::array<int, 2> steps = {in.step, in.step};
         check(nppiNV12ToRGB_8u_ColorTwist32f_P2C3R_Ctx(planes.data(), steps.data(), out.data, out.step,
                                                        out.size, twist, context));
       }}};
}

Ways convert_to(const Stage& s) {
  if (CV_MAT_DEPTH(s.inputs[0]->type) != CV_8U || CV_MAT_DEPTH(s.outputs[0]->type) != CV_32F ||
      s.number("alpha") <= 0)
    return {};
  const auto black = static_cast<float>(s.number("beta"));
  const auto white = static_cast<float>(255 * s.number("alpha") + black);
  return {{"nppiScale", "", [=, in = s.in(), out = s.out(), context = s.context] {
             check(nppiScale_8u32f_C1R_Ctx(in.data, in.step, out.floats(), out.step, out.elements(), black,
                                           white, context));
           }}};
}

Ways convert_scale_abs(const Stage& s) {
  if (!is_between(s, 1, CV_32FC1, CV_8UC1) || s.number("alpha") != 1 || s.number("beta") != 0) return {};
  return {{"nppiAbs, nppiConvert", "",
           [in = s.in(), out = s.out(), sizes = s.scratch(s.in().size, CV_32FC1), context = s.context] {
             check(nppiAbs_32f_C1R_Ctx(in.floats(), in.step, sizes.floats(), sizes.step, in.size, context));
             check(nppiConvert_32f8u_C1R_Ctx(sizes.floats(), sizes.step, out.data, out.step, in.size,
                                             NPP_RND_NEAR, context));
           }}};
}

/// A 32FC3 image and a constant.
Ways with_constant(const Stage& s, const char* name, decltype(&nppiSubC_32f_C3R_Ctx) function) {
  if (s.inputs[0] == nullptr || s.inputs[1] != nullptr || s.inputs[0]->type != CV_32FC3 ||
      s.outputs[0]->type != CV_32FC3)
    return {};
  return {{name, "",
           [function, in = s.in(), out = s.out(), constant = cv::Vec4f(s.constant), context = s.context] {
             check(function(in.floats(), in.step, constant.val, out.floats(), out.step, out.size, context));
           }}};
}

/// Two 8-bit images of one type. `function` takes them, then the output.
template <class Function>
Ways of_two(const Stage& s, const char* name, const std::string& differences, Function function) {
  const int type = s.outputs[0]->type;
  if (CV_MAT_DEPTH(type) != CV_8U || !is_between(s, 2, type, type) || s.inputs[0]->size != s.inputs[1]->size)
    return {};
  return {{name, differences, [function, a = s.in(0), b = s.in(1), out = s.out(), context = s.context] {
             check(function(a, b, out, context));
           }}};
}

Ways multiply(const Stage& s) {
  if (s.number("scale") != 1) return {};
  return of_two(s, "nppiMul", "",
                [](const View& a, const View& b, const View& out, const NppStreamContext& context) {
                  return nppiMul_8u_C1RSfs_Ctx(a.data, a.step, b.data, b.step, out.data, out.step,
                                               out.elements(), 0, context);
                });
}

Ways divide(const Stage& s) {
  const double scale = s.number("scale");
  if (scale == 1 && s.inputs[1] == nullptr) return with_constant(s, "nppiDivC", nppiDivC_32f_C3R_Ctx);
  // NPP scales by powers of two. One that is this near moves no 8-bit result by more than 1.
  const int power = scale > 0 ? cvRound(std::log2(scale)) : 0;
  if (std::abs(std::exp2(power) / scale - 1) > 1.0 / 254) return {};
  return of_two(s, "nppiDiv_Round",
                "scales by " + cv::format("%g", std::exp2(power)) + ", and gives 255 for a division by zero",
                [power](const View& a, const View& b, const View& out, const NppStreamContext& context) {
                  return nppiDiv_Round_8u_C1RSfs_Ctx(b.data, b.step, a.data, a.step, out.data, out.step,
                                                     out.elements(), NPP_RND_NEAR, -power, context);
                });
}

Ways absolute_difference(const Stage& s) {
  return of_two(s, "nppiAbsDiff", "",
                [](const View& a, const View& b, const View& out, const NppStreamContext& context) {
                  return nppiAbsDiff_8u_C1R_Ctx(a.data, a.step, b.data, b.step, out.data, out.step,
                                                out.elements(), context);
                });
}

Ways threshold(const Stage& s) {
  const int type = s.integer("type");
  const int level = cvFloor(s.number("thresh"));
  if (!is_between(s, 1, CV_8UC1, CV_8UC1) || type > cv::THRESH_BINARY_INV || s.number("maxval") != 255 ||
      level < 0 || level > 255)
    return {};
  return {{"nppiCompareC", "", [=, in = s.in(), out = s.out(), context = s.context] {
             check(nppiCompareC_8u_C1R_Ctx(in.data, in.step, level, out.data, out.step, out.size,
                                           type == cv::THRESH_BINARY ? NPP_CMP_GREATER : NPP_CMP_LESS_EQ,
                                           context));
           }}};
}

Ways accumulate_weighted(const Stage& s) {
  if (!is_between(s, 1, CV_8UC1, CV_32FC1)) return {};
  return {{"nppiAddWeighted", "",
           [in = s.in(), out = s.out(), alpha = static_cast<float>(s.number("alpha")), context = s.context] {
             check(nppiAddWeighted_8u32f_C1IR_Ctx(in.data, in.step, out.floats(), out.step, out.size, alpha,
                                                  context));
           }}};
}

Ways split(const Stage& s) {
  if (s.inputs[0]->type != CV_32FC3 || s.outputs.size() != 3) return {};
  const std::array<Npp32f*, 3> planes = {s.out(0).floats(), s.out(1).floats(), s.out(2).floats()};
  return {{"nppiCopy_C3P3R", "", [planes, in = s.in(), step = s.out().step, context = s.context] {
             check(nppiCopy_32f_C3P3R_Ctx(in.floats(), in.step, planes.data(), step, in.size, context));
           }}};
}

/// Of an 8UC1 image. `function` takes it, the scratch memory and the result. `Bytes` is int up to CUDA 12.3,
/// and size_t since.
template <class Number, class Bytes, class Function>
Ways reduction(const Stage& s, const char* name, NppStatus (*size_of)(NppiSize, Bytes*, NppStreamContext),
               Function function) {
  if (!is_between(s, 1, CV_8UC1, -1)) return {};
  Bytes bytes = 0;
  check(size_of(s.in().size, &bytes, s.context));
  auto* const result = static_cast<Number*>(s.pinned(sizeof(Number)));
  return {{name, "",
           [=, in = s.in(), scratch = s.scratch(bytes), context = s.context] {
             check(function(in, scratch, result, context));
           },
           [result] { return cv::Scalar(*result); }}};
}

Ways mean(const Stage& s) {
  return reduction<Npp64f>(
      s, "nppiMean", nppiMeanGetBufferHostSize_8u_C1R_Ctx,
      [](const View& in, Npp8u* scratch, Npp64f* result, const NppStreamContext& context) {
        return nppiMean_8u_C1R_Ctx(in.data, in.step, in.size, scratch, result, context);
      });
}

Ways sum(const Stage& s) {
  return reduction<Npp64f>(
      s, "nppiSum", nppiSumGetBufferHostSize_8u_C1R_Ctx,
      [](const View& in, Npp8u* scratch, Npp64f* result, const NppStreamContext& context) {
        return nppiSum_8u_C1R_Ctx(in.data, in.step, in.size, scratch, result, context);
      });
}

Ways count_non_zero(const Stage& s) {
  return reduction<int>(s, "nppiCountInRange", nppiCountInRangeGetBufferHostSize_8u_C1R_Ctx,
                        [](const View& in, Npp8u* scratch, int* result, const NppStreamContext& context) {
                          return nppiCountInRange_8u_C1R_Ctx(in.data, in.step, in.size, result, 1, 255,
                                                             scratch, context);
                        });
}

}  // namespace

Rules pointwise_rules() {
  return {{"cvtColor", convert_colour},
          {"convertTo", convert_to},
          {"convertScaleAbs", convert_scale_abs},
          {"subtract", [](const Stage& s) { return with_constant(s, "nppiSubC", nppiSubC_32f_C3R_Ctx); }},
          {"multiply", multiply},
          {"divide", divide},
          {"absdiff", absolute_difference},
          {"threshold", threshold},
          {"accumulateWeighted", accumulate_weighted},
          {"split", split},
          {"mean", mean},
          {"sum", sum},
          {"countNonZero", count_non_zero}};
}

}  // namespace tapibench::peer::npp
