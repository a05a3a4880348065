#pragma once

#include "harness/lanes/stage_call.hpp"
#include "harness/translate/case_graph.hpp"
#include "runtime/opencv_device.hpp"

namespace tapibench::lanes {

/// Makes the stages that a case's program leaves to OpenCV, for the runtime's executor.
class OpenCvCalls {
 public:
  /// Both must outlive it.
  OpenCvCalls(const spec::Case& pipeline, const translate::CaseGraph& graph)
      : case_(pipeline), graph_(graph), buffers_(pipeline.buffers.size()) {}

  void operator()(int index, runtime::OpenCvExecutor::Operands& operands);
  ops::helpers::Lists& lists(int value) { return lists_[value]; }
  /// Forgets the ops' objects.
  void reset() {
    calls_.clear();
    objects_.clear();
  }

 private:
  const spec::Case& case_;
  const translate::CaseGraph& graph_;
  std::map<int, ops::helpers::Lists> lists_;  ///< By value.
  std::vector<DualBuffer> buffers_;           ///< They hold a call's operands while it is made.
  ops::SharedObjects objects_;
  std::map<int, StageCall> calls_;  ///< By stage.
};

}  // namespace tapibench::lanes
