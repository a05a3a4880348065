#pragma once

// The compiler's expressions. One language serves for pixels, sizes and parameters, so a size or a number
// that is known folds into the code, and one that is not becomes an argument of the kernel.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <unordered_map>
#include <variant>
#include <vector>

#include "runtime/formula.hpp"

namespace tapibench::compiler {

using runtime::Opcode;
using runtime::Type;

constexpr int kMostLanes = 16;  ///< Of a vector in OpenCL.

/// What a value can be. A float that may be NaN has infinite bounds.
struct Range {
  double low = 0;
  double high = 0;

  static Range all(Type type);
  /// The least range that holds both.
  Range with(const Range& other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
  bool within(double least, double most) const { return low >= least && high <= most; }
};

/// How often a value changes. All but the last are uniform: the host computes them for a whole launch.
enum class Varies { kNever, kWithSize, kWithCall, kWithPixel };

// What a node needs besides its operands. There is one of these for each opcode without arithmetic.

/// A number on the host. `source` is the value that it belongs to.
struct Number {
  int source = 0;
  int element = 0;
};
struct Variable {
  int id = 0;
};
/// A func's channel at the operands x and y. As a window, it combines `count` pixels from there on.
struct Read {
  int func = 0;
  int channel = 0;
  Opcode combine = Opcode::kAdd;
  int count = 1;
  int axis = 0;
  int stride = 0;
};
/// The operands are an index and a size. The index lies at most `before` and `after` outside the image.
struct Fold {
  int border = 0;  ///< OpenCV's type.
  int before = 0;
  int after = 0;
};
/// What memory holds at an address.
enum class Element { kUint8, kUint16, kInt16, kInt32, kFloat32 };
int bytes_of(Element element);
/// A load's operand is a byte's address. If the vector may reach outside its row, that is the row's start,
/// and two more follow: the index of its first element, and the row's length. A gather's operands are an
/// address, and a vector of distances from there, in bytes.
struct Load {
  int memory = 0;
  Element element = Element::kInt32;
  int alignment = 0;  ///< In bytes, if it is less than the vector's size.
};
struct Lane {
  int index = 0;
};
/// The numbers of a kShuffle or a kSeries, by their place in KernelCode::patterns.
struct Pattern {
  int id = 0;
};

struct Node {
  Opcode code = Opcode::kConstant;
  Type type = Type::kInt;
  std::variant<std::monostate, Number, Variable, Read, Fold, Load, Lane, Pattern> detail;
  Range range;
  int lanes = 1;  ///< Over 1 for a vector.
  Varies varies = Varies::kWithPixel;
  double typical = 0;  ///< If it is uniform: its value in the call that schedules are chosen for.
  bool wraps = false;  ///< An integer that may overflow.
  std::array<int, 3> in{-1, -1, -1};  ///< Operands, which come earlier in the pool.

  template <class Detail>
  const Detail& as() const {
    return std::get<Detail>(detail);
  }
};

class ExprPool;

/// A node of a pool, or a constant, which needs none. Making one simplifies it.
class Expr {
 public:
  Expr(int value = 0) : constant_(value) {}
  Expr(float value) : type_(Type::kFloat), constant_(value) {}
  Expr(Type type, double value) : type_(type), constant_(value) {}
  Expr(double) = delete;  ///< Its precision must be spelled out, by `real` or `float64`.
  Expr(ExprPool& pool, int id);

  bool is_constant() const { return pool_ == nullptr; }
  bool is(double value) const { return is_constant() && constant_ == value; }
  bool is_float() const { return type_ == Type::kFloat; }
  bool is_uniform() const { return varies() != Varies::kWithPixel; }
  int lanes() const { return is_constant() ? 1 : node().lanes; }
  double constant() const { return constant_; }
  double typical() const { return is_constant() ? constant_ : node().typical; }
  Type type() const { return type_; }
  Range range() const;
  Varies varies() const { return is_constant() ? Varies::kNever : node().varies; }
  ExprPool* pool() const { return pool_; }
  int id() const { return id_; }
  bool has(Opcode code) const { return !is_constant() && node().code == code; }
  const Node& node() const;
  Expr operand(size_t index) const { return {*pool_, node().in.at(index)}; }
  std::vector<Expr> operands() const;

 private:
  ExprPool* pool_ = nullptr;
  int id_ = -1;
  Type type_ = Type::kInt;
  double constant_ = 0;
};

/// An expression for each channel.
using Pixel = std::vector<Expr>;

/// Holds each distinct node once, so that equal expressions are shared. Only reading it is thread-safe.
class ExprPool {
 public:
  const Node& operator[](int id) const { return nodes_[id]; }
  int size() const { return static_cast<int>(nodes_.size()); }
  /// The node's id. A constant gets one now.
  int id_of(const Expr& value);
  /// Adds a node as it is. An integer that can have only one value comes back as that constant.
  Expr add(Node node, const std::vector<Expr>& operands = {});
  Expr variable(int id, Range range, Type type = Type::kInt, int lanes = 1);
  Expr number(Number which, Type type, Range range, Varies varies, double typical);

 private:
  using Key = std::array<int64_t, 14>;
  struct Hash {
    size_t operator()(const Key& key) const;
  };
  int intern(const Node& node);

  // A deque would be slower to index; so a reference to a node lasts only until the next is added.
  std::vector<Node> nodes_;
  std::unordered_map<Key, int, Hash> ids_;
};

/// Whether two expressions of one pool are equal by construction.
inline bool is_same(const Expr& a, const Expr& b) { return a.id() == b.id() && a.constant() == b.constant(); }

/// scale * variable + offset.
struct Linear {
  Expr variable;
  int scale = 1;
  int offset = 0;

  int variable_id() const { return variable.node().as<Variable>().id; }
};
std::optional<Linear> linear_form(const Expr& value);

/// Any opcode with arithmetic. Operands have one type, but for kSelect's condition. Beside a vector, a scalar
/// stands for the same value in every lane.
Expr make(Opcode code, Expr a, Expr b = {}, Expr c = {});
int operand_count(Opcode code);
inline bool is_comparison(Opcode code) {
  return code == Opcode::kLess || code == Opcode::kLessEqual || code == Opcode::kEqual;
}

inline Expr operator+(const Expr& a, const Expr& b) { return make(Opcode::kAdd, a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return make(Opcode::kSubtract, a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return make(Opcode::kMultiply, a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return make(Opcode::kDivide, a, b); }
inline Expr operator%(const Expr& a, const Expr& b) { return make(Opcode::kRemainder, a, b); }
inline Expr operator>>(const Expr& a, int bits) { return make(Opcode::kShiftRight, a, bits); }
inline Expr operator&(const Expr& a, const Expr& b) { return make(Opcode::kAnd, a, b); }
inline Expr operator|(const Expr& a, const Expr& b) { return make(Opcode::kOr, a, b); }
inline Expr operator^(const Expr& a, const Expr& b) { return make(Opcode::kXor, a, b); }
inline Expr operator<(const Expr& a, const Expr& b) { return make(Opcode::kLess, a, b); }
inline Expr operator>(const Expr& a, const Expr& b) { return b < a; }
inline Expr operator<=(const Expr& a, const Expr& b) { return make(Opcode::kLessEqual, a, b); }
inline Expr operator>=(const Expr& a, const Expr& b) { return b <= a; }
inline Expr equal(const Expr& a, const Expr& b) { return make(Opcode::kEqual, a, b); }
inline Expr select(const Expr& holds, const Expr& a, const Expr& b) {
  return make(Opcode::kSelect, holds, a, b);
}
inline Expr min(const Expr& a, const Expr& b) { return make(Opcode::kMin, a, b); }
inline Expr max(const Expr& a, const Expr& b) { return make(Opcode::kMax, a, b); }
inline Expr clamp(const Expr& a, const Expr& least, const Expr& most) { return min(max(a, least), most); }
inline Expr abs(const Expr& a) { return make(Opcode::kAbs, a); }
inline Expr sqrt(const Expr& a) { return make(Opcode::kSqrt, a); }
inline Expr floor(const Expr& a) { return make(Opcode::kFloor, a); }
inline Expr fma(const Expr& a, const Expr& b, const Expr& c) { return make(Opcode::kFma, a, b, c); }
inline Expr to_float(const Expr& a) { return a.is_float() ? a : make(Opcode::kToFloat, a); }
inline Expr to_double(const Expr& a) { return a.type() == Type::kDouble ? a : make(Opcode::kToDouble, a); }
inline Expr bits_of(const Expr& a) { return a.is_float() ? make(Opcode::kAsInt, a) : a; }
inline Expr float_of_bits(const Expr& bits) { return make(Opcode::kAsFloat, bits); }

/// A constant, rounded to float.
inline Expr real(double value) { return static_cast<float>(value); }
inline Expr float64(double value) { return {Type::kDouble, value}; }
/// A constant of the type that `like` has.
inline Expr constant_like(const Expr& like, double value) {
  return like.is_float() ? real(value) : Expr(like.type(), value);
}
inline Expr truth(bool value) { return {Type::kBool, value ? 1.0 : 0.0}; }
inline Expr operator!(const Expr& holds) { return holds ^ truth(true); }
inline Expr operator-(const Expr& a) { return a * constant_like(a, -1); }
inline Expr ceil(const Expr& a) { return -floor(-a); }
/// Whether 0 <= index < size.
inline Expr inside(const Expr& index, const Expr& size) { return (index >= 0) & (index < size); }
/// How many pieces of `each` it takes to hold `count`.
inline Expr pieces(const Expr& count, int each) { return (count + (each - 1)) / each; }

/// The same node with a narrower range, which the caller knows to hold.
Expr known_within(const Expr& value, Range range);
/// As cv::borderInterpolate. With BORDER_CONSTANT it gives the nearest index. If the size is no constant, an
/// `overshoot` spares a division: it promises that the index is at most that far outside.
Expr fold(const Expr& index, const Expr& size, int border, int overshoot = INT_MAX);
/// As cv::saturate_cast. A number beyond 32 bits becomes what it does in OpenCV's vector loops on this CPU.
Expr saturate(const Expr& value, int depth);
/// The nearest integer to a float, or INT_MIN if that is NaN or beyond 32 bits, on any CPU.
Expr rounded_or_least(const Expr& value);
/// As cvRound, cvFloor and cvCeil.
Expr rounded(const Expr& value);
inline Expr rounded_down(const Expr& value) { return rounded(floor(value)); }
/// As ops::helpers::whole: how a formula's double becomes an integer parameter.
Expr whole(const Expr& number);
/// The values of an OpenCV depth.
Range range_of_depth(int depth);

}  // namespace tapibench::compiler
