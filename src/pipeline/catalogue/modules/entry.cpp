#include "core/os/compiler.hpp"
#include "pipeline/catalogue/declare.hpp"

namespace tapibench::ops {

/// All that a module's plug-in exports. TAPIBENCH_MODULE_OPS names its function.
extern "C" TAPIBENCH_EXPORT const std::vector<Op>* tapibench_module_ops() {
  static const std::vector<Op> all = [] {
    std::vector<Op> ops = TAPIBENCH_MODULE_OPS();
    for (Op& op : ops) op.complete();
    return ops;
  }();
  return &all;
}

}  // namespace tapibench::ops
