#include "result/observation.hpp"

#include <tuple>

namespace tapibench::result {

const Names& names_of(RanOn /*place*/) {
  static const Names names = {"device", "cpu", "mixed", "unknown"};
  return names;
}

const Names& names_of(Failure::Call /*call*/) {
  static const Names names = {"build", "launch", "allocation", "transfer", "wait"};
  return names;
}

void add_failure(std::vector<Failure>& failures, const Failure& failure) {
  constexpr size_t kMostKinds = 4000;  // A few for each stage of the longest pipeline.
  for (Failure& known : failures) {
    if (std::tie(known.stage, known.call, known.error, known.kernel) !=
        std::tie(failure.stage, failure.call, failure.error, failure.kernel))
      continue;
    known.count += failure.count;
    known.while_timing = known.while_timing || failure.while_timing;
    return;
  }
  if (failures.size() < kMostKinds) failures.push_back(failure);
}

std::string size_text(const std::vector<uint64_t>& sizes) {
  Names parts;
  for (const uint64_t size : sizes) parts.push_back(std::to_string(size));
  return join(parts, "x");
}

}  // namespace tapibench::result
