#include <cfloat>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/probing.hpp"

namespace tapibench::compiler {

// OpenCV places a resize's samples in double precision, so tables from the host hold each column's and row's.

namespace {

using Columns = std::vector<std::vector<int>>;

struct ResizeAxis {
  int from;
  int to;
  double growth;

  double step() const { return 1 / growth; }
  bool is_whole() const { return std::abs(step() - cvRound(step())) < DBL_EPSILON; }
};

int bits_of(float value) { return static_cast<int>(make(Opcode::kAsInt, value).constant()); }
Expr float_of(const Expr& bits) { return make(Opcode::kAsFloat, bits); }

void resize_nearest(StageBuilder& s, const ResizeAxis& across, const ResizeAxis& down) {
  const auto nearest = [&](const ResizeAxis& axis, const Expr& index) {
    std::vector<int> sources(axis.to);
    for (int i = 0; i < axis.to; ++i) sources[i] = std::min(cvFloor(i * axis.step()), axis.from - 1);
    return s.look_up({sources}, index)[0];
  };
  s.give([&](const Expr& x, const Expr& y) { return s.at(s.image(), nearest(across, x), nearest(down, y)); });
}

/// Two sources and their weights. At the sides a column takes one pixel whole, but a row keeps its weights.
Columns linear_taps(const ResizeAxis& axis, bool by_area, bool is_across, bool fixed_point) {
  Columns taps(4);
  for (int i = 0; i < axis.to; ++i) {
    auto share = static_cast<float>((i + 0.5) * axis.step() - 0.5);
    int source = by_area ? cvFloor(i * axis.step()) : cvFloor(share);
    if (by_area) share = std::max(static_cast<float>((i + 1) - (source + 1) * axis.growth), 0.F);
    share -= std::floor(share);
    if (is_across && (source < 0 || source >= axis.from - 1)) share = 0;
    for (int k = 0; k < 2; ++k) {
      const float weight = k == 0 ? 1 - share : share;
      taps[k].push_back(std::clamp(source + k, 0, axis.from - 1));
      taps[2 + k].push_back(fixed_point ? cvRound(weight * 2048) : bits_of(weight));
    }
  }
  return taps;
}

void resize_linear(StageBuilder& s, const ResizeAxis& across, const ResizeAxis& down, bool by_area) {
  const bool bytes = s.result_depth() == CV_8U;
  s.give([&](const Expr& x, const Expr& y) {
    const Pixel column = s.look_up(linear_taps(across, by_area, true, bytes), x);
    const Pixel row = s.look_up(linear_taps(down, by_area, false, bytes), y);
    Pixel pixel;
    for (int c = 0; c < s.result_channels(); ++c) {
      const auto line = [&](int j) {
        const Expr left = s.at(s.image(), column[0], row[j], c);
        const Expr right = s.at(s.image(), column[1], row[j], c);
        if (bytes) return (((left * column[2] + right * column[3]) >> 4) * row[2 + j]) >> 16;
        return (to_float(left) * float_of(column[2]) + to_float(right) * float_of(column[3])) *
               float_of(row[2 + j]);
      };
      pixel.push_back(bytes ? ((line(0) + line(1) + 2) >> 2) & 255 : line(0) + line(1));
    }
    return pixel;
  });
}

/// The first source, and then the share of each from there on.
Columns area_taps(const ResizeAxis& axis) {
  constexpr double kNegligible = 1e-3;
  Columns taps(static_cast<size_t>(std::ceil(axis.step())) + 2, std::vector<int>(axis.to));
  for (int i = 0; i < axis.to; ++i) {
    const double start = i * axis.step();
    const double end = std::min<double>(start + axis.step(), axis.from);
    const int first = taps[0][i] = std::min(cvFloor(start), axis.from - 1);
    for (int k = 0; k + 1 < static_cast<int>(taps.size()); ++k) {
      const double overlap = std::min<double>(end, first + k + 1) - std::max<double>(start, first + k);
      if (overlap > kNegligible) taps[k + 1][i] = bits_of(static_cast<float>(overlap / (end - start)));
    }
  }
  return taps;
}

void resize_area(StageBuilder& s, const ResizeAxis& across, const ResizeAxis& down) {
  constexpr double kLargestStep = 128;
  cover(std::max(across.step(), down.step()) <= kLargestStep, "shrinking by area over 128 times");
  const bool whole = across.is_whole() && down.is_whole();
  const cv::Size cell(cvRound(across.step()), cvRound(down.step()));
  // Whole cells may overhang the last column and row. Those take the mean of the pixels that they have.
  const cv::Size overhang(std::max(across.to * cell.width - across.from, 0),
                          std::max(down.to * cell.height - down.from, 0));
  const bool overhangs = whole && overhang != cv::Size();
  const auto pass = [&](const Image& src, const ResizeAxis& axis, bool is_across) {
    const cv::Size size(across.to, is_across ? down.from : down.to);
    return s.define(
        is_across ? "rows" : "cells", size, Builder::kAnyDepth, [&](const Expr& x, const Expr& y) {
          const int count = cvRound(axis.step());
          const Pixel taps = whole ? Pixel{} : s.look_up(area_taps(axis), is_across ? x : y);
          Pixel pixel;
          for (int c = 0; c < s.channels(src); ++c) {
            Expr sum = !whole      ? Expr(0.F)
                       : is_across ? s.window(Opcode::kAdd, src, x * count, y, c, count, {1, 0})
                                   : s.window(Opcode::kAdd, src, x, y * count, c, count, {0, 1});
            for (size_t k = 1; k < taps.size(); ++k) {
              const Expr source = min(taps[0] + static_cast<int>(k - 1), axis.from - 1);
              if (!taps[k].is(0))
                sum = sum + to_float(s.at(src, is_across ? source : x, is_across ? y : source, c)) *
                                float_of(taps[k]);
            }
            pixel.push_back(sum);
          }
          return pixel;
        });
  };
  const Image sums =
      pass(pass(overhangs ? s.pad(s.image(), {}, overhang, {cv::BORDER_CONSTANT | cv::BORDER_ISOLATED})
                          : s.image(),
                across, true),
           down, false);
  const bool halves =
      whole && cell == cv::Size(2, 2) && s.result_depth() != CV_32F && s.result_channels() != 2;
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr sum = s.at(sums, x, y, c);
    if (!whole) return sum;
    const Expr mean = halves ? (sum + 2) >> 2 : to_float(sum) * (1.F / static_cast<float>(cell.area()));
    if (!overhangs) return mean;
    const Expr count =
        min(across.from - x * cell.width, cell.width) * min(down.from - y * cell.height, cell.height);
    return select(count < cell.area(), to_float(sum) / to_float(count), to_float(mean));
  });
}

/// Across, and down.
std::pair<ResizeAxis, ResizeAxis> axes_of(const StageBuilder& s) {
  const cv::Size from = s.image().size();
  const cv::Size to = s.size();
  const bool by_factors = s.call.size("dsize").empty();
  return {{from.width, to.width, by_factors ? s.call.real("fx") : 1.0 * to.width / from.width},
          {from.height, to.height, by_factors ? s.call.real("fy") : 1.0 * to.height / from.height}};
}

void resize(StageBuilder& s) {
  const auto [across, down] = axes_of(s);
  const int how = s.call.integer("interpolation");
  if (s.image().size() == s.size()) return s.give(s.image());
  if (how == cv::INTER_NEAREST) return resize_nearest(s, across, down);
  cover(how == cv::INTER_LINEAR || how == cv::INTER_AREA,
        "interpolation other than nearest, linear and area");
  const auto halves = [](const ResizeAxis& axis) { return axis.is_whole() && cvRound(axis.step()) == 2; };
  if ((halves(across) && halves(down)) || (how == cv::INTER_AREA && across.step() >= 1 && down.step() >= 1))
    return resize_area(s, across, down);
  resize_linear(s, across, down, how == cv::INTER_AREA);
}

/// A shorter axis with about the same step, and a whole one only if that is, since OpenCV picks its code by
/// it.
ResizeAxis shortened(const ResizeAxis& axis, int most_to) {
  if (axis.to <= most_to) return axis;
  int from = cvCeil(most_to * axis.step());
  if (!axis.is_whole() && from % most_to == 0) ++from;
  return {from, most_to, 1.0 * most_to / from};
}

/// A few long rows. Libraries that place their samples in other precisions differ more the further right they
/// are.
std::vector<Probe> resize_probes(const StageBuilder& s) {
  constexpr int kLength = 1000;
  constexpr int kRows = 4;
  const auto [whole_across, whole_down] = axes_of(s);
  const ResizeAxis across = shortened(whole_across, cvCeil(kLength / std::max(whole_across.step(), 1.0)));
  const ResizeAxis down = shortened(whole_down, kRows);
  Probe probe = bare_probe(s);
  give_noise(probe, s, 0, {across.from, down.from});
  if (!s.call.size("dsize").empty()) set_parameter(probe, s, "dsize", {1.0 * across.to, 1.0 * down.to});
  return {probe};
}

}  // namespace

Rules resize_rules() { return {{"resize", {resize, resize_probes}}}; }

}  // namespace tapibench::compiler
