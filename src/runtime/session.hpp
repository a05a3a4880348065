#pragma once

// What an exported class keeps between calls, and how a call's images reach its programs and come back.

#include "runtime/caller_values.hpp"
#include "runtime/opencv_device.hpp"

namespace tapibench {
namespace runtime {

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

inline bool has_device(bool with_doubles) {
  if (!cv::ocl::useOpenCL()) return false;
  const cv::ocl::Device& device = cv::ocl::Device::getDefault();
  return device.endianLittle() && (!with_doubles || device.isExtensionSupported("cl_khr_fp64"));
}

// A class has several programs of one pipeline: for its own sizes, for any, and for inputs that are ROIs. A
// call may use any of them, and finds the states as the call before left them.
class Session {
 public:
  explicit Session(const std::vector<Program>& programs) : device_(&held_) {
    for (const Program& program : programs) {
      require_device(program.needs_doubles);
      executors_.emplace_back(new OpenCvExecutor(program, device_));
    }
    context_ = cv::ocl::Context::getDefault();
  }

  void build_kernels(size_t program) {
    OpenCvExecutor& executor = *executors_[program];
    for (size_t launch = 0; launch < executor.program().launches.size(); ++launch) executor.build(launch);
  }

 private:
  friend class Frame;

  static void require_device(bool with_doubles) {
    if (!has_device(false))
      CV_Error(
          cv::Error::OpenCLInitError,
          "OpenCV is using no little-endian OpenCL device. Install a driver, name a device that is no GPU "
          "in OPENCV_OPENCL_DEVICE (such as :CPU:), or call reference() to run on the CPU");
    if (with_doubles && !has_device(true))
      CV_Error(cv::Error::OpenCLInitError,
               "this pipeline was exported on a device with double precision, which this one lacks. Run "
               "`tapibench export` again on this device, or with --device cpu");
  }

  HeldImages held_;  // It comes first, so that it takes the executors' images when they are destroyed.
  OpenCvDevice device_;
  cv::ocl::Context context_;
  std::vector<std::unique_ptr<OpenCvExecutor>> executors_;
  OpenCvExecutor* last_used_ = nullptr;  // Null until a call has succeeded at these sizes.
  std::vector<double> sides_;            // Those that the pipeline's sizes follow from.
};

// One call. Its functions are used in the order in which they stand here. However it ends, the caller's
// images are taken out of the program again.
class Frame {
 public:
  Frame(Session& session, size_t program)
      : session_(session), executor_(*session.executors_[program]), program_(executor_.program()) {
    Session::require_device(false);
    if (cv::ocl::Context::getDefault().ptr() != session.context_.ptr())
      CV_Error(cv::Error::OpenCLInitError,
               "this pipeline object was first used on another OpenCL context; make one for each");
    session.held_.begin_call();
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() {
    executor_.take_back_lent_images();
    // The Mat behind a getUMat may be freed as soon as the call returns, and no UMat of it may outlast it.
    if (std::any_of(callers_.begin(), callers_.end(), borrowed_address)) {
      for (int slot = 0; slot < static_cast<int>(program_.slots.size()); ++slot) {
        if (borrowed_address(executor_.image(slot)) != 0) executor_.drop_open_image(slot);
      }
      session_.held_.wait();
    } else {
      for (const cv::UMat& image : callers_) session_.held_.hold(image);
    }
  }

  void numbers(size_t input, const std::vector<double>& given) {
    executor_.set_numbers(program_.inputs[input].slot, given);
  }
  void matrix(size_t input, const cv::Mat& doubles) {
    numbers(input, std::vector<double>(doubles.begin<double>(), doubles.end<double>()));
    pictures_.push_back({input, doubles, cv::UMat()});
  }
  void image(size_t input, cv::InputArray given) {
    Picture picture{input, cv::Mat(), cv::UMat()};
    if (given.isUMat()) {
      picture.on_device = describe(input, given.getUMat(), is_roi(given));
      callers_.push_back(picture.on_device);
    } else {
      picture.on_host = describe(input, given.getMat(), is_roi(given));
    }
    pictures_.push_back(picture);
  }

  // Returns whether the states start anew, as they do at other `sides` than the last call's. Throws if OpenCV
  // would refuse the sizes or the numbers.
  bool begin(const std::vector<double>& sides) {
    if (sides != session_.sides_) session_.last_used_ = nullptr;
    session_.sides_ = sides;
    executor_.check_inputs();
    for (const Picture& picture : pictures_) {
      const Input& input = program_.inputs[picture.input];
      if (!input.needs_pixels) continue;
      if (picture.on_host.empty()) {
        executor_.share_or_copy(input.slot, picture.on_device);
      } else {
        upload(input.slot, picture.on_host);
      }
    }
    return session_.last_used_ == nullptr;
  }
  // Whether the constant and resident inputs must be uploaded: in the first call, and after a change of size
  // or program.
  bool needs_contents() const { return session_.last_used_ != &executor_; }
  void content(size_t input, const cv::Mat& pixels) { upload(program_.inputs[input].slot, pixels); }

  // What an output holds before the call, for a stage that keeps some of its pixels.
  void earlier_output(size_t input, cv::OutputArray wanted) {
    const int slot = program_.inputs[input].slot;
    if (!wanted.needed() || wanted.empty() || wanted.dims() > 2) return executor_.drop_open_image(slot);
    if (!wanted.isUMat()) return upload(slot, wanted.getMat());
    callers_.push_back(wanted.getUMat());
    executor_.share_or_copy(slot, callers_.back());
  }
  // Kernels write straight into it, unless it overlaps an input or an output that came before.
  void output(size_t index, cv::OutputArray wanted) {
    const Output& planned = program_.outputs[index];
    if (!planned.is_replaceable || !wanted.isUMat()) return;
    const int slot = planned.binding.slot;
    // Where the size varies, an output that has the right one from the call before is used again.
    if (executor_.has_fixed_size(slot)) {
      const Layout layout = executor_.layout(slot);
      wanted.create(layout.rows, layout.cols, opencv_type(layout.pixel));
    }
    if (wanted.empty() || wanted.dims() > 2) return;
    const cv::UMat image = wanted.getUMat();
    const auto overlaps = [&](const cv::UMat& other) { return overlap(other, image); };
    if (std::none_of(callers_.begin(), callers_.end(), overlaps)) executor_.lend(slot, image);
    callers_.push_back(image);
  }

  void run(const OpenCvExecutor::CallMaker& make_call) {
    if (needs_contents()) {
      allocate_ahead();
      executor_.restart();
      if (session_.last_used_ != nullptr) {
        executor_.take_over_from(*session_.last_used_);
      } else {
        executor_.run(0, program_.setup_steps, make_call);
      }
    }
    executor_.run(program_.setup_steps, program_.steps.size(), make_call);
  }

  // Copies a result out, unless it is there already.
  void deliver(size_t index, cv::OutputArray wanted) {
    if (!wanted.needed()) return;
    const cv::UMat result = executor_.image(program_.outputs[index].binding);
    if (wanted.isUMat() && !result.empty() && OpenCvDevice::is_same(wanted.getUMat(), result)) return;
    if (!wanted.isUMat()) session_.device_.transfers.reserve(result.total() * result.elemSize());
    session_.device_.transfers.download(result, wanted);
    if (wanted.isUMat() && !wanted.empty()) callers_.push_back(wanted.getUMat());
  }
  const std::vector<double>& output_numbers(size_t index) const {
    return executor_.numbers(program_.outputs[index].binding.slot);
  }
  // A call that has thrown does not get here, so the next one finds the states as they were, or sets up
  // again.
  void end() {
    executor_.advance_states();
    session_.last_used_ = &executor_;
  }

 private:
  struct Picture {
    size_t input;
    cv::Mat on_host;
    cv::UMat on_device;
  };

  // Gives the program an input's Geometry. Returns the image, with as much of its parent as may be read.
  template <class Image>
  Image describe(size_t input, Image image, bool has_parent) {
    const int margin = program_.inputs[input].margin;
    const cv::Size size = image.size();
    cv::Point corner;
    if (margin > 0 && has_parent) {
      cv::Size whole;
      image.locateROI(whole, corner);
      // Whole blocks of the parent's columns keep its alignment, so that a UMat needs no copy.
      const int left = std::max(corner.x - margin, 0) / kWidestBlock * kWidestBlock;
      const int right = (corner.x + size.width + margin + kWidestBlock - 1) / kWidestBlock * kWidestBlock;
      const int top = std::max(corner.y - margin, 0);
      image.adjustROI(corner.y - top, margin, corner.x - left, right - corner.x - size.width);
      corner -= cv::Point(left, top);
      if (std::max(image.cols, image.rows) > kLargestSide)
        OpenCvDevice::refuse(cv::format("a ROI's parent may have no side over %d", kLargestSide));
    }
    const int geometry[] = {size.width, size.height, corner.x, corner.y, image.cols, image.rows};
    numbers(input, std::vector<double>(std::begin(geometry), std::end(geometry)));
    return image;
  }

  // So that no later call allocates, whether it is given Mats or UMats, and however they are aligned.
  void allocate_ahead() {
    executor_.allocate_fixed_images();
    const auto reserve = [&](int slot) {
      if (slot >= 0 && executor_.has_fixed_size(slot))
        session_.device_.transfers.reserve(executor_.layout(slot).bytes());
    };
    for (const Input& input : program_.inputs) reserve(input.slot);
    for (const Output& output : program_.outputs) reserve(output.binding.slot);
  }

  void upload(int slot, const cv::Mat& pixels) {
    cv::UMat& target = executor_.fitted(slot);
    if (target.size() != pixels.size() || target.type() != pixels.type()) session_.device_.retire(target);
    session_.device_.transfers.reserve(pixels.total() * pixels.elemSize());
    session_.device_.transfers.upload(pixels, target);
    executor_.measure(slot);
  }

  Session& session_;
  OpenCvExecutor& executor_;
  const Program& program_;
  std::vector<Picture> pictures_;
  std::vector<cv::UMat> callers_;  // The caller's UMats that this call uses.
};

}  // namespace runtime
}  // namespace tapibench
