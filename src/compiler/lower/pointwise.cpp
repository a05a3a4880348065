// Rules that compare, convert or move each pixel alone.
#include <climits>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/operands.hpp"
#include "compiler/lower/scalar_tails.hpp"

namespace tapibench::compiler {

namespace {

template <Opcode kCode>
void min_or_max(CallBuilder& s) {
  give_binary(s, s.result_depth(), [](const Expr& a, const Expr& b) { return make(kCode, a, b); });
}

Expr on_bits(Opcode code, const Expr& a, const Expr& b) {
  const Expr result = make(code, bits_of(a), bits_of(b));
  return a.is_float() ? float_of_bits(result) : result;
}

template <Opcode kCode>
void bitwise(CallBuilder& s) {
  give_binary(s, s.result_depth(), [](const Expr& a, const Expr& b) { return on_bits(kCode, a, b); });
}

void bitwise_not(CallBuilder& s) {
  const Range range = range_of_depth(s.result_depth());
  const int ones = range.low == 0 ? static_cast<int>(range.high) : -1;
  give_unary(s, [&](const Expr& value) { return on_bits(Opcode::kXor, value, ones); });
}

void infer_comparison(Inferrer& s) {
  infer_binary(s);
  s.found.shapes[0].type = CV_8UC(s.channels(image_operand(s)));
}

Expr compared(int how, const Expr& a, const Expr& b) {
  switch (how) {
    case cv::CMP_EQ:
      return equal(a, b);
    case cv::CMP_GT:
      return a > b;
    case cv::CMP_GE:
      return a >= b;
    case cv::CMP_LT:
      return a < b;
    default:
      return a <= b;
  }
}

void compare(CallBuilder& s) {
  constexpr int kBeyondAnyPixel = 1000000;
  const int how = s.call.integer("cmpop");
  const bool floats = s.depth(s.image(image_operand(s))) == CV_32F;
  // An integer is compared with the number itself, not with that rounded: both are doubled, and a fraction
  // then counts as the odd number between its neighbours. All channels take the Scalar's first number.
  const auto side = [&](size_t operand, const Expr& x, const Expr& y, int c) {
    const bool is_doubled = !floats && !s.is_image(1 - operand);
    if (s.is_image(operand))
      return is_doubled ? s.at(s.image(operand), x, y, c) * 2 : s.at(s.image(operand), x, y, c);
    const Expr number = s.scalar(operand)[0];
    const auto bounded = [&](const Expr& neighbour) {
      return clamp(whole(neighbour), -kBeyondAnyPixel, kBeyondAnyPixel);
    };
    return floats ? to_float(number) : bounded(floor(number)) + bounded(ceil(number));
  };
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr a = side(0, x, y, c);
    const Expr b = side(1, x, y, c);
    if (how == cv::CMP_NE && floats) return select(floats_differ(s, a, b, {x, y, c}), 255, 0);
    return how == cv::CMP_NE ? select(equal(a, b), 0, 255) : select(compared(how, a, b), 255, 0);
  });
}

void infer_range_test(Inferrer& s) {
  s.require(s.is_image(1) == s.is_image(2), "bounds that are both numbers or both images");
  for (size_t bound = 1; s.is_image(bound); ++bound)
    s.require(equal(s.size(bound), s.size()) & truth(s.type(bound) == s.type()),
              "bounds of src's size and type");
  s.give(s.size(), CV_8U, 1);
}

void in_range(CallBuilder& s) {
  const int depth = s.depth(s.image()) == CV_32F ? CV_32F : CV_32S;
  s.give([&](const Expr& x, const Expr& y) {
    Expr holds = truth(true);
    for (int c = 0; c < s.channels(s.image()); ++c) {
      const Expr value = s.at(s.image(), x, y, c);
      holds =
          holds & (value >= operand_at(s, 1, x, y, c, depth)) & (value <= operand_at(s, 2, x, y, c, depth));
    }
    return Pixel{select(holds, 255, 0)};
  });
}

void infer_threshold(Inferrer& s) {
  const bool by_otsu = (s.call.integer("type") & cv::THRESH_OTSU) != 0;
  const bool by_triangle = (s.call.integer("type") & cv::THRESH_TRIANGLE) != 0;
  s.require(!by_otsu || !by_triangle, "one of OTSU and TRIANGLE");
  s.require(!by_otsu || s.type() == CV_8UC1 || s.type() == CV_16UC1, "an 8UC1 or a 16UC1 image");
  s.require(!by_triangle || s.type() == CV_8UC1, "an 8UC1 image");
  s.give_like();
  if (s.declared.results.size() > 1) s.give_numbers(1);
}

void threshold(CallBuilder& s) {
  const int type = s.call.integer("type");
  const int depth = s.result_depth();
  cover((type & cv::THRESH_TRIANGLE) == 0, "THRESH_TRIANGLE");
  cover((type & cv::THRESH_OTSU) == 0 || depth == CV_8U, "THRESH_OTSU on 16 bits");
  const auto otsu = (type & cv::THRESH_OTSU) != 0 ? std::optional(otsu_level(s, s.image())) : std::nullopt;
  const Expr given =
      depth == CV_32F ? to_float(s.call.number("thresh")) : rounded_down(s.call.number("thresh"));
  const Expr most = saturate(s.call.number("maxval"), depth);
  const Expr zero = saturate(0, depth);
  s.orders_floats = depth == CV_32F;  // What TOZERO makes of NaN differs between releases.
  // NEON's least of two floats is NaN if either is. x86's is the level.
  constexpr std::array<bool, 2> kKeepsNanVariants = {false, true};
  const bool keeps_nan = depth == CV_32F && type == cv::THRESH_TRUNC && s.choose(kKeepsNanVariants);
  give_unary(s, [&](const Expr& value) {
    const Expr level = otsu ? s.at(*otsu, 0, 0, 0) : given;
    switch (type & cv::THRESH_MASK) {
      case cv::THRESH_BINARY:
        return select(value > level, most, zero);
      case cv::THRESH_BINARY_INV:
        return select(value <= level, most, zero);
      case cv::THRESH_TRUNC:
        if (keeps_nan) return select(value > level, level, value);
        // OpenCV fills an integer image with 0 if the level is below its type's range.
        return depth == CV_16S ? select(level < SHRT_MIN, zero, min(value, level)) : min(value, level);
      case cv::THRESH_TOZERO:
        return select(value > level, value, zero);
      default:
        return select(value <= level, value, zero);
    }
  });
  if (s.shapes.size() < 2) return;
  // The second result is the level that was used.
  if (!otsu) return s.give_numbers({depth == CV_32F ? s.call.number("thresh") : to_double(given)}, {});
  const Image level = s.define("level", {1, 1}, CV_32FC1, [&](const Expr&, const Expr&) {
    return Pixel{to_float(s.at(*otsu, 0, 0, 0))};
  });
  s.give_numbers(s.read_back(level, runtime::ReadBack::Way::kElements, 1), {to_double(s.at(*otsu, 0, 0, 0))});
}

std::vector<Probe> threshold_probes(const CallBuilder& s) {
  constexpr int kWholeVectors = 64;
  if ((s.call.integer("type") & cv::THRESH_OTSU) != 0) return otsu_probes(s);
  if (s.variants == 1) return {};
  Probe of_nan = bare_probe(s);
  of_nan.operands[0] = {
      cv::Mat(1, kWholeVectors, CV_32FC(s.result_channels()), cv::Scalar::all(std::nan("")))};
  return {of_nan};
}

template <bool kAbsolute>
void convert(CallBuilder& s) {
  const Expr alpha = s.call.number("alpha");
  const Expr beta = s.call.number("beta");
  give_unary(s, [&](const Expr& value) {
    const Expr scaled =
        alpha.is(1) && beta.is(0) ? value : fma(to_float(value), to_float(alpha), to_float(beta));
    return kAbsolute ? abs(scaled) : scaled;
  });
}

void infer_look_up(Inferrer& s) {
  s.require_depth({CV_8U}, "an 8-bit image");
  s.require(equal(s.size(1).area(), 256), "a lut of 256 elements");
  s.require(s.channels(1) == 1 || s.channels(1) == s.channels(), "a lut of one channel, or of src's");
  s.give(s.size(), s.depth(1), s.channels());
}

void look_up_table(CallBuilder& s) {
  const Image lut = s.image(1);
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr index = s.at(s.image(), x, y, c);
    return s.at(lut, index % lut.width(), index / lut.width(), c % s.channels(lut));
  });
}

void infer_masked(Inferrer& s) {
  s.require_mask(s.size(), s.channels());
  s.give_like();
}

void set_to(CallBuilder& s) {
  cover(!s.is_image(1), "a value that is a buffer");
  s.give_each(
      [&](const Expr& x, const Expr& y, int c) { return operand_at(s, 1, x, y, c, s.result_depth()); });
}

void infer_channel(Inferrer& s) {
  s.require(s.call.whole_number("coi") < s.channels(), "a coi below the image's count of channels");
  s.give(s.size(), s.depth(), 1);
}

void give_channel(CallBuilder& s, int channel) {
  s.give([&](const Expr& x, const Expr& y) { return Pixel{s.at(s.image(), x, y, channel)}; });
}

void infer_planes(Inferrer& s) {
  const auto listed = static_cast<int>(s.declared.results.size());
  s.require(s.declared.has_spare_results ? listed >= s.channels() : listed == s.channels(),
            "a result for each channel");
  for (int channel = 0; channel < s.channels(); ++channel) s.give(s.size(), s.depth(), 1);
}

void split_planes(CallBuilder& s) {
  for (int channel = 0; channel < s.channels(s.image()); ++channel) give_channel(s, channel);
}

void infer_merged(Inferrer& s) {
  int channels = 0;
  for (size_t i = 0; i < s.declared.operands.size(); ++i) {
    s.require(equal(s.size(i), s.size()) & truth(s.depth(i) == s.depth()), "images of one size and depth");
    channels += s.channels(i);
  }
  s.give(s.size(), s.depth(), channels);
}

void merge_planes(CallBuilder& s) {
  s.give([&](const Expr& x, const Expr& y) { return s.all_channels_at(x, y); });
}

}  // namespace

Rules pointwise_rules() {
  const auto copy = [](CallBuilder& s) { s.give(s.image()); };
  const auto infer_converted = [](Inferrer& s) {
    s.give(s.size(), s.depth_from("rtype", s.depth()), s.channels());
  };
  return {
      {"min", {infer_binary, min_or_max<Opcode::kMin>}},
      {"max", {infer_binary, min_or_max<Opcode::kMax>}},
      {"bitwise_and", {infer_binary, bitwise<Opcode::kAnd>}},
      {"bitwise_or", {infer_binary, bitwise<Opcode::kOr>}},
      {"bitwise_xor", {infer_binary, bitwise<Opcode::kXor>}},
      {"bitwise_not", {infer_binary, bitwise_not}},
      {"compare", {infer_comparison, compare, comparison_probes}},
      {"inRange", {infer_range_test, in_range}},
      {"threshold", {infer_threshold, threshold, threshold_probes}},
      {"LUT", rule_for_words(infer_look_up, look_up_table)},
      {"convertTo", {infer_converted, convert<false>}},
      {"convertScaleAbs", {[](Inferrer& s) { s.give(s.size(), CV_8U, s.channels()); }, convert<true>}},
      {"copyTo", {infer_masked, copy}},
      {"clone", {like_source, copy}},
      {"setTo", {infer_masked, set_to}},
      {"extractChannel",
       rule_for_words(infer_channel, [](CallBuilder& s) { give_channel(s, s.call.integer("coi")); })},
      {"split", {infer_planes, split_planes}},
      {"merge", rule_for_words(infer_merged, merge_planes)},
  };
}

}  // namespace tapibench::compiler
