#pragma once

#include "core/os/process.hpp"
#include "harness/accelerate/answer_cache.hpp"

namespace tapibench::accelerate {

/// Reads the boards that a program's processes have left in `folder`, and keeps their verdicts in the cache.
result::Acceleration read_outcome(const std::string& folder, const std::string& program,
                                  const os::Ending& ending, const AnswerCache& cache);

}  // namespace tapibench::accelerate
