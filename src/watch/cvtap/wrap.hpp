#pragma once

// What the wrappers are made of.

#include <atomic>

#include "watch/cvtap/call.hpp"
#include "watch/cvtap/runtime.hpp"

/// Declares `real`, the function that the enclosing wrapper stands in for. A member's has `this` first.
#define TAPIBENCH_FIND_REAL(returns, parameters)                                              \
  static std::atomic<void*> address{nullptr};                                                 \
  if (address == nullptr) address = tapibench::cvtap::find_real(__builtin_return_address(0)); \
  const auto real = reinterpret_cast<returns(*) parameters>(address.load())

namespace tapibench::cvtap {

// A result is made in its caller's place. A copy would need OpenCV's constructors, which may not be linked.
template <class Returns, class... Types, class... Given>
Returns call_and_log(const Name& name, Returns (*real)(Types...), Given&... given) {
  Argument arguments[] = {argument_of(given)..., {}};
  WrappedCall call(name, arguments, sizeof...(given));
  Returns result = real(given...);
  const Argument returned = argument_of(result);
  call.complete(&returned);
  return result;
}

template <class... Types, class... Given>
void call_and_log(const Name& name, void (*real)(Types...), Given&... given) {
  Argument arguments[] = {argument_of(given)..., {}};
  WrappedCall call(name, arguments, sizeof...(given));
  real(given...);
  call.complete(nullptr);
}

/// Calls `real`, and logs the call if it is the program's own.
template <class Returns, class... Types, class... Given>
Returns watch(const char* function, const char* parameters, Returns (*real)(Types...), Given&... given) {
  if (!wants_call(function)) return real(given...);
  return call_and_log({function, parameters}, real, given...);
}

/// The same for a call that is logged with other arguments than it has.
template <size_t kCount, class Real>
void watch_as(const char* function, const char* parameters, std::array<Argument, kCount> arguments,
              Real real) {
  if (!wants_call(function)) return real();
  WrappedCall call({function, parameters}, arguments.data(), kCount);
  real();
  call.complete(nullptr);
}

/// Puts `wrapper` in the place of a virtual method for the object's whole class, and the method in
/// `original`. `member` is the bytes of a pointer to that method.
void replace_method(const void* object, const void* member, void* wrapper, std::atomic<void*>& original);

}  // namespace tapibench::cvtap
