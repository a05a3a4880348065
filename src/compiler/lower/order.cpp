#include "compiler/lower/order.hpp"

#include <algorithm>

#include "compiler/graph/walk.hpp"
#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

namespace {

/// The values whose pixels or numbers a call reads.
std::set<int> values_read_by(const Call& call) {
  std::set<int> values;
  const auto add = [&](const View& view) {
    values.insert(view.value);
    values.merge(sources_under(view.box.numbers()));
  };
  for (const Call::Input& input : call.inputs) add(input.view);
  for (const Call::Result& result : call.results) add(result.earlier);
  values.erase(-1);
  return values;
}

/// Of the calls that could run next, the first of the best kind is taken.
enum class Fitness {
  kSameKernel,      ///< It goes on from the chain so far, pixel by pixel and at its size.
  kEndsThatKernel,  ///< The same, but nothing after it can join that kernel.
  kOtherSize,
  kLeftToOpenCv,  ///< Run between two chains, it splits no kernel, and its readers can join the next.
  kNewChain,
};

class CallOrder {
 public:
  CallOrder(const Graph& graph, const std::vector<int>& left_to_opencv)
      : graph_(graph), left_to_opencv_(left_to_opencv), is_made_(graph.values.size(), true) {
    for (int index = 0; index < static_cast<int>(graph.calls.size()); ++index) {
      const Call& call = graph.calls[index];
      reads_.push_back(values_read_by(call));
      if (call.is_setup) order_.push_back(index);
      if (call.is_setup || call.only_makes_view()) continue;
      waiting_.push_back(index);
      for (const Call::Result& result : call.results) is_made_[result.view.value] = false;
    }
  }

  std::vector<int> run() {
    while (!waiting_.empty()) take(best_ready_call());
    // A view computes nothing, so it stays before the call that followed it.
    for (int index = static_cast<int>(graph_.calls.size()); index-- > 0;) {
      if (graph_.calls[index].only_makes_view() && !graph_.calls[index].is_setup)
        order_.insert(std::find(order_.begin(), order_.end(), index + 1), index);
    }
    return order_;
  }

 private:
  bool is_ready(int index) const {
    const std::string& object = graph_.calls[index].object;
    const auto is_made = [&](int value) { return is_made_[value]; };
    const auto uses_object_first = [&](int other) {
      return other < index && !object.empty() && graph_.calls[other].object == object;
    };
    return std::all_of(reads_[index].begin(), reads_[index].end(), is_made) &&
           std::none_of(waiting_.begin(), waiting_.end(), uses_object_first);
  }

  /// The size of the image that a call's kernel goes over.
  static Extent size_of_work(const Call& call) {
    const bool reduces = rule_for(call.op->name).needs_whole_image;
    return (reduces ? call.operands[0].image : call.results[0].view).box.size;
  }

  Fitness fitness(int index) const {
    const Call& call = graph_.calls[index];
    if (!call.why_no_rule.empty() || std::count(left_to_opencv_.begin(), left_to_opencv_.end(), index) > 0)
      return Fitness::kLeftToOpenCv;
    const auto is_in_chain = [&](int value) { return chain_.count(value) != 0; };
    if (std::none_of(reads_[index].begin(), reads_[index].end(), is_in_chain)) return Fitness::kNewChain;
    if (!is_same(size_of_work(call), size_)) return Fitness::kOtherSize;
    return rule_for(call.op->name).needs_whole_image ? Fitness::kEndsThatKernel : Fitness::kSameKernel;
  }

  int best_ready_call() const {
    int best = waiting_.front();  // All that came before it in the graph has run.
    for (const int index : waiting_) {
      if (fitness(index) < fitness(best) && is_ready(index)) best = index;
    }
    return best;
  }

  void take(int index) {
    const Call& call = graph_.calls[index];
    const Fitness found = fitness(index);
    order_.push_back(index);
    waiting_.erase(std::find(waiting_.begin(), waiting_.end(), index));
    for (const Call::Result& result : call.results) is_made_[result.view.value] = true;
    if (found >= Fitness::kLeftToOpenCv) chain_.clear();
    if (found == Fitness::kLeftToOpenCv) return;
    chain_.insert(reads_[index].begin(), reads_[index].end());
    for (const Call::Result& result : call.results) chain_.insert(result.view.value);
    size_ = size_of_work(call);
  }

  const Graph& graph_;
  const std::vector<int>& left_to_opencv_;
  std::vector<std::set<int>> reads_;  ///< By call.
  std::vector<bool> is_made_;         ///< By value.
  std::vector<int> waiting_;
  std::vector<int> order_;
  std::set<int> chain_;  ///< The values that the latest run of connected calls has read or made.
  Extent size_;          ///< That its last call works at.
};

}  // namespace

std::vector<int> order_for_fusion(const Graph& graph, const std::vector<int>& left_to_opencv) {
  return CallOrder(graph, left_to_opencv).run();
}

}  // namespace tapibench::compiler
