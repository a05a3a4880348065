#pragma once

#include <string_view>

#include "compiler/graph/graph.hpp"

namespace tapibench::compiler {

/// Thrown by a rule that cannot take a call. The text follows "does not cover".
struct Uncovered {
  std::string what;
};

inline void cover(bool holds, const char* what_is_not) {
  if (!holds) throw Uncovered{what_is_not};
}
/// What may not hold in some call is not covered.
inline void cover(const Expr& holds, const char* what_is_not) { cover(holds.is(1), what_is_not); }

/// A Scalar's four numbers, as doubles.
using Scalar = std::array<Expr, 4>;
Scalar scalar_of(const std::vector<Expr>& numbers);

/// A call's parameters, by their names.
class Parameters {
 public:
  explicit Parameters(const Call& call) : call_(call) {}

  bool has(std::string_view name) const { return call_.op->find(name) >= 0; }
  const Argument& operator[](std::string_view name) const {
    return call_.parameters.at(call_.op->find(name));
  }

  // These may vary from call to call.
  const Expr& number(std::string_view name, size_t index = 0) const {
    return (*this)[name].numbers.at(index);
  }
  Expr whole_number(std::string_view name, size_t index = 0) const { return whole(number(name, index)); }
  Extent extent(std::string_view name) const { return {whole_number(name, 0), whole_number(name, 1)}; }
  Scalar scalar(std::string_view name) const { return scalar_of((*this)[name].numbers); }

  // These are for what a rule must know in advance. They throw Uncovered if it varies.
  std::vector<double> list(std::string_view name) const;
  double real(std::string_view name) const { return list(name).at(0); }
  int integer(std::string_view name) const { return static_cast<int>(real(name)); }
  bool flag(std::string_view name) const { return real(name) != 0; }
  cv::Point point(std::string_view name) const { return {integer(name), static_cast<int>(list(name).at(1))}; }
  cv::Size size(std::string_view name) const { return point(name); }

 private:
  const Call& call_;
};

}  // namespace tapibench::compiler
