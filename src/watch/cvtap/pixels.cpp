#include <map>
#include <mutex>
#include <stdexcept>
#include <string_view>

#include "core/os/file.hpp"
#include "pipeline/ops/content.hpp"
#include "watch/cvtap/argument.hpp"

namespace tapibench::cvtap {

// The plug-in that reads pixels for a recording. Unlike cvtap it links OpenCV, so it is loaded only beside
// the same one.

namespace {

using Form = Value::Form;

class PixelWriter {
 public:
  PixelWriter(Value value, bool only_views, const char* path, void (*log)(const Value&))
      : value_(value), only_views_(only_views), path_(path), log_(log) {}

  void add(const Argument& argument) {
    using Is = Argument::Is;
    ops::helpers::Lists lists;
    if (argument.is == Is::kRects) lists.rects = *static_cast<const std::vector<cv::Rect>*>(argument.at);
    if (argument.is == Is::kKeyPoints)
      lists.key_points = *static_cast<const std::vector<cv::KeyPoint>*>(argument.at);
    if (argument.is == Is::kMatches)
      lists.matches = *static_cast<const std::vector<cv::DMatch>*>(argument.at);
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
      default:
        return add_array(*static_cast<const cv::_InputArray*>(argument.at));
    }
  }

  void add_nothing(Form form) {
    Value value = value_;
    value.form = form;
    log_(value);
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

  template <class Image>
  void add_items(const Image* images, size_t count) {
    value_.is_item = 1;
    if (count == 0 && !only_views_) add_column(Form::kContours, {});
    for (size_t i = 0; i < count; ++i) add_image(images[i]);
  }

  template <class Image>
  void add_image(const Image& image) {
    value_.rows = image.rows;  // So that an output which the call must allocate can be told.
    if (image.empty() || (only_views_ && !image.isSubmatrix())) return add_nothing(Form::kEmpty);
    if (image.dims > 2) return add_nothing(Form::kUnreadable);
    // A Mat around the program's own memory claims a parent as wide as its step, which may not all be there.
    cv::Size whole = image.size();
    cv::Point corner;
    Image parent = image;
    if (image.isSubmatrix()) {
      image.locateROI(whole, corner);
      parent.adjustROI(whole.height, whole.height, whole.width, whole.width);
    }
    Value value = value_;
    value.x = corner.x;
    value.y = corner.y;
    value.step = static_cast<int32_t>(image.step[0]);
    cv::Mat packed;
    parent.copyTo(packed);
    if constexpr (std::is_same_v<Image, cv::Mat>) {
      value.form = Form::kMat;
      value.storage = reinterpret_cast<uintptr_t>(parent.data);
    } else {
      value.form = Form::kUMat;
      value.storage = reinterpret_cast<uintptr_t>(parent.u);
    }
    store(value, image.size(), packed);
  }

  void add_column(Form form, const cv::Mat& content) {
    if (only_views_) return;
    Value value = value_;
    value.form = form;
    store(value, content.size(), content.clone());
  }

  void store(Value value, cv::Size size, const cv::Mat& packed) {
    static std::mutex mutex;
    static auto& offsets =
        *new std::map<std::pair<std::string, uint64_t>, uint64_t>;  // Programs make calls while they exit.
    const std::string_view bytes(packed.ptr<char>(), packed.empty() ? 0 : packed.total() * packed.elemSize());
    value.type = packed.type();
    value.rows = size.height;
    value.cols = size.width;
    value.whole_rows = packed.rows;
    value.whole_cols = packed.cols;
    // A list is the same as a row and as a column.
    const bool is_list = std::min(packed.rows, packed.cols) == 1 && packed.channels() > 1;
    value.hash =
        (std::hash<std::string_view>()(bytes) * 1000003 + value.type) * 1000003 + (is_list ? 1 : packed.cols);
    const std::lock_guard lock(mutex);
    if (offsets.count({path_, value.hash}) == 0) {
      const os::File file(path_, os::File::Mode::kAppend);
      const uint64_t offset = file.size();
      file.write(bytes);
      offsets[{path_, value.hash}] = offset;
    }
    value.offset = offsets.at({path_, value.hash});
    log_(value);
  }

  Value value_;
  bool only_views_;
  const char* path_;
  void (*log_)(const Value&);
};

}  // namespace

extern "C" void tapibench_note_pixels(const Argument& argument, Value value, bool only_views,
                                      const char* path, void (*log)(const Value&)) {
  PixelWriter writer(value, only_views, path, log);
  try {
    writer.add(argument);
  } catch (const std::exception&) {
    writer.add_nothing(Form::kUnreadable);
  }
}

}  // namespace tapibench::cvtap
