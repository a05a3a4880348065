#pragma once

// Values with a number for each lane of a vector, and the arithmetic on them.

#include <algorithm>
#include <map>

#include "compiler/codegen/statements.hpp"

namespace tapibench::compiler::strips {

/// A scalar, which is the same in every lane; a vector; or a ramp, whose lanes are a scalar plus constants.
/// Coordinates stay ramps for as long as they can, since a ramp of addresses is one load.
struct VectorValue {
  Expr base;
  /// A ramp's constants. There are fewer than lanes if nothing reads the last ones.
  std::vector<int> offsets;

  VectorValue(const Expr& value = {}) : base(value) {}
  /// A constant term of `start` moves to the offsets, so that ramps which differ by a shift have one base.
  VectorValue(const Expr& start, std::vector<int> constants);
  /// `count` numbers in a row, from `start` on.
  static VectorValue run(const Expr& start, int count);

  bool is_ramp() const { return !offsets.empty(); }
  bool is_scalar() const { return !is_ramp() && base.lanes() == 1; }
  bool is_vector() const { return base.lanes() > 1; }
  int least() const { return *std::min_element(offsets.begin(), offsets.end()); }
  int greatest() const { return *std::max_element(offsets.begin(), offsets.end()); }
  Expr at(size_t lane) const { return is_ramp() ? base + offsets[lane] : base; }
};

/// One lane of a vector, or a scalar.
struct Pick {
  Expr from;
  int lane = 0;
};

class Vectors {
 public:
  Vectors(KernelCode& code, int lanes) : code_(code), lanes_(lanes) {}

  int lanes() const { return lanes_; }
  /// As `make`.
  VectorValue combine(Opcode code, const VectorValue& a, const VectorValue& b = {},
                      const VectorValue& c = {});
  /// The same, if the result is a ramp or a scalar.
  std::optional<VectorValue> combine_ramps(Opcode code, const VectorValue& a, const VectorValue& b,
                                           const VectorValue& c) const;
  /// As a scalar or a vector.
  Expr materialise(const VectorValue& value);
  /// A vector of `count` lanes, of which the first are these.
  Expr assemble(const std::vector<Pick>& picks, int count);
  /// `usual` where a scalar truth holds, and else `rare`, which is computed only then.
  Expr usually(const Expr& holds, const Expr& usual, const Expr& rare);
  Expr lane(const Expr& value, int index) const;

 private:
  Expr with_pattern(Node node, const std::vector<int>& pattern, const std::vector<Expr>& operands);
  Expr series(std::vector<int> numbers, Type type);
  Expr shuffle(const Expr& first, const Expr& second, const std::vector<int>& pattern);
  /// A comparison of a ramp. Lanes that the ranges settle are constants.
  Expr compared(Opcode code, const VectorValue& a, const VectorValue& b);

  KernelCode& code_;
  int lanes_;
  std::map<std::vector<int>, int> pattern_ids_;
};

/// As kRound, for a float within 2^22 of zero. It takes two instructions on any device, where the built-in
/// function takes dozens on some.
Expr rounded_small_float(const Expr& value, Range range);

}  // namespace tapibench::compiler::strips
