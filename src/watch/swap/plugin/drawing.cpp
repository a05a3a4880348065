#include "watch/swap/plugin/drawing.hpp"

#include <cmath>
#include <cstring>
#include <mutex>

namespace tapibench::accelerate {

namespace {

/// A call's numbers, by their parameters' names.
class Figure {
 public:
  explicit Figure(const LiveCall& call) : call_(call), names_(split(call.intercepted.parameters, ' ')) {}

  /// All that it can touch, and more. It is infinite where that is not known.
  cv::Rect2d reach() const {
    // Antialiasing and rounding go up to two pixels beyond a stroke.
    constexpr double kFringe = 4;
    // Each corner of a Hershey glyph is a letter less 'R', and its baseline is under 16 from the origin.
    constexpr double kFarthestGlyphCorner = 72;
    if (contains(names_, "shift") && number("shift") != 0) return everywhere();
    const double margin = std::max(number("thickness"), 0.0) + kFringe;
    const auto around = [&](cv::Point2d a, cv::Point2d b) {
      return cv::Rect2d(a, b) - cv::Point2d(margin, margin) + cv::Size2d(2 * margin, 2 * margin);
    };
    if (contains(names_, "pt1")) return around(point("pt1"), point("pt2"));
    if (contains(names_, "rec"))
      return around(point("rec"), point("rec") + cv::Point2d(number("rec", 2), number("rec", 3)));
    if (contains(names_, "radius")) {
      const cv::Point2d radius(number("radius"), number("radius"));
      return around(point("center") - radius, point("center") + radius);
    }
    const double height = kFarthestGlyphCorner * std::abs(number("fontScale"));
    return around({0, number("org", 1) - height},
                  {static_cast<double>(call_.values()[0].cols), number("org", 1) + height});
  }

  /// Within an image of this size.
  cv::Rect part_of(cv::Size size) const {
    const cv::Rect2d all = reach();
    // Far out, OpenCV's fixed point may overflow.
    const bool is_near = all.x >= -kFar && all.y >= -kFar && all.br().x <= kFar && all.br().y <= kFar;
    return is_near ? cv::Rect(all) & cv::Rect({}, size) : cv::Rect({}, size);
  }

 private:
  static constexpr double kFar = 1 << 15;
  static cv::Rect2d everywhere() { return {-HUGE_VAL, -HUGE_VAL, HUGE_VAL, HUGE_VAL}; }

  double number(const char* name, size_t element = 0) const {
    return call_.intercepted.arguments[index_of(names_, name)].numbers[element];
  }
  cv::Point2d point(const char* name) const { return {number(name, 0), number(name, 1)}; }

  const LiveCall& call_;
  Names names_;
};

/// The least rectangle that holds every pixel in which two images differ.
cv::Rect changed_between(const cv::Mat& a, const cv::Mat& b) {
  const size_t pixel_bytes = a.elemSize();
  cv::Rect changed;
  for (int y = 0; y < a.rows; ++y) {
    if (std::memcmp(a.ptr(y), b.ptr(y), a.cols * pixel_bytes) == 0) continue;
    const auto is_same = [&](int x) { return std::memcmp(a.ptr(y, x), b.ptr(y, x), pixel_bytes) == 0; };
    int first = 0;
    int last = a.cols - 1;
    while (is_same(first)) ++first;
    while (is_same(last)) --last;
    changed |= cv::Rect(first, y, last - first + 1, 1);
  }
  return changed;
}

}  // namespace

std::optional<Answer> Drawing::answer_for(const LiveCall& call) {
  if (!contains({"line", "rectangle", "circle", "putText"}, call.intercepted.function)) return std::nullopt;
  Answer answer;
  answer.is_for_any_call = call.values()[0].form != Value::Form::kUMat;
  if (answer.is_for_any_call) {
    answer.reason = "drawing on a Mat moves nothing";
    return answer;
  }
  answer.status = result::SwapStatus::kSwapped;
  answer.freedom = {UINT64_MAX, true};
  answer.inputs = {{Answer::Input::As::kImage, 0}};
  answer.outputs = {{0}};
  answer.is_exact = true;
  return answer;
}

void Drawing::run(const LiveCall& call, std::vector<Image>& /*images*/, Results& results) {
  const cv::UMat& image = results.images[0].umat;
  const cv::Rect part = Figure(call).part_of(image.size());
  // Another thread's figure may lie in the same part, and writing that back would wipe it out.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  canvas_.create(image.size(), image.type());
  if (!part.empty()) image(part).copyTo(canvas_(part));
  const cv::Mat before = canvas_(part).clone();
  const cv::_InputOutputArray canvas(canvas_);
  std::vector<const void*> arguments(call.intercepted.values,
                                     call.intercepted.values + call.intercepted.count);
  arguments[0] = &canvas;
  call.intercepted.on_mat(arguments.data(), nullptr);
  const cv::Rect changed = changed_between(before, canvas_(part)) + part.tl();
  if (!changed.empty()) canvas_(changed).copyTo(image(changed));
}

}  // namespace tapibench::accelerate
