#pragma once

#include <limits>
#include <string>
#include <vector>

#include "pipeline/ops/formula.hpp"

namespace tapibench::ops {

/// A family of OpenCV constants: one of `choices`, combined by `|` with any of `flags`.
struct EnumSet {
  struct Entry {
    std::string name;  ///< With its prefix. Of several names for a value, the first is the one shown.
    int value;
  };
  std::vector<Entry> choices;
  std::vector<Entry> flags;
  std::string scope;           ///< The class that they are members of, if any.
  bool is_of_helpers = false;  ///< They are tapibench's own, and not OpenCV's.
};

enum class Kind {
  kInt,
  kReal,
  kBool,
  kSize,
  kPoint,
  kPlace,  ///< A point that may lie between pixels.
  kRect,
  kScalar,  ///< Up to four numbers; those left out are 0, as in cv::Scalar.
  kList,    ///< Any count of numbers.
  kEnum,
  kDepth,     ///< An element depth, or -1 for the input's.
  kType,      ///< A depth and a count of channels.
  kCriteria,  ///< A cv::TermCriteria: its type, count and epsilon.
  kText,
  kFile,          ///< The text is an absolute path.
  kKernelValues,  ///< The arguments of a user's kernel. The text lists their types.
  kMatrix,        ///< A buffer's name, or rows of numbers. It stays on the host, where OpenCV reads it.
  kTransform,     ///< Like kMatrix, but a literal is in double precision.
  kMask,          ///< Like kMatrix, but 8-bit and on the device.
  kElement,       ///< Like kMatrix, but 8-bit; or {shape, ksize} for getStructuringElement.
  kImage,         ///< A buffer's name. It is on the device.
};

/// One parameter of an op, under OpenCV's name.
struct Param {
  enum class Parity { kAny, kOdd, kOddOrAuto };

  std::string name;
  Kind kind = Kind::kInt;
  /// The default, as a pipeline would write it; "none" for OpenCV's empty array; empty if it is required.
  std::string default_value;
  const EnumSet* names = nullptr;
  /// Whether the op takes this one of `names`. The rest are read all the same, and left for OpenCV to refuse,
  /// since another version may take them.
  bool (*takes)(const EnumSet::Entry&) = nullptr;
  /// These bound each of the value's numbers.
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  Parity parity = Parity::kAny;  ///< kOddOrAuto admits 0 and -1 too, which have meanings in OpenCV.
  bool is_fixed = false;         ///< It shapes the output or makes an object, so no stage may compute it.
  bool can_be_set = false;       ///< Though it is fixed, an argument may give it anew in each call.
  bool is_constant = false;      ///< The signature has it, but a pipeline always gets its default.
  bool is_in_pixels = false;  ///< It is a place or a length in the picture, which a stage's `places` scales.

  Param(std::string param_name, Kind param_kind, std::string default_text = {});
  Param(std::string param_name, const EnumSet& set, std::string default_text = {});
  Param within(double least, double most = std::numeric_limits<double>::infinity()) const;
  Param odd() const;
  Param fixed() const;
  Param settable() const;
  Param constant() const;
  Param in_pixels(bool is = true) const;
  Param taking(bool (*test)(const EnumSet::Entry&)) const;
  Param odd_or_auto() const;

  bool required() const { return default_value.empty(); }
  bool is_array() const { return kind >= Kind::kMatrix; }
  bool is_on_device() const { return kind == Kind::kMask || kind == Kind::kImage; }
  bool is_whole() const { return kind == Kind::kInt || kind == Kind::kPoint || kind == Kind::kRect; }
  bool can_be_computed() const {
    return !is_fixed && (is_whole() || kind == Kind::kReal || kind == Kind::kPlace || kind == Kind::kScalar);
  }
  /// Whether it gives the size of the neighbourhood that an op reads around each pixel.
  bool is_window() const;
  /// Whether it is a window, its anchor or a count of iterations, for which kernels are written.
  bool sets_work() const;
  bool can_be_argument() const { return (can_be_computed() || can_be_set) && !sets_work(); }
};

/// The value of a parameter, or one operand of a call. With no buffer and no numbers, it is "none".
struct Value {
  std::vector<double> numbers;
  int rows = 0;     ///< Of a literal matrix.
  int buffer = -1;  ///< The pipeline's buffer that holds the value, if one does.
  std::string text;
  std::vector<Formula> formulas;  ///< One for each number, if an earlier stage computes any of them.

  bool is_none() const { return buffer < 0 && numbers.empty() && text.empty(); }
};

/// "8U", "32F" and so on. Numeric type codes differ between OpenCV versions, so only names are stored.
std::string depth_name(int depth);
/// "8UC3" and so on.
std::string type_name(int type);
bool is_float(int depth);
/// The depths that a pipeline may name.
const std::vector<int>& depths();

}  // namespace tapibench::ops
