#include "compiler/codegen/lane_types.hpp"

#include <algorithm>

namespace tapibench::compiler {

namespace {

LaneType narrowest_for(Range range) {
  for (const LaneType type : {LaneType::kUint8, LaneType::kInt8, LaneType::kUint16, LaneType::kInt16}) {
    if (range.within(range_of(type).low, range_of(type).high)) return type;
  }
  return LaneType::kInt32;
}

LaneType unsigned_as_wide_as(LaneType type) {
  if (bytes_of(type) == 1) return LaneType::kUint8;
  return bytes_of(type) == 2 ? LaneType::kUint16 : LaneType::kUint32;
}

/// What a comparison of this type gives. That of doubles is narrowed.
LaneType mask_for(LaneType type) {
  if (bytes_of(type) == 1) return LaneType::kInt8;
  return bytes_of(type) == 2 ? LaneType::kInt16 : LaneType::kInt32;
}

/// Of the range, with those of the node's operands.
Range with_operands(Range range, const Expr& value) {
  for (const Expr& operand : value.operands()) range = range.with(operand.range());
  return range;
}

LaneType compared_type(const Expr& comparison) {
  const Expr first = comparison.operand(0);
  if (first.type() == Type::kBool) return LaneType::kInt8;
  return first.type() == Type::kInt ? narrowest_for(with_operands(first.range(), comparison))
                                    : type_of_lanes(first);
}

/// A mask keeps the width of the comparisons that it comes from.
LaneType type_of_mask(const Expr& truth) {
  if (truth.is_constant()) return LaneType::kInt8;
  if (is_comparison(truth.node().code)) return mask_for(compared_type(truth));
  for (const Expr& operand : truth.operands()) {
    if (operand.lanes() > 1) return type_of_mask(operand);
  }
  return LaneType::kInt8;
}

/// The type in which an operation on integers is right.
LaneType integer_type_for(const Expr& value) {
  const LaneType own = type_of_lanes(value);
  const Range all = with_operands(value.range(), value);
  switch (value.node().code) {
    case Opcode::kMin:
    case Opcode::kMax:
      return narrowest_for(all);
    case Opcode::kAbs:
      return narrowest_for(all.with({-value.range().high, 0}));
    case Opcode::kDivide:
    case Opcode::kRemainder:
      return unsigned_as_wide_as(narrowest_for(all));
    case Opcode::kShiftRight: {
      // A shift counts modulo its type's bits.
      constexpr int kBitsInByte = 8;
      const LaneType wide_enough = narrowest_for(value.operand(0).range());
      const bool fits = value.operand(1).range().high < kBitsInByte * bytes_of(wide_enough);
      return fits ? wide_enough : LaneType::kInt32;
    }
    default:
      // The low bits of a sum, a product or a bitwise result follow from the operands' low bits alone. Only
      // unsigned integers may lose their high bits.
      return all.within(range_of(own).low, range_of(own).high) && !value.node().wraps
                 ? own
                 : unsigned_as_wide_as(own);
  }
}

}  // namespace

int bytes_of(LaneType type) {
  constexpr std::array<int, 8> kBytes = {1, 1, 2, 2, 4, 4, 4, 8};
  return kBytes[static_cast<size_t>(type)];
}

Range range_of(LaneType type) {
  constexpr std::array<Range, 6> kRanges = {{{0, UINT8_MAX},
                                             {INT8_MIN, INT8_MAX},
                                             {0, UINT16_MAX},
                                             {INT16_MIN, INT16_MAX},
                                             {INT_MIN, INT_MAX},
                                             {0, UINT_MAX}}};
  return kRanges.at(static_cast<size_t>(type));
}

LaneType lane_type_of(Element element) {
  constexpr std::array<LaneType, 5> kTypes = {LaneType::kUint8, LaneType::kUint16, LaneType::kInt16,
                                              LaneType::kInt32, LaneType::kFloat};
  return kTypes[static_cast<size_t>(element)];
}

LaneType type_of_lanes(const Expr& vector) {
  switch (vector.type()) {
    case Type::kFloat:
      return LaneType::kFloat;
    case Type::kDouble:
      return LaneType::kDouble;
    case Type::kBool:
      return type_of_mask(vector);
    default:
      return narrowest_for(vector.range());
  }
}

LaneSignature signature_of(const Expr& vector) {
  const Node& node = vector.node();
  const LaneType own = type_of_lanes(vector);
  const auto all_of = [](LaneType type) { return LaneSignature{{type, type, type}, type}; };
  if (const Load* const load = std::get_if<Load>(&node.detail)) return all_of(lane_type_of(load->element));
  if (is_comparison(node.code)) return {{compared_type(vector), compared_type(vector)}, own};
  switch (node.code) {
    case Opcode::kSelect:
      return {{mask_for(own), own, own}, own};
    case Opcode::kToFloat:
    case Opcode::kToDouble:
      return {{type_of_lanes(vector.operand(0))}, own};
    case Opcode::kRound:
    case Opcode::kAsInt:
      return {{type_of_lanes(vector.operand(0))}, LaneType::kInt32};
    case Opcode::kAsFloat:
      return {{LaneType::kInt32}, own};
    default:
      return all_of(node.type == Type::kInt && is_arithmetic(node.code) ? integer_type_for(vector) : own);
  }
}

}  // namespace tapibench::compiler
