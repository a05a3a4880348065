#pragma once

// How an exported class reads and checks what its caller gives it, for its kernels and its reference alike.

#include <functional>
#include <opencv2/core.hpp>
#include <vector>

#include "runtime/program.hpp"

namespace tapibench {
namespace runtime {

// An output that is no image. It takes as many of the numbers as its type has room for.
class Numbers {
 public:
  Numbers(int& one)
      : store_([&one](const std::vector<double>& all) { one = cv::saturate_cast<int>(all.at(0)); }) {}
  Numbers(double& one) : store_([&one](const std::vector<double>& all) { one = all.at(0); }) {}
  Numbers(std::vector<double>& list) : store_([&list](const std::vector<double>& all) { list = all; }) {}
  template <int kCount>
  Numbers(cv::Vec<double, kCount>& some)  // A cv::Scalar is one of these.
      : store_([&some](const std::vector<double>& all) {
          for (size_t i = 0; i < kCount; ++i) some.val[i] = i < all.size() ? all[i] : 0;
        }) {}

  void set(const std::vector<double>& all) const { store_(all); }

 private:
  std::function<void(const std::vector<double>&)> store_;
};

inline void require_shape(cv::InputArray image, const char* name, int cols, int rows, int type) {
  if (image.dims() <= 2 && image.size() == cv::Size(cols, rows) && image.type() == type) return;
  const cv::Size given = image.dims() <= 2 ? image.size() : cv::Size();
  CV_Error(
      cv::Error::StsBadArg,
      cv::format("'%s' is %dx%d %s, but this pipeline was exported for %dx%d %s. Convert the image, or run "
                 "`tapibench export` again with --any-size, or with --set or --input for its size and type",
                 name, given.width, given.height, cv::typeToString(image.type()).c_str(), cols, rows,
                 cv::typeToString(type).c_str()));
}

// The same for a class that takes any size: `cols` and `rows` are what follows from its other inputs.
inline void require_fitting_shape(cv::InputArray image, const char* name, int cols, int rows, int type) {
  if (image.dims() <= 2 && image.size() == cv::Size(cols, rows) && image.type() == type) return;
  const cv::Size given = image.dims() <= 2 ? image.size() : cv::Size();
  CV_Error(cv::Error::StsBadArg,
           cv::format("'%s' is %dx%d %s, but with these inputs the pipeline needs it to be %dx%d %s", name,
                      given.width, given.height, cv::typeToString(image.type()).c_str(), cols, rows,
                      cv::typeToString(type).c_str()));
}

// The size of an input that others follow.
inline cv::Size leading_size(cv::InputArray image, const char* name) {
  const cv::Size size = image.dims() <= 2 ? image.size() : cv::Size();
  if (size.empty() || std::max(size.width, size.height) > kLargestSide)
    CV_Error(cv::Error::StsBadArg, cv::format("'%s' is %dx%d, but each side must be from 1 to %d", name,
                                              size.width, size.height, kLargestSide));
  return size;
}

// Makes a network's blob an image whose planes are one below the other. The pixels stay where they are.
template <class Image>
void stack_planes(Image& blob) {
  if (blob.dims != 4 || !blob.isContinuous()) return;
  const int sides[] = {blob.size[0] * blob.size[1] * blob.size[2], blob.size[3]};
  blob = blob.reshape(0, 2, sides);
}

// Throws if `image` is a GpuMat. `method` names the caller, for the message.
inline void refuse_gpu_mat(cv::InputArray image, const char* method) {
  if (image.isGpuMat())
    CV_Error(
        cv::Error::StsBadArg,
        cv::format("%s is for frames on the host; with a GpuMat, make a plain call with a stream", method));
}

inline cv::Mat matrix_argument(cv::InputArray given, const char* name, int cols, int rows) {
  if (given.dims() > 2 || given.size() != cv::Size(cols, rows) || given.channels() != 1)
    CV_Error(
        cv::Error::StsBadArg,
        cv::format("'%s' must be a matrix of %d rows and %d columns, with one channel", name, rows, cols));
  cv::Mat doubles;
  given.getMat().convertTo(doubles, CV_64F);
  return doubles;
}

inline void require_view_size(double given, const char* name, double exported) {
  if (given == exported) return;
  CV_Error(cv::Error::StsBadArg,
           cv::format("'%s' gives a view a side of %g, but this pipeline was exported for %g. Run `tapibench "
                      "export` again with --any-size",
                      name, given, exported));
}

// Gives a Mat or a UMat this shape, and returns true; unless it is bound to another, as a Mat_ or a ROI may
// be.
inline bool create_if_free(cv::OutputArray image, cv::Size size, int type) {
  if (!image.isMat() && !image.isUMat()) return false;
  if ((image.fixedType() && image.type() != type) || (image.fixedSize() && image.size() != size))
    return false;
  image.create(size, type);
  return true;
}

// An empty result has no type, and copyTo would try to convert it to that of a std::vector.
inline void copy_to_caller(const cv::Mat& result, cv::OutputArray wanted) {
  if (result.empty()) return wanted.release();
  result.copyTo(wanted);
}

// Puts states back as they were, unless it is dismissed.
class StateGuard {
 public:
  explicit StateGuard(const std::vector<cv::Mat*>& states) {
    for (cv::Mat* state : states) before_.emplace_back(state, state->clone());
  }
  StateGuard(const StateGuard&) = delete;
  StateGuard& operator=(const StateGuard&) = delete;
  ~StateGuard() {
    for (const auto& entry : before_) *entry.first = entry.second;
  }
  void dismiss() { before_.clear(); }

 private:
  std::vector<std::pair<cv::Mat*, cv::Mat>> before_;
};

inline void lacks_reference(const char* stage) {
  CV_Error(cv::Error::StsNotImplemented,
           cv::format("the kernel stage %s has no `same_as`, so the pipeline has no reference", stage));
}

// A view that was reshaped may claim a parent that is wider than its step. OpenCV's filters read that parent,
// whose rows overlap, but no whole-image copy or transfer can take it.
template <class Image>
bool has_overlapping_parent(const Image& image) {
  cv::Size whole;
  cv::Point corner;
  image.locateROI(whole, corner);
  return whole.height > 1 && whole.width * image.elemSize() > image.step[0];
}

// A copy that a stage may overwrite. Of a ROI, it is the same ROI of a copy of the parent.
template <class Image>
cv::Mat copy_with_parent_of(Image image) {
  cv::Size whole;
  cv::Point corner;
  image.locateROI(whole, corner);
  const cv::Rect rect(corner, image.size());
  const int rows_at_once = has_overlapping_parent(image) ? 1 : whole.height;
  const cv::Mat parent(whole, image.type());
  image.adjustROI(rect.y, whole.height - rect.br().y, rect.x, whole.width - rect.br().x);
  for (int y = 0; y < whole.height; y += rows_at_once)
    image.rowRange(y, y + rows_at_once).copyTo(parent.rowRange(y, y + rows_at_once));
  return parent(rect);
}
inline bool is_roi(cv::InputArray image) { return (image.isMat() || image.isUMat()) && image.isSubmatrix(); }
inline bool is_reshaped_roi(cv::InputArray image) {
  if (!is_roi(image)) return false;
  return image.isUMat() ? has_overlapping_parent(image.getUMat()) : has_overlapping_parent(image.getMat());
}
inline cv::Mat copy_with_parent(cv::InputArray image) {
  if (is_roi(image))
    return image.isUMat() ? copy_with_parent_of(image.getUMat()) : copy_with_parent_of(image.getMat());
  // getMat would leave a UMat with a copy on the host, and OpenCV then makes every upload through that copy.
  cv::Mat copy;
  image.copyTo(copy);
  return copy;
}

inline cv::Mat filled_with(const cv::Mat& pixel, int cols, int rows) { return cv::repeat(pixel, rows, cols); }

// What a state starts from. Its first content holds for one size only; at any other it starts as zeros.
inline cv::Mat start_of_state(const cv::Mat& content, int cols, int rows) {
  return content.size() == cv::Size(cols, rows) ? content
                                                : cv::Mat(cv::Mat::zeros(rows, cols, content.type()));
}

}  // namespace runtime
}  // namespace tapibench
