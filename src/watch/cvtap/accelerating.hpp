#pragma once

// Under `accelerate`, a wrapper hands its call to the plug-in.

#include <new>
#include <utility>

#include "watch/cvtap/intercepted.hpp"

namespace tapibench::cvtap {

/// Whether a call that starts now may be handed on.
bool is_accelerating();
/// Makes the call. `caller` is its wrapper's return address.
void give_to_plugin(Intercepted& call, const void* caller);

template <class Returns, class... Types, size_t... kIndex>
void invoke_with(Returns (*function)(Types...), const void* const* values, [[maybe_unused]] void* returned,
                 std::index_sequence<kIndex...> /*indices*/) {
  const auto call = [&] {
    return function(*static_cast<std::remove_reference_t<Types>*>(const_cast<void*>(values[kIndex]))...);
  };
  if constexpr (std::is_void_v<Returns>) {
    call();
  } else {
    new (returned) Returns(call());
  }
}

template <class Returns, class... Types>
Callee callee_of(Returns (*function)(Types...)) {
  const auto invoke = [](void* target, const void* const* values, void* returned) {
    invoke_with(reinterpret_cast<Returns (*)(Types...)>(target), values, returned,
                std::index_sequence_for<Types...>());
  };
  return {invoke, reinterpret_cast<void*>(function)};
}

template <class Returns>
constexpr Intercepted::Returns kind_of_returned() {
  if (std::is_void_v<Returns>) return Intercepted::Returns::kNothing;
  if (std::is_same_v<Returns, int>) return Intercepted::Returns::kInt;
  const bool is_doubles = std::is_same_v<Returns, double> || std::is_same_v<Returns, cv::Scalar> ||
                          std::is_same_v<Returns, cv::Moments>;
  return is_doubles ? Intercepted::Returns::kDoubles : Intercepted::Returns::kOther;
}

/// An overload that takes images as such, and not as arrays, hands its work to one that does.
template <class First, class... Others>
constexpr bool kTakesArrays = (std::is_base_of_v<cv::_InputArray, std::decay_t<First>> || ... ||
                               std::is_base_of_v<cv::_InputArray, std::decay_t<Others>>);

/// Makes a call through the plug-in. `on_mat` is as in Intercepted.
template <class Returns, class... Types, class OnMat, class... Given>
Returns accelerate(const char* function, const char* parameters, const void* caller,
                   Returns (*real)(Types...), OnMat on_mat, Given&... given) {
  if constexpr (std::is_reference_v<Returns> || !kTakesArrays<Types...>) {
    return real(given...);
  } else {
    using Held = std::conditional_t<std::is_void_v<Returns>, char, Returns>;
    static_assert(std::is_trivially_destructible_v<Held> && sizeof(Held) <= Intercepted::kMostReturnedBytes);
    const Argument arguments[] = {argument_of(given)...};
    const void* const values[] = {&given...};
    alignas(Held) char returned[sizeof(Held)];
    Intercepted call{function,        parameters,      sizeof...(given),  arguments,
                     values,          callee_of(real), callee_of(on_mat), kind_of_returned<Returns>(),
                     sizeof returned, returned};
    give_to_plugin(call, caller);
    if constexpr (!std::is_void_v<Returns>) return *std::launder(reinterpret_cast<Returns*>(returned));
  }
}

}  // namespace tapibench::cvtap
