#include <cfloat>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

// Morphology and medians: filters that pick one of their pixels.

namespace {

/// One pass under any structuring element, as the runs of its rows.
Image under_element(Builder& builder, Opcode code, const Image& src, const cv::Mat_<uchar>& element,
                    cv::Point anchor, const Border& border) {
  const Image padded =
      builder.pad(src, cv::Size(anchor), element.size() - cv::Size(anchor) - cv::Size(1, 1), border);
  return builder.define_each(
      "element", src.size(), builder.depth(src), src, [&](const Expr& x, const Expr& y, int c) {
        std::optional<Expr> extreme;
        for (int row = 0; row < element.rows; ++row) {
          for (int start = 0, end = 0; start < element.cols; start = ++end) {
            while (end < element.cols && element(row, end) != 0) ++end;
            if (end == start) continue;
            const Expr run = builder.window(code, padded, x + start, y + row, c, end - start, kX);
            extreme = extreme ? make(code, *extreme, run) : run;
          }
        }
        return *extreme;
      });
}

/// OpenCV filters in the destination. If that is a view, the next pass reads its parent's pixels.
Image in_destination(CallBuilder& s, const Image& image, bool is_there) {
  const bool matters =
      is_there && s.destination() && !s.is_whole(*s.destination()) && !s.border().is_isolated();
  return matters ? s.paste(*s.destination(), image) : image;
}

/// cv::erode for kMin, and cv::dilate for kMax.
Image extreme_filter(CallBuilder& s, Opcode code, Image src, bool writes_destination = true) {
  constexpr int kLargestElement = 64 * 64;
  constexpr int kMostPasses = 16;
  cv::Mat element = s.known_matrix("kernel");
  if (element.empty()) element = cv::Mat::ones(3, 3, CV_8U);
  cover(element.type() == CV_8UC1 && cv::countNonZero(element) > 0,
        "a kernel that is not 8-bit, or is all zeros");
  const bool has_own_anchor = !s.call["kernel"].is_none() || s.call.has("operation");
  const cv::Point anchor =
      centred(has_own_anchor ? s.call.point("anchor") : cv::Point(-1, -1), element.size());
  const int passes = s.call.integer("iterations");
  const Range range = s.depth(src) == CV_32F ? Range{-FLT_MAX, FLT_MAX} : range_of_depth(s.depth(src));
  const Expr neutral = float64(code == Opcode::kMin ? range.high : range.low);
  const Border border{s.call.integer("borderType"), s.call["borderValue"].is_none()
                                                        ? Scalar{neutral, neutral, neutral, neutral}
                                                        : s.call.scalar("borderValue")};
  if (cv::countNonZero(element) == element.size().area()) {
    const cv::Size box = (element.size() - cv::Size(1, 1)) * passes + cv::Size(1, 1);
    cover(std::max(box.width, box.height) <= 4095, "a kernel over 4095 across");
    return box_window(s, code, src, box, anchor * passes, border);
  }
  cover(element.size().area() <= kLargestElement && passes <= kMostPasses,
        "a shaped kernel over 64x64, or over 16 passes of one");
  if (passes == 0) return box_window(s, code, src, {1, 1}, {}, border);
  for (int pass = 0; pass < passes; ++pass)
    src = under_element(s, code, in_destination(s, src, pass > 0 && writes_destination), element, anchor,
                        border);
  return src;
}

void infer_morphology(Inferrer& s) {
  const bool hits = s.call.has("operation") && s.call.integer("operation") == cv::MORPH_HITMISS;
  s.require(!hits || s.type() == CV_8UC1, "an 8UC1 image");
  infer_filter(s, s.call["kernel"].is_none() ? Extent(3, 3) : s.matrix_size("kernel"));
}

void morphology(CallBuilder& s) {
  const int operation = s.call.integer("operation");
  const Image src = s.image();
  const bool in_place = s.destination() && is_same(*s.destination(), src);
  const auto both = [&](Opcode first, Opcode second, bool writes_destination) {
    return extreme_filter(
        s, second, in_destination(s, extreme_filter(s, first, src, writes_destination), writes_destination),
        writes_destination);
  };
  const auto give_difference = [&](const Image& a, const Image& b) {
    s.give_each([&](const Expr& x, const Expr& y, int c) { return s.at(a, x, y, c) - s.at(b, x, y, c); });
  };
  switch (operation) {
    case cv::MORPH_ERODE:
      return s.give(extreme_filter(s, Opcode::kMin, src));
    case cv::MORPH_DILATE:
      return s.give(extreme_filter(s, Opcode::kMax, src));
    case cv::MORPH_OPEN:
      return s.give(both(Opcode::kMin, Opcode::kMax, true));
    case cv::MORPH_CLOSE:
      return s.give(both(Opcode::kMax, Opcode::kMin, true));
    case cv::MORPH_TOPHAT:
      return give_difference(src, both(Opcode::kMin, Opcode::kMax, !in_place));
    case cv::MORPH_BLACKHAT:
      return give_difference(both(Opcode::kMax, Opcode::kMin, !in_place), src);
    case cv::MORPH_GRADIENT: {
      const Image least = extreme_filter(s, Opcode::kMin, src, false);
      return give_difference(extreme_filter(s, Opcode::kMax, src), least);
    }
    default:
      throw Uncovered{"MORPH_HITMISS"};
  }
}

Pixel every_other(const Pixel& values, size_t first) {
  Pixel taken;
  for (size_t i = first; i < values.size(); i += 2) taken.push_back(values[i]);
  return taken;
}

/// Batcher's odd-even merge of two sorted lists. Comparisons that no result needs are never emitted.
Pixel merged(const Pixel& a, const Pixel& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  if (a.size() + b.size() == 2) return {min(a[0], b[0]), max(a[0], b[0])};
  const Pixel even = merged(every_other(a, 0), every_other(b, 0));
  const Pixel odd = merged(every_other(a, 1), every_other(b, 1));
  Pixel all = {even[0]};
  for (size_t i = 0; all.size() < a.size() + b.size(); ++i) {
    if (i < odd.size() && i + 1 < even.size()) {
      all.insert(all.end(), {min(odd[i], even[i + 1]), max(odd[i], even[i + 1])});
    } else {
      all.push_back(i < odd.size() ? odd[i] : even[i + 1]);
    }
  }
  return all;
}

Pixel sorted(const Pixel& values) {
  return values.size() < 2 ? values : merged(sorted(every_other(values, 0)), sorted(every_other(values, 1)));
}

void infer_median(Inferrer& s) {
  s.require(s.call.integer("ksize") <= 5 || (s.depth() == CV_8U && s.channels() != 2),
            "8 bits in 1, 3 or 4 channels, for a ksize over 5");
  s.give_like();
}

/// For squares so large that a sorting network would be too long.
Image median_by_bits(Builder& builder, const Image& src, int side) {
  constexpr int kLargestSide = 15;  // A square's count must fit a byte.
  constexpr int kTileWidth = 32;
  constexpr int kHalfHeight = 8;
  cover(side <= kLargestSide, "a median of over 15x15");
  const Expr tiles = pieces(src.width(), kTileWidth) * pieces(src.height(), 2 * kHalfHeight);
  LibraryCall library = reading_bytes(
      builder, src, "median.cl", {{"SIDE", side}, {"TILE_WIDTH", kTileWidth}, {"HALF_HEIGHT", kHalfHeight}});
  library.launches = {{"median_by_bits", tiles * builder.channels(src)}};
  return builder.from_library("medians", src.size(), builder.func(src).type, {src.func}, library);
}

/// Each column is sorted first, since neighbouring pixels share that work.
void median_blur(CallBuilder& s) {
  const int side = s.call.integer("ksize");
  if (side > 5) return s.results.push_back(median_by_bits(s, s.image(), side));
  const Image src = s.pad(s.image(), {side / 2, side / 2}, {side / 2, side / 2}, {});
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    std::vector<Pixel> columns(side);
    for (int i = 0; i < side; ++i) {
      for (int j = 0; j < side; ++j) columns[i].push_back(s.at(src, x + i, y + j, c));
      columns[i] = sorted(columns[i]);
    }
    if (side == 1) return columns[0][0];
    if (side == 5)
      return merged(merged(merged(columns[0], columns[1]), merged(columns[2], columns[3])), columns[4])[12];
    const auto rank = [&](size_t i) { return sorted({columns[0][i], columns[1][i], columns[2][i]}); };
    return sorted({rank(0)[2], rank(1)[1], rank(2)[0]})[1];
  });
}

}  // namespace

Rules rank_rules() {
  return {{"erode",
           {infer_morphology, [](CallBuilder& s) { s.give(extreme_filter(s, Opcode::kMin, s.image())); }}},
          {"dilate",
           {infer_morphology, [](CallBuilder& s) { s.give(extreme_filter(s, Opcode::kMax, s.image())); }}},
          {"morphologyEx", {infer_morphology, morphology}},
          {"medianBlur", {infer_median, median_blur}}};
}

}  // namespace tapibench::compiler
