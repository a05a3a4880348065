#pragma once

#include "compiler/graph/expr.hpp"

namespace tapibench::compiler {

/// Does a word's sums two at a time. A weighted sum of loaded bytes that fits 16 bits becomes one half of the
/// same sum over their words, masked to every other byte. The element two bytes on is the other half, and
/// since equal nodes are one, it then costs nothing.
class Pairing {
 public:
  /// The same value, rewritten if it is such a sum.
  Expr operator()(const Expr& value);

 private:
  struct Pair {
    Expr sums;
    int byte = -1;  ///< Which of its word each term is; -1 for a constant.
    int terms = 0;
  };
  std::optional<Pair> pair_of(const Expr& value);
  std::optional<Pair> make_pair_of(const Expr& value);

  std::unordered_map<int, std::optional<Pair>> known_;
};

}  // namespace tapibench::compiler
