#include "harness/lanes/make.hpp"

#include <memory>

#include "compiler/compiler.hpp"
#include "harness/lanes/compiled_lane.hpp"
#include "harness/lanes/opencv_lane.hpp"
#include "harness/lanes/peer_lane.hpp"

namespace tapibench::lanes {

void Source::read(int input, int frame, cv::Mat& into) const {
  const spec::Frames& frames = inputs[input];
  into.create(frames.rows, frames.cols, frames.type);
  const size_t bytes = into.total() * into.elemSize();
  file.read_at(frames.offset + uint64_t{bytes} * (frame % frames.count), into.data, bytes);
}

std::unique_ptr<InspectableLane> make_lane(const std::string& name, const spec::Case& pipeline,
                                           const Source& source, const Compilation& compilation) {
  const Kind kind = kind_of(name);
  if (kind.engine == Kind::Engine::kOpenCv) return std::make_unique<OpenCvLane>(kind, pipeline, source);
  if (kind.is_peer()) return make_peer_lane(kind, pipeline, source, compilation);
  if (!kind.is_compiled()) throw std::runtime_error("there is no lane named '" + name + "'");
  if (compilation.schedules.count(name) == 0) throw std::runtime_error("no schedule could be made for it");
  const compiler::Schedule& schedule = compilation.schedules.at(name);
  const auto graph = graph_for_lane(pipeline, compilation.shapes, kind.merges_stages);
  return make_compiled_lane(
      kind, pipeline, source, graph,
      compiler::Compiler(graph->graph, schedule.options(kind.merges_stages)).build(schedule));
}

}  // namespace tapibench::lanes
