#pragma once

#include "result/result.hpp"

namespace tapibench::analysis {

/// A parameter's value as a quantity: a number, or a size's pixels. Nothing for any other text.
std::optional<double> magnitude_of(const Plain& value);

/// Cases of one pipeline that differ only in one such parameter, from its smallest value up.
struct Series {
  std::string id;  ///< The cases' id, with * for that parameter's value.
  std::string param;
  std::vector<const result::Case*> cases;
};

std::vector<Series> series_of(const std::vector<result::Case>& cases);
/// Where each OpenCL lane overtakes Mat along each series, resident and end to end.
std::vector<result::Crossover> crossovers(const std::vector<result::Case>& cases);

}  // namespace tapibench::analysis
