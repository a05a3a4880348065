#pragma once

// The types of a vector's lanes. An integer has the narrowest that its range allows.

#include "compiler/graph/expr.hpp"

namespace tapibench::compiler {

/// A truth is a signed integer with all its bits set, or none.
enum class LaneType { kUint8, kInt8, kUint16, kInt16, kInt32, kUint32, kFloat, kDouble };

int bytes_of(LaneType type);
/// Of an integer's type.
Range range_of(LaneType type);
LaneType lane_type_of(Element element);

/// What a vector's lanes are.
LaneType type_of_lanes(const Expr& vector);

/// How a vector is computed: its operands are converted, and the operation gives `result`, which is then
/// converted to the vector's own type.
struct LaneSignature {
  std::array<LaneType, 3> operands{};
  LaneType result{};
};
LaneSignature signature_of(const Expr& vector);

}  // namespace tapibench::compiler
