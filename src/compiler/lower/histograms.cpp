#include <opencv2/imgproc.hpp>

#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

namespace {

constexpr int kMostBins = 1 << 16;

/// Counts bins, and has the one kernel of `library`, which follows codegen/kernels/histogram.cl, turn the
/// counts into `shape`.
Image from_histogram(Builder& builder, const Extent& size, int bins, const Builder::Body& bin,
                     LibraryCall library, const Shape& shape) {
  const Image counts = builder.reduce("counts", Func::Kind::kHistogram, size, bin);
  builder.edit(counts).bins = bins;
  library.files.insert(library.files.begin(), {"rounding.cl", "histogram.cl"});
  library.numbers.insert({{"BINS", bins}, {"PIXELS", size.area()}, {"COLUMNS", shape.size.width}});
  return builder.from_library(library.launches[0].name, shape.size, shape.type, {counts.func}, library);
}

void infer_equalized(Inferrer& s) {
  s.require(s.type() == CV_8UC1, "an 8UC1 image");
  s.give_like();
}

void equalize(CallBuilder& s) {
  const Image table = from_grey_levels(s, s.image(), {{}, {}, {{"histogram_equalise"}}}, {{256, 1}, CV_8UC1});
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
    starts.push_back(static_cast<int>(bits_of(bin == 0 ? low : start).constant()));
  }
  // The nearest edge between bins is sure even in float, and the value lies on one side of it.
  const Expr level = to_float(value);
  const Expr edge = clamp(make(Opcode::kRound, (level - low) * real(scale)), 0, bins - 1);
  const Expr bin = select(level < float_of_bits(builder.look_up({starts}, edge)[0]), edge - 1, edge);
  return select((level >= low) & (level < high), bin, -1);
}

/// OpenCV 4 gives the bins of one channel as a column, and OpenCV 5 as a row.
bool has_bins_in_a_column() {
  cv::Mat counts;
  cv::calcHist(std::vector<cv::Mat>{cv::Mat::zeros(1, 1, CV_8U)}, {0}, cv::noArray(), counts, {2}, {0, 2});
  return counts.cols == 1;
}

void infer_histogram(Inferrer& s) {
  const std::vector<double> sizes = s.call.list("histSize");
  const std::vector<double> channels = s.call.list("channels");
  cover(sizes.size() <= 2 && s.call.list("ranges").size() == 2 * sizes.size() &&
            channels.size() == sizes.size(),
        "bins without a channel and a range");
  s.require(s.depth() != CV_16S, "an unsigned depth, or floats");
  if (s.is_image(1))
    s.require(equal(s.size(), s.size(1)) & truth(s.depth() == s.depth(1)), "images of one size and depth");
  s.require(*std::max_element(channels.begin(), channels.end()) <
                s.channels() + (s.is_image(1) ? s.channels(1) : 0),
            "channels that its images have");
  s.require_mask(s.size());
  const auto bins = static_cast<int>(sizes[0]);
  if (sizes.size() == 2) return s.give({static_cast<int>(sizes[1]), bins}, CV_32F, 1);
  s.give(has_bins_in_a_column() ? Extent(1, bins) : Extent(bins, 1), CV_32F, 1);
}

/// The bin of the call's `channels` of a pixel, counted row by row through `sizes` of them; or -1.
Expr bin_of_pixel(CallBuilder& s, const Pixel& pixel, const std::vector<double>& sizes) {
  const std::vector<double> ranges = s.call.list("ranges");
  Expr index = 0;
  Expr has_bin = truth(true);
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const auto bins = static_cast<int>(sizes[axis]);
    const Expr own =
        bin_of(s, pixel[static_cast<size_t>(s.call.list("channels")[axis])], s.depth(s.image()), bins,
               static_cast<float>(ranges[2 * axis]), static_cast<float>(ranges[2 * axis + 1]));
    has_bin = has_bin & (own >= 0);
    index = index * bins + own;
  }
  return select(has_bin, index, -1);
}

void histogram(CallBuilder& s) {
  const auto mask = s.mask();
  cover(1.0 * s.size().typical().width * s.size().typical().height <= kMostBins, "over 65536 bins");
  const auto bin = [&](const Expr& x, const Expr& y) {
    const Expr counts = mask ? s.at(*mask, x, y, 0) > 0 : truth(true);
    return Pixel{select(counts, bin_of_pixel(s, s.all_channels_at(x, y), s.call.list("histSize")), -1)};
  };
  s.results.push_back(from_histogram(s, s.image().size(), s.size().typical().area(), bin,
                                     {{}, {}, {{"histogram_counts"}}}, s.shapes[0]));
  s.exact = true;
}

/// A histogram's bins along each of its one or two axes.
std::vector<double> bins_in(const Extent& histogram) {
  const cv::Size size = histogram.typical();
  if (size.width == 1 || (size.height == 1 && !has_bins_in_a_column())) return {1.0 * size.area()};
  return {1.0 * size.height, 1.0 * size.width};
}

void infer_back_projection(Inferrer& s) {
  const std::vector<double> channels = s.call.list("channels");
  cover(s.size(1).is_constant() && s.type(1) == CV_32FC1 && s.size(1).typical().area() <= kMostBins,
        "a histogram that is large, or not of 32FC1");
  cover(channels.size() == bins_in(s.size(1)).size() && s.call.list("ranges").size() == 2 * channels.size(),
        "bins without a channel and a range");
  s.require(s.depth() != CV_16S, "an unsigned depth, or floats");
  s.require(*std::max_element(channels.begin(), channels.end()) < s.channels(),
            "channels that its image has");
  s.give(s.size(), s.depth(), 1);
}

void back_project(CallBuilder& s) {
  const Image counts = s.image(1);
  s.exact = true;  // It rounds one product.
  s.give([&](const Expr& x, const Expr& y) {
    const Expr bin = bin_of_pixel(s, s.at(s.image(), x, y), bins_in(counts.size()));
    const Expr count = s.at(counts, max(bin, 0) % counts.width(), max(bin, 0) / counts.width(), 0);
    return Pixel{select(bin >= 0, count * to_float(s.call.number("scale")), 0.F)};
  });
}

}  // namespace

Image from_grey_levels(Builder& builder, const Image& src, LibraryCall library, const Shape& shape) {
  return from_histogram(
      builder, src.size(), 256, [&](const Expr& x, const Expr& y) { return builder.at(src, x, y); },
      std::move(library), shape);
}

Rules histogram_rules() {
  return {{"equalizeHist", whole_image_rule(infer_equalized, equalize)},
          {"calcHist", whole_image_rule(infer_histogram, histogram)},
          {"calcBackProject", {infer_back_projection, back_project, no_probes}}};
}

}  // namespace tapibench::compiler
