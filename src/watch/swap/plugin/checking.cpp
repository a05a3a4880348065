#include "watch/swap/plugin/checking.hpp"

#include <map>

#include "result/checks/difference.hpp"
#include "runtime/caller_values.hpp"
#include "watch/swap/plugin/pinned_mats.hpp"

namespace tapibench::accelerate {

namespace {

/// All of the image that this one is a part of.
Image whole_of(Image image) {
  constexpr int kFar = runtime::kLargestSide;
  if (!image.mat.empty()) image.mat.adjustROI(kFar, kFar, kFar, kFar);
  if (!image.umat.empty()) image.umat.adjustROI(kFar, kFar, kFar, kFar);
  return image;
}

/// The program's call, made on copies of its images. A copy is a ROI where its image is, and an output is an
/// input where the program's is. Each way to make it gives one Mat for each of the answer's outputs, which of
/// a ROI is the whole parent.
class CallOnCopies {
 public:
  enum class Side { kOnMat, kAsWritten };

  /// `images` has the pixels, for each value.
  CallOnCopies(const LiveCall& call, const Answer& answer, std::vector<Image> images, Side side)
      : call_(call),
        answer_(answer),
        side_(side),
        copies_(images.size()),
        arguments_(call.intercepted.values, call.intercepted.values + call.intercepted.count) {
    const Values& values = call.values();
    for (size_t i = 0; i < values.size(); ++i) {
      const bool is_umat = values[i].form == Value::Form::kUMat && side == Side::kAsWritten;
      if (values[i].is_image() && !values[i].same_as) copies_[i] = copy_of(images[i], is_umat);
    }
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i].same_as) copies_[i] = copies_[*values[i].same_as];
    }
    before_ = copies_;
    for (size_t i = 0; i < values.size(); ++i) substitute(i);
  }

  /// As the program gave them, until the call is made.
  const std::vector<Image>& copies() const { return copies_; }

  /// Throws what OpenCV does.
  std::vector<cv::Mat> make_with_opencv() {
    const cvtap::Intercepted& made = call_.intercepted;
    std::vector<double> returned(cvtap::Intercepted::kMostReturnedBytes / sizeof(double));
    (side_ == Side::kOnMat ? made.on_mat : made.own)(arguments_.data(), returned.data());
    std::vector<cv::Mat> results;
    for (const Answer::Output& output : answer_.outputs)
      results.push_back(output.value ? image_of(output) : cv::Mat(numbers_of(returned), true));
    return results;
  }

  std::vector<cv::Mat> make_with(StandIn& stand_in, const std::vector<cv::Mat>& expected) {
    Results results = fresh_results(answer_, call_.values());
    for (size_t i = 0; i < expected.size(); ++i) {
      const std::optional<size_t> value = answer_.outputs[i].value;
      if (!value || !call_.values()[*value].is_image()) continue;
      results.images[i] = copies_[*value];
      if (!is_read(*value)) spoil(results.images[i]);
    }
    stand_in.run(call_, copies_, results);
    std::vector<cv::Mat> fetched;
    for (size_t i = 0; i < expected.size(); ++i) {
      if (!answer_.outputs[i].value) results.numbers.resize(expected[i].total());
      fetched.push_back(answer_.outputs[i].value ? whole_of(results.images[i]).fetch()
                                                 : cv::Mat(results.numbers, true));
    }
    return fetched;
  }

  /// Whether it gave an output new storage, though the old had the right shape. Kernels would write the old.
  bool has_replaced_storage() const {
    for (size_t i = 0; i < copies_.size(); ++i) {
      const cv::Mat& before = before_[i].mat;
      const cv::Mat& after = copies_[owner_of(i)].mat;
      if (call_.values()[i].is_written && before.size() == after.size() && before.type() == after.type() &&
          before.data != after.data)
        return true;
    }
    return false;
  }

 private:
  /// What stands for an argument that is a list, or a pointer to numbers.
  struct Holder {
    std::vector<cv::Mat> mats;
    std::vector<cv::UMat> umats;
    double number = 0;
    cv::Point point;
    void* pointer = nullptr;
    cv::_InputOutputArray array;
  };

  static Image copy_of(Image& original, bool is_umat) {
    if (original.array().empty()) return {{}, {}, is_umat};
    const cv::Mat pixels = runtime::copy_with_parent(original.array());
    if (!is_umat) return {pixels};
    cv::Size whole;
    cv::Point corner;
    pixels.locateROI(whole, corner);
    cv::UMat parent;
    whole_of({pixels}).mat.copyTo(parent);
    return {{}, parent(cv::Rect(corner, pixels.size())), true};
  }

  /// Whether the kernels use what an output holds before the call.
  bool is_read(size_t output) const {
    const auto takes_it = [&](const Answer::Input& input) { return input.value == output; };
    return call_.values()[output].same_as ||
           std::any_of(answer_.inputs.begin(), answer_.inputs.end(), takes_it);
  }

  /// So that kernels which write nothing cannot pass on what the frame before has left there.
  static void spoil(Image& output) {
    if (!output.array().empty()) result::wrong_everywhere(output.fetch()).copyTo(output.array());
  }

  /// Where the program gives one object as an input and as an output, so does this call.
  size_t owner_of(size_t value) const {
    const std::optional<size_t> input = call_.values()[value].same_as;
    return input && call_.object_of(*input) == call_.object_of(value) ? *input : value;
  }

  void substitute(size_t index) {
    using Array = cv::_InputArray;
    using Is = cvtap::Argument::Is;
    const Value& value = call_.values()[index];
    const cvtap::Argument& given = call_.intercepted.arguments[value.argument];
    const void*& argument = arguments_[value.argument];
    Holder& holder = holders_[value.argument];
    if (value.form == Value::Form::kPointer) {
      holder.pointer = given.is == Is::kDoubleAt ? static_cast<void*>(&holder.number) : &holder.point;
      argument = &holder.pointer;
    }
    if (call_.object_of(index) == nullptr) return;
    Image& copy = copies_[owner_of(index)];
    const bool is_umat = copy.is_umat || (value.form == Value::Form::kUMats && side_ == Side::kAsWritten);
    void* const image = is_umat ? static_cast<void*>(&copy.umat) : &copy.mat;
    argument = image;
    if (given.is != Is::kArray) return;
    const int flags = static_cast<const Array*>(given.at)->getFlags();
    const int kind = flags & Array::KIND_MASK;
    const int other_flags = flags & ~Array::KIND_MASK;
    argument = &holder.array;
    if (kind == Array::MAT || kind == Array::UMAT) {
      if (!is_umat && copy.mat.empty() && value.type) copy.mat.create(0, 0, *value.type);
      holder.array = {other_flags | (is_umat ? Array::UMAT : Array::MAT), image};
    } else if (is_umat) {
      if (!value.is_written) holder.umats.push_back(copy.umat);
      holder.array = {other_flags | Array::STD_VECTOR_UMAT, &holder.umats};
    } else {
      if (!value.is_written) holder.mats.push_back(copy.mat);
      holder.array = {other_flags | Array::STD_VECTOR_MAT, &holder.mats};
    }
  }

  cv::Mat image_of(const Answer::Output& output) {
    const Value& value = call_.values()[*output.value];
    if (value.is_image()) return whole_of(copies_[owner_of(*output.value)]).fetch();
    const Holder& list = holders_[value.argument];
    if (output.item < list.umats.size()) return Image{{}, list.umats[output.item], true}.fetch();
    return output.item < list.mats.size() ? list.mats[output.item] : cv::Mat();
  }

  std::vector<double> numbers_of(std::vector<double> returned) {
    using Returns = cvtap::Intercepted::Returns;
    const cvtap::Intercepted& made = call_.intercepted;
    int whole = 0;
    std::memcpy(&whole, returned.data(), sizeof whole);
    if (made.returns == Returns::kInt) return {static_cast<double>(whole)};
    returned.resize(made.returns == Returns::kDoubles ? made.returned_bytes / sizeof(double) : 0);
    for (const auto& [argument, holder] : holders_) {
      if (holder.pointer == &holder.number) returned.push_back(holder.number);
      if (holder.pointer == &holder.point)
        returned.insert(returned.end(), {1.0 * holder.point.x, 1.0 * holder.point.y});
    }
    return returned;
  }

  const LiveCall& call_;
  const Answer& answer_;
  Side side_;
  std::vector<Image> copies_;  ///< By value.
  std::vector<Image> before_;  ///< Their headers before the call.
  std::vector<const void*> arguments_;
  std::map<size_t, Holder> holders_;  ///< By argument.
};

std::optional<std::string> first_difference(const std::vector<cv::Mat>& expected,
                                            const std::vector<cv::Mat>& actual,
                                            const result::Allowance& allowance) {
  for (size_t i = 0; i < expected.size(); ++i) {
    const result::Check check = result::compare_elements(expected[i], actual[i], allowance);
    if (check.status == result::Match::kMismatch) return check.detail.value_or("other pixels");
  }
  return std::nullopt;
}

}  // namespace

Checked check(const LiveCall& call, const Answer& answer, StandIn& stand_in, bool tries_umat) {
  using Side = CallOnCopies::Side;
  const PinnedMats::Bypass bypass;
  // The others copy the first, since another thread may be writing the program's images.
  CallOnCopies on_mat(call, answer, call.images(), Side::kOnMat);
  CallOnCopies for_kernels(call, answer, on_mat.copies(), Side::kAsWritten);
  std::optional<CallOnCopies> on_umat;
  if (tries_umat) on_umat.emplace(call, answer, on_mat.copies(), Side::kAsWritten);

  Checked checked;
  result::Allowance of_op{answer.tolerance};
  for (size_t i = call.values().size(); i-- > 0;) {  // The first operand has the last word.
    const Value& value = call.values()[i];
    if (!value.is_picture() || !value.is_read || value.rows == 0) continue;
    of_op.note_operand(on_mat.copies()[i].mat);
    checked.is_flat = result::is_featureless(on_mat.copies()[i].mat);
  }
  const std::vector<cv::Mat> expected = on_mat.make_with_opencv();
  if (answer.outputs[0].value && result::is_featureless(expected[0])) checked.is_flat = true;
  checked.difference = first_difference(expected, for_kernels.make_with(stand_in, expected),
                                        answer.is_exact ? result::Allowance{} : of_op);
  if (!checked.difference && on_mat.has_replaced_storage())
    checked.difference = "the output's own storage, where Mat's call makes new";
  try {
    checked.umat_differs = on_umat && first_difference(expected, on_umat->make_with_opencv(), of_op);
  } catch (const cv::Exception&) {
    checked.umat_differs = true;
  }
  return checked;
}

}  // namespace tapibench::accelerate
