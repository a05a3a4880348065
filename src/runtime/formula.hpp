#pragma once

// Arithmetic as data. A program's sizes, its kernels' numbers and its tables are formulas over the numbers
// that each call brings. The compiler folds its constants with the same `apply`.

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <stdexcept>

namespace tapibench {
namespace runtime {

enum class Type { kInt, kFloat, kBool, kDouble };

enum class Opcode {
  // These have no arithmetic of their own. Only the first three occur in a program's formulas.
  kConstant,
  kNumber,    // One of the numbers that the host holds for a value, such as an argument or an image's width.
  kVariable,  // A coordinate, or a loop's counter.
  kRead,      // A channel of a func's pixel.
  kWindow,    // The sum, the least or the greatest of a run of such reads.
  kFold,      // The index that a border puts in the place of one outside the image.
  kLoad,      // Memory at a byte address.
  kLane,      // One element of a vector.
  kGather,    // A vector of the elements at as many addresses.
  kShuffle,   // A vector of the elements of two others.
  kSeries,    // A vector of constants.
  kUsually,   // As kSelect, but the third operand is seldom taken, and is computed only then.
  // Two operands.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,     // Integers must not be negative.
  kRemainder,  // Of such integers.
  kMin,
  kMax,
  kShiftRight,  // By a constant. It keeps the sign.
  kAnd,
  kOr,
  kXor,
  kLess,
  kLessEqual,
  kEqual,
  kPow,
  // Three operands.
  kSelect,
  kFma,  // Of floats.
  // One operand.
  kAbs,
  kSqrt,
  kFloor,
  kNearest,  // The nearest whole number, in the same type. A half goes to the even one.
  kRound,    // The same as an integer, which saturates. NaN gives 0.
  kToFloat,
  kToDouble,
  kAsFloat,  // The same 32 bits, in the other type.
  kAsInt,
};

inline bool is_arithmetic(Opcode code) { return code >= Opcode::kAdd; }

template <class To, class From>
To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From), "both types have one size");
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

inline double nearest_int(double value) {
  if (std::isnan(value)) return 0;
  return std::nearbyint(std::min<double>(std::max<double>(value, INT_MIN), INT_MAX));
}

// The result before it is rounded to a float or wrapped to 32 bits. `type` is the result's.
inline double exact_result(Opcode code, Type type, double a, double b, double c) {
  const auto whole = [](double value) { return static_cast<int64_t>(value); };
  switch (code) {
    case Opcode::kAdd:
      return a + b;
    case Opcode::kSubtract:
      return a - b;
    case Opcode::kMultiply:
      return type == Type::kInt ? static_cast<uint32_t>(whole(a) * whole(b)) : a * b;
    case Opcode::kDivide:
      if (type != Type::kInt) return a / b;
      return b == 0 ? 0 : std::floor(a / b);
    case Opcode::kRemainder:
      return b == 0 ? 0 : std::fmod(a, b);
    case Opcode::kMin:
      return b < a || std::isnan(a) ? b : a;
    case Opcode::kMax:
      return b > a || std::isnan(a) ? b : a;
    case Opcode::kShiftRight:
      return static_cast<double>(whole(a) >> (whole(b) & 31));
    case Opcode::kAnd:
      return static_cast<double>(whole(a) & whole(b));
    case Opcode::kOr:
      return static_cast<double>(whole(a) | whole(b));
    case Opcode::kXor:
      return static_cast<double>(whole(a) ^ whole(b));
    case Opcode::kLess:
      return a < b ? 1 : 0;
    case Opcode::kLessEqual:
      return a <= b ? 1 : 0;
    case Opcode::kEqual:
      return a == b ? 1 : 0;
    case Opcode::kPow:
      return std::pow(a, b);
    case Opcode::kSelect:
      return a != 0 ? b : c;
    case Opcode::kFma:
      return std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
    case Opcode::kAbs:
      return std::abs(a);
    case Opcode::kSqrt:
      return std::sqrt(a);
    case Opcode::kFloor:
      return std::floor(a);
    case Opcode::kNearest:
      return std::nearbyint(a);
    case Opcode::kRound:
      return nearest_int(a);
    case Opcode::kToFloat:
    case Opcode::kToDouble:
      return a;
    case Opcode::kAsFloat:
      return same_bits<float>(static_cast<int32_t>(a));
    case Opcode::kAsInt:
      return same_bits<int32_t>(static_cast<float>(a));
    default:
      throw std::logic_error("this opcode has no arithmetic of its own");
  }
}

// What an opcode gives. A double holds a value of any type.
inline double apply(Opcode code, Type type, double a, double b, double c) {
  const double exact = exact_result(code, type, a, b, c);
  if (type == Type::kFloat) return static_cast<float>(exact);
  if (type == Type::kInt) return static_cast<int32_t>(static_cast<int64_t>(exact));
  return exact;
}

// One operation. A program lists its formulas so that each comes after its operands.
struct Formula {
  Opcode code = Opcode::kConstant;
  Type type = Type::kInt;
  int a = -1;
  int b = -1;
  int c = -1;
  double constant = 0;
  int slot = -1;    // Of a kNumber.
  int element = 0;  // Which of that slot's numbers it is. Of a kVariable: 0 for x, and 1 for y.

  template <class Visit>
  void fields(Visit& visit) {
    visit.choice(code, Opcode::kAsInt).choice(type, Type::kDouble);
    visit.operand(a).operand(b).operand(c).plain(constant).slot_or_none(slot).plain(element);
  }
};

}  // namespace runtime
}  // namespace tapibench
