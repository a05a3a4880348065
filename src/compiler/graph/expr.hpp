#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

namespace tapibench::compiler {

// The compiler's expressions. They are 32-bit, and every node has one shape.

enum class Type { kInt, kFloat, kBool };

enum class Opcode {
  kConstant,  ///< with: its bits.
  kVariable,  ///< with: its number, and its least and greatest value.
  kRead,      ///< A func's channel at (x, y). with: the func, the channel.
  kWindow,    ///< Combines a run of such reads. with: the same, an opcode, a count, a step in x and one in y.
  kFold,      ///< The index that a border puts in the place of another. with: OpenCV's border type, the size.
  kLoad,      ///< Memory at a byte address. with: the source, the size in bytes.
  kPart,      ///< One word of a load of 8 or 16 bytes. with: its index.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,  ///< Integers must not be negative.
  kMin,
  kMax,
  kAbs,
  kShiftRight,  ///< Keeps the sign.
  kAnd,
  kOr,
  kXor,
  kLess,
  kLessEqual,
  kEqual,
  kSelect,
  kFma,
  kSqrt,
  kPow,
  kFloor,
  kToFloat,
  kRound,  ///< To the nearest integer, and a half to the even one.
  kAsFloat,
  kAsInt,
};

/// What a value can be. A float that may be NaN has infinite bounds.
struct Range {
  double low = 0;
  double high = 0;

  static Range all(Type type);
  bool within(double least, double most) const { return low >= least && high <= most; }
};

struct Node {
  Opcode code = Opcode::kConstant;
  Type type = Type::kInt;
  std::array<int, 3> in{-1, -1, -1};  ///< Operands, which come earlier in the graph.
  std::array<int, 6> with{};
  Range range;
  bool wraps = false;  ///< An integer that may overflow.
};

class Graph;

/// A node of a graph, or a constant, which needs none. Making one simplifies it.
class Expr {
 public:
  Expr(int value = 0) : constant_(value) {}
  Expr(float value) : type_(Type::kFloat), constant_(value) {}
  Expr(Type type, double value) : type_(type), constant_(value) {}
  Expr(double) = delete;  ///< Rounding to float must be spelled out.
  Expr(Graph& graph, int id);

  bool is_constant() const { return graph_ == nullptr; }
  bool is(double value) const { return is_constant() && constant_ == value; }
  bool is_float() const { return type_ == Type::kFloat; }
  double constant() const { return constant_; }
  Type type() const { return type_; }
  Range range() const;
  Graph* graph() const { return graph_; }
  int id() const { return id_; }
  bool has(Opcode code) const;
  const Node& node() const;
  Expr operand(size_t index) const { return {*graph_, node().in.at(index)}; }

 private:
  Graph* graph_ = nullptr;
  int id_ = -1;
  Type type_ = Type::kInt;
  double constant_ = 0;
};

/// Holds each distinct node once, so that equal expressions are shared.
class Graph {
 public:
  const Node& operator[](int id) const { return nodes_[id]; }
  int size() const { return static_cast<int>(nodes_.size()); }
  /// The node's id. A constant gets one now.
  int id_of(const Expr& value);
  /// Adds a node as it is. An integer that can have only one value comes back as that constant.
  Expr add(Node node, const std::vector<Expr>& operands = {});
  Expr variable(int number, Range range);
  /// How many operands and roots refer to each node, counting only what the roots need.
  std::vector<int> use_counts(const std::vector<Expr>& roots) const;

 private:
  using Key = std::array<int, 11>;
  struct Hash {
    size_t operator()(const Key& key) const;
  };
  int intern(const Node& node);

  std::vector<Node> nodes_;
  std::unordered_map<Key, int, Hash> ids_;
};

/// scale * variable + offset.
struct Linear {
  Expr variable;
  int scale = 1;
  int offset = 0;

  int number() const { return variable.node().with[0]; }
};
std::optional<Linear> linear_form(const Expr& value);

/// Any opcode from kAdd on. Operands have one type, but for kSelect's condition.
Expr make(Opcode code, Expr a, Expr b = {}, Expr c = {});
int operand_count(Opcode code);

inline Expr operator+(const Expr& a, const Expr& b) { return make(Opcode::kAdd, a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return make(Opcode::kSubtract, a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return make(Opcode::kMultiply, a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return make(Opcode::kDivide, a, b); }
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
inline Expr fma(const Expr& a, const Expr& b, const Expr& c) { return make(Opcode::kFma, a, b, c); }
inline Expr to_float(const Expr& a) { return a.is_float() ? a : make(Opcode::kToFloat, a); }
/// A constant, rounded to float.
inline Expr real(double value) { return static_cast<float>(value); }
inline Expr truth(bool value) { return {Type::kBool, value ? 1.0 : 0.0}; }
/// Whether 0 <= index < size.
inline Expr inside(const Expr& index, int size) { return (index >= 0) & (index < size); }

/// As cv::borderInterpolate. With BORDER_CONSTANT it gives the nearest index.
Expr fold(const Expr& index, int size, int border);
/// As cv::saturate_cast on x86, where a float beyond 32 bits becomes the least integer.
Expr saturate(const Expr& value, int depth);
/// The values of an OpenCV depth.
Range range_of_depth(int depth);

}  // namespace tapibench::compiler
