#pragma once

// A CUDA stream. Launches wait in it until other work follows, or until `flush`. A series of them that has
// come before is then replayed as one graph, where that is faster.

#include "runtime/cuda_launch.hpp"
#include "runtime/staging.hpp"

namespace tapibench {
namespace runtime {
namespace cuda {

using OwnedStream = std::unique_ptr<void, Status (*)(Handle)>;

// It does not wait for the default stream.
inline OwnedStream create_stream() {
  const unsigned non_blocking = 1;
  Handle stream = nullptr;
  require(driver().create_stream(&stream, non_blocking), "make a stream");
  return {stream, driver().destroy_stream};
}

// The fewest launches that are over sooner as a graph. That depends on the driver and on the CPU.
inline size_t time_shortest_graph() {
  const size_t longest_timed = 8;
  const int rounds = 5;
  const OwnedStream stream = create_stream();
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
inline size_t shortest_graph() {
  static const std::string wanted = variable("TAPIBENCH_CUDA_GRAPHS");
  static const size_t count = wanted == "0" ? SIZE_MAX : wanted == "1" ? 2 : time_shortest_graph();
  return count;
}

inline bool shares_memory(int device) {
  return attribute_of(device, Attribute::kIsIntegrated) != 0 && !is_copying_forced();
}

// Rows of bytes, on either side.
struct Rows {
  char* start;
  size_t step;
  Side side;
};

// Any thread may use it.
class Stream {
 public:
  enum class Kind { kOwn, kDefault };

  // Of the calling thread's context.
  explicit Stream(Kind kind)
      : context_(current_context()),
        device_(current_device()),
        shares_memory_(cuda::shares_memory(device_)),
        own_(kind == Kind::kOwn ? create_stream() : OwnedStream(nullptr, driver().destroy_stream)),
        handle_(own_.get()) {}

  Handle context() const { return context_; }
  int device() const { return device_; }
  bool shares_memory() const { return shares_memory_; }

  // Queues on a caller's stream until `give_back`, after which the caller may destroy that. Work that may
  // still run on another stream is waited for first.
  void borrow(Handle stream) {
    if (stream != handle_) finish();
    handle_ = stream;
    has_given_back_ = false;
  }
  void give_back() { has_given_back_ = true; }
  // Goes on with its own stream.
  void end_borrowing() {
    if (has_given_back_) borrow(own_.get());
  }

  void launch(const std::shared_ptr<const Function>& function, size_t groups, const Arguments& arguments) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (groups == 0) return;
    // The entries are used again, so that a launch allocates nothing.
    if (waiting_ == launches_.size()) launches_.emplace_back();
    KernelLaunch& next = launches_[waiting_++];
    next.function = function;
    next.groups = static_cast<unsigned>(groups);
    next.arguments = arguments;
    if (driver().launches_at_once) start_waiting_launches();
  }
  void flush() {
    const std::lock_guard<std::mutex> lock(mutex_);
    start_waiting_launches();
  }
  void finish() {
    flush();
    const InContext scope(context_);
    require(has_given_back_ ? driver().finish_context() : driver().finish_stream(handle_), "finish its work");
  }

  // Only pinned memory may still be in use when this returns.
  void copy(const Rows& to, const Rows& from, size_t row_bytes, size_t rows) {
    flush();
    if (row_bytes * rows == 0) return;
    const InContext scope(context_);
    if (rows == 1 || (to.step == row_bytes && from.step == row_bytes))
      return require(driver().copy(to.start, from.start, row_bytes * rows, handle_), "copy an image");
    const auto end_of = [](const Rows& one) {
      return RowsCopy::End{0, 0, one.side, one.start, one.start, nullptr, one.step};
    };
    const RowsCopy request = {end_of(from), end_of(to), row_bytes, rows};
    require(driver().copy_rows(&request, handle_), "copy an image");
  }
  void zero(const Rows& image, size_t row_bytes, size_t rows) {
    flush();
    const InContext scope(context_);
    if (row_bytes * rows > 0)
      require(driver().fill_rows(image.start, image.step, 0, row_bytes, rows, handle_), "clear an image");
  }

 private:
  // Launches of the same functions in the same order.
  struct Series {
    std::vector<std::weak_ptr<const Function>> functions;
    std::unique_ptr<Graph> graph;  // It is made when the series comes a second time.
  };

  void start_waiting_launches() {
    const size_t count = waiting_;
    waiting_ = 0;
    if (count == 0) return;
    const InContext scope(context_);
    if (Graph* const graph = count > 1 ? graph_for(count) : nullptr)
      return graph->replay(launches_.data(), handle_);
    for (size_t i = 0; i < count; ++i) launches_[i].start(handle_);
  }

  // Null if the first `count` launches are better made one by one.
  Graph* graph_for(size_t count) {
    const size_t most_series = 32;
    const auto is_of = [](const std::weak_ptr<const Function>& function, const KernelLaunch& launch) {
      return function.lock() == launch.function;
    };
    for (Series& series : series_) {
      if (series.functions.size() != count ||
          !std::equal(series.functions.begin(), series.functions.end(), launches_.begin(), is_of))
        continue;
      if (is_captured() || count < shortest_graph()) return nullptr;
      if (!series.graph)
        series.graph.reset(
            new Graph(launches_.data(), count));  // NOLINT(modernize-make-unique): this is C++11.
      return series.graph.get();
    }
    if (series_.size() == most_series) series_.erase(series_.begin());
    series_.emplace_back();
    for (size_t i = 0; i < count; ++i) series_.back().functions.emplace_back(launches_[i].function);
    return nullptr;
  }

  // Whether the caller is recording its stream as a graph of its own.
  bool is_captured() const {
    int status = 0;
    return handle_ != own_.get() && driver().is_capturing(handle_, &status) == 0 && status != 0;
  }

  Handle context_;
  int device_;
  bool shares_memory_;
  OwnedStream own_;
  Handle handle_;
  bool has_given_back_ = false;
  std::mutex mutex_;
  std::vector<KernelLaunch> launches_;
  size_t waiting_ = 0;  // How many of those, from the first on, are yet to start.
  std::vector<Series> series_;
};

}  // namespace cuda
}  // namespace runtime
}  // namespace tapibench
