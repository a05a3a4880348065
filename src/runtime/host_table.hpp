#pragma once

// A table that the host computes from formulas of x and y. OpenCV places the samples of a resize or a warp in
// double precision, and a table brings those places to a device that has no doubles.

#include "runtime/program.hpp"

namespace tapibench {
namespace runtime {

class HostTable {
 public:
  HostTable(const std::vector<Formula>& formulas, const std::vector<int>& channels) : channels_(channels) {
    std::vector<bool> is_needed(formulas.size());
    for (const int channel : channels) is_needed[channel] = true;
    for (size_t id = formulas.size(); id-- > 0;) {
      for (const int operand : {formulas[id].a, formulas[id].b, formulas[id].c}) {
        if (is_needed[id] && operand >= 0) is_needed[operand] = true;
      }
    }
    std::vector<bool> follows_y(formulas.size());
    for (size_t id = 0; id < formulas.size(); ++id) {
      const Formula& formula = formulas[id];
      if (!is_needed[id]) continue;
      follows_y[id] = formula.code == Opcode::kVariable && formula.element == 1;
      for (const int operand : {formula.a, formula.b, formula.c})
        follows_y[id] = follows_y[id] || (operand >= 0 && follows_y[operand]);
      (follows_y[id] ? for_each_row_ : for_all_rows_).push_back(static_cast<int>(id));
      if (formula.code == Opcode::kNumber) numbers_.push_back(static_cast<int>(id));
    }
  }

  // Whether the table would now differ from the last that was marked fresh. `values` has each formula's.
  bool is_stale(const std::vector<double>& values, const Layout& layout) const {
    if (!layout.has_shape_of(last_layout_)) return true;
    for (size_t i = 0; i < numbers_.size(); ++i) {
      if (same_bits<int64_t>(values[numbers_[i]]) != same_bits<int64_t>(last_numbers_[i])) return true;
    }
    return false;
  }

  void mark_fresh(const std::vector<double>& values, const Layout& layout) {
    last_layout_ = layout;
    last_numbers_.clear();
    for (const int id : numbers_) last_numbers_.push_back(values[id]);
  }

  // Its elements, row after row.
  std::vector<int32_t> compute(const std::vector<Formula>& formulas, const std::vector<double>& values,
                               const Layout& layout) const {
    std::vector<Row> rows(formulas.size());
    for (const int id : for_all_rows_) compute_row(formulas[id], values[id], layout.cols, 0, rows, rows[id]);
    std::vector<int32_t> elements(static_cast<size_t>(layout.cols) * layout.rows * channels_.size());
    size_t next = 0;
    for (int y = 0; y < layout.rows; ++y) {
      for (const int id : for_each_row_) compute_row(formulas[id], 0, layout.cols, y, rows, rows[id]);
      for (int x = 0; x < layout.cols; ++x) {
        for (const int channel : channels_) elements[next++] = static_cast<int32_t>(rows[channel][x]);
      }
    }
    return elements;
  }

 private:
  using Row = std::vector<double>;

  // `value` is the formula's own, if it is a constant or a number.
  static void compute_row(const Formula& formula, double value, int cols, int y, const std::vector<Row>& rows,
                          Row& row) {
    row.resize(cols);
    if (!is_arithmetic(formula.code)) {
      const bool is_variable = formula.code == Opcode::kVariable;
      std::fill(row.begin(), row.end(), is_variable ? y : value);
      for (int x = 0; is_variable && formula.element == 0 && x < cols; ++x) row[x] = x;
      return;
    }
    const Row& a = rows[formula.a];
    const Row& b = rows[formula.b >= 0 ? formula.b : formula.a];
    const Row& c = rows[formula.c >= 0 ? formula.c : formula.a];
    // A perspective's map spends most of its time in the first two.
    if (formula.type == Type::kDouble && formula.code == Opcode::kAdd) {
      for (int x = 0; x < cols; ++x) row[x] = a[x] + b[x];
    } else if (formula.type == Type::kDouble && formula.code == Opcode::kMultiply) {
      for (int x = 0; x < cols; ++x) row[x] = a[x] * b[x];
    } else {
      for (int x = 0; x < cols; ++x) row[x] = apply(formula.code, formula.type, a[x], b[x], c[x]);
    }
  }

  std::vector<int> channels_;
  // The formulas that it needs, in order.
  std::vector<int> for_all_rows_;
  std::vector<int> for_each_row_;
  std::vector<int> numbers_;
  Layout last_layout_;
  std::vector<double> last_numbers_;
};

}  // namespace runtime
}  // namespace tapibench
