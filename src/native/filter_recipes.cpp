// The ops that read a pixel's neighbours. Each repeats the integer arithmetic of OpenCV's CPU code.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <opencv2/imgproc.hpp>

#include "recipes.hpp"

namespace tapibench::native {
namespace {

using Weights = std::vector<int>;

size_t divide_up(int count, int each) { return (count + each - 1) / each; }

/// `radius` is how far outside the image the filter reads.
std::string border_options(const StageArguments& arguments, cv::Size radius) {
  const Image& src = *arguments.operands[0];
  const int border = arguments.call.integer("borderType") & ~cv::BORDER_ISOLATED;
  require(src.type == CV_8UC1 && border != cv::BORDER_WRAP, "8UC1, with any border but WRAP");
  return fmt::format("-D BORDER={}{}", border,
                     radius.width >= src.size.width || radius.height >= src.size.height ? " -D FAR" : "");
}

Recipe separable(const StageArguments& arguments, const Weights& across, const Weights& down, int shift,
                 int type) {
  constexpr int kLargestHalo = 4;
  const Image& src = *arguments.operands[0];
  const cv::Size radius(static_cast<int>(across.size() / 2), static_cast<int>(down.size() / 2));
  const std::string options = fmt::format("{} -D SHIFT={}{}", border_options(arguments, radius), shift,
                                          type == CV_16SC1 ? " -D WIDE" : "");
  const auto dst = std::make_shared<Image>(arguments.device, src.size, type);
  const auto [width, height] = src.size;
  if (radius.width <= kLargestHalo && radius.height <= kLargestHalo) {
    const int rows = radius.height > 1 ? 4 : 8;  // As many as stay in registers.
    return {{{"separable.cl",
              fmt::format("{} -D ACROSS={} -D DOWN={} -D HALO={} -D REACH={} -D ROWS={}", options,
                          fmt::join(across, ","), fmt::join(down, ","), radius.width, radius.height, rows),
              "filter_small",
              {src.memory, dst->memory, width, height},
              src.cells_across() * divide_up(height, rows)}},
            dst};
  }
  const Memory rows = arguments.device.allocate(src.bytes() * sizeof(cl_int));
  return {
      {{"separable.cl",
        options,
        "filter_rows",
        {src.memory, rows, arguments.device.table(across), static_cast<int>(across.size()), width, height},
        src.bytes()},
       {"separable.cl",
        options,
        "filter_columns",
        {rows, dst->memory, arguments.device.table(down), static_cast<int>(down.size()), width, height},
        src.bytes()}},
      dst};
}

/// They total 256. Each is rounded with the error of those outside it, and the centre takes what is left.
Weights gaussian_weights(int taps, double sigma) {
  if (taps <= 0) taps = cvRound(6 * sigma + 1) | 1;
  const cv::Mat_<double> exact = cv::getGaussianKernel(taps, std::max(sigma, 0.0), CV_64F);
  Weights weights(taps);
  weights[taps / 2] = 256;
  double error = 0;
  for (int i = 0; i < taps / 2; ++i) {
    const double wanted = exact(i) * 256 + error;
    weights[i] = weights[taps - 1 - i] = cvRound(wanted);
    error = wanted - weights[i];
    weights[taps / 2] -= 2 * weights[i];
  }
  return weights;
}

std::string division_options(int area) {
  constexpr int kLargestFixedPointArea = 256;
  if (area > kLargestFixedPointArea) return fmt::format("-D SCALE={:a}f", static_cast<float>(1.0 / area));
  const double exact = 0x1p23 / area;
  const int up = exact - std::floor(exact) < 0.5 ? 0 : 1;
  return fmt::format("-D BIAS={}u -D FACTOR={}u", area == 1 ? 0 : area / 2 + 1 - up,
                     static_cast<int>(exact) + up);
}

/// The least sum that gives each grey level, when it is scaled and rounded in double precision.
Weights rounding_limits(int area) {
  Weights limits = {0};
  for (int level = 1; level < 256; ++level) {
    auto sum = static_cast<int>((level - 0.5) * area) - 1;
    while (cvRound(sum * (1.0 / area)) < level) ++sum;
    limits.push_back(sum);
  }
  limits.push_back(std::numeric_limits<int>::max());
  return limits;
}

}  // namespace

Recipe gaussian_recipe(const StageArguments& arguments) {
  const cv::Size taps = arguments.call.size("ksize");
  const double sigma_x = arguments.call.real("sigmaX");
  const double sigma_y = arguments.call.real("sigmaY") > 0 ? arguments.call.real("sigmaY") : sigma_x;
  return separable(arguments, gaussian_weights(taps.width, sigma_x), gaussian_weights(taps.height, sigma_y),
                   16, CV_8UC1);
}

Recipe sobel_recipe(const StageArguments& arguments) {
  const ops::Call& call = arguments.call;
  const int depth = call.integer("ddepth") < 0 ? CV_8U : call.integer("ddepth");
  require((depth == CV_8U || depth == CV_16S) && call.integer("ksize") <= 9 && call.real("scale") == 1 &&
              call.real("delta") == 0,
          "8UC1 to 8U or 16S, a ksize up to 9, a scale of 1 and a delta of 0");
  cv::Mat_<float> across;
  cv::Mat_<float> down;
  cv::getDerivKernels(across, down, call.integer("dx"), call.integer("dy"), call.integer("ksize"), false,
                      CV_32F);
  return separable(arguments, Weights(across.begin(), across.end()), Weights(down.begin(), down.end()), 0,
                   CV_MAKETYPE(depth, 1));
}

Recipe box_recipe(const StageArguments& arguments) {
  constexpr int kWidestForShorts = 257;
  constexpr int kVectorColumns = 8;  // OpenCV's vector code leaves the last few columns to its scalar code.
  const Image& src = *arguments.operands[0];
  const auto [width, height] = src.size;
  cv::Size box = arguments.call.size("ksize");
  cv::Point anchor = arguments.call.point("anchor");
  const int border = arguments.call.integer("borderType");
  if ((border & cv::BORDER_ISOLATED) != 0)
    box = {width == 1 ? 1 : box.width, height == 1 ? 1 : box.height};  // As cv::boxFilter does.
  anchor = {anchor.x < 0 ? box.width / 2 : anchor.x, anchor.y < 0 ? box.height / 2 : anchor.y};
  require(box.area() <= 1 << 23, "a box of up to 2^23 pixels");

  const bool shorts = box.width <= kWidestForShorts;
  const std::string options =
      fmt::format("{} -D BOX_WIDTH={} -D BOX_HEIGHT={} -D ANCHOR_X={} -D ANCHOR_Y={} -D SUM={} {}",
                  border_options(arguments, box), box.width, box.height, anchor.x, anchor.y,
                  shorts ? "ushort" : "uint", division_options(box.area()));
  const Memory sums = arguments.device.allocate(src.bytes() * (shorts ? sizeof(cl_ushort) : sizeof(cl_uint)));
  const auto dst = std::make_shared<Image>(arguments.device, src.size, CV_8UC1);
  // A whole row at once, if the device allows.
  const size_t row_group = std::min<size_t>(32 * divide_up(width + box.width + 16, 16 * 32), 512);
  const int rows = 8 * static_cast<int>(divide_up(std::max(16, box.height / 2), 8));
  return {{{"box.cl",
            options,
            "box_rows",
            {src.memory, sums, Launch::Argument::local(2 * sizeof(cl_int)), width},
            size_t(height),
            row_group,
            Launch::Count::kGroups},
           {"box.cl",
            options,
            "box_columns",
            {sums, dst->memory, arguments.device.table(rounding_limits(box.area())),
             width - width % kVectorColumns, rows, width, height},
            src.cells_across() * divide_up(height, rows) * 4}},
          dst};
}

Recipe canny_recipe(const StageArguments& arguments) {
  constexpr int kRows = 2;
  const Image& src = *arguments.operands[0];
  require(src.type == CV_8UC1 && arguments.call.integer("apertureSize") == 3,
          "8UC1, with an apertureSize of 3");
  const bool squared = arguments.call.flag("L2gradient");
  const auto limit = [&](double threshold) {
    threshold = std::clamp(threshold, -1.0, 32767.0);
    return cvFloor(squared && threshold > 0 ? threshold * threshold : threshold);
  };
  const int first = limit(arguments.call.real("threshold1"));
  const int second = limit(arguments.call.real("threshold2"));
  const std::string options =
      fmt::format("-D BORDER=1 -D HALO=2 -D ROWS={}{}{}", kRows, squared ? " -D L2" : "",
                  arguments.device.is_nvidia() ? " -D COHERENT_LOADS" : "");
  const auto cells = static_cast<size_t>(src.cells());
  const Memory candidates = arguments.device.allocate(cells * sizeof(cl_ushort));
  const Memory parents = arguments.device.allocate((cells + 1) * sizeof(cl_uint8));
  const auto dst = std::make_shared<Image>(arguments.device, src.size, CV_8UC1);
  const auto [width, height] = src.size;
  return {
      {{"canny.cl",
        options,
        "canny_thin",
        {src.memory, candidates, parents, std::min(first, second), std::max(first, second), width, height},
        src.cells_across() * divide_up(height, kRows)},
       {"canny.cl", options, "canny_link", {candidates, parents, width, height}, cells},
       {"canny.cl", options, "canny_draw", {candidates, parents, dst->memory, src.cells()}, cells}},
      dst};
}

}  // namespace tapibench::native
