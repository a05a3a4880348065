#include "compiler/codegen/pairs.hpp"

#include <algorithm>

namespace tapibench::compiler {

Expr Pairing::operator()(const Expr& value) {
  constexpr int kFewestTerms = 4;  // With fewer, taking the halves apart costs what was saved.
  constexpr int kHalf = 0xFFFF;
  if (value.is_uniform() || value.type() != Type::kInt || !value.range().within(0, kHalf)) return value;
  const std::optional<Pair> pair = pair_of(value);
  if (!pair || pair->terms < kFewestTerms) return value;
  // The other half has the same range, so neither carries into the other, whatever they do on the way.
  Node half{Opcode::kAnd};
  half.range = value.range();
  return value.pool()->add(half, {pair->sums >> (pair->byte / 2 * 16), kHalf});
}

std::optional<Pairing::Pair> Pairing::pair_of(const Expr& value) {
  if (value.is_constant()) return Pair{value * 0x10001};
  if (const auto known = known_.find(value.id()); known != known_.end()) return known->second;
  return known_[value.id()] = make_pair_of(value);
}

std::optional<Pairing::Pair> Pairing::make_pair_of(const Expr& value) {
  if (value.is_uniform()) return std::nullopt;
  const Opcode code = value.node().code;
  if (code == Opcode::kAnd && value.operand(1).is(0xFF)) {
    const Expr shifted = value.operand(0);
    const bool shifts = shifted.has(Opcode::kShiftRight);
    const Expr word = shifts ? shifted.operand(0) : shifted;
    const int bits = shifts ? static_cast<int>(shifted.operand(1).constant()) : 0;
    if (bits % 8 != 0 || !(word.has(Opcode::kLoad) || word.has(Opcode::kLane))) return std::nullopt;
    return Pair{(word >> (bits % 16)) & 0x00FF00FF, bits / 8, 1};
  }
  const bool selects = code == Opcode::kSelect;
  const bool scales = code == Opcode::kMultiply && value.operand(1).is_constant();
  if (!selects && !scales && code != Opcode::kAdd && code != Opcode::kSubtract) return std::nullopt;
  const std::optional<Pair> a = pair_of(value.operand(selects ? 1 : 0));
  if (!a) return std::nullopt;
  const std::optional<Pair> b = scales ? Pair{value.operand(1)} : pair_of(value.operand(selects ? 2 : 1));
  if (!b || (a->byte >= 0 && b->byte >= 0 && a->byte != b->byte)) return std::nullopt;
  return Pair{selects ? select(value.operand(0), a->sums, b->sums) : make(code, a->sums, b->sums),
              std::max(a->byte, b->byte), selects ? std::max(a->terms, b->terms) : a->terms + b->terms};
}

}  // namespace tapibench::compiler
