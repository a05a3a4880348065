#pragma once

#include "watch/swap/swap.hpp"

namespace tapibench::accelerate {

/// A call that the program is making, read from its C++ arguments.
class LiveCall {
 public:
  /// Unless it `takes_tiny_images`, a call on no more pixels than a filter's kernel may have is hindered.
  LiveCall(const cvtap::Intercepted& call, bool takes_tiny_images);

  const cvtap::Intercepted& intercepted;
  const Values& values() const { return values_; }
  /// Why kernels cannot stand in for this very call; null if they may.
  const char* hindrance() const { return hindrance_; }
  /// Of its largest image.
  double pixels() const { return pixels_; }

  /// The Mat, the UMat or the list that the program gave for a value; null for any other.
  void* object_of(size_t value) const { return objects_[value]; }
  /// A header for each value.
  std::vector<Image> images() const;
  /// Headers for what the program gave as its outputs. Those stay as they are until `deliver`.
  Results destinations(const Answer& answer) const;
  /// Throws, and changes no header, if an output may not take the shape of its result.
  void deliver(const Answer& answer, Results& results) const;

 private:
  Value& add(size_t argument, Value::Form form, void* object);
  void add_array(size_t argument);
  template <class MatOrUMat>
  void add_image(size_t argument, MatOrUMat& image, int array_flags);
  template <class MatOrUMat>
  void add_list(size_t argument, std::vector<MatOrUMat>& list, int array_flags);
  void add_small_array(size_t argument, const cv::_InputArray& array);
  void read_contents();
  void relate_values();
  void require_fit(const Answer& answer, Results& results) const;
  void store_numbers(std::vector<double> numbers) const;

  Values values_;
  std::array<void*, Freedom::kMostValues> objects_;
  const char* hindrance_ = nullptr;
  double pixels_ = 0;
};

}  // namespace tapibench::accelerate
