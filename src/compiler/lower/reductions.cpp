#include <cfloat>
#include <climits>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/builder.hpp"

namespace tapibench::compiler {

namespace {

using Kind = Func::Kind;
using Finish = runtime::Formula::Kind;

Expr is_counted(const Builder& builder, const std::optional<Image>& mask, const Expr& x, const Expr& y) {
  return mask ? builder.at(*mask, x, y, 0) > 0 : truth(true);
}

/// Adds up `terms` under the stage's mask.
Image masked_sums(StageBuilder& s, const Builder::Body& terms) {
  const auto mask = s.mask();
  return s.reduce("sums", Kind::kSums, s.image().size(), [&](const Expr& x, const Expr& y) {
    Pixel pixel = terms(x, y);
    for (Expr& term : pixel)
      term = select(is_counted(s, mask, x, y), term, term.is_float() ? Expr(0.F) : Expr(0));
    return pixel;
  });
}

/// One row with the totals of a reduction, for later kernels.
Image combine_on_device(Builder& builder, const Image& partials) {
  const auto columns = static_cast<int>(builder.func(partials).pixel.size());
  const bool adds = builder.func(partials).kind == Kind::kSums;
  const Image totals =
      builder.declare("totals", Kind::kLibrary, {columns, 1}, builder.func(partials).type, {partials.func});
  builder.edit(totals).library = {
      {"combine.cl"}, {{"COLUMNS", columns}, {"ADDS", adds ? 1 : 0}}, {{"combine_partials"}}, 1};
  return totals;
}

void give_numbers(StageBuilder& s, const Image& partials, const runtime::Formula& formula) {
  int count = 0;
  for (const Shape& shape : s.shapes) count += shape.cols;
  const Image numbers = s.declare("numbers", Kind::kTotals, {count, 1}, CV_64FC1, {partials.func});
  s.edit(numbers).formula = formula;
  s.edit(numbers).holds = ops::Holds::kScalars;
  for (int first = 0; first < count; first += s.results.back().rect.width)
    s.results.push_back(numbers.crop({first, 0, s.shapes[s.results.size()].cols, 1}));
}

// OpenCV adds floats in doubles, which do not overflow. Here a float has two digits instead: a value below
// kLarge goes into the first as it is, and any other into the second, scaled down. Either is then below 2^48,
// so that the squares of 2^31 of them add up to less than 2^128, a float's limit.
constexpr float kLarge = 0x1p48F;
static_assert(FLT_MAX_EXP + 1 - runtime::Formula::kFloatDigitBits <= 48, "of the difference of two floats");
const float kLargeScale = std::ldexp(1.F, -runtime::Formula::kFloatDigitBits);

/// One digit will do for floats that are known to be small.
int float_digits(const Func& func) {
  const auto is_small = [](const Range& range) { return range.within(-kLarge, kLarge); };
  return std::all_of(func.ranges.begin(), func.ranges.end(), is_small) ? 1 : 2;
}

/// The digits of `value` - `centre`, of which at most one is not 0.
Pixel digits_of_float(int digits, const Expr& value, const Expr& centre = 0.F) {
  const auto less = [&](const Expr& a, const Expr& b) { return centre.is(0) ? a : a - b; };
  if (digits == 1) return {less(value, centre)};
  const Expr is_small = (abs(value) < kLarge) & (abs(centre) < kLarge);
  return {select(is_small, less(value, centre), 0.F),
          select(is_small, 0.F, less(value * kLargeScale, centre * kLargeScale))};
}

void append(Pixel& terms, const Pixel& more) { terms.insert(terms.end(), more.begin(), more.end()); }

/// Floats are taken about their mean, or the variance of a flat image would be lost in rounding.
Image sums_for_float_deviation(StageBuilder& s, int digits) {
  const Image src = s.image();
  const bool masked = s.mask().has_value();
  const Image totals = combine_on_device(s, masked_sums(s, [&](const Expr& x, const Expr& y) {
                                           Pixel terms;
                                           for (const Expr& value : s.at(src, x, y))
                                             append(terms, digits_of_float(digits, value));
                                           terms.push_back(1.F);
                                           return terms;
                                         }));
  return masked_sums(s, [&](const Expr& x, const Expr& y) {
    const Expr count = max(s.at(totals, s.channels(src) * digits, 0, 0), 1.F);
    Pixel terms;
    for (int c = 0; c < s.channels(src); ++c) {
      Expr centre = s.at(totals, c * digits, 0, 0) / count;
      if (digits > 1)
        centre =
            clamp(centre + s.at(totals, c * digits + 1, 0, 0) / count * (1 / kLargeScale), -FLT_MAX, FLT_MAX);
      const Pixel offsets = digits_of_float(digits, s.at(src, x, y, c), centre);
      append(terms, offsets);
      for (const Expr& offset : offsets) terms.push_back(offset * offset);
      append(terms, digits_of_float(digits, centre));
    }
    if (masked) terms.push_back(1.F);
    return terms;
  });
}

/// An integer's digits are its bytes. The last is signed, if the integer is.
Pixel digits_of_integer(int digits, const Expr& value, bool is_signed) {
  Pixel bytes;
  for (int i = 0; i < digits; ++i)
    bytes.push_back(is_signed && i + 1 == digits ? value >> (8 * i) : (value >> (8 * i)) & 255);
  return bytes;
}

/// The columns are those that runtime::Formula describes. Each digit is added up apart, so nothing overflows.
void give_statistic(StageBuilder& s, Finish finish) {
  const Image src = s.image();
  const bool floats = s.depth(src) == CV_32F;
  const bool squares = finish == Finish::kDeviation;
  const int digits = floats ? float_digits(s.func(src)) : CV_ELEM_SIZE1(s.depth(src));
  const bool masked = s.mask().has_value();
  const auto terms_at = [&](const Expr& x, const Expr& y) {
    Pixel terms;
    for (const Expr& value : s.at(src, x, y)) {
      append(terms, floats ? digits_of_float(digits, value) : digits_of_integer(digits, value, true));
      if (squares) append(terms, digits_of_integer(2 * digits, value * value, false));
    }
    if (masked) terms.push_back(floats ? Expr(1.F) : Expr(1));
    return terms;
  };
  const Image sums = floats && squares ? sums_for_float_deviation(s, digits) : masked_sums(s, terms_at);
  if (squares) s.exact = false;
  give_numbers(s, sums, {finish, s.channels(src), digits, floats, masked ? 0 : src.rect.area()});
}

void count_non_zero(StageBuilder& s) {
  const Image sums = masked_sums(s, [&](const Expr& x, const Expr& y) {
    return Pixel{select(equal(s.at(s.image(), x, y, 0), saturate(0, s.depth(s.image()))), 0, 1)};
  });
  give_numbers(s, sums, {Finish::kSum, 1, 1, false, s.image().rect.area()});
}

/// Turns a float's bits into an integer that sorts as the float does, and back.
Expr sortable(const Expr& bits) { return bits ^ ((bits >> 31) & INT_MAX); }

/// The least value and its first place, then the complement of the greatest value and its first place.
Image extremes(StageBuilder& s, bool with_places) {
  const Image src = s.image();
  const auto mask = s.mask();
  return s.reduce("extremes", Kind::kLeast, src.size(), [&](const Expr& x, const Expr& y) {
    Expr least = INT_MAX;
    Expr most = INT_MAX;
    for (const Expr& value : s.at(src, x, y)) {
      const Expr key = value.is_float() ? sortable(make(Opcode::kAsInt, value)) : value;
      const Expr counts =
          value.is_float() ? is_counted(s, mask, x, y) & equal(value, value) : is_counted(s, mask, x, y);
      least = min(least, select(counts, key, INT_MAX));
      most = min(most, select(counts, key ^ -1, INT_MAX));
    }
    const Expr place = with_places ? y * src.rect.width + x : 0;
    return Pixel{least, place, most, place};
  });
}

void min_max_loc(StageBuilder& s) {
  const Image src = s.image();
  give_numbers(s, extremes(s, s.channels(src) == 1),
               {Finish::kExtremes, s.channels(src), 1, s.depth(src) == CV_32F, src.rect.width});
}

/// wanted / size, or 0 where OpenCV takes the size for none.
Expr scale_for(double wanted, const Expr& size) {
  return select(size > real(DBL_EPSILON), real(wanted) / size, 0.F);
}

/// NORM_L1, or with `squares` NORM_L2.
void normalize_by_sum(StageBuilder& s, bool squares) {
  const Image src = s.image();
  const int digits = float_digits(s.func(src));
  const Image totals = combine_on_device(s, masked_sums(s, [&](const Expr& x, const Expr& y) {
                                           Pixel sums(digits, 0.F);
                                           for (const Expr& value : s.at(src, x, y)) {
                                             const Pixel parts = digits_of_float(digits, to_float(value));
                                             for (int i = 0; i < digits; ++i)
                                               sums[i] =
                                                   sums[i] + (squares ? parts[i] * parts[i] : abs(parts[i]));
                                           }
                                           return sums;
                                         }));
  const double alpha = s.call.real("alpha");
  const auto norm_of = [&](const Expr& sum) { return squares ? make(Opcode::kSqrt, sum) : sum; };
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr small = s.at(totals, 0, 0, 0);
    Expr scale = scale_for(alpha, norm_of(small));
    if (digits > 1) {
      const Expr large = s.at(totals, 1, 0, 0);
      const Expr all = large + small * kLargeScale * (squares ? kLargeScale : 1.F);
      scale = select(equal(large, 0.F), scale, scale_for(alpha, norm_of(all)) * kLargeScale);
    }
    return to_float(s.at(src, x, y, c)) * scale;
  });
}

void normalize(StageBuilder& s) {
  const int norm = s.call.integer("norm_type");
  if (norm == cv::NORM_L1 || norm == cv::NORM_L2) return normalize_by_sum(s, norm == cv::NORM_L2);
  const Image src = s.image();
  const Image totals = combine_on_device(s, extremes(s, false));
  const double alpha = s.call.real("alpha");
  const double beta = s.call.real("beta");
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const auto of_key = [&](const Expr& key) {
      return s.depth(src) == CV_32F ? make(Opcode::kAsFloat, sortable(key)) : to_float(key);
    };
    const Expr value = to_float(s.at(src, x, y, c));
    const Expr least = of_key(s.at(totals, 0, 0, 0));
    const Expr most = of_key(s.at(totals, 2, 0, 0) ^ -1);
    if (norm == cv::NORM_INF) return value * scale_for(alpha, max(abs(least), abs(most)));
    // Both spans are halved, since the whole of the image's may be more than a float holds.
    const Expr wanted = real(std::abs(alpha - beta) / 2);
    const Expr span = most * 0.5F - least * 0.5F;
    const Expr bottom = real(std::min(alpha, beta));
    const Expr scale = select(span > real(DBL_EPSILON / 2), wanted / span, 0.F);
    if (s.result_depth() == CV_32F) return fma(value, scale, bottom - least * scale);
    // OpenCV finds the shift in double precision, so what the scale lost in rounding goes into it.
    const Expr lost = select(scale > 0.F, fma(scale, span * -1.F, wanted) / span, 0.F);
    return fma(value, scale, fma(least * -1.F, scale, fma(least * -1.F, lost, bottom)));
  });
}

}  // namespace

Rules reduction_rules() {
  const auto mean = [](StageBuilder& s) { give_statistic(s, Finish::kMean); };
  return {{"sum", {[](StageBuilder& s) { give_statistic(s, Finish::kSum); }, no_probes}},
          {"mean", {mean, no_probes}},
          {"meanBySum", {mean, no_probes}},
          {"meanStdDev", {[](StageBuilder& s) { give_statistic(s, Finish::kDeviation); }, no_probes}},
          {"countNonZero", {count_non_zero, no_probes}},
          {"minMaxLoc", {min_max_loc, no_probes}},
          {"normalize", {normalize, no_probes}}};
}

}  // namespace tapibench::compiler
