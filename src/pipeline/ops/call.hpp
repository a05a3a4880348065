#pragma once

#include <memory>
#include <opencv2/core.hpp>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "pipeline/ops/op.hpp"

namespace tapibench::ops {

/// "640x480 8UC3", or "nothing".
std::string shape_of(const cv::Mat& image);
/// An array parameter's rows of numbers, in the depth that OpenCV wants for it.
cv::Mat literal(const Param& param, const Value& value);
/// An operand's polygons, whose numbers are x, y and the polygon's number for each corner.
helpers::Lists literal_contours(const Value& value);
/// Gives a value the numbers that its formulas come to now.
void compute(Value& value, bool whole, const NumbersOf& numbers_of);

/// Where an operand or a result lives during a call. One of the pointers is set, or none for cv::noArray().
struct Slot {
  cv::Mat* mat = nullptr;
  cv::UMat* umat = nullptr;
  const cv::Scalar* scalar = nullptr;
  helpers::Lists* lists = nullptr;

  template <class Image>
  Image& image() const {
    if constexpr (std::is_same_v<Image, cv::UMat>) {
      return *umat;
    } else {
      return *mat;
    }
  }
  cv::_InputArray input() const {
    if (umat != nullptr) return {*umat};
    if (mat != nullptr) return {*mat};
    if (lists != nullptr) return {lists->contours};
    return scalar != nullptr ? cv::_InputArray(*scalar) : cv::_InputArray();
  }
  cv::_InputOutputArray output() const {
    if (umat != nullptr) return {*umat};
    if (lists != nullptr) return {lists->contours};
    return mat != nullptr ? cv::_InputOutputArray(*mat) : cv::_InputOutputArray();
  }
};

/// What an op keeps from call to call.
struct Kept {
  std::shared_ptr<void> object;
  cv::RNG random;  ///< Stands in for the thread's, so that lanes which take turns draw the same numbers.
};

/// The objects that stages share, by their names.
using SharedObjects = std::map<std::string, Kept>;

/// What an op's body sees: its operands, results and parameters, the same for Mat and UMat.
class Call {
 public:
  Call(const Op& op, const std::vector<Value>& values) : arrays(values.size()), op_(&op), values_(&values) {}

  std::vector<Slot> operands;
  std::vector<Slot> results;
  std::vector<Slot> arrays;    ///< One for each parameter; set for those that are arrays.
  bool spare_results = false;  ///< The op may leave the last results unwritten.

  Kept kept;
  /// Other calls may set the object up otherwise, so each call repeats its settings.
  bool shares_object = false;

  /// Makes the call.
  void run();
  const Op& op() const { return *op_; }
  const Value& value(size_t param) const { return (*values_)[param]; }

  /// An optional operand or result that the stage leaves out is cv::noArray().
  cv::_InputArray in(size_t index = 0) const {
    return index < operands.size() ? operands[index].input() : Slot().input();
  }
  cv::_InputOutputArray out(size_t index = 0) const {
    return index < results.size() ? results[index].output() : Slot().output();
  }
  /// Gives `body` the first operand and result as two Mats or two UMats, for calls that take no InputArray.
  template <class Body>
  void on_images(Body body) const {
    operands[0].umat != nullptr ? body(*operands[0].umat, *results[0].umat)
                                : body(*operands[0].mat, *results[0].mat);
  }
  /// The operands that no other argument of `function` names, as a list. It lasts until the call ends.
  cv::_InputArray operand_list(const Function& function);
  cv::_InputOutputArray result_list();
  cv::_InputArray array(std::string_view name) const { return arrays[position(name)].input(); }

  const std::vector<double>& list(std::string_view name) const { return (*values_)[position(name)].numbers; }
  double real(std::string_view name) const { return list(name)[0]; }
  const std::string& text(std::string_view name) const { return (*values_)[position(name)].text; }
  int integer(std::string_view name) const { return element(name, 0); }
  bool flag(std::string_view name) const { return real(name) != 0; }
  cv::Size size(std::string_view name, size_t at = 0) const {
    return {element(name, at), element(name, at + 1)};
  }
  cv::Scalar scalar(std::string_view name) const { return cv::Scalar(cv::Vec4d(list(name).data())); }
  cv::Point point(std::string_view name) const { return {element(name, 0), element(name, 1)}; }

  /// Stores the numbers of an op that yields scalars.
  void give(const std::vector<double>& numbers, size_t index = 0) const;

 private:
  int element(std::string_view name, size_t index) const { return static_cast<int>(list(name)[index]); }
  size_t position(std::string_view name) const {
    const int found = op_->find(name);
    if (found < 0) throw std::logic_error(op_->name + " declares no parameter " + std::string(name));
    return static_cast<size_t>(found);
  }

  void bind();
  void prepare_object();
  void give_nothing() const;
  template <class Image>
  void take_results(std::vector<Image>& list);

  const Op* op_;
  const std::vector<Value>* values_;
  const Op* bound_ = nullptr;
  const Function* function_ = nullptr;
  std::vector<const Function*> repeated_setters_;  ///< Those that go before each call.
  std::vector<cv::Mat> mats_in_, mats_out_;
  std::vector<cv::UMat> umats_in_, umats_out_;
};

}  // namespace tapibench::ops
