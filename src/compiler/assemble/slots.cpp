#include <utility>

#include "compiler/assemble/assemble.hpp"

namespace tapibench::compiler {

namespace {

class SlotTable {
 public:
  explicit SlotTable(const Lowered& lowered) : lowered_(lowered), slot_of_(lowered.ir.size(), -1) {}

  void place(int func) {
    if (slot_of_[func] >= 0) return;
    const auto fits = [&](int other) {
      return lowered_.ir[other].type == lowered_.ir[func].type &&
             is_same(lowered_.ir[other].size, lowered_.ir[func].size);
    };
    const auto spare =
        is_scratch(func) ? std::find_if(released_.rbegin(), released_.rend(), fits) : released_.rend();
    slot_of_[func] = spare == released_.rend() ? count_++ : slot_of_[*spare];
    if (spare != released_.rend()) released_.erase(std::next(spare).base());
  }
  /// A result that starts from an image which nothing else needs takes that one's slot, and so needs no copy
  /// of it. A call that reads a pixel's neighbours gets the copy, since on UMat it would race in place.
  void place_in_starts(int call_func) {
    const Ir& ir = lowered_.ir;
    const LoweredCall& call = ir.calls[ir[call_func].call];
    if (ir.graph->calls[call.index].op->reads_neighbours) return;
    for (const auto& [index, start] : call.starts) {
      const int result = call.results[index].func;
      if (start.func >= 0 && ir.is_whole(start) && is_last_use(start.func, call_func) &&
          has_same_storage(start.func, result) && call.starts.size() == 1)
        slot_of_[result] = slot_of_[start.func];
    }
  }
  void release(int func) {
    if (is_scratch(func)) released_.push_back(func);
  }
  const std::vector<int>& slot_of() const { return slot_of_; }

 private:
  bool is_last_use(int func, int reader) const {
    const Ir& ir = lowered_.ir;
    const auto shares_it = [&](const Func& other) {
      return other.kind == Func::Kind::kShared && other.source.func == func;
    };
    return !lowered_.facts[func].kept && lowered_.facts[func].last_reader == reader &&
           !ir.is_in_setup(func) && ir[func].kind != Func::Kind::kShared &&
           std::none_of(ir.funcs.begin(), ir.funcs.end(), shares_it);
  }

  bool has_same_storage(int a, int b) const {
    const Ir& ir = lowered_.ir;
    return !ir[a].is_open() && !ir[a].is_measured && !ir[b].is_measured && ir[a].type == ir[b].type &&
           is_same(ir[a].size, ir[b].size) && lowered_.layouts[a].padding == lowered_.layouts[b].padding;
  }

  bool is_scratch(int id) const {
    const Func& func = lowered_.ir[id];
    const bool is_table = !func.table.empty() || func.kind == Func::Kind::kTable;
    return lowered_.options.fuses && lowered_.layouts[id].is_private() && !lowered_.facts[id].kept &&
           !is_table && !is_on_host(func.holds) && !lowered_.ir.is_in_setup(id);
  }

  const Lowered& lowered_;
  std::vector<int> slot_of_;
  std::vector<int> released_;  ///< The funcs whose slots are free.
  int count_ = 0;
};

}  // namespace

std::vector<int> assign_slots(const Lowered& lowered, const std::vector<Work>& works) {
  SlotTable table(lowered);
  for (size_t input = 0; input < lowered.ir.graph->inputs.size(); ++input)
    table.place(static_cast<int>(input));
  std::map<int, size_t> last_work;
  for (size_t i = 0; i < works.size(); ++i) {
    for (const int func : works[i].touched) last_work[func] = i;
  }
  // A group's inputs keep their slots until it ends, so its kernels never overwrite them and it can run
  // again.
  std::vector<int> finished_inputs;
  int group_start = 0;
  for (size_t i = 0; i < works.size(); ++i) {
    const Work& work = works[i];
    if (i > 0 && work.first_call > works[i - 1].last_call) {
      group_start = work.first_call;
      for (const int func : std::exchange(finished_inputs, {})) table.release(func);
    }
    if (lowered.ir[work.func].kind == Func::Kind::kCall) table.place_in_starts(work.func);
    for (const int func : work.touched) table.place(func);
    for (const int func : std::set<int>(work.touched.begin(), work.touched.end())) {
      if (last_work[func] != i) continue;
      if (lowered.ir[func].call < group_start) {
        finished_inputs.push_back(func);
      } else {
        table.release(func);
      }
    }
  }
  return table.slot_of();
}

}  // namespace tapibench::compiler
