#include "tapibench/driver/worker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <functional>
#include <system_error>
#include <utility>

#include "tapibench/base/error.hpp"
#include "tapibench/base/files.hpp"

namespace tapibench::driver {
namespace {

constexpr int kTickMs = 100;
constexpr size_t kLogTailBytes = 100000;
constexpr uint64_t kLargestLogBytes = 16 << 20;

}  // namespace

double now_s() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Worker::Worker(const std::string& program, const protocol::Job& job, const Environment& environment,
               int inputs_fd)
    : program_(program.empty() ? find_companion("tapibench-worker") : program) {
  if (program_.empty())
    throw InputError(
        "tapibench-worker is missing; keep it beside tapibench, or install both with cmake --install");
  const Descriptor job_file = anonymous_file();
  write_all(job_file.get(), protocol::encode(job));
  const Descriptor page = anonymous_file();
  write_all(page.get(), std::string(sizeof(protocol::Progress), '\0'));
  void* shared =
      ::mmap(nullptr, sizeof(protocol::Progress), PROT_READ | PROT_WRITE, MAP_SHARED, page.get(), 0);
  std::array<int, 2> ends{};
  std::array<int, 2> turn_ends{};
  if (shared == MAP_FAILED || ::pipe2(ends.data(), O_CLOEXEC) != 0 ||
      ::pipe2(turn_ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  }
  progress_ = new (shared) protocol::Progress;
  answers_ = Descriptor(ends[0]);
  turns_ = Descriptor(turn_ends[1]);
  const Descriptor answerer(ends[1]);
  const Descriptor asked(turn_ends[0]);
  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  ::fcntl(log_.get(), F_SETFL, O_APPEND);
  child_.emplace(Names{program_}, environment,
                 std::map<int, int>{{STDIN_FILENO, nothing.get()},
                                    {STDOUT_FILENO, log_.get()},
                                    {STDERR_FILENO, log_.get()},
                                    {protocol::kJobFd, job_file.get()},
                                    {protocol::kReportFd, report_.get()},
                                    {protocol::kProgressFd, page.get()},
                                    {protocol::kInputsFd, inputs_fd >= 0 ? inputs_fd : nothing.get()},
                                    {protocol::kAnswersFd, answerer.get()},
                                    {protocol::kTurnsFd, asked.get()}},
                 true);
}

Worker::~Worker() { ::munmap(progress_, sizeof(protocol::Progress)); }

Position Worker::position() const { return {progress_->lane, progress_->stage, progress_->phase}; }

bool Worker::watch(double timeout_s, const Tick& tick) {
  uint32_t beats = progress_->beats;
  double last_beat_s = now_s();
  double last_tick_s = last_beat_s;
  while (!is_over_) {
    pollfd answers{answers_.get(), POLLIN, 0};
    const bool stirred = ::poll(&answers, 1, kTickMs) > 0;
    if (char answer = 0; stirred && ::read(answers_.get(), &answer, 1) == 1) return true;
    status_ = child_->poll(stirred ? kTickMs : 0);
    if (status_) break;
    const double now = now_s();
    // Time in which the machine or this process was suspended is not the worker's.
    const bool slept = now - std::exchange(last_tick_s, now) > 5;
    if (const uint32_t latest = progress_->beats; slept || latest != beats) {
      beats = latest;
      last_beat_s = now;
    }
    if (interrupted() || now - last_beat_s > timeout_s) break;
    if (file_size(log_.get()) > kLargestLogBytes && ::ftruncate(log_.get(), 0) != 0) break;
    if (tick) tick(position());
  }
  child_->kill();
  is_over_ = true;
  return false;
}

bool Worker::await_ready(double timeout_s, const Tick& tick) {
  if (!watch(timeout_s, tick)) return false;
  child_->signal(SIGSTOP);
  return true;
}

void Worker::give(protocol::Turn turn) {
  // If the worker has died, the write fails, and the wait that follows finds out why.
  if (::write(turns_.get(), &turn, sizeof turn) > 0) child_->signal(SIGCONT);
}

Outcome Worker::wait(double timeout_s, const Tick& tick) {
  turns_ = Descriptor();
  child_->signal(SIGCONT);
  while (watch(timeout_s, tick)) {
  }
  Outcome outcome;
  outcome.position = position();
  outcome.log = trim(read_tail(log_.get(), kLogTailBytes));
  outcome.cause = status_ ? "ended with " + describe_exit(*status_)
                          : fmt::format("made no progress for {:g} s", timeout_s);
  auto report = protocol::decode_last_report(read_tail(report_.get()));
  if (report && report->version != protocol::kVersion)
    throw InputError(program_ +
                     ": this worker is of another release than tapibench, and they cannot talk; build both "
                     "from one source");
  if (!report && status_ && WIFEXITED(*status_))
    throw InputError(fmt::format("{}: it is no tapibench-worker, or cannot start: it {}{}", program_,
                                 outcome.cause, last_words(outcome)));
  if (report) outcome.report = std::move(*report);
  if (!outcome.report.done)
    outcome.end = interrupted() ? Outcome::End::kInterrupted
                  : status_     ? Outcome::End::kCrashed
                                : Outcome::End::kTimedOut;
  return outcome;
}

result::LaneError error_of(const Outcome& outcome, const spec::Case& pipeline) {
  const Position& at = outcome.position;
  const std::string doing = result::name_of(at.phase);
  if (const auto& error = outcome.report.error)
    return {error->stage, "while " + doing + ": " + error->message};
  return {at.stage >= 0 ? std::optional(pipeline.stages[at.stage].name) : std::nullopt,
          fmt::format("the worker {} while {}{}", outcome.cause, doing, last_words(outcome))};
}

std::string last_words(const Outcome& outcome) {
  constexpr size_t kLongestQuote = 500;
  return outcome.log.empty()
             ? ""
             : "; it last printed: " + outcome.log.substr(outcome.log.rfind('\n') + 1, kLongestQuote);
}

}  // namespace tapibench::driver
