#include <algorithm>
#include <stdexcept>

#include "pipeline/ops/content.hpp"
#include "watch/cvtap/argument.hpp"

namespace tapibench::cvtap {

// The plug-in that reads pixels for a recording. Unlike cvtap it links OpenCV, so it is loaded only beside
// the same one.

namespace {

using Form = Value::Form;

class PixelWriter {
 public:
  PixelWriter(Value value, Reading reading, PixelSink sink)
      : value_(value), reading_(reading), only_views_(reading.part == Reading::Part::kIfView), sink_(sink) {
    value_.is_in_kept_frame = reading.most_bytes > 0 ? 1 : 0;
  }

  void add(const Argument& argument) {
    using Is = Argument::Is;
    ops::helpers::Lists lists;
    if (argument.is == Is::kRects) lists.rects = *static_cast<const std::vector<cv::Rect>*>(argument.at);
    if (argument.is == Is::kKeyPoints)
      lists.key_points = *static_cast<const std::vector<cv::KeyPoint>*>(argument.at);
    if (argument.is == Is::kMatches)
      lists.matches = *static_cast<const std::vector<cv::DMatch>*>(argument.at);
    if (argument.is == Is::kNeighbours)
      lists.neighbours = *static_cast<const ops::helpers::Neighbours*>(argument.at);
    switch (argument.is) {
      case Is::kMat:
        return add_image(*static_cast<const cv::Mat*>(argument.at));
      case Is::kUMat:
        return add_image(*static_cast<const cv::UMat*>(argument.at));
      case Is::kMats:
        return add_items(static_cast<const cv::Mat*>(argument.at), argument.count);
      case Is::kRects:
        return add_column(Form::kRects, as_column(lists, ops::Holds::kRects));
      case Is::kKeyPoints:
        return add_column(Form::kKeyPoints, as_column(lists, ops::Holds::kKeyPoints));
      case Is::kMatches:
        return add_column(Form::kMatches, as_column(lists, ops::Holds::kMatches));
      case Is::kNeighbours:
        return add_column(Form::kNeighbours, as_column(lists, ops::Holds::kNeighbours));
      default:
        return add_array(*static_cast<const cv::_InputArray*>(argument.at));
    }
  }

  void add_nothing(Form form) {
    Value value = value_;
    value.form = form;
    sink_.log(value);
  }

 private:
  void add_array(const cv::_InputArray& array) {
    const void* const at = array.getObj();
    if (array.isMat()) return add_image(*static_cast<const cv::Mat*>(at));
    if (array.isUMat()) return add_image(*static_cast<const cv::UMat*>(at));
    if (array.isMatVector())
      return add_items(static_cast<const std::vector<cv::Mat>*>(at)->data(), array.total());
    if (array.isUMatVector())
      return add_items(static_cast<const std::vector<cv::UMat>*>(at)->data(), array.total());
    if (array.kind() == cv::_InputArray::NONE || only_views_) return;
    if (array.kind() == cv::_InputArray::STD_VECTOR_VECTOR && CV_MAT_TYPE(array.getFlags()) == CV_32SC2) {
      ops::helpers::Lists lists;
      lists.contours = *static_cast<const ops::helpers::Contours*>(at);
      return add_column(Form::kContours, as_column(lists, ops::Holds::kContours));
    }
    const cv::Mat content = array.getMat();
    add_column(Form::kSmall, array.isMatx() || content.empty()
                                 ? content
                                 : content.reshape(0, static_cast<int>(content.total())));
  }

  static cv::Mat on_host(const cv::Mat& image) { return image; }
  static cv::Mat on_host(const cv::UMat& image) {
    cv::Mat copy;
    image.copyTo(copy);
    return copy;
  }

  /// Contours may come as a list of images.
  template <class Image>
  void add_items(const Image* images, size_t count) {
    const auto is_contour = [](const Image& image) { return image.checkVector(2, CV_32S) > 0; };
    if (std::all_of(images, images + count, is_contour)) {
      ops::helpers::Lists lists;
      for (size_t i = 0; i < count && !only_views_; ++i)
        lists.contours.push_back(on_host(images[i]).clone().reshape(2, 1));
      return add_column(Form::kContours, as_column(lists, ops::Holds::kContours));
    }
    value_.is_item = 1;
    for (size_t i = 0; i < count; ++i) add_image(images[i]);
  }

  template <class Image>
  void add_image(const Image& image) {
    constexpr bool kIsMat = std::is_same_v<Image, cv::Mat>;
    value_.rows = image.rows;  // So that an output which the call must allocate can be told.
    if (image.empty()) return add_nothing(Form::kEmpty);
    if (image.dims > 2) {
      if (!image.isContinuous()) return add_nothing(Form::kUnreadable);
      const int cols = image.size[image.dims - 1];
      const int sides[] = {static_cast<int>(image.total() / cols), cols};
      value_.is_stacked = 1;
      return add_image(image.reshape(0, 2, sides));
    }
    Value value = value_;
    // Only a true view is widened. A Mat around the program's own memory claims a parent as wide as its step,
    // which may not all be there.
    cv::Point corner;
    Image parent = image;
    if (image.isSubmatrix()) {
      cv::Size whole;
      image.locateROI(whole, corner);
      parent.adjustROI(whole.height, whole.height, whole.width, whole.width);
    }
    if constexpr (kIsMat) {
      value.storage = reinterpret_cast<uintptr_t>(parent.data);
    } else {
      value.storage = reinterpret_cast<uintptr_t>(parent.u);
    }
    if (only_views_ && parent.size() == image.size()) return add_nothing(Form::kEmpty);
    value.form = kIsMat ? Form::kMat : Form::kUMat;
    value.x = corner.x;
    value.y = corner.y;
    set_shape(value, image, parent);
    if (reading_.part != Reading::Part::kIdentity) return store(value, on_host(parent));
    // In the middle of a call of OpenCV's, a UMat may be locked.
    if (kIsMat && value.is_after == 0) value.hash = ops::hash_of(on_host(parent));
    sink_.log(value);
  }

  void add_column(Form form, const cv::Mat& content) {
    if (only_views_) return;
    Value value = value_;
    value.form = form;
    set_shape(value, content, content);
    store(value, content);
  }

  template <class Image>
  static void set_shape(Value& value, const Image& image, const Image& parent) {
    value.type = parent.type();
    value.rows = image.rows;
    value.cols = image.cols;
    value.whole_rows = parent.rows;
    value.whole_cols = parent.cols;
  }

  void store(const Value& value, const cv::Mat& pixels) {
    cv::Mat numbers;
    if (pixels.total() * pixels.channels() <= Value::kMostInlineNumbers) pixels.convertTo(numbers, CV_64F);
    const size_t bytes = numbers.empty() ? 0 : numbers.total() * numbers.elemSize();
    sink_.store(value, ops::pixel_rows_of(pixels), {reinterpret_cast<const char*>(numbers.data), bytes},
                reading_);
  }

  Value value_;
  Reading reading_;
  bool only_views_;
  PixelSink sink_;
};

}  // namespace

extern "C" void tapibench_note_pixels(const Argument& argument, Value value, Reading reading,
                                      PixelSink sink) {
  PixelWriter writer(value, reading, sink);
  try {
    writer.add(argument);
  } catch (const std::exception&) {
    writer.add_nothing(Form::kUnreadable);
  }
}

}  // namespace tapibench::cvtap
