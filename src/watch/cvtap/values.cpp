#include "watch/cvtap/values.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/os/library.hpp"
#include "watch/cvtap/pixel_file.hpp"
#include "watch/cvtap/runtime.hpp"
#include "watch/tap/log.hpp"

namespace tapibench::cvtap {

// Only fields and inline functions are used here, since this library must load where there is no OpenCV.

namespace {

using Is = Argument::Is;
using Form = Value::Form;

/// Calls `use` with each Mat or UMat of an argument.
template <class Use>
void each_image(const Argument& argument, Use use) {
  const auto* array = argument.is == Is::kArray ? static_cast<const cv::_InputArray*>(argument.at) : nullptr;
  const int kind = array != nullptr ? array->getFlags() & cv::_InputArray::KIND_MASK : 0;
  const void* const at = array != nullptr ? array->getObj() : argument.at;
  if (argument.is == Is::kMat || kind == cv::_InputArray::MAT) use(*static_cast<const cv::Mat*>(at));
  if (argument.is == Is::kUMat || kind == cv::_InputArray::UMAT) use(*static_cast<const cv::UMat*>(at));
  constexpr size_t kMostListed = 4;
  const auto each = [&](const auto* images, size_t count) {
    std::for_each(images, images + std::min(count, kMostListed), use);
  };
  if (argument.is == Is::kMats) each(static_cast<const cv::Mat*>(at), argument.count);
  if (kind == cv::_InputArray::STD_VECTOR_MAT)
    each(static_cast<const std::vector<cv::Mat>*>(at)->data(),
         static_cast<const std::vector<cv::Mat>*>(at)->size());
  if (kind == cv::_InputArray::STD_VECTOR_UMAT)
    each(static_cast<const std::vector<cv::UMat>*>(at)->data(),
         static_cast<const std::vector<cv::UMat>*>(at)->size());
}

void append(Value value, Form form, std::string_view extra, std::string& into) {
  value.form = form;
  value.extra_bytes = static_cast<uint32_t>(extra.size());
  into.append(tap::bytes_of(value)).append(extra);
}

void append_numbers(const Value& value, const double* numbers, size_t count, std::string& into) {
  append(value, Form::kNumbers, {reinterpret_cast<const char*>(numbers), count * sizeof(double)}, into);
}

NotePixels* pixels_plugin() {
  static NotePixels* const function = []() -> NotePixels* {
    const std::string path = os::library_at(reinterpret_cast<const void*>(&append));
    try {
      return os::Library(path.substr(0, path.rfind('/') + 1) + kPixelsLibrary)
          .find<NotePixels*>("tapibench_note_pixels");
    } catch (const std::runtime_error& error) {
      log_event(kNoteEvent, std::string("Pixels cannot be read: ") + error.what() + ".");
      return nullptr;
    }
  }();
  return function;
}

}  // namespace

void describe(const Argument& argument, Value value, std::string& into) {
  if (argument.is == Is::kNumbers)
    return append_numbers(value, argument.numbers.data(), argument.count, into);
  if (argument.is == Is::kText)
    return append(value, Form::kText,
                  std::string_view(*static_cast<const std::string*>(argument.at)).substr(0, 4096), into);
  if (argument.is == Is::kArray) {
    const auto& array = *static_cast<const cv::_InputArray*>(argument.at);
    const bool is_scalar = (array.getFlags() & cv::_InputArray::KIND_MASK) == cv::_InputArray::MATX &&
                           CV_MAT_TYPE(array.getFlags()) == CV_64F;
    const auto count = static_cast<size_t>(array.getSz().width) * array.getSz().height;
    if (is_scalar && !argument.is_written && count <= 4)
      return append_numbers(value, static_cast<const double*>(array.getObj()), count, into);
  }
  each_image(argument, [&](const auto& image) {
    value.type = CV_MAT_TYPE(image.flags);
    value.rows = image.rows;
    value.cols = image.cols;
    if constexpr (std::is_same_v<decltype(image), const cv::UMat&>)
      value.is_mapped = image.u != nullptr && image.u->refcount > 0 ? 1 : 0;
    if (image.rows > 0)
      append(value, std::is_same_v<decltype(image), const cv::Mat&> ? Form::kMat : Form::kUMat, {}, into);
  });
}

void add_handles(const Argument& argument, Handles& into) {
  each_image(argument, [&](const auto& image) {
    if constexpr (std::is_same_v<decltype(image), const cv::UMat&>) {
      const auto place = std::find(into.begin(), into.end(), 0);
      if (image.u != nullptr && place != into.end())
        *place = std::max<uint64_t>(reinterpret_cast<uintptr_t>(image.u->handle), 1);
    }
  });
}

void record(const Argument& argument, Value value, Reading reading) {
  std::string bytes;
  if (argument.is == Is::kNumbers || argument.is == Is::kText) {
    describe(argument, value, bytes);
  } else if (argument.is == Is::kObject) {
    value.storage = reinterpret_cast<uintptr_t>(argument.at);
    append(value, Form::kObject, {}, bytes);
  } else if (argument.is == Is::kDoubleAt || argument.is == Is::kPointAt) {
    if (argument.at == nullptr || value.is_after == 0) return;
    describe(argument.is == Is::kDoubleAt ? argument_of(*static_cast<const double*>(argument.at))
                                          : argument_of(*static_cast<const cv::Point*>(argument.at)),
             value, bytes);
  } else if (argument.is == Is::kUnknown || pixels_plugin() == nullptr) {
    append(value, Form::kUnreadable, {}, bytes);
  } else {
    const auto log = [](const Value& made) { log_event(kValueEvent, tap::bytes_of(made)); };
    return pixels_plugin()(argument, value, reading, {log, store_pixels});
  }
  log_event(kValueEvent, bytes);
}

}  // namespace tapibench::cvtap
