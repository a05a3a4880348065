#pragma once

// The numbers that a program's slots hold, and what its formulas come to with them.

#include <set>

#include "runtime/program.hpp"

namespace tapibench {
namespace runtime {

class Values {
 public:
  // The program must outlive it.
  explicit Values(const Program& program)
      : program_(program),
        numbers_(program.slots.size()),
        followers_(program.slots.size()),
        values_(program.formulas.size()) {
    std::vector<std::set<int>> slots_under(values_.size());
    for (size_t id = 0; id < values_.size(); ++id) {
      const Formula& formula = program.formulas[id];
      if (formula.code == Opcode::kNumber && formula.slot >= 0) slots_under[id].insert(formula.slot);
      for (const int operand : {formula.a, formula.b, formula.c}) {
        if (operand >= 0) slots_under[id].insert(slots_under[operand].begin(), slots_under[operand].end());
      }
      for (const int slot : slots_under[id]) followers_[slot].push_back(id);
      values_[id] = evaluate(formula);
    }
  }

  const std::vector<double>& numbers(int slot) const { return numbers_[slot]; }
  void set_numbers(int slot, const std::vector<double>& numbers) {
    const std::vector<double>& held = numbers_[slot];
    const size_t bytes = numbers.size() * sizeof(double);
    if (held.size() != numbers.size() || (bytes > 0 && std::memcmp(held.data(), numbers.data(), bytes) != 0))
      changing_numbers(slot) = numbers;
  }
  // They may be changed until the next `refresh`.
  std::vector<double>& changing_numbers(int slot) {
    if (std::find(changed_.begin(), changed_.end(), slot) == changed_.end()) changed_.push_back(slot);
    return numbers_[slot];
  }

  // Computes again what follows from the numbers that have changed. Returns the first of the program's input
  // checks that fails, or null.
  const Check* refresh() {
    if (changed_.empty() && are_accepted_) return nullptr;
    for (const int slot : changed_) {
      for (const size_t id : followers_[slot]) values_[id] = evaluate(program_.formulas[id]);
    }
    changed_.clear();
    const auto failed = std::find_if(program_.input_checks.begin(), program_.input_checks.end(),
                                     [&](const Check& check) { return values_[check.condition] == 0; });
    are_accepted_ = failed == program_.input_checks.end();
    return are_accepted_ ? nullptr : &*failed;
  }

  // These are as of the last `refresh`.
  const std::vector<double>& all() const { return values_; }
  double operator[](int formula) const { return values_[formula]; }
  int whole(int formula) const { return static_cast<int>(values_[formula]); }

 private:
  // A number that a later step gives is not there yet, and stands as 0. Nothing uses it until then.
  double evaluate(const Formula& formula) const {
    const auto operand = [&](int id) { return id < 0 ? 0 : values_[id]; };
    if (is_arithmetic(formula.code))
      return apply(formula.code, formula.type, operand(formula.a), operand(formula.b), operand(formula.c));
    if (formula.code != Opcode::kNumber || formula.slot < 0) return formula.constant;
    const std::vector<double>& held = numbers_[formula.slot];
    const double number = static_cast<size_t>(formula.element) < held.size() ? held[formula.element] : 0;
    return formula.type == Type::kInt ? nearest_int(number) : number;
  }

  const Program& program_;
  std::vector<std::vector<double>> numbers_;  // By slot.
  std::vector<std::vector<size_t>>
      followers_;  // By slot: the formulas that follow from its numbers, in order.
  std::vector<double> values_;
  std::vector<int> changed_;
  bool are_accepted_ = false;
};

}  // namespace runtime
}  // namespace tapibench
