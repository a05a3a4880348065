#include <fmt/format.h>

#include <algorithm>

#include "pipeline/spec/parts.hpp"

namespace tapibench::spec {

namespace {

/// Finds what gives a view its width and height. Only at any size may that differ from call to call.
void fix_size_of_view(const Stage& stage, bool any_size, Case& pipeline) {
  const std::vector<ops::Formula>& rect = stage.values[0].formulas;
  for (const ops::Formula& side : {rect[2], rect[3]}) {
    for (const ops::Term& term : side) {
      if (term.buffer < 0) continue;
      Input& argument = pipeline.inputs[term.buffer];
      const int element = std::clamp(term.element, 0, argument.width - 1);
      bool varies = false;
      for (int frame = 1; frame < argument.frames; ++frame)
        varies = varies || argument.numbers[frame * argument.width + element] != argument.numbers[element];
      if (varies && !any_size)
        throw InputError(
            stage.where,
            fmt::format("{}: its rect may move, but '{}' also changes its size, which takes --any-size",
                        stage.name, argument.name));
      if (!varies) argument.fixed_elements.insert(element);
    }
  }
}

}  // namespace

void check_arguments(Case& pipeline, bool any_size) {
  std::vector<bool> moves(pipeline.buffers.size());
  // For a view that moves: the stage that has changed its parent.
  std::vector<const Stage*> outdated_by(pipeline.buffers.size());
  for (const Stage& stage : pipeline.stages) {
    const auto refuse = [&](const std::string& why) {
      throw InputError(stage.where, stage.name + ": " + why);
    };
    for (const int index : stage.reads()) {
      const std::string& name = pipeline.buffers[index].name;
      if (stage.once && pipeline.buffers[index].is_argument)
        refuse("a `once` stage cannot read '" + name + "', which each call is given");
      if (outdated_by[index] != nullptr)
        refuse(fmt::format(
            "'{}' is a view that moves, and {} has changed its parent since; make the view again after that",
            name, outdated_by[index]->name));
    }
    const bool makes_view = stage.op->yields == ops::Yields::kView;
    for (const int index : stage.results) {
      const Buffer& root = pipeline.buffers[pipeline.buffers[index].root];
      if (root.is_argument) refuse("'" + root.name + "' is an argument, which no stage can change or view");
      if (makes_view) {
        moves[index] = stage.moves_view() || moves[stage.operands[0].buffer];
        continue;
      }
      if (moves[index])
        refuse("'" + pipeline.buffers[index].name +
               "' is a view that moves; give this stage another `out`, and `paste` that");
      for (size_t view = 0; view < moves.size(); ++view) {
        if (moves[view] && pipeline.buffers[view].root == root.root) outdated_by[view] = &stage;
      }
    }
    if (stage.moves_view()) fix_size_of_view(stage, any_size, pipeline);
  }
  for (const Stage& stage : pipeline.stages) {
    if (moves[stage.results[0]] &&
        std::count(pipeline.outputs.begin(), pipeline.outputs.end(), stage.results[0]) > 0)
      throw InputError(stage.where,
                       stage.name + ": a view that moves cannot be an output; add a clone of it");
  }
}

}  // namespace tapibench::spec
