#include "tapibench/driver/worker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <chrono>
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

Worker::Worker(const protocol::Job& job, const Environment& environment, int inputs_fd) {
  const std::string program = find_companion("tapibench-worker");
  if (program.empty())
    throw InputError(
        "tapibench-worker is missing; keep it beside tapibench, or install both with cmake --install");
  const Descriptor job_file = anonymous_file();
  write_all(job_file.get(), protocol::encode(job));
  const Descriptor page = anonymous_file();
  write_all(page.get(), std::string(sizeof(protocol::Progress), '\0'));
  void* shared =
      ::mmap(nullptr, sizeof(protocol::Progress), PROT_READ | PROT_WRITE, MAP_SHARED, page.get(), 0);
  std::array<int, 2> ends{};
  if (shared == MAP_FAILED || ::pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  }
  progress_ = new (shared) protocol::Progress;
  alive_ = Descriptor(ends[0]);
  const Descriptor alive_writer(ends[1]);
  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  ::fcntl(log_.get(), F_SETFL, O_APPEND);
  child_.emplace(Names{program}, environment,
                 std::map<int, int>{{STDIN_FILENO, nothing.get()},
                                    {STDOUT_FILENO, log_.get()},
                                    {STDERR_FILENO, log_.get()},
                                    {protocol::kJobFd, job_file.get()},
                                    {protocol::kReportFd, report_.get()},
                                    {protocol::kProgressFd, page.get()},
                                    {protocol::kInputsFd, inputs_fd >= 0 ? inputs_fd : nothing.get()},
                                    {protocol::kAliveFd, alive_writer.get()}},
                 true);
}

Worker::~Worker() { ::munmap(progress_, sizeof(protocol::Progress)); }

Position Worker::position() const { return {progress_->lane, progress_->stage, progress_->phase}; }

Outcome Worker::wait(double timeout_s, const std::function<void(const Position&)>& tick) {
  Outcome outcome;
  uint32_t beats = progress_->beats;
  double last_beat_s = now_s();
  double last_tick_s = last_beat_s;
  std::optional<int> status;
  while (true) {
    pollfd alive{alive_.get(), POLLIN, 0};
    const bool closed = ::poll(&alive, 1, kTickMs) > 0;
    status = child_->poll(closed ? kTickMs : 0);
    if (status) break;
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
  outcome.position = position();
  outcome.report = protocol::decode_last_report(read_tail(report_.get()));
  outcome.log = trim(read_tail(log_.get(), kLogTailBytes));
  if (outcome.report.done) return outcome;

  outcome.end = interrupted() ? Outcome::End::kInterrupted
                : status      ? Outcome::End::kCrashed
                              : Outcome::End::kTimedOut;
  outcome.cause =
      status ? "ended with " + describe_exit(*status) : fmt::format("made no progress for {:g} s", timeout_s);
  return outcome;
}

std::string last_words(const Outcome& outcome) {
  constexpr size_t kLongestQuote = 500;
  return outcome.log.empty()
             ? ""
             : "; it last printed: " + outcome.log.substr(outcome.log.rfind('\n') + 1, kLongestQuote);
}

}  // namespace tapibench::driver
