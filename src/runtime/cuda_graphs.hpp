#pragma once

// Replays a series of launches that has come before as one graph, where that is faster.

#include "runtime/cuda_launch.hpp"
#include "runtime/staging.hpp"

namespace tapibench {
namespace runtime {
namespace cuda {

// Launches that follow one another, as one command.
class Graph {
 public:
  Graph(const KernelLaunch* first, size_t count) : launches_(first, first + count), nodes_(count) {
    Handle made = nullptr;
    require(driver().create_graph(&made, 0), "make a graph");
    graph_.reset(made);
    for (size_t i = 0; i < count; ++i) {
      require(first[i].as_node([&](const KernelNode& node) {
        return driver().add_node(&nodes_[i], graph_.get(), i > 0 ? &nodes_[i - 1] : nullptr, i > 0 ? 1 : 0,
                                 &node);
      }),
              "add to a graph");
    }
    require(driver().instantiate(&made, graph_.get(), 0), "build a graph");
    instance_.reset(made);
  }

  // `first` must start launches of this graph's kernels, in order. Replays that are already queued keep their
  // arguments.
  void replay(const KernelLaunch* first, Handle stream) {
    for (size_t i = 0; i < launches_.size(); ++i) {
      KernelLaunch& own = launches_[i];
      if (own.groups == first[i].groups && own.arguments.bytes() == first[i].arguments.bytes()) continue;
      require(first[i].as_node([&](const KernelNode& node) {
        return driver().update_node(instance_.get(), nodes_[i], &node);
      }),
              "change a graph");
      own = first[i];
    }
    require(driver().launch_graph(instance_.get(), stream), "launch a graph");
  }

 private:
  std::vector<KernelLaunch> launches_;
  std::vector<Handle> nodes_;
  Owned graph_{nullptr, driver().destroy_graph};
  Owned instance_{nullptr, driver().destroy_instance};
};

// The fewest launches that finish sooner as a graph. That depends on the driver and on the CPU.
inline size_t time_min_launches_for_graph() {
  const size_t longest_timed = 8;
  const int rounds = 5;
  const Owned stream = create_stream();
  const auto empty =
      std::make_shared<const Function>("empty", "extern \"C\" __global__ void empty() {}", 1, true);
  const std::vector<KernelLaunch> launches(longest_timed, KernelLaunch{empty, 1, {}});
  for (size_t count = 2; count <= longest_timed; ++count) {
    Graph graph(launches.data(), count);
    const auto seconds = [&](bool as_graph) {
      return fewest_seconds([&] {
        if (as_graph) graph.replay(launches.data(), stream.get());
        for (size_t i = 0; !as_graph && i < count; ++i) launches[i].start(stream.get());
        require(driver().finish_stream(stream.get()), "finish its work");
      });
    };
    double apart = HUGE_VAL;
    double together = HUGE_VAL;
    for (int round = 0; round < rounds; ++round) {
      apart = std::min(apart, seconds(false));
      together = std::min(together, seconds(true));
    }
    if (together < apart) return count;
  }
  return SIZE_MAX;
}

// TAPIBENCH_CUDA_GRAPHS=0 rules graphs out, and 1 takes one wherever launches repeat.
inline size_t min_launches_for_graph() {
  static const std::string wanted = variable("TAPIBENCH_CUDA_GRAPHS");
  static const size_t count = wanted == "0" ? SIZE_MAX : wanted == "1" ? 2 : time_min_launches_for_graph();
  return count;
}

class GraphCache {
 public:
  // Null if these launches are better made one by one.
  Graph* graph_for(const KernelLaunch* first, size_t count) {
    const size_t most_series = 32;
    if (count < 2 || count < min_launches_for_graph()) return nullptr;
    const auto is_of = [](const std::weak_ptr<const Function>& function, const KernelLaunch& launch) {
      return function.lock() == launch.function;
    };
    for (Series& series : series_) {
      if (series.functions.size() != count ||
          !std::equal(series.functions.begin(), series.functions.end(), first, is_of))
        continue;
      // NOLINTNEXTLINE(modernize-make-unique): this is C++11.
      if (!series.graph) series.graph.reset(new Graph(first, count));
      return series.graph.get();
    }
    if (series_.size() == most_series) series_.erase(series_.begin());
    series_.emplace_back();
    for (size_t i = 0; i < count; ++i) series_.back().functions.emplace_back(first[i].function);
    return nullptr;
  }

 private:
  // Launches of the same functions in the same order.
  struct Series {
    std::vector<std::weak_ptr<const Function>> functions;
    std::unique_ptr<Graph> graph;  // It is made when the series comes a second time.
  };

  std::vector<Series> series_;
};

}  // namespace cuda
}  // namespace runtime
}  // namespace tapibench
