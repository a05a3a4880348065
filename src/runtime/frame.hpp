#pragma once

// How one call's images reach a class's program, and come back.

#include "runtime/caller_values.hpp"
#include "runtime/session.hpp"

namespace tapibench {
namespace runtime {

// The bytes that an image spans: by their addresses, or else in one buffer of an OpenCL device's. Two UMats
// from one Mat have buffers of their own, on the same memory of the host's.
class Span {
 public:
  explicit Span(const cv::Mat& image) : Span(nullptr, reinterpret_cast<uintptr_t>(image.data), image) {}
  explicit Span(const cv::UMat& image)
      : Span(backend().address_of(image) == 0 ? image.u : nullptr, backend().address_of(image) + image.offset,
             image) {}

  // With all of a ROI's parent.
  static Span with_parent(const cv::Mat& image) {
    return {nullptr, reinterpret_cast<uintptr_t>(image.datastart),
            reinterpret_cast<uintptr_t>(image.dataend)};
  }
  static Span with_parent(const cv::UMat& image) {
    const uintptr_t start = backend().address_of(image);
    return {start == 0 ? image.u : nullptr, start, start + image.u->size};
  }

  bool overlaps(const Span& other) const {
    return buffer_ == other.buffer_ && start_ < other.end_ && other.start_ < end_;
  }

 private:
  template <class Image>
  Span(const cv::UMatData* buffer, uintptr_t start, const Image& image)
      : Span(buffer, start, start + image.step[0] * (image.rows - 1) + image.cols * image.elemSize()) {}
  Span(const cv::UMatData* buffer, uintptr_t start, uintptr_t end)
      : buffer_(buffer), start_(start), end_(end) {}

  const cv::UMatData* buffer_;
  uintptr_t start_;
  uintptr_t end_;
};

// A submitted frame's own images on the device. Other threads fill and empty them, while other frames run.
struct StagedImages {
  struct Crossing {
    cv::UMat on_device;
    cv::Mat on_host;  // Empty unless it crosses in this frame.
  };
  std::map<size_t, Crossing> inputs;
  std::map<size_t, Crossing> outputs;
};

// The memory of a frame from `allocate`, if the program's kernels can use it where it lies. Otherwise null.
inline PinnedMemory* memory_to_use_in_place(const cv::Mat& image, const Program& program) {
  PinnedMemory* const memory = PinnedFrames::memory_of(image);
  // The host may not touch it while the device has it.
  const auto is_made_on_host = [&](const Step& step) {
    return step.kind == Step::Kind::kCall && program.calls[step.index].on_host;
  };
  if (memory == nullptr || !backend().shares_memory() ||
      std::any_of(program.steps.begin() + program.setup_steps, program.steps.end(), is_made_on_host))
    return nullptr;
  return memory->part_under(image).empty() ? nullptr : memory;
}

// One call. Its functions are used in the order in which they stand here. However it ends, the caller's
// images are taken out of the program again.
class Frame {
 public:
  // Only a frame that was submitted has `staged` images.
  Frame(Session& session, size_t program, StagedImages* staged)
      : session_(session),
        executor_(*session.executors_[program]),
        program_(executor_.program()),
        slots_(executor_.slots()),
        staged_(staged) {
    session.require_own_context();
    session.held_.begin_call();
    session.device_.transfers.is_streaming = staged != nullptr;
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() {
    slots_.take_back_lent_images();
    // The Mat behind a getUMat may be freed as soon as the call returns, and no UMat of it may outlast it.
    if (!unmapped_.empty() || std::any_of(callers_.begin(), callers_.end(), borrowed_address)) {
      for (int slot = 0; slot < static_cast<int>(program_.slots.size()); ++slot) {
        if (borrowed_address(slots_.storage(slot)) != 0) slots_.drop_open_image(slot);
      }
      session_.held_.wait();
    } else {
      for (const cv::UMat& image : callers_) session_.held_.hold(image);
    }
    try {
      map_frames();
    } catch (const cv::Exception&) {  // Only a call that is throwing already has any left.
    }
  }

  void numbers(size_t input, const std::vector<double>& given) {
    slots_.values.set_numbers(program_.inputs[input].slot, given);
  }
  void matrix(size_t input, const cv::Mat& doubles) {
    numbers(input, std::vector<double>(doubles.begin<double>(), doubles.end<double>()));
    pictures_.push_back({input, doubles, cv::UMat()});
  }
  void image(size_t input, cv::InputArray given) {
    if (program_.inputs[input].margin > 0 && is_reshaped_roi(given))
      return image(input, copy_with_parent(given));
    Picture picture{input, cv::Mat(), cv::UMat()};
    if (given.isUMat()) {
      picture.on_device = describe(input, given.getUMat(), is_roi(given));
      callers_.push_back(picture.on_device);
      spans_.emplace_back(picture.on_device);
    } else {
      picture.on_host = describe(input, given.getMat(), is_roi(given));
      spans_.emplace_back(picture.on_host);
      const bool is_uploaded = staged_ != nullptr && !staged_->inputs[input].on_host.empty();
      if (is_uploaded) picture.on_device = staged_->inputs[input].on_device;
    }
    pictures_.push_back(picture);
  }

  // Returns whether the states start anew, as they do at other `sides` than the last call's. Throws if OpenCV
  // would refuse the sizes or the numbers.
  bool begin(const std::vector<double>& sides) {
    if (sides != session_.sides_) session_.last_used_ = nullptr;
    session_.sides_ = sides;
    slots_.check_inputs();
    for (const Picture& picture : pictures_) {
      if (program_.inputs[picture.input].needs_pixels) give(program_.inputs[picture.input].slot, picture);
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
    if (!wanted.needed() || wanted.empty() || wanted.dims() > 2) return slots_.drop_open_image(slot);
    if (!wanted.isUMat()) {
      const cv::UMat where_it_lies = in_place(wanted.getMat());
      return where_it_lies.empty() ? upload(slot, wanted.getMat()) : slots_.copy_into(slot, where_it_lies);
    }
    callers_.push_back(wanted.getUMat());
    spans_.emplace_back(callers_.back());
    slots_.share_or_copy(slot, callers_.back());
  }
  // The program writes straight into it where it can, unless it overlaps an input or an output that came
  // before.
  void output(size_t index, cv::OutputArray wanted) {
    const Output& planned = program_.outputs[index];
    const int slot = planned.binding.slot;
    // An output that is an input is taken from the device, since delivering another may overwrite the
    // caller's.
    if (slot >= 0 && slots_.is_lent_on_host(slot)) slots_.for_changing(slot);
    if (!planned.is_replaceable || !(wanted.isUMat() || wanted.isMat())) return;
    // Where the size varies, an output that has the right one from the call before is used again.
    if (slots_.has_fixed_size(slot)) {
      const Layout layout = slots_.layout(slot);
      create_if_free(wanted, cv::Size(layout.cols, layout.rows), opencv_type(layout.pixel));
    }
    if (wanted.empty() || wanted.dims() > 2) return;
    if (wanted.isMat()) return output_on_host(index, wanted.getMat());
    callers_.push_back(wanted.getUMat());
    if (claim(Span(callers_.back()))) slots_.lend(slot, callers_.back());
  }

  void run(const OpenCvExecutor::CallMaker& make_call) {
    if (needs_contents()) {
      executor_.restart();
      reserve_transfers();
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
    const Binding& binding = program_.outputs[index].binding;
    if (!wanted.needed()) return;
    if (binding.slot >= 0 && slots_.is_on_host(binding.slot) && !wanted.isUMat())
      return copy_to_caller(slots_.host_image(binding), wanted);
    const cv::UMat result = slots_.image(binding);
    if (wanted.isUMat() && !result.empty() && OpenCvDevice::is_same(wanted.getUMat(), result)) return;
    if (wanted.isMat() && !result.empty() && create_if_free(wanted, result.size(), result.type()) &&
        deliver_on_device(index, result, wanted.getMat()))
      return;
    session_.device_.transfers.download(result, wanted);
    if (wanted.isUMat() && !wanted.empty()) callers_.push_back(wanted.getUMat());
  }
  const std::vector<double>& output_numbers(size_t index) const {
    return slots_.values.numbers(program_.outputs[index].binding.slot);
  }
  // A call that has thrown does not get here, so the next one finds the states as they were, or sets up
  // again.
  void end() {
    if (!unmapped_.empty()) {
      slots_.take_back_lent_images();
      map_frames();
    }
    backend().flush();
    executor_.advance_states();
    session_.last_used_ = &executor_;
  }

 private:
  // An input, on either side or on both.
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

  // Empty unless it is a frame from `allocate` that kernels can use where it lies. It is theirs until the
  // call ends.
  cv::UMat in_place(const cv::Mat& image) {
    PinnedMemory* const memory = memory_to_use_in_place(image, program_);
    if (memory == nullptr) return cv::UMat();
    memory->unmap();
    unmapped_.push_back(image);
    return memory->part_under(image);
  }

  void map_frames() {
    while (!unmapped_.empty()) {
      const cv::Mat frame = unmapped_.back();
      unmapped_.pop_back();
      if (!PinnedFrames::memory_of(frame)->map())
        CV_Error(
            cv::Error::OpenCLApiCallError,
            "the driver has moved a frame from allocate(), which must not be used again; use ordinary Mats");
    }
  }

  // What is only on the host is uploaded when a kernel first reads it.
  void give(int slot, const Picture& picture) {
    const cv::UMat where_it_lies = in_place(picture.on_host);
    if (!where_it_lies.empty()) return slots_.share_or_copy(slot, where_it_lies);
    if (!picture.on_device.empty()) slots_.share_or_copy(slot, picture.on_device);
    if (!picture.on_host.empty()) slots_.share_on_host(slot, picture.on_host, !picture.on_device.empty());
  }

  // Notes that the call uses these bytes. Returns false if it does already.
  bool claim(const Span& span) {
    const bool is_free =
        std::none_of(spans_.begin(), spans_.end(), [&](const Span& other) { return other.overlaps(span); });
    spans_.push_back(span);
    return is_free;
  }

  void output_on_host(size_t index, const cv::Mat& wanted) {
    const Output& planned = program_.outputs[index];
    const bool is_free = claim(Span(wanted));
    if (planned.is_made_on_host) {
      if (is_free) slots_.lend_on_host(planned.binding.slot, wanted);
      return;
    }
    const cv::UMat where_it_lies = in_place(wanted);
    if (!where_it_lies.empty()) {
      if (is_free) slots_.lend(planned.binding.slot, where_it_lies);
    } else if (staged_ != nullptr) {
      on_device(staged_->outputs[index].on_device).create(wanted.size(), wanted.type());
      slots_.lend(planned.binding.slot, staged_->outputs[index].on_device);
    }
  }

  // Leaves a result in the memory that a Mat shares with the device, or where it will be downloaded from
  // later. Returns false if it is to be downloaded now.
  bool deliver_on_device(size_t index, const cv::UMat& result, const cv::Mat& wanted) {
    cv::UMat target = in_place(wanted);
    if (target.empty() && staged_ == nullptr) return false;
    if (target.empty()) {
      StagedImages::Crossing& crossing = staged_->outputs[index];
      on_device(crossing.on_device).create(result.size(), result.type());
      crossing.on_host = wanted;
      target = crossing.on_device;
    }
    if (!OpenCvDevice::is_same(result, target)) result.copyTo(target);
    return true;
  }

  // So that no later call allocates, whether it is given Mats or UMats.
  void reserve_transfers() {
    const auto reserve = [&](int slot) {
      if (slot >= 0 && slots_.has_fixed_size(slot))
        session_.device_.transfers.reserve(slots_.layout(slot).bytes());
    };
    for (const Input& input : program_.inputs) reserve(input.slot);
    for (const Output& output : program_.outputs) reserve(output.binding.slot);
  }

  void upload(int slot, const cv::Mat& pixels) {
    session_.device_.upload(pixels, slots_.for_overwriting(slot));
    slots_.measure(slot);
  }

  Session& session_;
  OpenCvExecutor& executor_;
  const Program& program_;
  OpenCvSlots& slots_;
  StagedImages* staged_;
  std::vector<Picture> pictures_;
  std::vector<cv::UMat> callers_;  // The caller's UMats that this call uses.
  std::vector<Span> spans_;        // Of all the caller's images that it uses.
  std::vector<cv::Mat> unmapped_;  // The frames from `allocate` that the device has for now.
};

}  // namespace runtime
}  // namespace tapibench
