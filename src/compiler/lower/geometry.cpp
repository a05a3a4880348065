// Turns, borders and pyramids.
#include <opencv2/imgproc.hpp>

#include "compiler/lower/probing.hpp"

namespace tapibench::compiler {

namespace {

struct Turn {
  bool transposes;
  bool mirrors_x;
  bool mirrors_y;
};

Turn turn_of(const Parameters& call) {
  if (call.has("flipCode")) return {false, call.integer("flipCode") != 0, call.integer("flipCode") <= 0};
  if (!call.has("rotateCode")) return {true, false, false};
  const int code = call.integer("rotateCode");
  return {code != cv::ROTATE_180, code != cv::ROTATE_90_CLOCKWISE, code != cv::ROTATE_90_COUNTERCLOCKWISE};
}

void infer_turned(Inferrer& s) {
  const Extent size = s.size();
  s.give(turn_of(s.call).transposes ? Extent(size.height, size.width) : size, s.depth(), s.channels());
}

void give_turned(CallBuilder& s) {
  const Turn turn = turn_of(s.call);
  const Image src = s.image();
  s.give([&](const Expr& x, const Expr& y) {
    const Expr column = turn.transposes ? y : x;
    const Expr row = turn.transposes ? x : y;
    return s.at(src, turn.mirrors_x ? src.width() - 1 - column : column,
                turn.mirrors_y ? src.height() - 1 - row : row);
  });
}

Extent margins(const Parameters& call, const char* across, const char* down) {
  return {as_margin(call.whole_number(across)), as_margin(call.whole_number(down))};
}

void infer_bordered(Inferrer& s) {
  for (const std::string side : {"top", "bottom", "left", "right"})
    s.require(s.call.whole_number(side) >= 0, "a `" + side + "` that is not negative");
  s.give(s.size() + margins(s.call, "left", "top") + margins(s.call, "right", "bottom"), s.depth(),
         s.channels());
}

void make_border(CallBuilder& s) {
  s.give(s.pad_as_copy(s.image(), margins(s.call, "left", "top"), margins(s.call, "right", "bottom"),
                       {s.call.integer("borderType"), s.call.scalar("value")}));
}

Expr scale_down(const Expr& sum, int bits) {
  return sum.is_float() ? sum * real(1.0 / (1 << bits)) : descale(sum, bits);
}
Expr times(const Expr& value, int weight) { return value * constant_like(value, weight); }

/// The `dstsize`, or `otherwise` if that is empty.
Extent pyramid_size(const Inferrer& s, const Extent& otherwise) {
  const Extent given = s.call.extent("dstsize");
  return given.width.is(0) || given.height.is(0) ? otherwise : given;
}

Extent half_of(const Extent& size) { return {(size.width + 1) >> 1, (size.height + 1) >> 1}; }

void infer_halved(Inferrer& s) {
  const Extent size = pyramid_size(s, half_of(s.size()));
  s.require(s.call.integer("borderType") != cv::BORDER_CONSTANT, "a border other than BORDER_CONSTANT");
  for (const int axis : {kX, kY})
    s.require(abs(size.along(axis) * 2 - s.size().along(axis)) <= 2,
              "a dstsize within a pixel of half the image's");
  s.give(size, s.depth(), s.channels());
}

/// The next result is the level below `above`.
void give_level_below(CallBuilder& s, const Image& above) {
  const Extent size = s.shapes[s.results.size()].size;
  const Border border{s.call.integer("borderType") | cv::BORDER_ISOLATED};
  const auto overshoot = [&](int axis) {
    constexpr int kMost = 3;  // With the largest dstsize.
    const Expr exact = size.along(axis) * 2 + 1 - above.size().along(axis);
    return exact.is_constant() ? max(exact, 0) : kMost;
  };
  const auto blend = [](const std::function<Expr(int)>& tap) {
    return times(tap(2), 6) + times(tap(1) + tap(3), 4) + tap(0) + tap(4);
  };
  const Image src = s.pad(above, {2, 2}, {overshoot(kX), overshoot(kY)}, border);
  const Image rows = s.define_each("rows", {size.width, src.height()}, Builder::kAnyDepth, src,
                                   [&](const Expr& x, const Expr& y, int c) {
                                     return blend([&](int k) { return s.at(src, x * 2 + k, y, c); });
                                   });
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    return scale_down(blend([&](int k) { return s.at(rows, x, y * 2 + k, c); }), 8);
  });
}

void infer_levels(Inferrer& s) {
  s.require(s.call.integer("borderType") != cv::BORDER_CONSTANT, "a border other than BORDER_CONSTANT");
  cover(static_cast<int>(s.declared.results.size()) == s.call.integer("maxlevel"),
        "other results than its levels");
  Extent size = s.size();
  for (size_t level = 0; level < s.declared.results.size(); ++level) {
    size = half_of(size);
    s.give(size, s.depth(), s.channels());
  }
}

void build_levels(CallBuilder& s) {
  give_level_below(s, s.image());
  while (s.results.size() < s.shapes.size()) give_level_below(s, Image(s.results.back()));
}

std::vector<Probe> level_probes(const CallBuilder& s) {
  std::vector<Probe> probes = default_probes(s);
  set_parameter(probes[0], s, "maxlevel", {1});
  return probes;
}

void infer_doubled(Inferrer& s) {
  const Extent size = pyramid_size(s, s.size() + s.size());
  s.require(s.call.integer("borderType") == cv::BORDER_DEFAULT, "BORDER_DEFAULT");
  for (const int axis : {kX, kY}) {
    s.require(equal(abs(size.along(axis) - s.size().along(axis) * 2), size.along(axis) & 1),
              "a dstsize within a pixel of twice the image's");
  }
  s.give(size, s.depth(), s.channels());
}

void pyramid_up(CallBuilder& s) {
  const Extent doubled = s.image().size() + s.image().size();
  cover((s.size().width <= doubled.width) & equal(s.size().height, doubled.height),
        "a dstsize other than twice the image's");
  const Image src =
      s.pad(s.pad(s.image(), {1, 1}, {}, {cv::BORDER_REFLECT_101 | cv::BORDER_ISOLATED}), {}, {1, 1}, {});
  const auto centred_on = [](const Expr& index, const std::function<Expr(const Expr&)>& tap) {
    return tap(index >> 1) + times(tap((index >> 1) + 1), 6) + tap((index >> 1) + 2);
  };
  const auto between = [](const Expr& index, const std::function<Expr(const Expr&)>& tap) {
    return tap((index >> 1) + 1) + tap((index >> 1) + 2);
  };
  const Image rows =
      s.define_each("rows", {s.size().width, src.height()}, Builder::kAnyDepth, src,
                    [&](const Expr& x, const Expr& y, int c) {
                      const auto tap = [&](const Expr& column) { return s.at(src, column, y, c); };
                      return select(equal(x & 1, 0), centred_on(x, tap), times(between(x, tap), 4));
                    });
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const auto row = [&](const Expr& index) { return s.at(rows, x, index, c); };
    // As in OpenCV's vector code, two rows are not weighted by 4 first, which could overflow a float.
    return select(equal(y & 1, 0), scale_down(centred_on(y, row), 6), scale_down(between(y, row), 4));
  });
}

std::vector<Probe> pyramid_probes(const CallBuilder& s) {
  std::vector<Probe> probes = default_probes(s);
  set_parameter(probes[0], s, "dstsize", {0, 0});
  return probes;
}

}  // namespace

Rules geometry_rules() {
  return {{"flip", {infer_turned, give_turned}},
          {"rotate", {infer_turned, give_turned}},
          {"transpose", rule_for_words(infer_turned, give_turned)},
          {"copyMakeBorder", rule_for_words(infer_bordered, make_border)},
          {"pyrDown", {infer_halved, build_levels, pyramid_probes}},
          {"buildPyramid", {infer_levels, build_levels, level_probes}},
          {"pyrUp", {infer_doubled, pyramid_up, pyramid_probes}}};
}

}  // namespace tapibench::compiler
