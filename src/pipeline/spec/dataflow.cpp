#include <fmt/format.h>

#include <algorithm>

#include "pipeline/spec/parts.hpp"

namespace tapibench::spec {
namespace {

bool makes_view(const Stage& stage) { return stage.op->yields == ops::Yields::kView; }

[[noreturn]] void refuse(const Stage& stage, const std::string& message) {
  throw InputError(stage.where, stage.name + ": " + message);
}

/// Set-up runs before everything else, so it must not depend on its place among the timed stages.
void check_setup(const Case& pipeline) {
  std::vector<bool> used(pipeline.buffers.size());
  std::vector<bool> written(pipeline.buffers.size());
  Names used_objects;
  for (const Stage& stage : pipeline.stages) {
    if (stage.once && contains(used_objects, stage.object))
      refuse(stage,
             fmt::format("a `once` stage runs first; move it above the stages that use the object '{}'",
                         stage.object));
    if (!stage.once && !stage.object.empty()) used_objects.push_back(stage.object);
    for (const int index : stage.reads()) {
      const Buffer& buffer = pipeline.buffers[index];
      if (stage.once && (written[index] || written[buffer.root])) {
        refuse(stage,
               fmt::format("a `once` stage runs first, so it cannot read '{}', which a timed stage writes",
                           buffer.name));
      }
      if (!stage.once) used[buffer.root] = true;
    }
    for (const int index : stage.results) {
      const Buffer& buffer = pipeline.buffers[index];
      const int input = pipeline.buffers[buffer.root].input;
      if (stage.once && !makes_view(stage) && used[buffer.root]) {
        refuse(stage,
               fmt::format("a `once` stage runs first; move it above the stages that use '{}'", buffer.name));
      }
      if (stage.once && input >= 0 && pipeline.inputs[input].frames > 1) {
        refuse(stage, "a `once` stage cannot change or view an input that has several frames");
      }
      if (!stage.once) used[index] = written[makes_view(stage) ? index : buffer.root] = true;
    }
  }
  if (pipeline.first_timed_stage() == pipeline.stages.size()) {
    refuse(pipeline.stages.back(), "every stage is `once`, which leaves nothing to time");
  }
}

/// A view shares pixels with its parent on one side only, so it must stay where it was made.
void check_views(const Case& pipeline) {
  std::vector<bool> viewed(pipeline.buffers.size());
  for (const Stage& stage : pipeline.stages) {
    for (const int index : stage.results) {
      const bool fresh =
          !stage.fresh_on.empty() || (stage.on_mat().op->replaces_result && !stage.reads_results);
      if (fresh && !makes_view(stage) && viewed[pipeline.buffers[index].root]) {
        refuse(stage, (stage.fresh_on.empty() ? "its new buffer" : "`alloc: fresh`") +
                          std::string(" would part a view from the buffer whose pixels it shares"));
      }
    }
    if (!makes_view(stage)) continue;
    const Buffer& parent = pipeline.buffers[pipeline.buffers[stage.results[0]].root];
    viewed[parent.root] = true;
    if (stage.once && (parent.overwritten || parent.uploaded)) {
      refuse(stage,
             fmt::format("'{}' changes in every iteration, so its view cannot be `once`", parent.name));
    }
  }
  for (const Stage& stage : pipeline.stages) {
    std::vector<int> touched = stage.reads();
    touched.insert(touched.end(), stage.results.begin(), stage.results.end());
    for (const int index : touched) {
      if (stage.on_cpu && viewed[pipeline.buffers[index].root]) {
        refuse(stage, "`run_on: cpu` cannot be used on a view, or on a buffer that has one");
      }
    }
  }
}

/// A copy back into what the set-up made, which nothing then reads, is meant for the next frame.
void warn_of_lost_copies(Case& pipeline) {
  std::vector<bool> is_read_later(pipeline.buffers.size());
  for (size_t i = pipeline.stages.size(); i-- > pipeline.first_timed_stage();) {
    const Stage& stage = pipeline.stages[i];
    const Buffer& target = pipeline.buffers[stage.results[0]];
    if (is_copy(stage) && !stage.reads_results && target.root == stage.results[0] && target.overwritten &&
        !is_read_later[target.root])
      pipeline.warnings.push_back(fmt::format(
          "{}: every iteration starts from the first content of '{}', so this copy never reaches the next; "
          "to carry it over, make it an input with `state: true`, which a `once` stage may fill",
          stage.name, target.name));
    for (const int buffer : stage.reads()) is_read_later[pipeline.buffers[buffer].root] = true;
  }
}

}  // namespace

std::vector<int> unread_buffers(const Case& pipeline, const Scope& scope) {
  const auto is_named = [&](int buffer) { return scope.find(scope[buffer].name) == buffer; };
  std::vector<bool> unread(pipeline.buffers.size());
  for (const Stage& stage : pipeline.stages) {
    if (stage.once) continue;
    for (const int index : stage.reads()) unread[index] = unread[pipeline.buffers[index].root] = false;
    for (const int index : stage.results) {
      // Writing to a view changes its parent, which is then the output, unless the view took its name.
      const int root = pipeline.buffers[index].root;
      unread[makes_view(stage) || !is_named(root) ? index : root] = true;
    }
  }
  std::vector<int> buffers;
  for (size_t i = 0; i < unread.size(); ++i) {
    const bool state = i < pipeline.inputs.size() && pipeline.inputs[i].state;
    if (unread[i] && !state && is_named(static_cast<int>(i))) buffers.push_back(static_cast<int>(i));
  }
  return buffers;
}

void trace_dataflow(Case& pipeline) {
  check_setup(pipeline);
  std::stable_partition(pipeline.stages.begin(), pipeline.stages.end(),
                        [](const Stage& s) { return s.once; });

  const size_t count = pipeline.buffers.size();
  std::vector<bool> set_up(count);
  std::vector<bool> written(count);
  std::vector<bool> needed(count);  // Read before the iteration has written it.
  for (const Stage& stage : pipeline.stages) {
    for (const int index : stage.reads()) {
      const int root = pipeline.buffers[index].root;
      if (!stage.once && !written[root]) needed[root] = true;
    }
    for (const int index : stage.results) {
      if (!makes_view(stage)) (stage.once ? set_up : written)[pipeline.buffers[index].root] = true;
    }
  }
  for (size_t i = 0; i < count; ++i) {
    Buffer& buffer = pipeline.buffers[i];
    const Input* input = buffer.input >= 0 ? &pipeline.inputs[i] : nullptr;
    const bool state = input != nullptr && input->state;
    buffer.uploaded = input != nullptr && needed[i] && !state && !input->resident && !set_up[i] &&
                      !is_on_host(buffer.holds);
    buffer.overwritten = needed[i] && written[i] && !state;
    buffer.starts_blank = buffer.overwritten && input == nullptr && !set_up[i];
  }
  check_views(pipeline);
  warn_of_lost_copies(pipeline);
}

}  // namespace tapibench::spec
