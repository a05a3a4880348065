#pragma once

#include "harness/accelerate/accelerated_run.hpp"
#include "harness/accelerate/answer_cache.hpp"
#include "harness/accelerate/call_pipeline.hpp"
#include "harness/driver/driver.hpp"

namespace tapibench::accelerate {

/// Answers a program's requests: from the cache, or by compiling the call and having a worker run its
/// kernels.
class Planner {
 public:
  /// If it is to swap `always`, an earlier run's times count for nothing.
  Planner(const os::Environment& environment, const AnswerCache& cache, Options options);

  /// Nothing if that would take compiling, and it may not.
  std::optional<Answer> answer(const Request& request, bool may_compile);

 private:
  std::optional<Answer> answer_with(const Request& request, const CallPipeline& call, bool may_compile);
  Answer compile(const Request& request, const CallPipeline& call, const device::Info& device);
  const driver::Listing& listing();
  Answer leave_to_open_device();
  std::optional<device::Info> find_device(const Request& request);

  driver::Driver driver_;
  const AnswerCache& cache_;
  Options options_;
  std::optional<driver::Listing> listing_;
};

}  // namespace tapibench::accelerate
