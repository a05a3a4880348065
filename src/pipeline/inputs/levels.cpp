#include "pipeline/inputs/levels.hpp"

#include <fmt/format.h>

#include <cmath>
#include <sstream>

#include "core/base/text.hpp"
#include "pipeline/ops/param.hpp"

namespace tapibench::inputs {

namespace {

/// A camera's whole range of bits if the picture fills a fair part of one, and else the picture's own.
std::string fitting_range(double least, double most) {
  const double top = std::exp2(std::ceil(std::log2(most + 1))) - 1;
  if (least >= 0 && top >= 15 && most - least > top / 4) return fmt::format("0,{:.0f}", top);
  return fmt::format("{:.7g},{:.7g}", least, most);
}

}  // namespace

Levels levels_of(int depth) {
  if (ops::is_float(depth)) return {0, 1};
  return {0, depth == CV_8U ? 255.0 : depth == CV_8S ? 127.0 : depth == CV_16S ? 32767.0 : 65535.0};
}

std::optional<double> stated_white(const std::string& bytes) {
  constexpr size_t kLongestHeader = 1 << 16;
  std::istringstream header(bytes.substr(0, kLongestHeader));
  const auto word = [&] {
    std::string text;
    while (header >> text && text[0] == '#') std::getline(header, text);
    return header ? text.substr(0, text.find('#')) : "";
  };
  const std::string magic = word();
  if (magic == "P7") {
    for (std::string key = word(); !key.empty() && key != "ENDHDR"; key = word()) {
      if (key != "MAXVAL") continue;
      const auto white = parse_number(word());
      return white > 1 ? white : std::nullopt;  // OpenCV makes a bitmap's 1 white.
    }
  }
  const bool is_text = magic == "P2" || magic == "P3";
  if (!is_text && magic != "P5" && magic != "P6") return std::nullopt;
  word();  // The width and the height.
  word();
  const auto white = parse_number(word());
  return white > (is_text ? 255 : 0) ? white : std::nullopt;
}

cv::Mat to_depth(const cv::Mat& image, Levels levels, int depth) {
  const double scale = levels_of(depth).white / (levels.white - levels.black);
  cv::Mat converted;
  image.convertTo(converted, depth, scale, -levels.black * scale);
  return converted;
}

std::optional<std::string> harm_of_converting(const cv::Mat& image, Levels levels, int depth) {
  // Alpha says nothing of the picture's levels.
  cv::Mat values;
  image.reshape(1, static_cast<int>(image.total()))
      .colRange(0, std::min(image.channels(), 3))
      .convertTo(values, CV_32F);
  double least = 0;
  double most = 0;
  cv::minMaxLoc(values, &least, &most, nullptr, nullptr, cv::abs(values) <= FLT_MAX);
  if (least == most) return std::nullopt;

  const double span = levels.white - levels.black;
  const double half_step = span / levels_of(depth).white / 2;
  const double lowest = depth == CV_8U || depth == CV_16U ? levels.black : levels.black - span;
  const bool clips = !ops::is_float(depth) && depth != CV_32S &&
                     (most > levels.white + half_step || least < lowest - 2 * half_step);
  // 14 bits in 16 reach a quarter of white. A thermal camera's picture is a narrow band anywhere.
  const bool flattens = image.depth() != CV_8U && span != levels_of(depth).white &&
                        (most - levels.black <= span / 4 || most - least <= span / 16);
  if (!clips && !flattens) return std::nullopt;
  return fmt::format(
      "its values run from {:.7g} to {:.7g}, so taking {:.7g} for black and {:.7g} for white {} the picture; "
      "give `file_range: [{}]`, or --file-range {}",
      least, most, levels.black, levels.white, clips ? "clips" : "flattens",
      join(split(fitting_range(least, most), ','), ", "), fitting_range(least, most));
}

}  // namespace tapibench::inputs
