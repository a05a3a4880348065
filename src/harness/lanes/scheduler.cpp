#include "harness/lanes/scheduler.hpp"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include "core/stats/stats.hpp"
#include "harness/lanes/hand_written_kernel.hpp"

namespace tapibench::lanes {

namespace {

double milliseconds() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

size_t builders() { return std::clamp<size_t>(cv::getNumberOfCPUs(), 1, 8); }

/// Calls `work` for each number below `count`, from several threads that are bound to this one's device.
void in_parallel(size_t count, const std::function<void(size_t)>& work) {
  const runtime::SharedQueue queue = runtime::backend().queue();
  std::atomic<size_t> next{0};
  std::vector<std::future<void>> threads;
  for (size_t i = 0; i < std::min(count, builders()); ++i) {
    threads.push_back(std::async(std::launch::async, [&] {
      queue->bind();
      for (size_t index; (index = next++) < count;) work(index);
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

double finished_ms(const std::function<void()>& work) {
  const double start = milliseconds();
  work();
  runtime::backend().finish();
  return milliseconds() - start;
}

runtime::OpenCvKernel empty_kernel() { return hand_written_kernel("empty", "__kernel void empty() {}", 1); }

/// The time of a launch and a finish, were there no work.
double launch_latency_ms(runtime::OpenCvKernel& empty, size_t count) {
  std::vector<double> samples(count);
  for (double& sample : samples) sample = finished_ms([&] { empty.launch(1); });
  return stats::median(samples);
}

/// Calls `round` with 1, 2 and so on, for as long as one candidate may take.
void for_each_round(const std::function<void(int)>& round) {
  constexpr int kMostRounds = 63;
  constexpr double kBudgetMs = 60;
  const double start = milliseconds();
  for (int number = 1; number <= kMostRounds && (number == 1 || milliseconds() - start < kBudgetMs); ++number)
    round(number);
}

/// What a call on the host has made is no part of the next kernel's time.
void upload_for(const runtime::Launch& launch, runtime::OpenCvSlots& slots) {
  for (const runtime::Launch::Image& image : launch.images) {
    if (!image.is_written) slots.image(image.slot);
  }
}

/// Disturbances only ever add time.
double undisturbed(const std::vector<double>& samples) { return stats::quantile(samples, 0.3); }

/// With what a launch and a copy take on the device. Only the search goes by those, so that the safe schedule
/// is the same in every run.
compiler::Machine with_floor(compiler::Machine machine) {
  constexpr int kCopiedBytes = 4 << 20;
  constexpr int kRounds = 7;
  const auto fewest_microseconds = [](const std::function<void()>& work) {
    double fewest_ms = HUGE_VAL;
    for (int round = 0; round < kRounds; ++round) fewest_ms = std::min(fewest_ms, finished_ms(work));
    return fewest_ms * 1e3;
  };
  runtime::OpenCvKernel empty = empty_kernel();
  const double launch = fewest_microseconds([&] { empty.launch(1); });
  cv::UMat from;
  cv::UMat to;
  cv::Mat(1, kCopiedBytes, CV_8U, cv::Scalar(1)).copyTo(runtime::on_device(from));
  const double copy = fewest_microseconds([&] { from.copyTo(runtime::on_device(to)); });
  // A copy that is over about as soon as a launch says nothing of the rate.
  machine.take_floor(launch, copy > 2 * launch ? 2.0 * kCopiedBytes / (copy - launch) : 0);
  return machine;
}

}  // namespace

Scheduler::Scheduler(const spec::Case& pipeline, const Source& source, const spec::Shapes& shapes, bool fuses,
                     const compiler::Machine& machine, bool may_use_doubles, std::function<void(int)> beat)
    : case_(pipeline),
      source_(source),
      fuses_(fuses),
      beat_(std::move(beat)),
      machine_(machine),
      has_doubles_(may_use_doubles && runtime::backend().problem(true).empty()),
      graph_(graph_for_lane(pipeline, shapes, fuses)),
      compiler_(graph_->graph, options(true, {})) {}

compiler::Options Scheduler::options(bool doubles, std::vector<int> calls) const {
  return {fuses_, doubles && has_doubles_, std::move(calls), false, machine_.traits()};
}

void Scheduler::compile_with(bool doubles, std::vector<int> calls) {
  compiler_ = compiler::Compiler(graph_->graph, options(doubles, std::move(calls)));
}

compiler::Schedule Scheduler::random(unsigned seed) {
  if (seed % 2 != 0) compile_with(false);
  return compiler_.random_schedule(machine_, seed);
}

bool Scheduler::adopt(const compiler::Schedule& schedule) {
  const compiler::Compiler its_own =
      schedule.doubles || !has_doubles_ ? compiler_ : compiler::Compiler(graph_->graph, options(false, {}));
  if (!its_own.accepts(schedule, machine_)) return false;
  compiler_ = its_own;
  return true;
}

void Scheduler::load_inputs(ProgramRunner& runner, int frame) const {
  runner.slots().take_back_lent_images();
  for (size_t input = 0; input < case_.inputs.size(); ++input) {
    if (frame > 0 && (source_.inputs[input].count == 1 || case_.inputs[input].state)) continue;
    cv::Mat pixels;
    source_.read(static_cast<int>(input), frame, pixels);
    runner.load_input(input, pixels);
  }
}

Scheduler::Trial Scheduler::run_once(ProgramRunner& runner) const {
  runner.reset();
  load_inputs(runner, 0);
  const runtime::Program& program = runner.program();
  for (size_t i = 0; i < program.steps.size(); ++i) {
    const runtime::Step& step = program.steps[i];
    const bool launches = step.kind == runtime::Step::Kind::kLaunch;
    const int stage = runner.compiled().call_of_step[i];
    beat_(stage);
    bool is_built = false;
    try {
      if (launches) runner.executor().build(step.index);
      is_built = true;
      runner.run(i, i + 1);
      runtime::backend().finish();
    } catch (const cv::Exception& error) {
      const bool is_of_driver =
          error.code == cv::Error::OpenCLApiCallError || error.code == cv::Error::GpuApiCallError;
      if (!launches || !is_of_driver) throw;
      return {compiler::KernelFailure{case_.stages[stage].name, program.launches[step.index].name, !is_built,
                                      error.err},
              stage};
    }
  }
  return {};
}

double Scheduler::time_frame(ProgramRunner& runner) const {
  if (run_once(runner).failure) return HUGE_VAL;
  std::vector<double> samples;
  for_each_round([&](int round) {
    load_inputs(runner, round);
    beat_(-1);
    samples.push_back(
        finished_ms([&] { runner.run(runner.program().setup_steps, runner.program().steps.size()); }));
  });
  return undisturbed(samples);
}

// Kernels are timed as a frame meets them, once each. In a tight loop a long kernel would find its code and
// its pixels in the caches, and look faster than it is. The host's share of a launch drifts by more than
// candidates differ, so each round times an empty one too, and takes that off.
std::vector<double> Scheduler::time_kernels(ProgramRunner& runner, double latency_ms) const {
  constexpr double kHiddenShare = 0.7;  // Of a launch's latency, when it follows another.
  const runtime::Program& program = runner.program();
  runtime::OpenCvKernel empty = empty_kernel();
  std::map<int, std::vector<double>> samples;  // By launch, for those that are generated.
  for_each_round([&](int round) {
    load_inputs(runner, round);
    const double empty_ms = launch_latency_ms(empty, 3);
    double* latest = nullptr;
    for (size_t i = 0; i < program.steps.size(); ++i) {
      const runtime::Step& step = program.steps[i];
      beat_(runner.compiled().call_of_step[i]);
      if (step.kind == runtime::Step::Kind::kLaunch) upload_for(program.launches[step.index], runner.slots());
      const double ms = finished_ms([&] { runner.run(i, i + 1); });
      // The kernel's shape decides how much is read back.
      if (step.kind == runtime::Step::Kind::kReadBack && latest != nullptr) *latest += ms;
      if (step.kind == runtime::Step::Kind::kLaunch && runner.compiled().launches[step.index].choice >= 0)
        latest = &samples[step.index].emplace_back(ms - empty_ms);
    }
  });
  std::vector<double> times;
  for (const auto& [launch, own] : samples) {
    times.push_back(std::max(undisturbed(own), 0.0) + (1 - kHiddenShare) * latency_ms);
    fmt::print("{:.1f} us: {}, in {}\n", times.back() * 1e3, program.launches[launch].name,
               runner.compiled().launches[launch].summary);  // For --worker-log.
  }
  return times;
}

std::vector<std::unique_ptr<ProgramRunner>> Scheduler::prepare(
    const std::vector<compiler::Schedule>& schedules) const {
  std::vector<std::unique_ptr<ProgramRunner>> runners(schedules.size());
  in_parallel(schedules.size(), [&](size_t i) {
    runners[i] = std::make_unique<ProgramRunner>(case_, graph_, compiler_.build(schedules[i]));
  });
  // OpenCV keeps what it has built, so each source is built once. A failure shows again when the kernel is
  // run.
  std::map<std::string, std::pair<ProgramRunner*, size_t>> builds;
  for (const auto& runner : runners) {
    const runtime::Program& program = runner->program();
    for (size_t launch = 0; launch < program.launches.size(); ++launch)
      builds.emplace(program.sources[program.launches[launch].source], std::pair(runner.get(), launch));
  }
  in_parallel(builds.size(), [&](size_t index) {
    const auto [runner, launch] = std::next(builds.begin(), static_cast<long>(index))->second;
    try {
      runner->executor().build(launch);
    } catch (const cv::Exception&) {
    }
    beat_(-1);
  });
  return runners;
}

void Scheduler::choose_doubles() {
  // A table takes memory too, and its kernels would gain as much from the search. So it must be well ahead.
  constexpr double kLeastGainOfTables = 1.2;
  if (!compiler_.build(safe()).program.needs_doubles) return;
  const double with_ms = time_frame(*prepare({safe()}).front());
  const compiler::Compiler with_doubles = compiler_;
  compile_with(false);
  const double without_ms = time_frame(*prepare({safe()}).front());
  fmt::print("{:.1f} us: a frame with doubles, and {:.1f} us without\n", with_ms * 1e3,
             without_ms * 1e3);  // For --worker-log.
  if (without_ms * kLeastGainOfTables >= with_ms) compiler_ = with_doubles;
}

compiler::Schedule Scheduler::search(double seconds) {
  choose_doubles();
  const double end = milliseconds() + seconds * 1e3;
  runtime::OpenCvKernel empty = empty_kernel();
  const double latency_ms = launch_latency_ms(empty, 25);
  double batch_ms = 0;
  const auto time = [&](const std::vector<compiler::Schedule>& schedules) {
    const double start = milliseconds();
    compiler::Compiler::Timings timings;
    for (std::unique_ptr<ProgramRunner>& runner : prepare(schedules)) {
      timings.push_back(run_once(*runner).failure ? std::nullopt
                                                  : std::optional(time_kernels(*runner, latency_ms)));
      runner.reset();  // Boards have no room for several programs' buffers.
    }
    batch_ms = milliseconds() - start;
    return timings;
  };
  return compiler_.search(with_floor(machine_), {time, [&] { return milliseconds() + batch_ms / 2 < end; },
                                                 std::min<size_t>(builders(), 4)});
}

compiler::Schedule Scheduler::fit(compiler::Schedule wanted) {
  /// Ever less is asked of the device.
  struct Limits {
    int local_bytes;
    int block_pixels;
  };
  constexpr std::array<Limits, 2> kSmaller = {{{8192, 4}, {4096, 1}}};
  constexpr int kSmallGroup = 64;
  std::vector<compiler::KernelFailure> failures;
  for (size_t tried = 0;;) {
    const std::unique_ptr<ProgramRunner> runner = std::move(prepare({wanted}).front());
    leaves_calls_ = !runner->program().calls.empty();
    const Trial trial = run_once(*runner);
    if (!trial.failure) break;
    const auto is_known = [&](const compiler::KernelFailure& other) {
      return other.stage == trial.failure->stage;
    };
    if (std::none_of(failures.begin(), failures.end(), is_known)) failures.push_back(*trial.failure);
    if (tried < kSmaller.size()) {
      const Limits& limits = kSmaller[tried++];
      compile_with(false, wanted.calls);
      compiler::Machine smaller = machine_;
      smaller.group_size = kSmallGroup;
      smaller.local_bytes = std::min(machine_.local_bytes, limits.local_bytes);
      wanted = compiler_.default_schedule(smaller, limits.block_pixels);
      continue;
    }
    if (std::count(wanted.calls.begin(), wanted.calls.end(), trial.stage) > 0)
      break;  // The lane will report it.
    wanted.calls.push_back(trial.stage);
    compile_with(false, wanted.calls);
    wanted = safe();
    tried = 0;
  }
  wanted.failures = failures;
  return wanted;
}

std::string Scheduler::identity() const {
  return compiler_.print() + join(compiler_.build(safe()).program.sources, "\n");
}

}  // namespace tapibench::lanes
