#include "compiler/assemble/assemble.hpp"

namespace tapibench::compiler {

namespace {

/// Some calls by their places, and the works that they take.
struct GroupSpan {
  int first_call = 0;
  int last_call = 0;
  size_t first_work = 0;
  size_t end_work = 0;
};

class Grouper {
 public:
  Grouper(const Lowered& lowered, const Schedule& schedule, const std::vector<Work>& works)
      : lowered_(lowered), ir_(lowered.ir), schedule_(schedule), works_(works) {}

  GroupSpan span_from(int first_call, size_t first_work) const {
    GroupSpan span{first_call, first_call, first_work, first_work};
    // Calls that need no work, such as a roi, go with the kernel that follows them.
    if (lowered_.options.fuses && first_work < works_.size()) {
      const int next = works_[first_work].last_call;
      if (!is_left_to_opencv(next) && is_setup(first_call) == is_setup(next)) span.last_call = next;
    }
    for (; span.end_work < works_.size() && works_[span.end_work].first_call <= span.last_call;
         ++span.end_work)
      span.last_call = std::max(span.last_call, works_[span.end_work].last_call);
    return span;
  }

  std::set<int> results_of(const GroupSpan& span) const {
    int last_func = -1;
    for (size_t i = span.first_work; i < span.end_work; ++i) last_func = std::max(last_func, works_[i].func);
    // What OpenCV makes in one call is stored together, whether or not it is read.
    const bool has_all = span.first_work < span.end_work && is_left_to_opencv(span.last_call);
    std::set<int> values;
    for (int place = span.first_call; place <= span.last_call; ++place) {
      const Call& call = ir_.call_at(place);
      for (size_t i = 0; !call.only_makes_view() && i < ir_.calls[place].results.size(); ++i) {
        const FuncFacts& facts = lowered_.facts[ir_.calls[place].results[i].func];
        if (has_all || facts.kept || facts.last_reader > last_func) values.insert(call.results[i].view.value);
      }
    }
    return values;
  }

  std::string why_it_ends(const GroupSpan& span) const {
    if (span.first_work == span.end_work) return "it has no work to do";
    if (is_left_to_opencv(span.last_call)) return "a call of OpenCV's runs alone";
    if (span.end_work == works_.size()) return "the pipeline ends";
    if (!lowered_.options.fuses) return "each stage runs alone";
    const Work& last = works_[span.end_work - 1];
    const auto is_step = [&](const Work& work) { return !ir_[work.func].is_on_demand(); };
    const auto next =
        std::find_if(works_.begin() + static_cast<std::ptrdiff_t>(span.end_work), works_.end(), is_step);
    if (next == works_.end()) return "the pipeline ends";
    if (is_setup(span.last_call) != is_setup(next->last_call)) return "the set-up ends";
    if (is_left_to_opencv(next->last_call)) return "a call of OpenCV's follows";
    if (ir_[last.func].kind == Func::Kind::kNumbers) return "the host finishes its reduction";
    if (last.choice < 0) return "its last kernel needs the whole image";
    if (ir_[last.func].planes > 1) return "its last kernel writes a stack of planes";
    if (next->choice < 0) return "the next stage waits for a matrix, or needs the whole image";
    if (ir_.calls[span.last_call].facts.reorders)
      return "its sum of floats is checked before later stages use it";
    return why_not_merged(schedule_.kernels[last.choice], next->func);
  }

 private:
  bool is_setup(int place) const { return place < ir_.setup_calls; }
  bool is_left_to_opencv(int place) const { return !ir_.calls[place].facts.uncovered.empty(); }

  std::string why_not_merged(const KernelChoice& kernel, int last_func) const {
    KernelPlan plan;
    switch (plan_kernel(lowered_, {kernel.first, last_func, kernel.config}, INT_MAX, plan)) {
      case Obstacle::kSizes:
        return "one kernel would have results of two sizes";
      case Obstacle::kArguments:
        return "one kernel would take too many images";
      case Obstacle::kLength:
        return "one kernel would be too long";
      default:
        return schedule_.origin == "safe" ? "one kernel is expected to repeat more work than it saves"
                                          : "no merged kernel that was tried was faster";
    }
  }

  const Lowered& lowered_;
  const Ir& ir_;
  const Schedule& schedule_;
  const std::vector<Work>& works_;
};

}  // namespace

std::vector<Compiled::Group> form_groups(const Lowered& lowered, const Schedule& schedule,
                                         const std::vector<Work>& works,
                                         const std::vector<size_t>& first_steps) {
  const Grouper grouper(lowered, schedule, works);
  std::vector<Compiled::Group> groups;
  GroupSpan span{0, -1};
  while (span.last_call + 1 < static_cast<int>(lowered.ir.calls.size())) {
    span = grouper.span_from(span.last_call + 1, span.end_work);
    Compiled::Group& group = groups.emplace_back(Compiled::Group{{},
                                                                 first_steps[span.first_work],
                                                                 first_steps[span.end_work],
                                                                 grouper.results_of(span),
                                                                 grouper.why_it_ends(span)});
    for (int place = span.first_call; place <= span.last_call; ++place)
      group.calls.push_back(lowered.ir.calls[place].index);
    std::sort(group.calls.begin(), group.calls.end());
  }
  return groups;
}

}  // namespace tapibench::compiler
