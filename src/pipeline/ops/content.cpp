#include "pipeline/ops/content.hpp"

#include <opencv2/core.hpp>

namespace tapibench::ops {

namespace {

using KeyPointFields = cv::Vec<float, 7>;

template <class Entry, class Item, class Convert>
cv::Mat column_of(const std::vector<Item>& items, Convert convert) {
  cv::Mat_<Entry> column;
  for (const Item& item : items) column.push_back(Entry(convert(item)));
  return std::move(column);
}

}  // namespace

Holds holds_of(Yields yields) {
  if (yields >= Yields::kRects)
    return static_cast<Holds>(static_cast<int>(Holds::kRects) + static_cast<int>(yields) -
                              static_cast<int>(Yields::kRects));
  return yields >= Yields::kPoints    ? Holds::kPoints
         : yields >= Yields::kScalars ? Holds::kScalars
                                      : Holds::kImage;
}

const std::string& name_of(Holds holds) {
  static const std::vector<std::string> names = {"an image",   "numbers", "points",   "rectangles",
                                                 "key points", "matches", "contours", "lists of matches"};
  return names[static_cast<size_t>(holds)];
}

cv::Mat as_column(const helpers::Lists& lists, Holds holds) {
  const auto real = [](int number) { return static_cast<float>(number); };
  if (holds == Holds::kRects)
    return column_of<cv::Vec4i>(lists.rects,
                                [](const cv::Rect& r) { return cv::Vec4i(r.x, r.y, r.width, r.height); });
  if (holds == Holds::kKeyPoints) {
    return column_of<KeyPointFields>(lists.key_points, [&](const cv::KeyPoint& k) {
      return KeyPointFields(k.pt.x, k.pt.y, k.size, k.angle, k.response, real(k.octave), real(k.class_id));
    });
  }
  if (holds == Holds::kMatches) {
    return column_of<cv::Vec4f>(lists.matches, [&](const cv::DMatch& m) {
      return cv::Vec4f(real(m.queryIdx), real(m.trainIdx), real(m.imgIdx), m.distance);
    });
  }
  if (holds == Holds::kNeighbours) {
    helpers::Lists flat;
    for (int list = 0; list < static_cast<int>(lists.neighbours.size()); ++list) {
      if (lists.neighbours[list].empty()) flat.matches.emplace_back(-1, -1, list, 0);
      for (const cv::DMatch& match : lists.neighbours[list])
        flat.matches.emplace_back(match.queryIdx, match.trainIdx, list, match.distance);
    }
    return as_column(flat, Holds::kMatches);
  }
  std::vector<cv::Vec3i> points;
  for (size_t i = 0; i < lists.contours.size(); ++i) {
    for (const cv::Point& point : lists.contours[i])
      points.emplace_back(point.x, point.y, static_cast<int>(i));
  }
  return column_of<cv::Vec3i>(points, [](const cv::Vec3i& point) { return point; });
}

helpers::Lists as_lists(const cv::Mat& column, Holds holds) {
  helpers::Lists lists;
  for (int i = 0; i < column.rows; ++i) {
    const int* whole = column.ptr<int>(i);
    const auto* real = column.ptr<float>(i);
    if (holds == Holds::kRects) {
      lists.rects.emplace_back(whole[0], whole[1], whole[2], whole[3]);
    } else if (holds == Holds::kKeyPoints) {
      lists.key_points.emplace_back(real[0], real[1], real[2], real[3], real[4], cvRound(real[5]),
                                    cvRound(real[6]));
    } else if (holds == Holds::kMatches) {
      lists.matches.emplace_back(cvRound(real[0]), cvRound(real[1]), cvRound(real[2]), real[3]);
    } else if (holds == Holds::kNeighbours) {
      lists.neighbours.resize(cvRound(real[2]) + 1);
      if (real[0] >= 0) lists.neighbours.back().emplace_back(cvRound(real[0]), cvRound(real[1]), 0, real[3]);
    } else {
      lists.contours.resize(whole[2] + 1);
      lists.contours.back().emplace_back(whole[0], whole[1]);
    }
  }
  return lists;
}

PixelRows pixel_rows_of(const cv::Mat& array) {
  if (array.empty()) return {};
  return {array.ptr<char>(), array.step[0], array.rows, array.cols, array.elemSize(), array.type()};
}

uint64_t hash_of(const cv::Mat& array) { return hash_of(pixel_rows_of(array)); }

uint64_t hash_in_any_order(const cv::Mat& array) { return hash_in_any_order(pixel_rows_of(array)); }

}  // namespace tapibench::ops
