#include "harness/export/export.hpp"

namespace tapibench::exporter {

Variant compile_variant(const spec::Case& pipeline, const spec::Shapes& shapes, const translate::Form& form,
                        const compiler::Options& options, const ChooseSchedule& choose) {
  const auto graph =
      std::make_shared<const translate::CaseGraph>(translate::graph_of(pipeline, shapes, form));
  const compiler::Compiler compiler(graph->graph, options);
  const compiler::Schedule schedule = choose(compiler);
  return {form, graph, compiler, schedule, compiler.build(schedule)};
}

std::optional<Variant> variant_for_rois(const spec::Case& pipeline, const spec::Shapes& shapes,
                                        const Variant& like, const ChooseSchedule& choose) {
  const compiler::Options options = like.schedule.options(true);
  translate::Form form = like.form;
  form.rois = translate::inputs_that_may_be_rois(pipeline);
  const translate::CaseGraph with_all = translate::graph_of(pipeline, shapes, form);
  const compiler::Compiler trial(with_all.graph, options);
  // Any other input is faster as a picture of its own.
  for (const int input : std::exchange(form.rois, {})) {
    if (trial.margin_of_input(input) > 0) form.rois.insert(input);
  }
  if (form.rois.empty()) return std::nullopt;
  return compile_variant(pipeline, shapes, form, options, [&](const compiler::Compiler& compiler) {
    compiler::Schedule schedule = choose(compiler);
    schedule.placements = like.schedule.placements;
    return schedule;
  });
}

}  // namespace tapibench::exporter
