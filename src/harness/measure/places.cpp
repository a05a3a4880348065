#include "harness/measure/places.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "pipeline/ops/geometry_helpers.hpp"
#include "pipeline/ops/helpers.hpp"

namespace tapibench::measure {

namespace {

using KeyPointEntry = cv::Vec<float, 7>;

double allowed_distance(const result::Allowance& allowance) {
  return allowance.max_abs_diff.value_or(allowance.tolerance.pixels);
}

/// Distances of pairs, and how many things have no partner near enough.
struct Distances {
  double allowed;
  double sum = 0;
  double largest = 0;
  size_t pairs = 0;
  size_t beyond = 0;

  void add(double distance) {
    if (!(distance <= allowed)) ++beyond;
    largest = std::max(largest, std::isnan(distance) ? HUGE_VAL : distance);
    if (!std::isfinite(distance)) return;
    sum += distance;
    ++pairs;
  }
  result::Check check(size_t total, const char* things, const result::Allowance& allowance) const {
    result::Check made;
    made.mismatch_fraction = total > 0 ? static_cast<double>(beyond) / static_cast<double>(total) : 0;
    if (pairs > 0) made.distance_px = sum / static_cast<double>(pairs);
    if (beyond > 0)
      made.detail =
          fmt::format("{} of {} {} are not within {:g} px of Mat's", beyond, total, things, allowed);
    if (beyond > 0 && sum > 0)
      *made.detail += fmt::format(", and the mean distance is {:.3g} px", *made.distance_px);
    return result::judged(made, largest, allowance);
  }
};

double distance_of(const cv::Vec2f& a, const cv::Vec2f& b) {
  return std::memcmp(a.val, b.val, sizeof a.val) == 0 ? 0 : std::hypot(1.0 * a[0] - b[0], 1.0 * a[1] - b[1]);
}

/// A list's entries, whether OpenCV gave a row or a column.
template <class Entry>
std::vector<Entry> entries_in(const cv::Mat& list) {
  if (list.empty()) return {};
  const cv::Mat_<Entry> packed = list.clone().reshape(Entry::channels, 1);
  return {packed.begin(), packed.end()};
}

/// For each expected key point, the nearest actual one of its octave that is within reach and still free; or
/// -1.
std::vector<int> pair_up(const std::vector<KeyPointEntry>& expected, const std::vector<KeyPointEntry>& actual,
                         double reach) {
  std::multimap<float, int> unpaired;  // By x.
  for (int i = 0; i < static_cast<int>(actual.size()); ++i)
    unpaired.emplace(std::isnan(actual[i][0]) ? HUGE_VALF : actual[i][0], i);
  std::vector<int> partners(expected.size(), -1);
  // Equal places come first, so that no neighbour takes another's twin.
  for (const double limit : {0.0, reach}) {
    for (size_t i = 0; i < expected.size(); ++i) {
      const KeyPointEntry& point = expected[i];
      auto best = unpaired.end();
      double nearest = limit;
      for (auto at = unpaired.lower_bound(static_cast<float>(point[0] - limit));
           partners[i] < 0 && at != unpaired.end() && at->first <= point[0] + limit; ++at) {
        const KeyPointEntry& other = actual[at->second];
        const double distance = distance_of({point[0], point[1]}, {other[0], other[1]});
        if (other[5] != point[5] || !(distance <= nearest)) continue;
        best = at;
        nearest = distance;
      }
      if (best == unpaired.end()) continue;
      partners[i] = best->second;
      unpaired.erase(best);
    }
  }
  return partners;
}

/// Adds the distance from each pixel of `from`'s pieces to the nearest of `to`'s, and returns how many there
/// are.
size_t add_distances(const cv::Mat& from, const cv::Mat& to, Distances& distances) {
  cv::Mat_<float> away;
  cv::distanceTransform(to == 0, away, cv::DIST_L2, cv::DIST_MASK_PRECISE);
  const bool has_any = cv::countNonZero(to) > 0;
  std::vector<cv::Point> pixels;
  cv::findNonZero(from, pixels);
  for (const cv::Point& pixel : pixels) distances.add(has_any ? away(pixel) : HUGE_VAL);
  return pixels.size();
}

}  // namespace

result::Check compare_flows(const cv::Mat& expected, const cv::Mat& actual,
                            const result::Allowance& allowance) {
  if (expected.size() != actual.size() || expected.type() != CV_32FC2 || actual.type() != CV_32FC2)
    return result::compare_elements(expected, actual, allowance);
  Distances distances{allowed_distance(allowance)};
  for (int y = 0; y < expected.rows; ++y) {
    for (int x = 0; x < expected.cols; ++x)
      distances.add(distance_of(expected.at<cv::Vec2f>(y, x), actual.at<cv::Vec2f>(y, x)));
  }
  return distances.check(expected.total(), "vectors", allowance);
}

result::Check compare_tracks(const cv::Mat& expected, const cv::Mat& actual, const cv::Mat& expected_found,
                             const cv::Mat& actual_found, const result::Allowance& allowance) {
  const auto wanted = entries_in<cv::Vec2f>(expected);
  const auto got = entries_in<cv::Vec2f>(actual);
  if (wanted.size() != got.size()) return result::compare_elements(expected, actual, allowance);
  const auto is_found = [&](const cv::Mat& found, size_t i) {
    return found.total() != got.size() || found.at<uchar>(static_cast<int>(i)) != 0;
  };
  Distances distances{allowed_distance(allowance)};
  for (size_t i = 0; i < got.size(); ++i) {
    if (is_found(expected_found, i) != is_found(actual_found, i)) {
      distances.add(HUGE_VAL);
    } else if (is_found(expected_found, i)) {
      distances.add(distance_of(wanted[i], got[i]));
    }
  }
  return distances.check(got.size(), "points", allowance);
}

result::Check compare_segments(const cv::Mat& expected, const cv::Mat& actual,
                               const result::Allowance& allowance) {
  const auto wanted = entries_in<cv::Vec4i>(expected);
  const auto got = entries_in<cv::Vec4i>(actual);
  // A broken kernel may give any numbers, so Mat's pieces decide how large the canvas is.
  cv::Size size(1, 1);
  const auto cover = [&](const cv::Vec4i& ends) {
    size = {std::max({size.width, ends[0] + 1, ends[2] + 1}),
            std::max({size.height, ends[1] + 1, ends[3] + 1})};
  };
  std::for_each(wanted.begin(), wanted.end(), cover);
  constexpr int kMargin = 2048;
  const cv::Rect plausible({}, size + cv::Size(kMargin, kMargin));
  Distances distances{allowed_distance(allowance)};
  size_t total = 0;
  for (const cv::Vec4i& ends : got) {
    const bool is_plausible =
        plausible.contains(cv::Point(ends[0], ends[1])) && plausible.contains(cv::Point(ends[2], ends[3]));
    if (is_plausible) cover(ends);
    for (int i = 0; i < (is_plausible ? 0 : kMargin); ++i, ++total) distances.add(HUGE_VAL);
  }
  const auto drawn = [&](const std::vector<cv::Vec4i>& pieces) {
    cv::Mat canvas = cv::Mat::zeros(size, CV_8U);
    for (const cv::Vec4i& ends : pieces) cv::line(canvas, {ends[0], ends[1]}, {ends[2], ends[3]}, 255);
    return canvas;
  };
  const cv::Mat theirs = drawn(wanted);
  const cv::Mat ours = drawn(got);
  total += add_distances(theirs, ours, distances) + add_distances(ours, theirs, distances);
  result::Check check = distances.check(total, "pixels of both sides' lines", allowance);
  // The same strokes may be cut into other pieces. But a program works with the list, so it must be of a like
  // length.
  constexpr size_t kMostTimesAsMany = 2;
  constexpr size_t kFewPieces = 4;
  const size_t fewer = std::min(wanted.size(), got.size());
  const size_t more = std::max(wanted.size(), got.size());
  if (check.status == result::Match::kMismatch || more <= kMostTimesAsMany * fewer + kFewPieces) return check;
  check.mismatch_fraction = 1 - static_cast<double>(fewer) / static_cast<double>(more);
  check.detail = fmt::format("{} lines where Mat has {}", got.size(), wanted.size());
  return result::judged(check, HUGE_VAL, allowance);
}

result::Check compare_rects(const cv::Mat& expected, const cv::Mat& actual,
                            const result::Allowance& allowance) {
  const auto wanted = entries_in<cv::Vec4i>(expected);
  auto unpaired = entries_in<cv::Vec4i>(actual);
  const size_t count = unpaired.size();
  result::Check check;
  double largest = 0;
  for (const cv::Vec4i& one : wanted) {
    const auto overlap = [&](const cv::Vec4i& other) {
      const cv::Rect2d a(one[0], one[1], one[2], one[3]);
      const cv::Rect2d b(other[0], other[1], other[2], other[3]);
      return one == other ? 1 : (a & b).area() / (a.area() + b.area() - (a & b).area());
    };
    const auto best = std::max_element(unpaired.begin(), unpaired.end(),
                                       [&](const auto& a, const auto& b) { return overlap(a) < overlap(b); });
    if (best == unpaired.end()) break;
    const double gap = cv::norm(cv::Vec4d(one) - cv::Vec4d(*best), cv::NORM_INF);
    if (allowance.max_abs_diff
            ? gap > *allowance.max_abs_diff
            : overlap(*best) < (allowance.tolerance.overlap > 0 ? allowance.tolerance.overlap : 1))
      continue;
    check.overlap = std::min(check.overlap.value_or(1), overlap(*best));
    largest = std::max(largest, gap);
    unpaired.erase(best);
  }
  const size_t paired = count - unpaired.size();
  const size_t most = std::max(wanted.size(), count);
  if (paired == most) return result::judged(check, largest, allowance);
  check.mismatch_fraction = static_cast<double>(most - paired) / static_cast<double>(most);
  check.detail = fmt::format("{} rectangles, {} of them on Mat's {}", count, paired, wanted.size());
  return result::judged(check, HUGE_VAL, allowance);
}

result::Check compare_key_points(const cv::Mat& expected, const cv::Mat& actual,
                                 const result::Allowance& allowance) {
  const auto wanted = entries_in<KeyPointEntry>(expected);
  const auto got = entries_in<KeyPointEntry>(actual);
  Distances distances{allowed_distance(allowance)};
  const std::vector<int> partners = pair_up(wanted, got, distances.allowed);
  const size_t most = std::max(wanted.size(), got.size());
  for (size_t i = 0; i < most; ++i) {
    const bool is_paired = i < partners.size() && partners[i] >= 0;
    distances.add(is_paired
                      ? distance_of({wanted[i][0], wanted[i][1]}, {got[partners[i]][0], got[partners[i]][1]})
                      : HUGE_VAL);
  }
  return distances.check(most, "key points", allowance);
}

result::Check compare_descriptors(const cv::Mat& expected, const cv::Mat& actual,
                                  const cv::Mat& expected_points, const cv::Mat& actual_points,
                                  const result::Allowance& allowance) {
  // A turn of a degree moves some of the pixels that are compared. Unrelated descriptors differ in half their
  // bits.
  constexpr double kShareOfBits = 0.1;
  const bool is_alike = expected.empty() || actual.empty() ||
                        (expected.cols == actual.cols && expected.type() == actual.type());
  if (!is_alike || expected.rows != expected_points.rows || actual.rows != actual_points.rows)
    return result::compare_elements(expected, actual, allowance);
  const std::vector<int> partners =
      pair_up(entries_in<KeyPointEntry>(expected_points), entries_in<KeyPointEntry>(actual_points),
              allowed_distance(allowance));
  double largest = 0;
  double pairs = 0;
  double beyond = 0;
  for (int i = 0; i < expected.rows; ++i) {
    if (partners[i] < 0) continue;
    const double bits = cv::norm(expected.row(i), actual.row(partners[i]), cv::NORM_HAMMING);
    largest = std::max(largest, bits);
    ++pairs;
    if (bits > kShareOfBits * 8 * expected.cols) ++beyond;
  }
  result::Check check;
  check.mismatch_fraction = beyond / std::max(pairs, 1.0);
  if (beyond > 0)
    check.detail =
        fmt::format("{} of {} descriptors differ from Mat's, by up to {} bits", beyond, pairs, largest);
  return result::judged(check, largest, allowance);
}

}  // namespace tapibench::measure
