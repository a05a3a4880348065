#include "tapibench/lanes/scheduler.hpp"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include "executor.hpp"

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

/// The time from one launch to the next when they follow each other, at the best of a few rounds.
double launch_interval_ms(const std::function<void()>& launch) {
  constexpr double kRoundMs = 0.4;
  constexpr double kBudgetMs = 30;
  const double first = milliseconds();
  double best = HUGE_VAL;
  for (int round = 0, count = 1; round < 7 && (round == 0 || milliseconds() - first < kBudgetMs); ++round) {
    const double start = milliseconds();
    for (int i = 0; i < count; ++i) launch();
    cv::ocl::finish();
    best = std::min(best, (milliseconds() - start) / count);
    count = static_cast<int>(std::clamp(kRoundMs / best, 1.0, 64.0));
  }
  return best;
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

std::vector<Scheduler::Trial> Scheduler::attempt(const std::vector<compiler::Schedule>& schedules,
                                                 bool timed) {
  std::vector<std::unique_ptr<Executor>> executors(schedules.size());
  in_parallel(schedules.size(), [&](size_t i) {
    executors[i] = std::make_unique<Executor>(case_, compiler_.build(schedules[i]));
  });
  const auto each_step = [&](size_t i, const auto& visit) {
    const std::vector<compiler::Group>& groups = executors[i]->program().groups;
    for (size_t group = 0; group < groups.size(); ++group) {
      for (size_t step = 0; step < groups[group].steps.size(); ++step)
        visit(group, step, groups[group].steps[step]);
    }
  };

  // OpenCV keeps what it has built, so each source is built once, and a failure shows again below.
  std::map<std::string, std::function<void()>> builds;
  for (size_t i = 0; i < schedules.size(); ++i) {
    each_step(i, [&](size_t group, size_t step, const compiler::Step& planned) {
      if (planned.kernel)
        builds.emplace(planned.kernel->source,
                       [&executors, i, group, step] { executors[i]->build(group, step); });
    });
  }
  in_parallel(builds.size(), [&](size_t index) {
    try {
      std::next(builds.begin(), static_cast<long>(index))->second();
    } catch (const cv::Exception&) {
    }
    beat_(-1);
  });

  std::vector<Trial> trials(schedules.size());
  for (size_t i = 0; i < schedules.size(); ++i) {
    Executor& executor = *executors[i];
    Trial& trial = trials[i];
    executor.reset();
    for (size_t input = 0; input < case_.inputs.size(); ++input) {
      cv::Mat frame;
      source_.read(static_cast<int>(input), 0, frame);
      frame.copyTo(executor.image(executor.program().inputs[input]));
    }
    each_step(i, [&](size_t group, size_t step, const compiler::Step& planned) {
      if (trial.setback) return;
      beat_(trial.stage = planned.stage);
      bool built = false;
      try {
        executor.build(group, step);
        built = true;
        executor.run(group, step);
        cv::ocl::finish();
        if (!timed || !planned.kernel || planned.kernel->choice < 0) return;
        trial.kernel_ms.push_back(launch_interval_ms([&] { executor.run(group, step); }));
        const compiler::KernelChoice& choice = schedules[i].kernels[planned.kernel->choice];
        fmt::print("funcs {} to {}: {:.1f} us as {}, in {}\n", choice.first, choice.last,
                   trial.kernel_ms.back() * 1e3, planned.kernel->name,
                   planned.kernel->summary);  // For --worker-log.
      } catch (const cv::Exception& error) {
        if (!planned.kernel || error.code != cv::Error::OpenCLApiCallError) throw;
        trial.setback = {case_.stages[planned.stage].name, planned.kernel->name, !built, error.err};
      }
    });
    executors[i].reset();  // Boards have no room for several programs' buffers.
  }
  return trials;
}

compiler::Schedule Scheduler::search(double seconds) {
  const double end = milliseconds() + seconds * 1e3;
  double batch_ms = 0;
  const auto time = [&](const std::vector<compiler::Schedule>& schedules) {
    const double start = milliseconds();
    compiler::Compiler::Timings timings;
    for (const Trial& trial : attempt(schedules, true))
      timings.push_back(trial.setback ? std::nullopt : std::optional(trial.kernel_ms));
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
    const Trial trial = attempt({wanted}, false).front();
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
