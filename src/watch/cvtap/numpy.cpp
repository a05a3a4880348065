#include "watch/cvtap/numpy.hpp"

#include <atomic>
#include <cstring>

#include "core/os/interposing.hpp"
#include "core/os/library.hpp"

namespace tapibench::cvtap {

namespace {

// The first fields of these objects, which Python and NumPy keep from release to release.

struct PythonType {
  std::ptrdiff_t references;
  const PythonType* type;
  std::ptrdiff_t size;
  const char* name;
};

struct NumpyArray {
  std::ptrdiff_t references;
  const PythonType* type;
  uchar* data;
  int dimensions;
  const std::ptrdiff_t* shape;
  const std::ptrdiff_t* strides;
  const NumpyArray* base;  ///< What owns its memory, which may be any object.
};

/// Only the bindings' own allocator, which lies in their library, keeps a Python object in `userdata`.
bool is_bindings(const cv::MatAllocator* allocator) {
  static std::atomic<const cv::MatAllocator*> known{nullptr};
  if (allocator != known && os::library_at(allocator).find("/cv2.") != std::string::npos) known = allocator;
  return allocator == known;
}

bool is_array(const NumpyArray* object) {
  return object != nullptr && std::strcmp(object->type->name, "numpy.ndarray") == 0;
}

}  // namespace

std::optional<Slice> slice_of_numpy(const cv::Mat& image) {
  if (image.u == nullptr || image.u->userdata == nullptr || !is_bindings(image.u->currAllocator))
    return std::nullopt;
  const auto* const array = static_cast<const NumpyArray*>(image.u->userdata);
  if (!is_array(array) || !is_array(array->base)) return std::nullopt;
  const NumpyArray& base = *array->base;
  const auto pixel_bytes = static_cast<std::ptrdiff_t>(image.elemSize());
  const bool has_its_pixels = base.dimensions == array->dimensions && base.dimensions >= 2 &&
                              base.strides[1] == pixel_bytes &&
                              base.strides[0] == base.shape[1] * pixel_bytes &&
                              (image.rows == 1 || array->strides[0] == base.strides[0]);
  if (!has_its_pixels || image.data < base.data || (image.data - base.data) % pixel_bytes != 0)
    return std::nullopt;
  const cv::Mat parent(static_cast<int>(base.shape[0]), static_cast<int>(base.shape[1]), image.type(),
                       base.data);
  const std::ptrdiff_t pixels_before = (image.data - base.data) / pixel_bytes;
  const cv::Rect rect(static_cast<int>(pixels_before % parent.cols),
                      static_cast<int>(pixels_before / parent.cols), image.cols, image.rows);
  if ((rect & cv::Rect({}, parent.size())) != rect) return std::nullopt;
  return Slice{parent, rect.tl()};
}

}  // namespace tapibench::cvtap
