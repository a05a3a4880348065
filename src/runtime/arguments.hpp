#pragma once

// Copied into each exported header: how a caller's images and numbers reach the kernels and come back.

#include <cstdint>
#include <functional>

#include "runtime/held_images.hpp"
#include "runtime/runtime.hpp"

namespace tapibench::compiler::runtime {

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
                 "`tapibench export` again with --set or --input for its size and type",
                 name, given.width, given.height, cv::typeToString(image.type()).c_str(), cols, rows,
                 cv::typeToString(type).c_str()));
}

inline std::vector<double> argument_numbers(double one) { return std::vector<double>(1, one); }
inline std::vector<double> argument_numbers(const cv::Scalar& scalar) {
  return std::vector<double>(scalar.val, scalar.val + 4);
}
inline std::vector<double> argument_numbers(cv::Point point) { return {1.0 * point.x, 1.0 * point.y}; }
inline std::vector<double> argument_numbers(cv::Rect rect) {
  return {1.0 * rect.x, 1.0 * rect.y, 1.0 * rect.width, 1.0 * rect.height};
}

inline cv::Mat matrix_argument(cv::InputArray given, const char* name, int cols, int rows) {
  cv::Mat doubles;
  given.getMat().convertTo(doubles, CV_64F);
  require_shape(doubles, name, cols, rows, CV_64F);
  return doubles;
}

inline void require_view_size(double given, const char* name, double exported) {
  if (given == exported) return;
  CV_Error(cv::Error::StsBadArg,
           cv::format("'%s' gives a view a side of %g, but this pipeline was exported for %g", name, given,
                      exported));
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

// The address of the Mat's memory that a UMat from getUMat stands for; 0 for any other UMat.
inline uintptr_t borrowed_address(const cv::UMat& image) {
  return image.u->tempUMat() ? reinterpret_cast<uintptr_t>(image.u->origdata) : 0;
}

// Whether two images may have bytes in common. Two UMats from one Mat have buffers of their own, on the same
// memory.
inline bool overlap(const cv::UMat& a, const cv::UMat& b) {
  if (a.u != b.u && (borrowed_address(a) == 0 || borrowed_address(b) == 0)) return false;
  const auto start = [](const cv::UMat& image) { return borrowed_address(image) + image.offset; };
  const auto end = [&](const cv::UMat& image) {
    return start(image) + image.step[0] * (image.rows - 1) + image.cols * image.elemSize();
  };
  return start(a) < end(b) && start(b) < end(a);
}

// A pipeline's images on the device. All are allocated at once. During a call, a caller's own UMat takes the
// place of one if the kernels can address it, and is copied otherwise.
class Images {
 public:
  cv::UMat& operator[](size_t slot) { return current_[slot]; }
  cv::Mat read_partials(size_t slot) const { return transfers_.read_partials(current_[slot]); }
  // For a state, which is never a caller's image.
  void swap(size_t a, size_t b) { std::swap(current_[a], current_[b]); }

  // The sizes are those of the largest argument and the largest partial results.
  void allocate_all(size_t argument_bytes, size_t partial_bytes, const std::vector<Layout>& layouts) {
    require_device();
    transfers_.reserve(argument_bytes, partial_bytes);
    context_ = cv::ocl::Context::getDefault();
    layouts_ = layouts;
    own_.clear();
    for (const Layout& layout : layouts) own_.push_back(layout.cols > 0 ? allocate(layout) : cv::UMat());
    current_ = own_;
    is_blank_.assign(own_.size(), true);
    held_.reset(new HeldImages(own_));
  }

  // Puts the caller's images in place for one call, and takes them out however it ends.
  class Call {
   public:
    explicit Call(Images& images) : images_(images) {
      require_device();
      if (cv::ocl::Context::getDefault().ptr() != images.context_.ptr())
        CV_Error(cv::Error::OpenCLInitError,
                 "this pipeline object was first used on another OpenCL context; make one for each");
      images_.held_->begin_call();
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() {
      for (const size_t slot : lent_) images_[slot] = images_.own_[slot];
      for (size_t slot = 0; slot < images_.own_.size(); ++slot) {
        if (images_[slot].u == images_.own_[slot].u) continue;
        // A UMat call made it, or it is a view of a caller's image.
        if (images_[slot].u != nullptr && borrowed_address(images_[slot]) != 0) images_[slot].release();
        images_.held_->hold(images_[slot]);
      }
      // The Mat behind a getUMat may be freed as soon as the call returns, and no UMat of it may outlast it.
      if (std::any_of(callers_.begin(), callers_.end(), borrowed_address)) {
        images_.held_->wait();
      } else {
        for (const cv::UMat& image : callers_) images_.held_->hold(image);
      }
    }

    // `whole` says that an OpenCV call sees the image, and would read beyond a ROI.
    void input(size_t slot, cv::InputArray given, bool whole) {
      if (!given.isUMat()) return images_.transfers_.upload(given.getMat(), images_[slot]);
      callers_.push_back(given.getUMat());
      if (!lend(slot, callers_.back(), whole)) given.copyTo(images_[slot]);
    }
    // For a stage that keeps some of an output's pixels. As in OpenCV, an output of another shape starts as
    // zeros.
    void earlier_output(size_t slot, cv::OutputArray wanted, bool whole) {
      const Layout& layout = images_.layouts_[slot];
      if (wanted.needed() && wanted.dims() <= 2 && wanted.size() == cv::Size(layout.cols, layout.rows) &&
          wanted.type() == layout.type) {
        input(slot, wanted, whole);
        if (images_[slot].u == images_.own_[slot].u) images_.is_blank_[slot] = false;
      } else if (!images_.is_blank_[slot]) {
        images_[slot].setTo(0);
        images_.is_blank_[slot] = true;
      }
    }
    // Kernels write straight into it, unless it overlaps an input or an output that came before.
    void output(size_t slot, cv::OutputArray wanted, bool whole) {
      if (!wanted.isUMat()) return;
      const Layout& layout = images_.layouts_[slot];
      wanted.create(layout.rows, layout.cols, layout.type);
      const cv::UMat image = wanted.getUMat();
      const auto overlaps = [&](const cv::UMat& other) { return overlap(other, image); };
      if (std::none_of(callers_.begin(), callers_.end(), overlaps)) lend(slot, image, whole);
      callers_.push_back(image);
    }
    // Copies a result out, unless it is there already.
    void deliver(const cv::UMat& result, cv::OutputArray wanted) {
      if (!wanted.needed()) return;
      const cv::UMat there = wanted.isUMat() ? wanted.getUMat() : cv::UMat();
      if (!result.empty() && there.u == result.u && there.offset == result.offset) return;
      images_.transfers_.download(result, wanted);
      if (wanted.isUMat() && !wanted.empty()) callers_.push_back(wanted.getUMat());
    }

   private:
    bool lend(size_t slot, const cv::UMat& image, bool whole) {
      const size_t alignment = images_.layouts_[slot].alignment();
      const bool addressable = image.u->handle != nullptr &&
                               (borrowed_address(image) | image.step[0] | image.offset) % alignment == 0 &&
                               image.offset + image.step[0] * image.rows < INT_MAX;
      if (!addressable || (whole && image.isSubmatrix())) return false;
      lent_.push_back(slot);
      images_[slot] = image;
      return true;
    }

    Images& images_;
    std::vector<cv::UMat> callers_;  // The caller's UMats that this call uses.
    std::vector<size_t> lent_;
  };

 private:
  static void require_device() {
    if (cv::ocl::useOpenCL() && cv::ocl::Device::getDefault().endianLittle()) return;
    CV_Error(
        cv::Error::OpenCLInitError,
        "OpenCV is using no little-endian OpenCL device. Install a driver, name a device that is no GPU in "
        "OPENCV_OPENCL_DEVICE (such as :CPU:), or call reference() to run on the CPU");
  }

  cv::ocl::Context context_;
  Transfers transfers_;
  std::vector<Layout> layouts_;
  std::vector<cv::UMat> own_;
  std::vector<cv::UMat> current_;
  std::vector<bool> is_blank_;  // Of a slot for an earlier output: its own image still has its zeros.
  std::unique_ptr<HeldImages> held_;
};

}  // namespace tapibench::compiler::runtime
