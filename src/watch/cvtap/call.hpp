#pragma once

#include <functional>

#include "watch/cvtap/argument.hpp"
#include "watch/cvtap/sites.hpp"

namespace tapibench::cvtap {

/// Whether a call that starts now is the program's own, or does its work.
bool wants_call(const char* wrapped);

/// While recording, logs an image that the open call is taking, if that call has no wrapper.
void note_array(const cv::_InputArray& array);

/// Makes a call that is not logged, and counts the regions and the uses of `_InputArray::kind` that it shows.
uint64_t count_inner_calls(const std::function<void()>& call_opencv);

/// Between these two, all that the thread asks of OpenCV belongs to a call of Python's. `texts` are those of
/// a kSiteEvent.
std::pair<Site*, Reading> enter_script_call(std::string_view texts, bool is_inner);
void leave_script_call();

/// Logs a wrapped call's start, and its end however it ends. Calls within it belong to it.
class WrappedCall {
 public:
  WrappedCall(const Name& name, Argument* arguments, size_t count) noexcept;
  WrappedCall(const WrappedCall&) = delete;
  WrappedCall& operator=(const WrappedCall&) = delete;
  ~WrappedCall();

  /// It did not throw. `returned` may be null.
  void complete(const Argument* returned) noexcept;

 private:
  Argument* arguments_;
  size_t count_;
  Site* site_ = nullptr;
  End end_;
  bool is_inner_ = false;
  const char* outer_region_;
};

}  // namespace tapibench::cvtap
