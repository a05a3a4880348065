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
      "combine.cl", {{"COLUMNS", columns}, {"ADDS", adds ? 1 : 0}}, {{"combine_partials"}}, 1};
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

/// The columns are those that runtime::Formula describes. Integers are added byte by byte, so nothing
/// overflows.
void give_statistic(StageBuilder& s, Finish finish) {
  const Image src = s.image();
  const bool floats = s.depth(src) == CV_32F;
  const bool squares = finish == Finish::kDeviation;
  const int digits = floats ? 1 : CV_ELEM_SIZE1(s.depth(src));
  const bool masked = s.mask().has_value();
  // Floats are taken about their mean, or the variance of a flat image would be lost in rounding.
  std::optional<Image> centres;
  if (floats && squares) {
    centres = combine_on_device(s, masked_sums(s, [&](const Expr& x, const Expr& y) {
                                  Pixel terms = s.at(src, x, y);
                                  terms.push_back(1.F);
                                  return terms;
                                }));
  }
  const Image sums = masked_sums(s, [&](const Expr& x, const Expr& y) {
    Pixel terms;
    const auto add_digits = [&](const Expr& value, int count, bool is_signed) {
      for (int i = 0; i < count; ++i)
        terms.push_back(floats                        ? value
                        : is_signed && i + 1 == count ? value >> (8 * i)
                                                      : (value >> (8 * i)) & 255);
    };
    for (int c = 0; c < s.channels(src); ++c) {
      const Expr centre =
          centres ? s.at(*centres, c, 0, 0) / max(s.at(*centres, s.channels(src), 0, 0), 1.F) : Expr();
      const Expr value = centres ? s.at(src, x, y, c) - centre : s.at(src, x, y, c);
      add_digits(value, digits, true);
      if (squares) add_digits(value * value, floats ? 1 : 2 * digits, false);
      if (centres) terms.push_back(centre);
    }
    if (masked) terms.push_back(floats ? Expr(1.F) : Expr(1));
    return terms;
  });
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

void normalize(StageBuilder& s) {
  const Image src = s.image();
  const int norm = s.call.integer("norm_type");
  const bool adds = norm == cv::NORM_L1 || norm == cv::NORM_L2;
  const Image totals = combine_on_device(
      s, !adds ? extremes(s, false) : masked_sums(s, [&](const Expr& x, const Expr& y) {
        Expr sum = 0.F;
        for (const Expr& value : s.at(src, x, y))
          sum = sum + (norm == cv::NORM_L1 ? abs(to_float(value)) : to_float(value) * to_float(value));
        return Pixel{sum};
      }));
  const double alpha = s.call.real("alpha");
  const double beta = s.call.real("beta");
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const auto of_key = [&](const Expr& key) {
      return s.depth(src) == CV_32F ? make(Opcode::kAsFloat, sortable(key)) : to_float(key);
    };
    const auto over = [](double wanted, const Expr& size) {
      return select(size > real(DBL_EPSILON), real(wanted) / size, 0.F);
    };
    const Expr value = to_float(s.at(src, x, y, c));
    const Expr first = s.at(totals, 0, 0, 0);
    if (adds) return value * over(alpha, norm == cv::NORM_L2 ? make(Opcode::kSqrt, first) : first);
    const Expr least = of_key(first);
    const Expr most = of_key(s.at(totals, 2, 0, 0) ^ -1);
    if (norm == cv::NORM_INF) return value * over(alpha, max(abs(least), abs(most)));
    const double span = std::abs(alpha - beta);
    const Expr bottom = real(std::min(alpha, beta));
    const Expr scale = over(span, most - least);
    if (s.result_depth() == CV_32F) return fma(value, scale, bottom - least * scale);
    // OpenCV finds the shift in double precision, so what the scale lost in rounding goes into it.
    const Expr lost = select(scale > 0.F, fma(scale, least - most, real(span)) / (most - least), 0.F);
    return fma(value, scale, fma(least * -1.F, scale, fma(least * -1.F, lost, bottom)));
  });
}

/// Counts bins, and has one of the kernels of kernels/histogram.cl turn the counts into `shape`.
Image from_histogram(Builder& builder, cv::Size size, int bins, const Builder::Body& bin, const char* kernel,
                     const Shape& shape) {
  const Image counts = builder.reduce("counts", Kind::kHistogram, size, bin);
  builder.edit(counts).bins = bins;
  const Image made =
      builder.declare(kernel, Kind::kLibrary, {shape.cols, shape.rows}, shape.type, {counts.func});
  builder.edit(made).library = {
      "histogram.cl", {{"BINS", bins}, {"PIXELS", size.area()}, {"COLUMNS", shape.cols}}, {{kernel}}};
  return made;
}

Image from_grey_levels(Builder& builder, const Image& src, const char* kernel, const Shape& shape) {
  return from_histogram(
      builder, src.size(), 256, [&](const Expr& x, const Expr& y) { return builder.at(src, x, y); }, kernel,
      shape);
}

void equalize(StageBuilder& s) {
  const Image table = from_grey_levels(s, s.image(), "histogram_equalise", {256, 1, CV_8UC1});
  s.give_each(
      [&](const Expr& x, const Expr& y, int c) { return s.at(table, s.at(s.image(), x, y, c), 0, 0); });
  s.exact = false;
}

/// The bin of a value, or -1. OpenCV finds it in double precision, so it is read off the least value of each.
Expr bin_of(Builder& builder, const Expr& value, int depth, int bins, float low, float high) {
  const double scale = bins / (static_cast<double>(high) - low);
  const auto exact_bin = [&](double level) {
    return std::clamp(cvFloor(level * scale - scale * low), 0, bins - 1);
  };
  if (depth == CV_8U) {
    std::vector<int> of_level(256);
    for (int level = 0; level < 256; ++level)
      of_level[level] = level >= 1.0 * low && level < 1.0 * high ? exact_bin(level) : -1;
    return builder.look_up({of_level}, value)[0];
  }
  std::vector<int> starts;
  for (int bin = 0; bin < bins; ++bin) {
    float before = low;
    float start = high;
    for (float middle; (middle = before + (start - before) / 2) > before && middle < start;)
      (exact_bin(middle) >= bin ? start : before) = middle;
    starts.push_back(static_cast<int>(make(Opcode::kAsInt, bin == 0 ? low : start).constant()));
  }
  // The nearest edge between bins is sure even in float, and the value lies on one side of it.
  const Expr level = to_float(value);
  const Expr edge = clamp(make(Opcode::kRound, (level - low) * real(scale)), 0, bins - 1);
  const Expr bin = select(level < make(Opcode::kAsFloat, builder.look_up({starts}, edge)[0]), edge - 1, edge);
  return select((level >= low) & (level < high), bin, -1);
}

void histogram(StageBuilder& s) {
  constexpr int kMostBins = 1 << 16;
  const auto mask = s.mask();
  const std::vector<double>& sizes = s.call.list("histSize");
  const std::vector<double>& ranges = s.call.list("ranges");
  cover(s.size().area() <= kMostBins && ranges.size() == 2 * sizes.size() &&
            s.call.list("channels").size() == sizes.size(),
        "over 65536 bins, or bins without a channel and a range");
  const auto bin = [&](const Expr& x, const Expr& y) {
    Pixel values = s.at(s.image(), x, y);
    for (const Expr& value : s.is_image(1) ? s.at(s.image(1), x, y) : Pixel{}) values.push_back(value);
    Expr index = 0;
    Expr counts = is_counted(s, mask, x, y);
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      const auto bins = static_cast<int>(sizes[axis]);
      const Expr own =
          bin_of(s, values[static_cast<size_t>(s.call.list("channels")[axis])], s.depth(s.image()), bins,
                 static_cast<float>(ranges[2 * axis]), static_cast<float>(ranges[2 * axis + 1]));
      counts = counts & (own >= 0);
      index = index * bins + own;
    }
    return Pixel{select(counts, index, -1)};
  };
  s.results.push_back(
      from_histogram(s, s.image().size(), s.size().area(), bin, "histogram_counts", s.shapes[0]));
  s.exact = true;
}

}  // namespace

Image otsu_level(Builder& builder, const Image& src) {
  return from_grey_levels(builder, src, "histogram_otsu", {1, 1, CV_8UC1});
}

Rules reduction_rules() {
  const Rule mean = [](StageBuilder& s) { give_statistic(s, Finish::kMean); };
  return {{"sum", [](StageBuilder& s) { give_statistic(s, Finish::kSum); }},
          {"mean", mean},
          {"meanBySum", mean},
          {"meanStdDev", [](StageBuilder& s) { give_statistic(s, Finish::kDeviation); }},
          {"countNonZero", count_non_zero},
          {"minMaxLoc", min_max_loc},
          {"normalize", normalize},
          {"equalizeHist", equalize},
          {"calcHist", histogram}};
}

}  // namespace tapibench::compiler
