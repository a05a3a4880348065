#include "compiler/lower/parameters.hpp"

namespace tapibench::compiler {

Scalar scalar_of(const std::vector<Expr>& numbers) {
  Scalar scalar;
  for (size_t i = 0; i < scalar.size(); ++i) scalar[i] = i < numbers.size() ? numbers[i] : float64(0);
  return scalar;
}

std::vector<double> Parameters::list(std::string_view name) const {
  const Argument& argument = (*this)[name];
  const auto is_constant = [](const Expr& number) { return number.is_constant(); };
  const bool is_known = std::all_of(argument.numbers.begin(), argument.numbers.end(), is_constant) &&
                        (!argument.is_image() || !argument.numbers.empty());
  if (!is_known) throw Uncovered{"a `" + std::string(name) + "` that is not written in the pipeline"};
  std::vector<double> known;
  for (const Expr& number : argument.numbers) known.push_back(number.constant());
  return known;
}

}  // namespace tapibench::compiler
