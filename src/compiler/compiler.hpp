#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "compiler/call_facts.hpp"
#include "compiler/graph/graph.hpp"
#include "compiler/schedule/schedule.hpp"
#include "runtime/program.hpp"

namespace tapibench::compiler {

struct Lowered;

/// A program, and how it relates to the graph that it was compiled from. Calls and values are the graph's.
struct Compiled {
  /// Calls that run together, because a kernel spans them.
  struct Group {
    std::vector<int> calls;  ///< In ascending order.
    size_t first_step = 0;
    size_t end_step = 0;
    std::set<int> results;  ///< The values that its calls make, and that are still stored when it ends.
    std::string why_it_ends;
  };
  struct Launch {
    int choice = -1;  ///< Its place among the schedule's kernels, if it is generated.
    std::string summary;
  };

  runtime::Program program;
  std::vector<Group> groups;  ///< In the order in which they run.
  std::vector<CallFacts> calls;
  std::vector<int> slot_of_value;  ///< -1 for one that is never stored.
  std::vector<int> call_of_step;   ///< The last of the graph's calls that each step helps to compute.
  std::vector<Launch> launches;    ///< As in the program.
};

/// Compiles one graph, which must outlive it. Once it is made, it is safe to use from several threads.
class Compiler {
 public:
  Compiler(const Graph& graph, Options options);

  /// The schedule that a model of the device expects to be fastest. No block has over `most_pixels`.
  Schedule default_schedule(const Machine& machine, int most_pixels = kLargestBlock) const;
  /// A random schedule that fits the device, for testing the compiler and the driver.
  Schedule random_schedule(const Machine& machine, unsigned seed) const;

  /// Each generated kernel's milliseconds in each of some schedules; nothing for one that failed or was not
  /// tried.
  using Timings = std::vector<std::optional<std::vector<double>>>;
  struct Bench {
    std::function<Timings(const std::vector<Schedule>&)> time;
    std::function<bool()> has_time;
    size_t batch = 1;  ///< How many schedules keep its builders busy.
  };
  /// Times other ways to merge and other shapes, and keeps the fastest of each kernel.
  Schedule search(const Machine& machine, const Bench& bench) const;

  Compiled build(const Schedule& schedule) const;
  /// Whether `build` can take a schedule that came from elsewhere.
  bool accepts(const Schedule& schedule, const Machine& machine) const;
  /// How far beyond its ROI an input is read. It is 0 unless the graph gives that input as a parent.
  int margin_of_input(size_t input) const;
  /// For people: the funcs, and the statements of a schedule's kernels.
  std::string print() const;
  std::string print(const Schedule& schedule) const;

 private:
  Schedule schedule_of(const char* origin, std::vector<KernelChoice> kernels) const;

  std::shared_ptr<const Lowered> lowered_;
};

}  // namespace tapibench::compiler
