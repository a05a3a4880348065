#include <opencv2/imgproc.hpp>

#include "compiler/lower/probing.hpp"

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
  const auto centred_on = [](const Expr& index, const std::function<Expr(const Expr&)>& tap) {
    return tap(index >> 1) + times(tap((index >> 1) + 1), 6) + tap((index >> 1) + 2);
  };
  const auto between = [](const Expr& index, const std::function<Expr(const Expr&)>& tap) {
    return tap((index >> 1) + 1) + tap((index >> 1) + 2);
  };
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const auto row = [&](const Expr& index) {
      const auto tap = [&](const Expr& column) { return s.at(src, column, index, c); };
      return select(equal(x & 1, 0), centred_on(x, tap), times(between(x, tap), 4));
    };
    // As in OpenCV's vector code, two rows are not weighted by 4 first, which could overflow a float.
    return select(equal(y & 1, 0), scale_down(centred_on(y, row), 6), scale_down(between(y, row), 4));
  });
}

std::vector<Probe> pyramid_probes(const StageBuilder& s) {
  std::vector<Probe> probes = default_probes(s);
  set_parameter(probes[0], s, "dstsize", {0, 0});
  return probes;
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
          {"pyrDown", {pyramid_down, pyramid_probes}},
          {"pyrUp", {pyramid_up, pyramid_probes}}};
}

}  // namespace tapibench::compiler
