#include "watch/swap/plugin/live_call.hpp"

#include <cstring>

#include "runtime/caller_values.hpp"
#include "runtime/opencv_device.hpp"

namespace tapibench::accelerate {

namespace {

using Form = Value::Form;
using Is = cvtap::Argument::Is;
using Array = cv::_InputArray;

/// A filter's kernel, a transform or a table has at most so many numbers.
constexpr size_t kMostSmallNumbers = 1024;
constexpr double kMostTinyPixels = 1024;
constexpr size_t kMostListed = 8;
constexpr const char* kStrangeArgument = "it has an argument of a kind that kernels do not take";
constexpr const char* kOverlap = "an output shares memory with another image, and is not that very image";

template <class MatOrUMat>
constexpr bool kIsUMat = std::is_same_v<MatOrUMat, cv::UMat>;

std::vector<uint64_t> bits_of(const double* numbers, size_t count) {
  std::vector<uint64_t> bits(count);
  if (count > 0) std::memcpy(bits.data(), numbers, count * sizeof(double));
  return bits;
}

std::vector<uint64_t> bits_of(const cv::Mat& small) {
  cv::Mat doubles = small;
  if (small.depth() != CV_64F || !small.isContinuous()) {
    doubles.release();
    small.convertTo(doubles, CV_64F);
  }
  return bits_of(doubles.ptr<double>(), doubles.total() * doubles.channels());
}

/// Where an image's whole parent lies, since a filter may read that. Host memory has no buffer.
struct Memory {
  const cv::UMatData* buffer = nullptr;
  uintptr_t start = 0;
  uintptr_t end = 0;

  Memory() = default;
  explicit Memory(const cv::Mat& image)
      : start(reinterpret_cast<uintptr_t>(image.datastart)),
        end(reinterpret_cast<uintptr_t>(image.dataend)) {}
  explicit Memory(const cv::UMat& image) : start(runtime::borrowed_address(image)) {
    buffer = start == 0 ? image.u : nullptr;
    end = start + (image.u != nullptr ? image.u->size : 0);
  }
  bool overlaps(const Memory& other) const {
    return buffer == other.buffer && start < other.end && other.start < end;
  }
};

/// Calls `use` with the Mat, the UMat or each image of the list that `object` is.
template <class Use>
void each_image(Form form, void* object, Use use) {
  if (object == nullptr) return;
  if (form == Form::kMat) use(*static_cast<cv::Mat*>(object));
  if (form == Form::kUMat) use(*static_cast<cv::UMat*>(object));
  if (form == Form::kMats) {
    for (cv::Mat& image : *static_cast<std::vector<cv::Mat>*>(object)) use(image);
  }
  if (form == Form::kUMats) {
    for (cv::UMat& image : *static_cast<std::vector<cv::UMat>*>(object)) use(image);
  }
}

template <class MatOrUMat>
bool is_same_view(const void* a, const void* b) {
  const MatOrUMat& one = *static_cast<const MatOrUMat*>(a);
  const MatOrUMat& other = *static_cast<const MatOrUMat*>(b);
  return runtime::OpenCvDevice::is_same(one, other) && one.step[0] == other.step[0];
}

template <class MatOrUMat>
MatOrUMat& header_of(Image& image) {
  image.is_umat = kIsUMat<MatOrUMat>;
  if constexpr (kIsUMat<MatOrUMat>) {
    return image.umat;
  } else {
    return image.mat;
  }
}

template <class MatOrUMat>
void replace_if_remade(MatOrUMat& given, const MatOrUMat& result) {
  if (given.dims != result.dims || !runtime::OpenCvDevice::is_same(given, result)) given = result;
}

template <class MatOrUMat>
void put_in_list(void* object, size_t item, size_t count, const MatOrUMat& result) {
  auto& list = *static_cast<std::vector<MatOrUMat>*>(object);
  list.resize(count);
  replace_if_remade(list[item], result);
}

}  // namespace

LiveCall::LiveCall(const cvtap::Intercepted& call, bool takes_tiny_images) : intercepted(call) {
  values_.reserve(call.count + kMostListed);
  for (size_t i = 0; i < call.count; ++i) {
    const cvtap::Argument& argument = call.arguments[i];
    void* const object = const_cast<void*>(argument.at);
    if (argument.is == Is::kNumbers) {
      add(i, Form::kNumbers, nullptr);
    } else if (argument.is == Is::kText) {
      add(i, Form::kText, nullptr);
    } else if (argument.is == Is::kArray) {
      add_array(i);
    } else if (argument.is == Is::kMat) {
      add_image(i, *static_cast<cv::Mat*>(object), 0);
    } else if (argument.is == Is::kUMat) {
      add_image(i, *static_cast<cv::UMat*>(object), 0);
    } else if (argument.is == Is::kDoubleAt || argument.is == Is::kPointAt) {
      add(i, Form::kPointer, nullptr);
    } else {
      hindrance_ = kStrangeArgument;
    }
  }
  if (call.returns == cvtap::Intercepted::Returns::kOther)
    hindrance_ = "kernels do not give its kind of result";
  if (hindrance_ == nullptr && pixels_ == 0) hindrance_ = "it reads no image";
  if (hindrance_ == nullptr && !takes_tiny_images && pixels_ <= kMostTinyPixels)
    hindrance_ = "its images are tiny";
  if (hindrance_ != nullptr) return;
  read_contents();
  relate_values();
}

Value& LiveCall::add(size_t argument, Form form, void* object) {
  objects_[values_.size()] = object;
  return values_.emplace_back(Value{argument, form, intercepted.arguments[argument].is_read,
                                    intercepted.arguments[argument].is_written});
}

void LiveCall::add_array(size_t argument) {
  const Array& array = *static_cast<const Array*>(intercepted.arguments[argument].at);
  const int flags = array.getFlags();
  switch (flags & Array::KIND_MASK) {
    case Array::NONE:
      add(argument, Form::kNone, nullptr);
      break;
    case Array::MAT:
      return add_image(argument, *static_cast<cv::Mat*>(array.getObj()), flags);
    case Array::UMAT:
      return add_image(argument, *static_cast<cv::UMat*>(array.getObj()), flags);
    case Array::STD_VECTOR_MAT:
      return add_list(argument, *static_cast<std::vector<cv::Mat>*>(array.getObj()), flags);
    case Array::STD_VECTOR_UMAT:
      return add_list(argument, *static_cast<std::vector<cv::UMat>*>(array.getObj()), flags);
    case Array::MATX:
    case Array::STD_VECTOR:
      return add_small_array(argument, array);
    default:
      hindrance_ = kStrangeArgument;
  }
}

template <class MatOrUMat>
void LiveCall::add_image(size_t argument, MatOrUMat& image, int array_flags) {
  const bool is_empty = image.rows == 0 || image.cols == 0;
  const bool is_written = intercepted.arguments[argument].is_written;
  Value& value = add(argument,
                     is_empty && !is_written ? Form::kNone
                     : kIsUMat<MatOrUMat>    ? Form::kUMat
                                             : Form::kMat,
                     &image);
  if (!is_empty && image.dims != 2) hindrance_ = "it has an array of other than two dimensions";
  if (!is_empty && image.channels() > 4) hindrance_ = "it has an image of over 4 channels";
  value.has_fixed_size = is_written && (array_flags & Array::FIXED_SIZE) != 0;
  value.has_fixed_type = is_written && (array_flags & Array::FIXED_TYPE) != 0;
  if (value.has_fixed_type) value.type = is_empty ? CV_MAT_TYPE(array_flags) : image.type();
  if (value.has_fixed_size && is_empty) hindrance_ = kStrangeArgument;
  if (is_empty || hindrance_ != nullptr) return;
  value.has_gaps = !image.isContinuous();
  if constexpr (kIsUMat<MatOrUMat>) {
    if (image.u->refcount > 0) hindrance_ = "a Mat from getMat() of one of its images is alive";
  }
  if (value.is_read || value.has_fixed_size) {
    value.type = image.type();
    value.rows = image.rows;
    value.cols = image.cols;
  }
  if (value.is_read) pixels_ = std::max(pixels_, 1.0 * image.rows * image.cols);
  cv::Size whole;
  cv::Point corner;
  image.locateROI(whole, corner);
  value.is_roi = image.isSubmatrix();
  // Some of OpenCV's filters go by the flag, and some by the parent's size. After adjustROI those may
  // disagree.
  if (value.is_roi != (whole != cv::Size(image.cols, image.rows)) || runtime::has_overlapping_parent(image))
    hindrance_ = "one of its images has been reshaped or adjusted within its parent";
}

template <class MatOrUMat>
void LiveCall::add_list(size_t argument, std::vector<MatOrUMat>& list, int array_flags) {
  const cvtap::Argument& given = intercepted.arguments[argument];
  if (list.size() > kMostListed ||
      (given.is_written && (given.is_read || (array_flags & (Array::FIXED_TYPE | Array::FIXED_SIZE)) != 0))) {
    hindrance_ = kStrangeArgument;
  } else if (given.is_written) {
    for (size_t i = 0; i < list.size(); ++i) {
      for (size_t k = 0; k < i; ++k) {
        if (Memory(list[i]).overlaps(Memory(list[k]))) hindrance_ = kOverlap;
      }
    }
    add(argument, kIsUMat<MatOrUMat> ? Form::kUMats : Form::kMats, &list);
  } else {
    for (MatOrUMat& image : list) add_image(argument, image, 0);
  }
}

void LiveCall::add_small_array(size_t argument, const Array& array) {
  const cv::Mat small = array.getMat();
  if (intercepted.arguments[argument].is_written || small.total() * small.channels() > kMostSmallNumbers ||
      small.dims == 1) {
    hindrance_ = kStrangeArgument;
    return;
  }
  Value& value = add(argument, small.empty() ? Form::kNone : Form::kMat, nullptr);
  if (small.empty()) return;
  value.type = small.type();
  value.rows = small.rows;
  value.cols = small.cols;
  value.content = bits_of(small);
}

void LiveCall::read_contents() {
  for (size_t i = 0; i < values_.size(); ++i) {
    Value& value = values_[i];
    const cvtap::Argument& argument = intercepted.arguments[value.argument];
    if (value.form == Form::kNumbers) value.content = bits_of(argument.numbers.data(), argument.count);
    if (value.form != Form::kMat || value.is_written || objects_[i] == nullptr) continue;
    const cv::Mat& image = *static_cast<const cv::Mat*>(objects_[i]);
    if (image.total() * image.channels() <= kMostSmallNumbers) value.content = bits_of(image);
  }
}

void LiveCall::relate_values() {
  for (size_t i = 0; i < values_.size(); ++i) {
    Value& value = values_[i];
    for (size_t k = 0; k < values_.size(); ++k) {
      const Value& other = values_[k];
      if (k < i && !value.sized_like && value.rows > 0 && other.is_read && other.rows == value.rows &&
          other.cols == value.cols)
        value.sized_like = k;
      if (k == i || !value.is_written || objects_[i] == nullptr || objects_[k] == nullptr) continue;
      bool overlaps = false;
      each_image(value.form, objects_[i], [&](const auto& output) {
        each_image(other.form, objects_[k],
                   [&](const auto& image) { overlaps = overlaps || Memory(output).overlaps(Memory(image)); });
      });
      const bool is_pair = value.is_image() && other.form == value.form && !other.is_written;
      if (overlaps && is_pair &&
          (value.form == Form::kMat ? is_same_view<cv::Mat> : is_same_view<cv::UMat>)(objects_[i],
                                                                                      objects_[k])) {
        value.same_as = value.same_as.value_or(k);
      } else if (overlaps || objects_[i] == objects_[k]) {
        hindrance_ = kOverlap;
      }
    }
  }
}

std::vector<Image> LiveCall::images() const {
  std::vector<Image> images(values_.size());
  for (size_t i = 0; i < values_.size(); ++i) {
    if (!values_[i].is_image()) continue;
    if (objects_[i] == nullptr)
      images[i].mat = static_cast<const Array*>(intercepted.arguments[values_[i].argument].at)->getMat();
    each_image(values_[i].form, objects_[i],
               [&](auto& image) { header_of<std::decay_t<decltype(image)>>(images[i]) = image; });
  }
  return images;
}

Results LiveCall::destinations(const Answer& answer) const {
  Results results = fresh_results(answer, values_);
  for (size_t i = 0; i < answer.outputs.size(); ++i) {
    const Answer::Output& output = answer.outputs[i];
    if (!output.value) continue;
    size_t item = 0;
    each_image(values_[*output.value].form, objects_[*output.value], [&](auto& image) {
      if (item++ == output.item) header_of<std::decay_t<decltype(image)>>(results.images[i]) = image;
    });
  }
  return results;
}

void LiveCall::require_fit(const Answer& answer, Results& results) const {
  for (size_t i = 0; i < answer.outputs.size(); ++i) {
    if (!answer.outputs[i].value) continue;
    const Value& given = values_[*answer.outputs[i].value];
    const cv::_InputOutputArray result = results.images[i].array();
    if ((given.has_fixed_size && result.size() != cv::Size(given.cols, given.rows)) ||
        (given.has_fixed_type && result.type() != given.type))
      throw std::runtime_error("its output is bound to another size or type than the result's");
  }
}

void LiveCall::deliver(const Answer& answer, Results& results) const {
  require_fit(answer, results);
  for (size_t i = 0; i < answer.outputs.size(); ++i) {
    const Answer::Output& output = answer.outputs[i];
    if (!output.value) {
      store_numbers(results.numbers);
      continue;
    }
    void* const object = objects_[*output.value];
    const Form form = values_[*output.value].form;
    const Image& result = results.images[i];
    if (form == Form::kMat) replace_if_remade(*static_cast<cv::Mat*>(object), result.mat);
    if (form == Form::kUMat) replace_if_remade(*static_cast<cv::UMat*>(object), result.umat);
    // A call that fills a list has no other output.
    if (form == Form::kMats) put_in_list(object, output.item, answer.outputs.size(), result.mat);
    if (form == Form::kUMats) put_in_list(object, output.item, answer.outputs.size(), result.umat);
  }
}

void LiveCall::store_numbers(std::vector<double> numbers) const {
  using Returns = cvtap::Intercepted::Returns;
  numbers.resize(cvtap::Intercepted::kMostReturnedBytes / sizeof(double));
  if (intercepted.returns == Returns::kInt)
    *static_cast<int*>(intercepted.returned) = static_cast<int>(numbers[0]);
  if (intercepted.returns == Returns::kDoubles)
    std::memcpy(intercepted.returned, numbers.data(), intercepted.returned_bytes);
  const double* next = numbers.data();
  for (size_t i = 0; i < intercepted.count; ++i) {
    const cvtap::Argument& argument = intercepted.arguments[i];
    void* const place = const_cast<void*>(argument.at);
    if (argument.is == Is::kDoubleAt && place != nullptr) *static_cast<double*>(place) = next[0];
    if (argument.is == Is::kPointAt && place != nullptr)
      *static_cast<cv::Point*>(place) = cv::Point2d(next[0], next[1]);
    next += argument.is == Is::kDoubleAt ? 1 : argument.is == Is::kPointAt ? 2 : 0;
  }
}

}  // namespace tapibench::accelerate
