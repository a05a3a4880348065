#pragma once

// What a class for CUDA adds to a call: the caller's stream, and GpuMats. Both come from OpenCV's core, and
// need none of its CUDA modules.

#include <deque>
#include <opencv2/core/cuda.hpp>

#include "runtime/caller_values.hpp"
#include "runtime/cuda_backend.hpp"

namespace tapibench {
namespace runtime {

// A cudaStream_t or a cv::cuda::Stream. Without one, a call uses the default stream and waits for it.
class CallersStream {
 public:
  CallersStream() = default;
  CallersStream(void* stream) : handle(stream), is_given(true) {}
  CallersStream(const cv::cuda::Stream& stream) : handle(stream.cudaPtr()), is_given(handle != nullptr) {}

  cuda::Handle handle = nullptr;
  bool is_given = false;
};

// While one lives, the calling thread's work goes to a caller's stream. `own` is the class's, and keeps its
// graphs.
class OnCallersStream {
 public:
  OnCallersStream(CudaQueue::SharedStream& own, const CallersStream& callers)
      : stream_(*in_this_context(own)), waits_(!callers.is_given), scope_(CudaQueue(own)) {
    with_opencv_errors([&] { stream_.use_callers_stream(callers.handle); });
  }
  OnCallersStream(const OnCallersStream&) = delete;
  OnCallersStream& operator=(const OnCallersStream&) = delete;
  ~OnCallersStream() {
    if (has_ended_) return;
    backend().queue()->finish();
    try {
      stream_.leave_stream();
    } catch (const cuda::Error&) {  // Its call is throwing already.
    }
  }

  void end() {
    if (waits_) backend().finish();
    with_opencv_errors([&] { stream_.leave_stream(); });
    has_ended_ = true;
  }

 private:
  static const CudaQueue::SharedStream& in_this_context(CudaQueue::SharedStream& own) {
    if (!own || own->context() != cuda::current_context())
      own = with_opencv_errors([] { return std::make_shared<cuda::Stream>(cuda::Stream::Kind::kDefault); });
    return own;
  }

  cuda::Stream& stream_;
  bool waits_;
  bool has_ended_ = false;
  BorrowedQueue scope_;
};

// Gives a frame what it can work on: the memory of a GpuMat as a UMat of CUDA's, and for a UMat of the
// caller's a Mat.
class CudaArrays {
 public:
  cv::_InputArray input(cv::InputArray given) {
    if (given.isGpuMat())
      return kept(on_device_, view_of(*static_cast<const cv::cuda::GpuMat*>(given.getObj())));
    if (given.isUMat()) return kept(on_host_, copy_with_parent(given));
    return given;
  }
  cv::_OutputArray output(cv::OutputArray wanted) {
    if (wanted.isGpuMat()) {
      cv::UMat& view = kept(on_device_, view_of(wanted.getGpuMatRef()));
      outputs_.push_back({wanted, view, &view, nullptr});
      return view;
    }
    if (!wanted.isUMat()) return wanted;
    cv::Mat& copy = kept(on_host_, cv::Mat());
    wanted.copyTo(copy);
    outputs_.push_back({wanted, cv::UMat(), nullptr, &copy});
    return copy;
  }

  // After the frame. A GpuMat that had the right shape has its pixels already.
  void deliver() {
    for (const Output& output : outputs_) {
      if (output.on_host != nullptr) {
        stack_planes(*output.on_host);
        copy_to_caller(*output.on_host, output.wanted);
      } else if (output.on_device->u != output.as_given.u) {
        stack_planes(*output.on_device);
        deliver(*output.on_device, output.wanted);
      }
    }
  }

 private:
  struct Output {
    cv::_OutputArray wanted;
    cv::UMat as_given;
    cv::UMat* on_device;
    cv::Mat* on_host;
  };

  template <class Image>
  static Image& kept(std::deque<Image>& images, const Image& image) {
    images.push_back(image);
    return images.back();
  }

  // Its place in a parent of its own type and step. Returns false if it has no such parent, as one that is
  // reshaped from a part of a larger buffer may not.
  static bool find_parent(const cv::cuda::GpuMat& image, cv::Size& parent, cv::Point& corner) {
    if (image.data < image.datastart || image.data >= image.dataend) return false;
    image.locateROI(parent, corner);
    // Before OpenCV 4.6, the padding of rows that it has allocated counts as the parent's pixels.
    if (CV_VERSION_MAJOR == 4 && CV_VERSION_MINOR < 6 && image.refcount != nullptr) {
      if (corner != cv::Point() || parent.height != image.rows)
        CV_Error(cv::Error::StsNotImplemented, "a ROI of a GpuMat needs OpenCV 4.6; pass a clone");
      return false;
    }
    return parent.width * image.elemSize() <= image.step &&
           image.datastart + corner.y * image.step + corner.x * image.elemSize() == image.data;
  }

  static cv::UMat view_of(const cv::cuda::GpuMat& image) {
    cv::UMat view;
    if (image.empty()) return on_device(view);
    cv::Size parent;
    cv::Point corner;
    if (!find_parent(image, parent, corner))
      return CudaAllocator::borrow(image.data, image.size(), image.type(), image.step);
    return CudaAllocator::borrow(image.datastart, parent, image.type(),
                                 image.step)(cv::Rect(corner, image.size()));
  }

  static void deliver(const cv::UMat& result, cv::OutputArray wanted) {
    if (result.empty()) return wanted.release();
    cv::cuda::GpuMat& image = wanted.getGpuMatRef();
    try {
      if (image.size() != result.size() || image.type() != result.type())
        wanted.create(result.size(), result.type());
    } catch (const cv::Exception& error) {
      CV_Error(error.code,
               cv::format("an output GpuMat must be %dx%d %s, and OpenCV cannot make it so: %s", result.cols,
                          result.rows, cv::typeToString(result.type()).c_str(), error.err.c_str()));
    }
    cv::UMat target = view_of(image);
    result.copyTo(target);
  }

  std::deque<cv::UMat> on_device_;
  std::deque<cv::Mat> on_host_;
  std::vector<Output> outputs_;
};

}  // namespace runtime
}  // namespace tapibench
