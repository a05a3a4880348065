#include "watch/swap/plugin/checking.hpp"

#include <deque>

#include "result/checks/difference.hpp"
#include "runtime/caller_values.hpp"

namespace tapibench::accelerate {

namespace {

/// The program's call, made on copies of its images. A copy is a ROI where its image is, and an output is an
/// input where the program's is.
class CallOnCopies {
 public:
  enum class Side { kOnMat, kAsWritten };

  CallOnCopies(const LiveCall& call, const Answer& answer, Side side)
      : call_(call),
        answer_(answer),
        side_(side),
        originals_(call.images()),
        copies_(originals_.size()),
        arguments_(call.intercepted.values, call.intercepted.values + call.intercepted.count) {
    const Values& values = call.values();
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i].is_image() && !values[i].same_as) copies_[i] = copy_of(originals_[i], values[i].is_roi);
    }
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i].same_as) copies_[i] = copies_[*values[i].same_as];
    }
    before_ = copies_;
    for (size_t i = 0; i < values.size(); ++i) substitute(i);
  }

  /// Its inputs, until it is made.
  const std::vector<Image>& copies() const { return copies_; }

  /// Gives one Mat for each of the answer's outputs. Throws what OpenCV does.
  std::vector<cv::Mat> make() {
    const cvtap::Intercepted& made = call_.intercepted;
    std::vector<double> returned(cvtap::Intercepted::kMostReturnedBytes / sizeof(double));
    (side_ == Side::kOnMat ? made.on_mat : made.own)(arguments_.data(), returned.data());
    std::vector<cv::Mat> results;
    for (const Answer::Output& output : answer_.outputs)
      results.push_back(output.value ? image_of(output) : cv::Mat(numbers_of(returned), true));
    return results;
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

  Image copy_of(Image& original, bool with_parent) const {
    Image copy;
    copy.is_umat = original.is_umat && side_ == Side::kAsWritten;
    if (original.array().empty()) return copy;
    const cv::Mat pixels =
        with_parent ? runtime::copy_with_parent(original.array()) : original.fetch().clone();
    if (!copy.is_umat) return {pixels};
    cv::Size whole;
    cv::Point corner;
    pixels.locateROI(whole, corner);
    cv::Mat(whole, pixels.type(), const_cast<uchar*>(pixels.datastart)).copyTo(copy.umat);
    copy.umat = copy.umat(cv::Rect(corner, pixels.size()));
    return copy;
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
    if (value.form == Value::Form::kPlaceForNumbers) {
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
    if (value.is_image()) return copies_[owner_of(*output.value)].fetch();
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
  std::vector<Image> originals_;  ///< With the next two, by value.
  std::vector<Image> copies_;
  std::vector<Image> before_;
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

std::vector<cv::Mat> results_of_kernels(const LiveCall& call, const Answer& answer, Swap& swap,
                                        const std::vector<cv::Mat>& expected) {
  std::vector<Image> images = call.images();
  Results results = fresh_results(answer, call.values());
  // So that kernels which write nothing cannot pass on what an earlier image has left there.
  for (size_t i = 0; i < expected.size(); ++i) {
    if (answer.outputs[i].value && !expected[i].empty())
      result::wrong_everywhere(expected[i]).copyTo(results.images[i].array());
  }
  swap.run(call.values(), images, results);
  std::vector<cv::Mat> fetched;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (!answer.outputs[i].value) results.numbers.resize(expected[i].total());
    fetched.push_back(answer.outputs[i].value ? results.images[i].fetch() : cv::Mat(results.numbers, true));
  }
  return fetched;
}

}  // namespace

Checked check(const LiveCall& call, const Answer& answer, Swap& swap, bool tries_umat) {
  Checked checked;
  CallOnCopies on_mat(call, answer, CallOnCopies::Side::kOnMat);
  result::Allowance of_op{answer.tolerance};
  for (size_t i = call.values().size(); i-- > 0;) {  // The first operand has the last word.
    const Value& value = call.values()[i];
    if (!value.is_picture() || !value.is_read || value.rows == 0) continue;
    of_op.note_operand(on_mat.copies()[i].mat);
    checked.is_flat = result::is_featureless(on_mat.copies()[i].mat);
  }
  std::vector<cv::Mat> expected;
  try {
    expected = on_mat.make();
  } catch (const std::exception&) {
    return {true};
  }
  if (answer.outputs[0].value && result::is_featureless(expected[0])) checked.is_flat = true;
  checked.difference = first_difference(expected, results_of_kernels(call, answer, swap, expected),
                                        answer.is_exact ? result::Allowance{} : of_op);
  if (!checked.difference && on_mat.has_replaced_storage())
    checked.difference = "the output's own storage, where Mat's call makes new";
  try {
    if (tries_umat)
      checked.umat_differs =
          first_difference(expected, CallOnCopies(call, answer, CallOnCopies::Side::kAsWritten).make(), of_op)
              .has_value();
  } catch (const cv::Exception&) {
    checked.umat_differs = true;
  }
  return checked;
}

}  // namespace tapibench::accelerate
