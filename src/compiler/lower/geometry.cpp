#include <climits>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/builder.hpp"

namespace tapibench::compiler {

namespace {

void give_turned(StageBuilder& s, bool transposes, bool mirrors_x, bool mirrors_y) {
  const Image src = s.image();
  s.give([&](const Expr& x, const Expr& y) {
    const Expr column = transposes ? y : x;
    const Expr row = transposes ? x : y;
    return s.at(src, mirrors_x ? src.rect.width - 1 - column : column,
                mirrors_y ? src.rect.height - 1 - row : row);
  });
}

void make_border(StageBuilder& s) {
  const cv::Size before(s.call.integer("left"), s.call.integer("top"));
  const cv::Size after(s.call.integer("right"), s.call.integer("bottom"));
  const Border border{s.call.integer("borderType") | cv::BORDER_ISOLATED, s.call.scalar("value")};
  // A view first grows into its parent, and the border is then made from that much alone.
  const Image src = s.image();
  const cv::Rect wanted(src.rect.tl() - cv::Point(before), src.size() + before + after);
  const cv::Rect grown = s.border().is_isolated() ? src.rect : wanted & cv::Rect({}, s.func(src).size);
  s.give(s.pad({src.func, grown}, grown.tl() - wanted.tl(), wanted.br() - grown.br(), border));
}

/// Warps place their samples to 1/32 of a pixel.
constexpr int kFractionBits = 5;
constexpr int kFractions = 1 << kFractionBits;

bool samples_linearly(int flags) {
  const int how = flags & cv::INTER_MAX;
  cover(how == cv::INTER_NEAREST || how == cv::INTER_LINEAR || how == cv::INTER_AREA,
        "interpolation other than nearest and linear");
  return how != cv::INTER_NEAREST;
}

/// `places` gives the source's x and y: in 32nds if sampling is linear, and else in pixels.
void give_samples(StageBuilder& s, bool linear, const Builder::Body& places) {
  const Image src = s.image();
  const int mode = s.border("borderMode").mode();
  s.give([&](const Expr& x, const Expr& y) {
    const Pixel place = places(x, y);
    const Expr left = saturate(linear ? place[0] >> kFractionBits : place[0], CV_16S);
    const Expr top = saturate(linear ? place[1] >> kFractionBits : place[1], CV_16S);
    const Expr right_share = place[0] & (kFractions - 1);
    const Expr lower_share = place[1] & (kFractions - 1);
    Pixel pixel;
    for (int c = 0; c < s.result_channels(); ++c) {
      const auto tap = [&](int dx, int dy) {
        const Expr value =
            s.at(src, fold(left + dx, src.rect.width, mode), fold(top + dy, src.rect.height, mode), c);
        if (mode != cv::BORDER_CONSTANT) return value;
        return select(inside(left + dx, src.rect.width) & inside(top + dy, src.rect.height), value,
                      saturate(real(s.call.scalar("borderValue")[c]), s.result_depth()));
      };
      if (!linear) {
        pixel.push_back(tap(0, 0));
      } else if (s.result_depth() == CV_8U) {
        const auto row = [&](int dy) {
          return tap(0, dy) * (kFractions - right_share) + tap(1, dy) * right_share;
        };
        pixel.push_back(((row(0) * (kFractions - lower_share) + row(1) * lower_share + 512) >> 10) & 255);
      } else {
        const auto weighted = [&](int dx, int dy) {
          const Expr weight = (dx != 0 ? right_share : kFractions - right_share) *
                              (dy != 0 ? lower_share : kFractions - lower_share);
          return to_float(tap(dx, dy)) * (to_float(weight) * (1.F / 1024));
        };
        pixel.push_back(weighted(0, 0) + weighted(1, 0) + weighted(0, 1) + weighted(1, 1));
      }
    }
    return pixel;
  });
}

/// OpenCV rounds a term for each column and one for each row to 1/1024, and adds them.
void warp_affine(StageBuilder& s) {
  constexpr int kBits = 10;
  const bool linear = samples_linearly(s.call.integer("flags"));
  cv::Mat_<double> m = s.matrix("M").clone();
  if ((s.call.integer("flags") & cv::WARP_INVERSE_MAP) == 0) {
    const double determinant = m(0, 0) * m(1, 1) - m(0, 1) * m(1, 0);
    const double scale = determinant != 0 ? 1 / determinant : 0;
    const cv::Matx22d turn(m(1, 1) * scale, m(0, 1) * -scale, m(1, 0) * -scale, m(0, 0) * scale);
    m = cv::Mat(cv::Matx23d(turn(0, 0), turn(0, 1), -turn(0, 0) * m(0, 2) - turn(0, 1) * m(1, 2), turn(1, 0),
                            turn(1, 1), -turn(1, 0) * m(0, 2) - turn(1, 1) * m(1, 2)));
  }
  const int shift = linear ? kBits - kFractionBits : kBits;
  std::vector<std::vector<int>> columns(2);
  std::vector<std::vector<int>> rows(2);
  for (int axis = 0; axis < 2; ++axis) {
    for (int x = 0; x < s.size().width; ++x)
      columns[axis].push_back(cv::saturate_cast<int>(m(axis, 0) * x * (1 << kBits)));
    for (int y = 0; y < s.size().height; ++y)
      rows[axis].push_back(cv::saturate_cast<int>((m(axis, 1) * y + m(axis, 2)) * (1 << kBits)));
  }
  give_samples(s, linear, [&](const Expr& x, const Expr& y) {
    const Pixel of_column = s.look_up(columns, x);
    const Pixel of_row = s.look_up(rows, y);
    const int half = 1 << (shift - 1);
    return Pixel{(of_column[0] + of_row[0] + half) >> shift, (of_column[1] + of_row[1] + half) >> shift};
  });
}

/// OpenCV divides in double precision at every pixel, so the host makes a map once.
void warp_perspective(StageBuilder& s) {
  const bool linear = samples_linearly(s.call.integer("flags"));
  cv::Mat_<double> m = s.matrix("M").clone();
  if ((s.call.integer("flags") & cv::WARP_INVERSE_MAP) == 0) cv::invert(m, m);
  cover(s.size().area() < INT_MAX / 16, "an image of 2 GB or more");
  const Image map = s.declare("map", Func::Kind::kGiven, s.size(), CV_32SC2);
  s.edit(map).perspective = {cv::Matx33d(m), linear ? kFractions : 1};
  give_samples(s, linear, [&](const Expr& x, const Expr& y) { return s.at(map, x, y); });
}

void remap(StageBuilder& s) {
  const bool linear = samples_linearly(s.call.integer("interpolation"));
  const bool fixed_point = s.func(s.image(1)).type == CV_16SC2;
  cover(fixed_point ? linear == s.is_image(2) : s.depth(s.image(1)) == CV_32F,
        "these maps with this interpolation");
  give_samples(s, linear, [&](const Expr& x, const Expr& y) {
    Pixel place = s.at(s.image(1), x, y);
    if (place.size() == 1) place.push_back(s.at(s.image(2), x, y, 0));
    for (int axis = 0; axis < 2; ++axis) {
      if (!fixed_point) place[axis] = saturate(place[axis] * (linear ? 32.F : 1.F), CV_32S);
      if (fixed_point && linear)
        place[axis] = place[axis] * kFractions +
                      ((s.at(s.image(2), x, y, 0) >> (axis * kFractionBits)) & (kFractions - 1));
    }
    return place;
  });
}

Expr scale_down(const Expr& sum, int bits) {
  return sum.is_float() ? sum * real(1.0 / (1 << bits)) : (sum + (1 << (bits - 1))) >> bits;
}
Expr times(const Expr& value, int weight) { return value * (value.is_float() ? real(weight) : Expr(weight)); }

void pyramid_down(StageBuilder& s) {
  const Border border{s.call.integer("borderType") | cv::BORDER_ISOLATED};
  const cv::Size after = s.size() * 2 + cv::Size(1, 1) - s.image().size();
  const auto blend = [](const std::function<Expr(int)>& tap) {
    return times(tap(2), 6) + times(tap(1) + tap(3), 4) + tap(0) + tap(4);
  };
  const Image src = s.pad(s.image(), {2, 2}, {std::max(after.width, 0), std::max(after.height, 0)}, border);
  const Image rows = s.define_each("rows", {s.size().width, src.rect.height}, Builder::kAnyDepth, src,
                                   [&](const Expr& x, const Expr& y, int c) {
                                     return blend([&](int k) { return s.at(src, x * 2 + k, y, c); });
                                   });
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    return scale_down(blend([&](int k) { return s.at(rows, x, y * 2 + k, c); }), 8);
  });
}

void pyramid_up(StageBuilder& s) {
  const cv::Size doubled = s.image().size() * 2;
  cover(s.size().width <= doubled.width && s.size().height == doubled.height,
        "a dstsize other than twice the image's");
  const Image src =
      s.pad(s.pad(s.image(), {1, 1}, {}, {cv::BORDER_REFLECT_101 | cv::BORDER_ISOLATED}), {}, {1, 1}, {});
  const auto blend = [](const Expr& index, const std::function<Expr(const Expr&)>& tap) {
    const Expr first = index >> 1;
    return select(equal(index & 1, 0), tap(first) + times(tap(first + 1), 6) + tap(first + 2),
                  times(tap(first + 1) + tap(first + 2), 4));
  };
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    return scale_down(blend(y,
                            [&](const Expr& row) {
                              return blend(x, [&](const Expr& column) { return s.at(src, column, row, c); });
                            }),
                      6);
  });
}

}  // namespace

Rules geometry_rules() {
  return {{"flip",
           [](StageBuilder& s) {
             give_turned(s, false, s.call.integer("flipCode") != 0, s.call.integer("flipCode") <= 0);
           }},
          {"rotate",
           [](StageBuilder& s) {
             const int turn = s.call.integer("rotateCode");
             give_turned(s, turn != cv::ROTATE_180, turn != cv::ROTATE_90_CLOCKWISE,
                         turn != cv::ROTATE_90_COUNTERCLOCKWISE);
           }},
          {"transpose", [](StageBuilder& s) { give_turned(s, true, false, false); }},
          {"copyMakeBorder", make_border},
          {"warpAffine", warp_affine},
          {"warpPerspective", warp_perspective},
          {"remap", remap},
          {"pyrDown", pyramid_down},
          {"pyrUp", pyramid_up}};
}

}  // namespace tapibench::compiler
