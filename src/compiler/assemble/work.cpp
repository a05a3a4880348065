#include <stdexcept>

#include "compiler/assemble/assemble.hpp"

namespace tapibench::compiler {

namespace {

class WorkLister {
 public:
  WorkLister(const Lowered& lowered, const Schedule& schedule)
      : lowered_(lowered), ir_(lowered.ir), schedule_(schedule) {}

  std::vector<Work> run() {
    for (int func = 0; func < ir_.size(); ++func) {
      if (!lowered_.facts[func].live) continue;
      if (ir_[func].is_generated()) {
        func = add_kernel(func);
      } else if (!ir_[func].is_on_demand()) {
        add_step(func);
      } else if (lowered_.facts[func].kept) {
        demand(func, ir_[func].call, ir_[func].call);
      }
    }
    return std::move(works_);
  }

 private:
  void demand(int func, int first_call, int last_call) {
    const bool takes_work = ir_[func].kind == Func::Kind::kTable || ir_[func].kind == Func::Kind::kShared;
    if (!takes_work || !demanded_.insert(func).second) return;
    Work work{func, first_call, last_call, ir_[func].inputs};
    work.touched.push_back(func);
    add(std::move(work));
  }

  void add(Work work) {
    for (const int func : work.touched) demand(func, work.first_call, work.last_call);
    works_.push_back(std::move(work));
  }

  /// Returns the kernel's last func.
  int add_kernel(int first) {
    const size_t index = next_choice_++;
    KernelPlan plan;
    if (index >= schedule_.kernels.size() || schedule_.kernels[index].first != first ||
        schedule_.kernels[index].last < first || schedule_.kernels[index].last >= ir_.size() ||
        plan_kernel(lowered_, schedule_.kernels[index], INT_MAX, plan) != Obstacle::kNone)
      throw std::runtime_error("the schedule does not fit this program");
    const int last = plan.choice.last;
    Work work{last,
              ir_[first].call,
              ir_[last].call,
              {},
              {generate_kernel(lowered_, plan)},
              static_cast<int>(index)};
    for (const Kernel::Image& image : work.kernels[0].images) work.touched.push_back(image.func);
    for (const int result : plan.scope.results) {
      if (ir_[result].is_reduction() && ir_[result].bins == 0) partial_rows_[result] = work.kernels[0].groups;
    }
    add(std::move(work));
    return last;
  }

  void add_step(int id) {
    const Func& func = ir_[id];
    Work work{id, func.call, func.call, func.inputs};
    if (func.kind == Func::Kind::kCall) {
      for (const Image& result : ir_.calls[func.call].results) work.touched.push_back(result.func);
    } else {
      work.touched.push_back(id);
    }
    if (func.kind == Func::Kind::kLibrary) {
      const auto rows = partial_rows_.find(func.inputs[0]);
      work.kernels = library_kernels(
          lowered_, id, rows == partial_rows_.end() ? std::nullopt : std::optional(rows->second));
    }
    add(std::move(work));
  }

  const Lowered& lowered_;
  const Ir& ir_;
  const Schedule& schedule_;
  std::vector<Work> works_;
  std::set<int> demanded_;
  std::map<int, Expr> partial_rows_;  ///< By reduction.
  size_t next_choice_ = 0;
};

}  // namespace

std::vector<Work> list_work(const Lowered& lowered, const Schedule& schedule) {
  return WorkLister(lowered, schedule).run();
}

}  // namespace tapibench::compiler
