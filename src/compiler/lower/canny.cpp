#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

namespace {

/// The cells of 16x2 pixels, across and down, that one work-group of codegen/kernels/hysteresis.cl labels.
constexpr int kTileCells = 4;
constexpr int kTileStrips = 64;

/// Keeps the candidates that are joined to a strong one. A pixel of `classes` is 0, 1 for weak, or 3 for
/// strong.
Image hysteresis(Builder& builder, const Image& classes) {
  const Expr cells = pieces(classes.width(), 16);
  const Expr strips = pieces(classes.height(), 2);
  const Extent tiles(pieces(cells, kTileCells), pieces(strips, kTileStrips));
  const Image masks = builder.declare("candidates", Func::Kind::kGiven, {cells, strips}, CV_32SC2);
  const Image roots = builder.declare("roots", Func::Kind::kGiven, {cells, strips}, CV_32SC4);
  const Image parents = builder.declare("parents", Func::Kind::kGiven,
                                        {kTileCells * kTileStrips * 8, tiles.area() + 1}, CV_32SC1);
  return builder.from_library("edges", classes.size(), CV_8UC1,
                              {classes.func, masks.func, roots.func, parents.func},
                              {{"hysteresis.cl"},
                               {{"WIDTH", classes.width()},
                                {"HEIGHT", classes.height()},
                                {"TILE_CELLS", kTileCells},
                                {"TILE_STRIPS", kTileStrips}},
                               {{"hysteresis_label", tiles.area()},
                                {"hysteresis_link", tiles.area()},
                                {"hysteresis_draw", tiles.area()}},
                               1});
}

void infer_canny(Inferrer& s) {
  cover(!s.is_image(1), "derivatives that are given");
  s.require_depth({CV_8U}, "an 8-bit image");
  s.give(s.size(), CV_8U, 1);
}

void canny(CallBuilder& s) {
  const int aperture = s.call.integer("apertureSize");
  const bool squared = s.call.flag("L2gradient");
  const Expr scale = float64(aperture == 7 ? 1.0 / 16 : 1);
  const auto level = [&](const Expr& threshold) {
    constexpr double kLargestToSquare = 32767;
    const Expr scaled = threshold * scale;
    const Expr bounded = min(scaled, float64(kLargestToSquare));
    return max(make(Opcode::kRound,
                    floor(squared ? select(scaled > float64(0), bounded * bounded, scaled) : scaled)),
               -1);
  };
  const Expr low = level(min(s.call.number("threshold1"), s.call.number("threshold2")));
  const Expr high = level(max(s.call.number("threshold1"), s.call.number("threshold2")));
  const auto length = [&](const Pixel& g) {
    return squared ? g[0] * g[0] + g[1] * g[1] : abs(g[0]) + abs(g[1]);
  };

  const Image across = derivative(s, s.image(), {1, 0}, aperture, scale, float64(0), {});
  const Image down = derivative(s, s.image(), {0, 1}, aperture, scale, float64(0), {});
  const Image gradient = s.define("gradient", s.size(), CV_16S, [&](const Expr& x, const Expr& y) {
    Pixel best;
    for (int c = 0; c < s.channels(across); ++c) {
      const Pixel own = {saturate(s.at(across, x, y, c), CV_16S), saturate(s.at(down, x, y, c), CV_16S)};
      if (best.empty()) best = own;
      const Expr longer = length(own) > length(best);
      best = {select(longer, own[0], best[0]), select(longer, own[1], best[1])};
    }
    return best;
  });
  const Image lengths =
      s.define("magnitude", s.size(), Builder::kAnyDepth,
               [&](const Expr& x, const Expr& y) { return Pixel{length(s.at(gradient, x, y))}; });
  const Image padded = s.pad(lengths, {1, 1}, {1, 1}, {cv::BORDER_CONSTANT});
  const Image classes = s.define("peaks", s.size(), CV_8U, [&](const Expr& x, const Expr& y) {
    constexpr int kTangent = 13573;  // Of 22.5 degrees, in 15 bits.
    const auto at = [&](int dx, int dy) { return s.at(padded, x + 1 + dx, y + 1 + dy, 0); };
    const Pixel g = s.at(gradient, x, y);
    const Expr rise = abs(g[1]) * (1 << 15);
    const Expr diagonal = select((g[0] ^ g[1]) >= 0, max(at(-1, -1), at(1, 1)), max(at(1, -1), at(-1, 1)));
    const Expr rival =
        select(rise < abs(g[0]) * kTangent, max(at(-1, 0), at(1, 0) - 1),
               select(rise > abs(g[0]) * (kTangent + (1 << 16)), max(at(0, -1), at(0, 1) - 1), diagonal));
    return Pixel{select(at(0, 0) > max(rival, low), select(at(0, 0) > high, 3, 1), 0)};
  });
  s.results.push_back(hysteresis(s, classes));
  s.exact = true;
}

}  // namespace

Rules canny_rules() { return {{"Canny", whole_image_rule(infer_canny, canny)}}; }

}  // namespace tapibench::compiler
