#pragma once

// From a schedule to a program.

#include "compiler/codegen/kernels.hpp"
#include "compiler/compiler.hpp"

namespace tapibench::compiler {

/// What makes one func, or the funcs of one generated kernel. It becomes one step of the program, or a few.
struct Work {
  int func = 0;  ///< The last that it makes.
  // The places of the first and the last call that it works for. What is made on demand works for its reader.
  int first_call = 0;
  int last_call = 0;
  std::vector<int> touched;  ///< The funcs whose storage it reads or writes.
  std::vector<Kernel> kernels;
  int choice = -1;  ///< Its place among the schedule's kernels, if it is generated.
};

/// In the order in which it is done. Throws std::runtime_error if the schedule is of another graph.
std::vector<Work> list_work(const Lowered& lowered, const Schedule& schedule);

/// Each func's slot, or -1. In a fused program, scratch that no later work reads is used again, and a call
/// changes such an image in place.
std::vector<int> assign_slots(const Lowered& lowered, const std::vector<Work>& works);

struct Written {
  Compiled compiled;                ///< It has no groups yet.
  std::vector<size_t> first_steps;  ///< By work, with one more for the end.
};
Written write_program(const Lowered& lowered, const std::vector<Work>& works, const std::vector<int>& slot_of,
                      std::vector<CallFacts> calls);

std::vector<Compiled::Group> form_groups(const Lowered& lowered, const Schedule& schedule,
                                         const std::vector<Work>& works,
                                         const std::vector<size_t>& first_steps);

}  // namespace tapibench::compiler
