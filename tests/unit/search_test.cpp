#include <gtest/gtest.h>

#include "compiler/compiler.hpp"
#include "harness/translate/case_graph.hpp"
#include "parse_all.hpp"

namespace tapibench::compiler {
namespace {

/// Two stages, on a device where one kernel for both takes 10 ms. Apart, each takes `first_ms` in the first
/// shape that is tried for it, and 4 ms in any other. Gives the number of kernels that the search ends with.
size_t kernels_after_search(double first_ms) {
  const spec::Case pipeline = parse_all(R"(
inputs: {image: {generate: noise, size: 64x64, type: 8UC1}}
stages: [{op: bitwise_not}, {op: add, in: [bitwise_not, 9]}])")
                                  .at(0);
  const spec::Shape shape{64, 64, CV_8UC1};
  const translate::CaseGraph graph = translate::graph_of(pipeline, {{shape}, {{shape}, {shape}}}, {});
  std::map<int, TileConfig> first_shapes;
  const auto time = [&](const std::vector<Schedule>& schedules) {
    Compiler::Timings timings;
    for (const Schedule& schedule : schedules) {
      std::vector<double> times;
      for (const KernelChoice& kernel : schedule.kernels) {
        times.push_back(schedule.kernels.size() == 1 ? 10
                        : first_shapes.emplace(kernel.first, kernel.config).first->second == kernel.config
                            ? first_ms
                            : 4);
      }
      timings.emplace_back(times);
    }
    return timings;
  };
  int batches = 0;
  return Compiler(graph.graph, {}).search({}, {time, [&] { return ++batches < 8; }}).kernels.size();
}

TEST(ScheduleSearch, TriesOtherShapesForACutThatIsNearlyTheBest) { EXPECT_EQ(kernels_after_search(5.5), 2U); }

TEST(ScheduleSearch, SpendsNoTimeOnOneThatIsFarBehind) { EXPECT_EQ(kernels_after_search(7), 1U); }

}  // namespace
}  // namespace tapibench::compiler
