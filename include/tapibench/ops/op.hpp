#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tapibench/ops/param.hpp"

namespace tapibench::ops {

class Call;

/// How far rounding can move an op's output between two correct implementations.
struct Tolerance {
  /// What a floating-point error is relative to.
  enum class Scale {
    kElement,  ///< The element itself: each is computed alone.
    kOutput,   ///< The largest output: terms are summed, and may cancel.
    kData,     ///< The largest input or output: terms may cancel in the whole output, as on a flat image.
    kTotal,    ///< The sum of the inputs' magnitudes: all of them are added up.
  };
  double steps = 0;  ///< On integer outputs.
  double relative = 0;
  Scale scale = Scale::kElement;
  /// How many elements may differ by any amount, as a share of those on the image's perimeter.
  double perimeter_share = 0;
  bool exact_on_integers = false;  ///< Integers are only added, so nothing is rounded.
};

/// What an op's output is, which decides how it is held and compared.
enum class Yields {
  kImage,
  kView,      ///< Part of its first input, sharing the pixels.
  kPlanes,    ///< An image for each channel of its input.
  kScalars,   ///< A few numbers, on the host.
  kExtremes,  ///< Scalars: minimum, maximum, and a place of each. Any place that holds the value will do.
  kPoints,    ///< A list whose order does not matter.
};

/// A rule of OpenCV's that spans parameters or operands. It only explains a call that OpenCV has refused, so
/// it cannot bar what another version accepts.
struct Need {
  const char* text;  ///< Follows "needs".
  bool (*holds)(const Call&);
};

/// The declaration of one OpenCV call. Validation, `tapibench ops` and the reference page derive from it.
struct Op {
  using Body = void (*)(Call&);

  std::string name;
  std::string summary;
  std::string group;
  std::vector<std::string> operands{"src"};  ///< What `in` lists, in OpenCV's order.
  size_t required_operands = 1;
  bool takes_scalars = false;  ///< A number or a list of numbers may stand for an operand.
  std::vector<Param> params;
  Yields yields = Yields::kImage;
  std::vector<std::string> results{"dst"};  ///< What `out` may list; the first is required.
  bool reads_result = false;      ///< The output's old content matters, as it does whenever a mask is given.
  bool masks_input = false;       ///< Its mask picks what is read, so the output is still written whole.
  bool reads_neighbours = false;  ///< An output pixel depends on other pixels, so in place it can race.
  bool one_number = false;        ///< It gives a double, and not a Scalar with a number for each channel.
  std::vector<Need> needs;
  Tolerance tolerance;
  Body body = nullptr;  ///< One body for Mat and UMat.
  /// The same call as C++, if it is not cv::NAME(operands, results, parameters). In braces stand the names of
  /// those; `ins` and `outs` for all of them, the latter as pointers; and `kept` for a cv::Ptr<cv::Algorithm>
  /// that lasts. Other functions come from the compiler's support/plain_calls.hpp.
  std::string cpp;

  Op(std::string op_name, std::string op_summary);
  Op& reading(std::vector<std::string> names, size_t optional = 0);
  Op& or_scalars();
  Op& with(std::vector<Param> list);
  Op& yielding(Yields what, std::vector<std::string> names);
  Op& yielding_number(std::string result);
  Op& needing(const Need& need);
  Op& updating();
  Op& masking_input();
  Op& from_neighbours();
  Op& within(const Tolerance& allowed);
  Op& written(std::string text);
  Op calls(Body function);

  /// The position of a parameter, or -1.
  int find(std::string_view param) const;
  /// The keys of a resolved stage that can name buffers which it reads.
  std::vector<std::string> buffer_keys() const;
};

const std::vector<Op>& catalogue();
/// The op of this name, in any letter case, or null.
const Op* find_op(std::string_view name);
std::vector<std::string> op_names();

}  // namespace tapibench::ops
