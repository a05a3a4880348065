#include <gtest/gtest.h>

#include "compiler/compiler.hpp"
#include "harness/translate/case_graph.hpp"
#include "parse_all.hpp"

namespace tapibench::compiler {
namespace {

Compiler compiler_of_two_stages() {
  const spec::Case pipeline = parse_all(R"(
inputs: {image: {generate: noise, size: 64x64, type: 8UC1}}
stages: [{op: bitwise_not}, {op: add, in: [bitwise_not, 9]}])")
                                  .at(0);
  const spec::Shape shape{64, 64, CV_8UC1};
  return {translate::graph_of(pipeline, {{shape}, {{shape}, {shape}}}, {}).graph, {}};
}

/// Two stages, on a device where one kernel for both takes 10 ms. Apart, each takes `first_ms` in the first
/// shape that is tried for it, and 4 ms in any other. Gives the number of kernels that the search ends with.
size_t kernels_after_search(double first_ms) {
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
  return compiler_of_two_stages().search({}, {time, [&] { return ++batches < 8; }}).kernels.size();
}

TEST(ScheduleSearch, TriesOtherShapesForACutThatIsNearlyTheBest) { EXPECT_EQ(kernels_after_search(5.5), 2U); }

TEST(ScheduleSearch, SpendsNoTimeOnOneThatIsFarBehind) { EXPECT_EQ(kernels_after_search(7), 1U); }

TEST(ScheduleSearch, IsNotMisledByLuckyTimings) {
  const Compiler compiler = compiler_of_two_stages();
  const std::vector<KernelChoice> safe = compiler.default_schedule({}).kernels;
  ASSERT_EQ(safe.size(), 1U);
  // The safe kernel takes 10 ms. Any other takes 12, but seems to take 9 when it is first timed.
  std::vector<TileConfig> seen;
  const auto time_of = [&](const KernelChoice& kernel) {
    if (kernel.first != safe[0].first || kernel.last != safe[0].last) return 12;
    if (kernel.config == safe[0].config) return 10;
    seen.push_back(kernel.config);
    return std::count(seen.begin(), seen.end(), kernel.config) == 1 ? 9 : 12;
  };
  const auto time = [&](const std::vector<Schedule>& schedules) {
    Compiler::Timings timings;
    for (const Schedule& schedule : schedules) {
      std::vector<double>& times = timings.emplace_back().emplace();
      for (const KernelChoice& kernel : schedule.kernels) times.push_back(time_of(kernel));
    }
    return timings;
  };
  int batches = 0;
  const Schedule found = compiler.search({}, {time, [&] { return ++batches < 12; }});
  ASSERT_FALSE(seen.empty());
  ASSERT_EQ(found.kernels.size(), 1U);
  EXPECT_TRUE(found.kernels[0].config == safe[0].config);
}

TEST(Machine, TakesACpuWithoutVectorsForOneThatRunsWorkItemsSideBySide) {
  Reported cpu{4, 1024, 32768, true};
  cpu.vector_bytes = 16;
  EXPECT_TRUE(machine_of(cpu).is_cpu);
  cpu.vector_bytes = 4;
  EXPECT_FALSE(machine_of(cpu).is_cpu);
}

}  // namespace
}  // namespace tapibench::compiler
