#pragma once

// What a caller holds of a frame that is in flight.

#include <cstdio>
#include <deque>
#include <future>
#include <mutex>
#include <opencv2/core/ocl.hpp>

#include "runtime/frame.hpp"

namespace tapibench {
namespace runtime {

// A caller's image, kept alive while its frame is in flight.
class HeldInput {
 public:
  explicit HeldInput(cv::InputArray given) {
    if (given.isUMat()) {
      on_device_ = given.getUMat();
    } else {
      on_host_ = given.isMat() ? given.getMat() : given.getMat().clone();
    }
  }
  cv::_InputArray array() const {
    return on_device_.empty() ? cv::_InputArray(on_host_) : cv::_InputArray(on_device_);
  }
  const cv::Mat& on_host() const { return on_host_; }

 private:
  cv::Mat on_host_;
  cv::UMat on_device_;
};

// The same for an output. The frame writes its pixels, but only `deliver` touches the caller's own Mat or
// UMat, and only if the frame had to give it another shape.
class HeldOutput {
 public:
  explicit HeldOutput(cv::OutputArray wanted) : wanted_(wanted) {
    if (wanted.isUMat()) on_device_ = device_before_ = wanted.getUMatRef();
    if (wanted.isMat()) on_host_ = host_before_ = wanted.getMatRef();
    if (!wanted.isUMat() && !wanted.isMat() && wanted.needed()) on_host_ = wanted.getMat().clone();
  }
  cv::_OutputArray array() {
    if (wanted_.isUMat()) return {wanted_.getFlags(), &on_device_};
    if (wanted_.isMat()) return {wanted_.getFlags(), &on_host_};
    return wanted_.needed() ? cv::_OutputArray(on_host_) : cv::_OutputArray();
  }
  // Whether that is the caller's variable for this output, and is still as it was.
  bool is_for(cv::InputArray variable) const {
    if (variable.getObj() == nullptr || variable.getObj() != wanted_.getObj()) return false;
    if (variable.isUMat()) return variable.getUMat().u == device_before_.u;
    return !variable.isMat() || variable.getMat().data == host_before_.data;
  }
  void deliver() const {
    if (wanted_.isUMat()) {
      if (on_device_.u != device_before_.u || on_device_.dims != device_before_.dims)
        wanted_.getUMatRef() = on_device_;
    } else if (wanted_.isMat()) {
      if (on_host_.data != host_before_.data || on_host_.dims != host_before_.dims)
        wanted_.getMatRef() = on_host_;
    } else if (wanted_.needed()) {
      copy_to_caller(on_host_, wanted_);
    }
  }

 private:
  cv::_OutputArray wanted_;
  cv::Mat on_host_;
  cv::Mat host_before_;
  cv::UMat on_device_;
  cv::UMat device_before_;
};

// The images of one submitted frame. Each function gives what the frame is to be called with in the caller's
// place.
class HeldCall {
 public:
  cv::_InputArray input(size_t index, cv::InputArray given) {
    refuse_gpu_mat(given, "submit");
    // The frame runs on another queue than the one that may still be writing this.
    if (given.isUMat()) cv::ocl::finish();
    // A stage may read a ROI's parent.
    if (has_span(given))
      read_.push_back(given.isMat() ? Span::with_parent(given.getMat()) : Span::with_parent(given.getUMat()));
    return inputs_.emplace(index, HeldInput(given)).first->second.array();
  }
  // A matrix argument is copied, as the other arguments are.
  cv::_InputArray matrix(cv::InputArray given) {
    matrices_.push_back(given.getMat().clone());
    return matrices_.back();
  }
  cv::_OutputArray output(cv::OutputArray wanted) {
    refuse_gpu_mat(wanted, "submit");
    if (wanted.isUMat()) cv::ocl::finish();
    if (has_span(wanted)) written_.push_back(wanted.isMat() ? Span(wanted.getMat()) : Span(wanted.getUMat()));
    outputs_.emplace_back(wanted);
    return outputs_.back().array();
  }

  const std::map<size_t, HeldInput>& inputs() const { return inputs_; }
  const std::vector<Span>& written() const { return written_; }
  bool touches(const std::vector<Span>& spans) const {
    const auto is_among_them = [&](const Span& own) {
      return std::any_of(spans.begin(), spans.end(), [&](const Span& other) { return other.overlaps(own); });
    };
    return std::any_of(read_.begin(), read_.end(), is_among_them) ||
           std::any_of(written_.begin(), written_.end(), is_among_them);
  }
  bool delivers_to(cv::InputArray variable) const {
    return std::any_of(outputs_.begin(), outputs_.end(),
                       [&](const HeldOutput& output) { return output.is_for(variable); });
  }
  // Only the first call counts. It may be the job's, or on another thread the stream's.
  void deliver() {
    const std::lock_guard<std::mutex> lock(delivering_);
    if (is_delivered_) return;
    for (const HeldOutput& output : outputs_) output.deliver();
    is_delivered_ = true;
  }

 private:
  static bool has_span(cv::InputArray image) {
    return (image.isMat() || image.isUMat()) && !image.empty() && image.dims() <= 2;
  }

  std::mutex delivering_;
  bool is_delivered_ = false;
  std::vector<Span> read_;
  std::vector<Span> written_;
  std::map<size_t, HeldInput> inputs_;
  std::deque<cv::Mat> matrices_;
  std::deque<HeldOutput> outputs_;
};

// A frame that was submitted. It may outlive the object that it was submitted to.
class Job {
 public:
  Job() = default;
  Job(std::shared_ptr<HeldCall> call, std::shared_future<void> done)
      : call_(std::move(call)), done_(std::move(done)) {}
  Job(Job&&) = default;
  Job& operator=(Job&& other) noexcept {
    finish();
    call_ = std::move(other.call_);
    done_ = std::move(other.done_);
    return *this;
  }
  ~Job() { finish(); }

  // Returns once the outputs are there. The first time, it throws what the frame has thrown.
  void wait() {
    const std::shared_ptr<HeldCall> call = std::move(call_);
    if (!call) return;
    done_.get();
    call->deliver();
  }

 private:
  // A destructor cannot throw, and an error must not pass in silence.
  void finish() noexcept {
    try {
      wait();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "A frame failed, and its job was dropped without a wait(): %s\n", error.what());
    }
  }

  std::shared_ptr<HeldCall> call_;
  std::shared_future<void> done_;
};

}  // namespace runtime
}  // namespace tapibench
