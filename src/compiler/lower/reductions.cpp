#include <cfloat>
#include <climits>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

namespace {

using Kind = Func::Kind;
using Reading = runtime::ReadBack::Way;
enum class Statistic { kSum, kMean, kDeviation };

Expr is_counted(const Builder& builder, const std::optional<Image>& mask, const Expr& x, const Expr& y) {
  return mask ? builder.at(*mask, x, y, 0) > 0 : truth(true);
}

/// Adds up `terms` under the stage's mask.
Image masked_sums(CallBuilder& s, const Builder::Body& terms) {
  const auto mask = s.mask();
  return s.reduce("sums", Kind::kSums, s.image().size(), [&](const Expr& x, const Expr& y) {
    Pixel pixel = terms(x, y);
    for (Expr& term : pixel)
      term = select(is_counted(s, mask, x, y), term, term.is_float() ? Expr(0.F) : Expr(0));
    return pixel;
  });
}

/// One row with the totals of a reduction, for later kernels. A sum of integers takes two: see combine.cl.
Image combine_on_device(Builder& builder, const Image& partials) {
  const auto columns = static_cast<int>(builder.func(partials).pixel.size());
  const bool adds = builder.func(partials).kind == Kind::kSums;
  const bool adds_integers = adds && builder.depth(partials) != CV_32F;
  return builder.from_library(
      "totals", {adds_integers ? 2 * columns : columns, 1}, builder.func(partials).type, {partials.func},
      {{"combine.cl"},
       {{"COLUMNS", columns}, {"ADDS", adds ? 1 : 0}, {"FLOATS", adds && !adds_integers ? 1 : 0}},
       {{"combine_partials"}},
       1});
}

/// A reduction's totals as doubles, as kernels can read them. It has no sum of floats, which would depend on
/// the schedule more than the host's does.
Pixel totals_on_device(Builder& builder, const Image& partials) {
  const Image totals = combine_on_device(builder, partials);
  const bool adds = builder.func(partials).kind == Kind::kSums;
  return each_channel(static_cast<int>(builder.func(partials).pixel.size()), [&](int column) {
    if (!adds) return to_double(builder.at(totals, column, 0, 0));
    const Expr lower = builder.at(totals, 2 * column, 0, 0);
    const Expr upper = builder.at(totals, 2 * column + 1, 0, 0);
    return to_double(upper + select(lower < 0, 1, 0)) * float64(0x1p32) + to_double(lower);
  });
}

/// Gives the call's numbers, which `finish` makes of the totals of a reduction's columns. The first
/// `on_device` of them can also be had there.
void give_numbers(CallBuilder& s, const Image& partials, const std::function<Pixel(const Pixel&)>& finish,
                  size_t on_device) {
  const Reading way = s.func(partials).kind == Kind::kSums ? Reading::kColumnSums : Reading::kLeastPairs;
  const Pixel of_device = on_device > 0 ? finish(totals_on_device(s, partials)) : Pixel{};
  const Pixel of_host = finish(s.read_back(partials, way, static_cast<int>(s.func(partials).pixel.size())));
  size_t next = 0;
  for (const Shape& shape : s.shapes) {
    Pixel own_of_host;
    Pixel own_of_device;
    for (int element = 0; element < shape.size.width.constant(); ++element, ++next) {
      own_of_host.push_back(of_host[next]);
      if (next < on_device) own_of_device.push_back(of_device[next]);
    }
    s.give_numbers(own_of_host, own_of_device);
  }
}

// OpenCV adds floats in doubles, which do not overflow. Here a float has two digits instead: a value below
// kLarge goes into the first as it is, and any other into the second, scaled down. Either is then below 2^48,
// so that the squares of 2^31 of them add up to less than 2^128, a float's limit.
constexpr int kFloatDigitBits = 82;  // The second digit counts in units of 2 to this power.
constexpr float kLarge = 0x1p48F;
static_assert(FLT_MAX_EXP + 1 - kFloatDigitBits <= 48, "of the difference of two floats");
const float kLargeScale = std::ldexp(1.F, -kFloatDigitBits);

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
Image sums_for_float_deviation(CallBuilder& s, int digits) {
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

/// How a statistic's columns are laid out. For each channel they are the sums of the digits of its values.
/// For a deviation, those of their squares follow; and of floats, those of the centre that both are taken
/// about.
struct Columns {
  Statistic statistic;
  int channels;
  int digits;
  bool floats;
  std::optional<Expr> pixels;  ///< If there is no mask. With one, the last column counts them.

  /// The sums or the means, and then any deviations.
  Pixel finish(const Pixel& totals) const {
    const Expr count = pixels ? to_double(*pixels) : totals.back();
    const Expr scale = statistic == Statistic::kSum
                           ? float64(1)
                           : select(count > float64(0), float64(1) / count, float64(0));
    const Expr* column = totals.data();
    const auto next = [&](int count_of_digits, int digit_bits) {
      column += count_of_digits;
      return from_digits(column - count_of_digits, count_of_digits, digit_bits) * scale;
    };
    const int bits = floats ? kFloatDigitBits : 8;
    Pixel means;
    Pixel deviations;
    for (int channel = 0; channel < channels; ++channel) {
      const Expr mean = means.emplace_back(next(digits, bits));
      if (statistic != Statistic::kDeviation) continue;
      const Expr variance = (floats ? next(digits, 2 * bits) : next(2 * digits, bits)) - mean * mean;
      deviations.push_back(sqrt(select(variance < float64(0), float64(0), variance)));
      if (floats) means.back() = mean + next(digits, bits);
    }
    append(means, deviations);
    return means;
  }
};

void give_sums(CallBuilder& s, const Image& sums, const Columns& columns) {
  give_numbers(
      s, sums, [&](const Pixel& totals) { return columns.finish(totals); }, columns.floats ? 0 : SIZE_MAX);
}

template <Statistic kStatistic>
void infer_statistic(Inferrer& s) {
  s.require_mask(s.size());
  const bool are_together = kStatistic == Statistic::kDeviation && s.declared.results.size() == 1;
  for (size_t i = 0; i < s.declared.results.size(); ++i)
    s.give_numbers(are_together ? 2 * s.channels() : s.channels());
}

/// Each digit is added up apart, so nothing overflows.
template <Statistic kStatistic>
void give_statistic(CallBuilder& s) {
  const Image src = s.image();
  const bool floats = s.depth(src) == CV_32F;
  const bool squares = kStatistic == Statistic::kDeviation;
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
  give_sums(s, sums,
            {kStatistic, s.channels(src), digits, floats,
             masked ? std::nullopt : std::optional(src.size().area())});
}

void infer_count(Inferrer& s) {
  s.require(s.channels() == 1, "one channel");
  s.give_numbers(1);
}

void count_non_zero(CallBuilder& s) {
  const Image sums = masked_sums(s, [&](const Expr& x, const Expr& y) {
    return Pixel{select(equal(s.at(s.image(), x, y, 0), saturate(0, s.depth(s.image()))), 0, 1)};
  });
  give_sums(s, sums, {Statistic::kSum, 1, 1, false, s.image().size().area()});
}

/// Turns a float's bits into an integer that sorts as the float does, and back.
Expr sortable(const Expr& bits) { return bits ^ ((bits >> 31) & INT_MAX); }

/// The least value and its first place, then the complement of the greatest value and its first place.
Image extremes(CallBuilder& s, bool with_places) {
  const Image src = s.image();
  const auto mask = s.mask();
  return s.reduce("extremes", Kind::kLeast, src.size(), [&](const Expr& x, const Expr& y) {
    Expr least = INT_MAX;
    Expr most = INT_MAX;
    for (const Expr& value : s.at(src, x, y)) {
      const Expr key = value.is_float() ? sortable(bits_of(value)) : value;
      const Expr counts =
          value.is_float() ? is_counted(s, mask, x, y) & equal(value, value) : is_counted(s, mask, x, y);
      least = min(least, select(counts, key, INT_MAX));
      most = min(most, select(counts, key ^ -1, INT_MAX));
    }
    const Expr place = with_places ? y * src.width() + x : 0;
    return Pixel{least, place, most, place};
  });
}

void require_one_channel_under_mask(Inferrer& s) {
  s.require(s.channels() == 1 || s.call["mask"].is_none(), "one channel, to have a mask");
}

void infer_extremes(Inferrer& s) {
  require_one_channel_under_mask(s);
  s.require_mask(s.size());
  s.give_numbers(s.channels() == 1 ? 6 : 2);
}

/// The least and the greatest value; and then, of one channel, the x and the y of each.
void min_max_loc(CallBuilder& s) {
  const Image src = s.image();
  const auto finish = [&](const Pixel& totals) {
    Pixel values;
    Pixel places;
    for (const int column : {0, 2}) {
      const Expr least = make(Opcode::kRound, totals[column]);
      const Expr place = make(Opcode::kRound, totals[column + 1]);
      const Expr is_found = least < INT_MAX;
      const Expr key = select(is_found, column == 0 ? least : least ^ -1, 0);
      values.push_back(to_double(s.depth(src) == CV_32F ? float_of_bits(sortable(key)) : key));
      for (const Expr& coordinate : {place % src.width(), place / src.width()})
        places.push_back(to_double(select(is_found, coordinate, -1)));
    }
    append(values, places);
    return values;
  };
  give_numbers(s, extremes(s, s.size().width.constant() > 2), finish, 2);
}

void infer_range(Inferrer& s) {
  require_one_channel_under_mask(s);
  s.require_mask(s.size());
  s.give_numbers(2);
}

int kind_of_norm(const Parameters& call) { return call.integer("normType") & cv::NORM_TYPE_MASK; }

void infer_norm(Inferrer& s) {
  const int kind = kind_of_norm(s.call);
  cover(kind == cv::NORM_INF || kind == cv::NORM_L1 || kind == cv::NORM_L2 || kind == cv::NORM_L2SQR,
        "this norm");
  if (s.is_image(1))
    s.require(equal(s.size(1), s.size()) & truth(s.type(1) == s.type()), "two images of one size and type");
  s.require_mask(s.size());
  s.give_numbers(1);
}

/// The pixels that a call takes the norms of: the image, or the difference of two; and then, for a relative
/// norm, the second image.
std::vector<Pixel> normed_pixels(const CallBuilder& s, const Expr& x, const Expr& y) {
  Pixel first = s.at(s.image(), x, y);
  if (!s.is_image(1)) return {first};
  const Pixel second = s.at(s.image(1), x, y);
  for (size_t c = 0; c < first.size(); ++c) first[c] = first[c] - second[c];
  if ((s.call.integer("normType") & cv::NORM_RELATIVE) == 0) return {first};
  return {first, second};
}

/// `norm_from` gives the norm whose totals start at some column.
void give_norm(CallBuilder& s, const Image& partials, size_t columns_each, bool is_on_device,
               const std::function<Expr(const Expr*)>& norm_from) {
  const auto finish = [&](const Pixel& totals) {
    const Expr norm = norm_from(totals.data());
    return Pixel{totals.size() == columns_each
                     ? norm
                     : norm / (norm_from(&totals[columns_each]) + float64(DBL_EPSILON))};
  };
  give_numbers(s, partials, finish, is_on_device ? 1 : 0);
}

/// The greatest magnitude has the least complement. The bits of a float that is not negative sort as it does.
void greatest_norm(CallBuilder& s) {
  const auto mask = s.mask();
  const Image partials =
      s.reduce("greatest", Kind::kLeast, s.image().size(), [&](const Expr& x, const Expr& y) {
        Pixel pairs;
        for (const Pixel& pixel : normed_pixels(s, x, y)) {
          Expr greatest = 0;
          for (const Expr& value : pixel)
            greatest = max(greatest, select(equal(value, value), bits_of(abs(value)), 0));
          append(pairs, {select(is_counted(s, mask, x, y), greatest, 0) ^ -1, 0});
        }
        return pairs;
      });
  give_norm(s, partials, 2, true, [&](const Expr* totals) {
    const Expr greatest = make(Opcode::kRound, *totals) ^ -1;
    return to_double(s.depth(s.image()) == CV_32F ? float_of_bits(greatest) : greatest);
  });
}

void norm(CallBuilder& s) {
  const int kind = kind_of_norm(s.call);
  if (kind == cv::NORM_INF) return greatest_norm(s);
  const bool floats = s.depth(s.image()) == CV_32F;
  const int power = kind == cv::NORM_L1 ? 1 : 2;
  const int digits = floats ? 2 : power * CV_ELEM_SIZE1(s.depth(s.image()));
  const auto digits_of_term = [&](const Expr& value) {
    if (!floats) return digits_of_integer(digits, power == 1 ? abs(value) : value * value, false);
    const Pixel parts = digits_of_float(digits, abs(value));
    return power == 1 ? parts : Pixel{parts[0] * parts[0], parts[1] * parts[1]};
  };
  const Image sums = masked_sums(s, [&](const Expr& x, const Expr& y) {
    Pixel terms;
    for (const Pixel& pixel : normed_pixels(s, x, y)) {
      append(terms, each_channel(digits, [&](int digit) {
               Expr sum = digits_of_term(pixel[0])[digit];
               for (size_t c = 1; c < pixel.size(); ++c) sum = sum + digits_of_term(pixel[c])[digit];
               return sum;
             }));
    }
    return terms;
  });
  give_norm(s, sums, digits, !floats, [&](const Expr* totals) {
    const Expr total = from_digits(totals, digits, floats ? power * kFloatDigitBits : 8);
    return kind == cv::NORM_L2 ? sqrt(total) : total;
  });
}

void infer_normalized(Inferrer& s) {
  const int norm = s.call.integer("norm_type");
  s.require(norm == cv::NORM_MINMAX || norm == cv::NORM_INF || norm == cv::NORM_L1 || norm == cv::NORM_L2,
            "NORM_MINMAX, NORM_INF, NORM_L1 or NORM_L2");
  if (norm == cv::NORM_MINMAX) require_one_channel_under_mask(s);
  s.require_mask(s.size());
  s.give(s.size(), s.depth_from("dtype", s.depth()), s.channels());
}

/// wanted / size, or 0 where OpenCV takes the size for none.
Expr scale_for(const Expr& wanted, const Expr& size) {
  return select(size > real(DBL_EPSILON), to_float(wanted) / size, 0.F);
}

/// NORM_L1, or with `squares` NORM_L2.
void normalize_by_sum(CallBuilder& s, bool squares) {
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
  const Expr alpha = s.call.number("alpha");
  const auto norm_of = [&](const Expr& sum) { return squares ? sqrt(sum) : sum; };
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

void normalize(CallBuilder& s) {
  const int norm = s.call.integer("norm_type");
  if (norm == cv::NORM_L1 || norm == cv::NORM_L2) return normalize_by_sum(s, norm == cv::NORM_L2);
  const Image src = s.image();
  const std::pair<Expr, Expr> range = range_on_device(s);
  const Expr least = range.first;
  const Expr most = range.second;
  const Expr alpha = s.call.number("alpha");
  const Expr beta = s.call.number("beta");
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr value = to_float(s.at(src, x, y, c));
    if (norm == cv::NORM_INF) return value * scale_for(alpha, max(abs(least), abs(most)));
    // Both spans are halved, since the whole of the image's may be more than a float holds.
    const Expr wanted = to_float(abs(alpha - beta) * float64(0.5));
    const Expr span = most * 0.5F - least * 0.5F;
    const Expr bottom = to_float(min(alpha, beta));
    const Expr scale = select(span > real(DBL_EPSILON / 2), wanted / span, 0.F);
    if (s.result_depth() == CV_32F) return fma(value, scale, bottom - least * scale);
    // OpenCV finds the shift in double precision, so what the scale lost in rounding goes into it.
    const Expr lost = select(scale > 0.F, fma(scale, span * -1.F, wanted) / span, 0.F);
    return fma(value, scale, fma(least * -1.F, scale, fma(least * -1.F, lost, bottom)));
  });
}

}  // namespace

Expr from_digits(const Expr* digits, int count, int digit_bits) {
  Expr total = digits[0];
  for (int digit = 1; digit < count; ++digit)
    total = total + digits[digit] * float64(std::ldexp(1, digit_bits * digit));
  return total;
}

std::pair<Expr, Expr> range_on_device(CallBuilder& s) {
  const Image totals = combine_on_device(s, extremes(s, false));
  const auto of_key = [&](const Expr& key) {
    return s.depth(s.image()) == CV_32F ? float_of_bits(sortable(key)) : to_float(key);
  };
  return {of_key(s.at(totals, 0, 0, 0)), of_key(s.at(totals, 2, 0, 0) ^ -1)};
}

Rules reduction_rules() {
  const Rule mean = whole_image_rule(infer_statistic<Statistic::kMean>, give_statistic<Statistic::kMean>);
  return {{"sum", whole_image_rule(infer_statistic<Statistic::kSum>, give_statistic<Statistic::kSum>)},
          {"mean", mean},
          {"meanBySum", mean},
          {"meanStdDev",
           whole_image_rule(infer_statistic<Statistic::kDeviation>, give_statistic<Statistic::kDeviation>)},
          {"countNonZero", whole_image_rule(infer_count, count_non_zero)},
          {"minMaxLoc", whole_image_rule(infer_extremes, min_max_loc)},
          {"minMaxIdx", whole_image_rule(infer_range, min_max_loc)},
          {"norm", whole_image_rule(infer_norm, norm)},
          {"normalize", whole_image_rule(infer_normalized, normalize)}};
}

}  // namespace tapibench::compiler
