#include <fmt/format.h>

#include <algorithm>

#include "pipeline/spec/parts.hpp"

namespace tapibench::spec {

namespace {

/// A view keeps its size, so whatever gives its width and height must be the same in every call.
void fix_size_of_view(const Stage& stage, Case& pipeline) {
  const std::vector<ops::Formula>& rect = stage.values[0].formulas;
  for (const ops::Formula& side : {rect[2], rect[3]}) {
    for (const ops::Term& term : side) {
      if (term.buffer < 0) continue;
      Input& argument = pipeline.inputs[term.buffer];
      const int element = std::clamp(term.element, 0, argument.width - 1);
      for (int frame = 1; frame < argument.frames; ++frame) {
        if (argument.numbers[frame * argument.width + element] != argument.numbers[element])
          throw InputError(stage.where, fmt::format("{}: its rect may move, but '{}' also changes its size",
                                                    stage.name, argument.name));
      }
      argument.fixed_elements.insert(element);
    }
  }
}

}  // namespace

void check_arguments(Case& pipeline) {
  std::vector<const Stage*> moving_views(pipeline.buffers.size());  // By their parent's buffer.
  for (const Stage& stage : pipeline.stages) {
    const auto refuse = [&](const std::string& why) {
      throw InputError(stage.where, stage.name + ": " + why);
    };
    for (const int index : stage.reads()) {
      if (stage.once && pipeline.buffers[index].is_argument)
        refuse("a `once` stage cannot read '" + pipeline.buffers[index].name + "', which each call is given");
    }
    for (const int index : stage.results) {
      const Buffer& root = pipeline.buffers[pipeline.buffers[index].root];
      if (root.is_argument) refuse("'" + root.name + "' is an argument, which no stage can change or view");
      if (moving_views[root.root] != nullptr && stage.op->yields != ops::Yields::kView)
        refuse(fmt::format("it changes '{}', in which the view {} moves; give it another `out`", root.name,
                           moving_views[root.root]->name));
    }
    if (!stage.moves_view()) continue;
    fix_size_of_view(stage, pipeline);
    moving_views[pipeline.buffers[stage.results[0]].root] = &stage;
  }
  for (const Stage& stage : pipeline.stages) {
    if (stage.moves_view() &&
        std::count(pipeline.outputs.begin(), pipeline.outputs.end(), stage.results[0]) > 0)
      throw InputError(stage.where,
                       stage.name + ": a view that moves cannot be an output; add a clone of it");
  }
}

}  // namespace tapibench::spec
