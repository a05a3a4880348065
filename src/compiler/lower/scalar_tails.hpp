#pragma once

// In two cases OpenCV's vector code and its scalar code give quite different answers, and releases differ in
// which they use where. The scalar code takes the last elements of a run, when too few are left for a whole
// vector.

#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

/// Which element of a stage's result an expression is for.
struct ResultElement {
  Expr x;
  Expr y;
  int channel = 0;
};

/// The product of two unsigned 16-bit values. Most of OpenCV's code saturates it, but some overflows an int.
Expr product_of_16_bits(CallBuilder& s, const Expr& a, const Expr& b, const ResultElement& element);
std::vector<Probe> product_probes(const CallBuilder& s);

/// Whether two floats differ. If either is NaN, OpenCV's vector code says that they do not, and its scalar
/// code that they do.
Expr floats_differ(CallBuilder& s, const Expr& a, const Expr& b, const ResultElement& element);
std::vector<Probe> comparison_probes(const CallBuilder& s);

}  // namespace tapibench::compiler
