#pragma once

// Turns a signature, as signature_macros.hpp has it written, into an op's body.

#include <optional>
#include <type_traits>
#include <utility>

#include "pipeline/ops/call.hpp"
#include "pipeline/ops/geometry_helpers.hpp"
#include "pipeline/ops/helpers.hpp"
#include "pipeline/ops/signature_macros.hpp"

namespace tapibench::ops {

// Signatures are written as inside OpenCV's namespace.
using cv::DMatch, cv::InputArray, cv::InputArrayOfArrays, cv::InputOutputArray, cv::InputOutputArrayOfArrays,
    cv::KeyPoint, cv::Mat, cv::Moments, cv::OutputArray, cv::OutputArrayOfArrays, cv::Point, cv::Point2f,
    cv::Rect, cv::RotatedRect, cv::Scalar, cv::Size, cv::String, cv::TermCriteria;
using helpers::Contours, helpers::Neighbours, helpers::loaded, helpers::people_detector;

/// An input array, and what it may point into.
struct HeldInput {
  cv::_InputArray array;
  std::optional<std::vector<cv::Point>> contour;

  operator cv::_InputArray() const {
    return contour ? cv::_InputArray(*contour) : array;
  }  // NOLINT(google-explicit-constructor)
};

HeldInput input_for(Call& call, const Function& function, const Function::Argument& argument);
cv::_InputOutputArray output_for(Call& call, const Function::Argument& argument);
helpers::Lists& lists_for(Call& call, const Function::Argument& argument);
/// Stores what a function has returned, if the stage has a buffer for it.
void give_returned(Call& call, const std::vector<double>& numbers);

template <class Type>
decltype(auto) argument_for(Call& call, const Function& function, const Function::Argument& argument) {
  using Plain = std::decay_t<Type>;
  if constexpr (std::is_same_v<Plain, cv::_InputArray>) {
    return input_for(call, function, argument);
  } else if constexpr (std::is_base_of_v<cv::_OutputArray, Plain>) {
    return output_for(call, argument);
  } else if constexpr (std::is_same_v<Plain, std::vector<Rect>>) {
    return (lists_for(call, argument).rects);
  } else if constexpr (std::is_same_v<Plain, std::vector<KeyPoint>>) {
    return (lists_for(call, argument).key_points);
  } else if constexpr (std::is_same_v<Plain, std::vector<DMatch>>) {
    return (lists_for(call, argument).matches);
  } else if constexpr (std::is_same_v<Plain, Contours>) {
    return (lists_for(call, argument).contours);
  } else if constexpr (std::is_same_v<Plain, Neighbours>) {
    return (lists_for(call, argument).neighbours = {});  // OpenCV adds to what it is given.
  } else if constexpr (std::is_same_v<Plain, String>) {
    return (call.value(argument.index).text);
  } else {
    const std::vector<double>& numbers = call.value(argument.index).numbers;
    const auto whole = [&](size_t i) { return static_cast<int>(numbers[i]); };
    if constexpr (std::is_floating_point_v<Plain>) {
      return static_cast<Plain>(numbers[0]);
    } else if constexpr (std::is_integral_v<Plain> || std::is_enum_v<Plain>) {
      return static_cast<Plain>(whole(0));
    } else if constexpr (std::is_same_v<Plain, Scalar>) {
      return numbers.empty() ? cv::morphologyDefaultBorderValue() : Scalar(cv::Vec4d(numbers.data()));
    } else if constexpr (std::is_same_v<Plain, Rect>) {
      return Rect(whole(0), whole(1), whole(2), whole(3));
    } else if constexpr (std::is_same_v<Plain, TermCriteria>) {
      return TermCriteria(whole(0), whole(1), numbers[2]);
    } else if constexpr (std::is_same_v<Plain, Point2f>) {
      return Point2f(cv::Point2d(numbers[0], numbers[1]));
    } else if constexpr (std::is_same_v<Plain, Point> || std::is_same_v<Plain, Size>) {
      return Plain(whole(0), whole(1));
    } else {
      return helpers::as<typename Plain::value_type>(numbers);
    }
  }
}

/// Gives `member` the image that a member function is called on, and stores what it returns.
template <class Member>
void on_subject(Call& call, Member member) {
  const auto on = [&](auto& image) {
    using Image = std::decay_t<decltype(image)>;
    if constexpr (std::is_same_v<decltype(member(image)), double>) {
      call.give({member(image)});
    } else if constexpr (std::is_void_v<decltype(member(image))>) {
      member(image);
    } else {
      call.results[0].image<Image>() = member(image);
    }
  };
  const Slot& subject = call.op().changed_operand() == 0 ? call.results[0] : call.operands[0];
  subject.umat != nullptr ? on(*subject.umat) : on(*subject.mat);
}

template <class Signature>
struct Binder;

template <class Returns, class... Types>
struct Binder<Returns(Types...)> {
  template <class Target>
  static void call(Call& call, const Function& function, Target target) {
    const auto run = [&] { return with(call, function, target, std::index_sequence_for<Types...>()); };
    if constexpr (std::is_void_v<Returns>) {
      run();
    } else if constexpr (std::is_same_v<Returns, Mat>) {
      run().copyTo(call.out());
    } else if constexpr (std::is_same_v<Returns, Scalar>) {
      give_returned(call, helpers::numbers_of(run(), call.in().channels()));
    } else {
      give_returned(call, helpers::numbers_of(run()));
    }
  }

 private:
  // Each argument gets exactly its declared type, which picks the overload.
  template <class Target, size_t... kIndex>
  static auto with([[maybe_unused]] Call& call, [[maybe_unused]] const Function& function, Target target,
                   std::index_sequence<kIndex...> /*indices*/) {
    return [&](Types... values) {
      return target(values...);
    }(argument_for<Types>(call, function, function.arguments[kIndex])...);
  }
};

}  // namespace tapibench::ops
