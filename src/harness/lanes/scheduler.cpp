#include "harness/lanes/scheduler.hpp"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include "core/stats/stats.hpp"
#include "harness/lanes/executor.hpp"

namespace tapibench::lanes {

namespace {

double milliseconds() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

compiler::Machine bound_machine() {
  // Drivers keep a little local memory for themselves. Above 32 KB on a CPU, tiles only fall out of its
  // cache.
  constexpr size_t kReservedBytes = 256;
  const cv::ocl::Device& device = cv::ocl::Device::getDefault();
  const bool is_cpu = (device.type() & cv::ocl::Device::TYPE_CPU) != 0;
  const size_t local_bytes = std::min<size_t>(device.localMemSize(), is_cpu ? 32768 : 49152);
  return {device.maxComputeUnits(), static_cast<int>(std::min<size_t>(device.maxWorkGroupSize(), 256)),
          static_cast<int>(local_bytes - std::min(local_bytes, kReservedBytes)), is_cpu};
}

size_t builders() { return std::clamp<size_t>(cv::getNumberOfCPUs(), 1, 8); }

/// Calls `work` for each number below `count`, from several threads that are bound to this one's device.
void in_parallel(size_t count, const std::function<void(size_t)>& work) {
  const cv::ocl::OpenCLExecutionContext context = cv::ocl::OpenCLExecutionContext::getCurrent();
  std::atomic<size_t> next{0};
  std::vector<std::future<void>> threads;
  for (size_t i = 0; i < std::min(count, builders()); ++i) {
    threads.push_back(std::async(std::launch::async, [&] {
      context.bind();
      for (size_t index; (index = next++) < count;) work(index);
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

double finished_ms(const std::function<void()>& work) {
  const double start = milliseconds();
  work();
  cv::ocl::finish();
  return milliseconds() - start;
}

compiler::runtime::Kernel empty_kernel() { return {"empty", "__kernel void empty() {}", 1, 1, 0}; }

/// The time of a launch and a finish, were there no work.
double launch_latency_ms(compiler::runtime::Kernel& empty, size_t count) {
  std::vector<double> samples(count);
  for (double& sample : samples) sample = finished_ms([&] { empty.run({}); });
  return stats::median(samples);
}

using Place = std::pair<size_t, size_t>;

/// Each step's group, and its place in that.
std::vector<Place> places_of(const compiler::Program& program) {
  std::vector<Place> places;
  for (size_t group = 0; group < program.groups.size(); ++group) {
    for (size_t step = 0; step < program.groups[group].steps.size(); ++step) places.emplace_back(group, step);
  }
  return places;
}

}  // namespace

Scheduler::Scheduler(const spec::Case& pipeline, const Source& source, const compiler::Shapes& shapes,
                     bool fuses, std::function<void(int)> beat)
    : case_(pipeline),
      source_(source),
      shapes_(shapes),
      fuses_(fuses),
      beat_(std::move(beat)),
      machine_(bound_machine()),
      compiler_(pipeline, shapes, fuses) {}

void Scheduler::load_inputs(Executor& executor, int frame) const {
  for (size_t input = 0; input < case_.inputs.size(); ++input) {
    if (frame > 0 && source_.inputs[input].count == 1) continue;
    cv::Mat pixels;
    source_.read(static_cast<int>(input), frame, pixels);
    executor.load_input(input, pixels);
  }
}

Scheduler::Trial Scheduler::run_once(Executor& executor) const {
  executor.reset();
  load_inputs(executor, 0);
  for (const auto& [group, step] : places_of(executor.program())) {
    const compiler::Step& planned = executor.program().groups[group].steps[step];
    beat_(planned.stage);
    bool built = false;
    try {
      executor.build(group, step);
      built = true;
      executor.run(group, step);
      cv::ocl::finish();
    } catch (const cv::Exception& error) {
      if (!planned.kernel || error.code != cv::Error::OpenCLApiCallError) throw;
      return {compiler::Setback{case_.stages[planned.stage].name, planned.kernel->name, !built, error.err},
              planned.stage};
    }
  }
  return {};
}

// Kernels are timed as a frame meets them, once each. In a tight loop a long kernel would find its code and
// its pixels in the caches, and look faster than it is. The host's share of a launch drifts by more than
// candidates differ, so each round times an empty one too, and takes that off.
std::vector<double> Scheduler::time_kernels(Executor& executor, double latency_ms) const {
  constexpr int kMostRounds = 63;
  constexpr double kBudgetMs = 60;
  constexpr double kHiddenShare = 0.7;  // Of a launch's latency, when it follows another.
  compiler::runtime::Kernel empty = empty_kernel();
  std::vector<std::vector<double>> samples;
  std::vector<const compiler::Kernel*> kernels;
  const double start = milliseconds();
  for (int round = 1; round <= kMostRounds && (round == 1 || milliseconds() - start < kBudgetMs); ++round) {
    load_inputs(executor, round);
    const double empty_ms = launch_latency_ms(empty, 3);
    int last = 0;
    for (const Place& place : places_of(executor.program())) {
      const compiler::Step& planned = executor.program().groups[place.first].steps[place.second];
      beat_(planned.stage);
      const double ms = finished_ms([&] { executor.run(place.first, place.second); });
      if (planned.totals) samples[last].back() += ms;  // The kernel's shape decides how much is read back.
      if (!planned.kernel || planned.kernel->choice < 0) continue;
      if (round == 1) kernels.push_back(&*planned.kernel);
      samples.resize(kernels.size());
      samples[last = planned.kernel->choice].push_back(ms - empty_ms);
    }
  }
  std::vector<double> times;
  for (size_t i = 0; i < kernels.size(); ++i) {
    times.push_back(std::max(stats::quantile(samples[i], 0.3), 0.0) + (1 - kHiddenShare) * latency_ms);
    fmt::print("{:.1f} us: {}, in {}\n", times.back() * 1e3, kernels[i]->name,
               kernels[i]->summary);  // For --worker-log.
  }
  return times;
}

std::vector<std::unique_ptr<Executor>> Scheduler::prepare(
    const std::vector<compiler::Schedule>& schedules) const {
  std::vector<std::unique_ptr<Executor>> executors(schedules.size());
  in_parallel(schedules.size(), [&](size_t i) {
    executors[i] = std::make_unique<Executor>(case_, compiler_.build(schedules[i]));
  });
  // OpenCV keeps what it has built, so each source is built once. A failure shows again when the kernel is
  // run.
  std::map<std::string, std::pair<Executor*, Place>> builds;
  for (const auto& executor : executors) {
    for (const Place& place : places_of(executor->program())) {
      const auto& kernel = executor->program().groups[place.first].steps[place.second].kernel;
      if (kernel) builds.emplace(kernel->source, std::pair(executor.get(), place));
    }
  }
  in_parallel(builds.size(), [&](size_t index) {
    const auto [executor, place] = std::next(builds.begin(), static_cast<long>(index))->second;
    try {
      executor->build(place.first, place.second);
    } catch (const cv::Exception&) {
    }
    beat_(-1);
  });
  return executors;
}

compiler::Schedule Scheduler::search(double seconds) {
  const double end = milliseconds() + seconds * 1e3;
  compiler::runtime::Kernel empty = empty_kernel();
  const double latency_ms = launch_latency_ms(empty, 25);
  double batch_ms = 0;
  const auto time = [&](const std::vector<compiler::Schedule>& schedules) {
    const double start = milliseconds();
    compiler::Compiler::Timings timings;
    for (std::unique_ptr<Executor>& executor : prepare(schedules)) {
      timings.push_back(run_once(*executor).setback ? std::nullopt
                                                    : std::optional(time_kernels(*executor, latency_ms)));
      executor.reset();  // Boards have no room for several programs' buffers.
    }
    batch_ms = milliseconds() - start;
    return timings;
  };
  return compiler_.search(
      machine_, {time, [&] { return milliseconds() + batch_ms / 2 < end; }, std::min<size_t>(builders(), 4)});
}

compiler::Schedule Scheduler::fit(compiler::Schedule wanted) {
  constexpr int kSmallPixels = 4;
  std::vector<compiler::Setback> setbacks;
  for (int level = 0;; ++level) {
    const Trial trial = run_once(*prepare({wanted}).front());
    if (!trial.setback) break;
    const auto is_known = [&](const compiler::Setback& other) { return other.stage == trial.setback->stage; };
    if (std::none_of(setbacks.begin(), setbacks.end(), is_known)) setbacks.push_back(*trial.setback);
    if (level < 2) {
      const compiler::Machine small{machine_.compute_units, 64,
                                    std::min(machine_.local_bytes, level == 0 ? 8192 : 4096),
                                    machine_.is_cpu};
      wanted = compiler_.default_schedule(small, level == 0 ? kSmallPixels : 1);
      continue;
    }
    if (std::count(wanted.calls.begin(), wanted.calls.end(), trial.stage) > 0)
      break;  // The lane will report it.
    wanted.calls.push_back(trial.stage);
    compiler_ = compiler::Compiler(case_, shapes_, fuses_, wanted.calls);
    wanted = safe();
    level = -1;
  }
  wanted.setbacks = setbacks;
  return wanted;
}

std::string Scheduler::identity() const {
  const cv::ocl::Device& device = cv::ocl::Device::getDefault();
  std::string text = device.name() + "\n" + device.driverVersion() + "\n" + compiler_.print();
  for (const compiler::Group& group : compiler_.build(safe()).groups) {
    for (const compiler::Step& step : group.steps) text += step.kernel ? step.kernel->source : "\n";
  }
  return text;
}

}  // namespace tapibench::lanes
