#include "harness/driver/worker.hpp"

#include <fmt/format.h>

#include <functional>
#include <system_error>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/os/platform.hpp"
#include "core/os/thread.hpp"

namespace tapibench::driver {
namespace {

constexpr int kTickMs = 100;
constexpr size_t kLogTailBytes = 100000;
constexpr uint64_t kLargestLogBytes = 16 << 20;

}  // namespace

double now_s() { return static_cast<double>(os::now_ns()) / 1e9; }

InputError cannot_start(const std::string& program, const std::system_error& error) {
  return InputError(fmt::format("cannot start {}: {}", program, error.code().message()));
}

Worker::Worker(const std::string& program, const protocol::Job& job, const os::Environment& environment,
               const os::File* inputs)
    : program_(program.empty()
                   ? find_companion(std::string("tapibench-worker") + os::platform().program_suffix)
                   : program) {
  if (program_.empty())
    throw InputError(
        "tapibench-worker is missing; keep it beside tapibench, or install both with cmake --install");
  const os::File job_file = os::File::anonymous();
  job_file.write(protocol::encode(job));
  const os::File page = os::File::anonymous();
  page.write(std::string(sizeof(protocol::Progress), '\0'));
  page_ = os::Mapping(page, 0, sizeof(protocol::Progress));
  progress_ = new (page_.data()) protocol::Progress;
  os::Pipe answers;
  os::Pipe turns;
  const os::File nothing(os::platform().null_device, os::File::Mode::kRead);
  const os::Child::Files files{
      &nothing,
      &log_,
      &log_,
      {&job_file, &report_, &page, inputs != nullptr ? inputs : &nothing, &answers.writer, &turns.reader}};
  Names handles;
  for (const os::File* file : files.others) handles.push_back(std::to_string(file->handle()));
  os::Environment told = environment;
  told[protocol::kFilesVariable] = join(handles, ",");
  try {
    child_.emplace(Names{program_}, told, files, true);
  } catch (const std::system_error& error) {
    throw cannot_start(program_, error);
  }
  answers_ = std::move(answers.reader);
  turns_ = std::move(turns.writer);
}

Position Worker::position() const { return {progress_->lane, progress_->stage, progress_->phase}; }

bool Worker::watch(double timeout_s, const Tick& tick) {
  uint32_t beats = progress_->beats;
  double last_beat_s = now_s();
  double last_tick_s = last_beat_s;
  while (!is_over_) {
    char answer = 0;
    const std::optional<size_t> heard = answers_.await(&answer, 1, kTickMs);
    if (heard == 1U) return true;
    ending_ = child_->poll(heard ? kTickMs : 0);
    if (ending_) break;
    const double now = now_s();
    // Time in which the machine or this process was suspended is not the worker's.
    const bool slept = now - std::exchange(last_tick_s, now) > 5;
    if (const uint32_t latest = progress_->beats; slept || latest != beats) {
      beats = latest;
      last_beat_s = now;
    }
    if (os::interrupted() || now - last_beat_s > timeout_s) break;
    if (log_.size() > kLargestLogBytes) log_.clear();
    if (tick) tick(position());
  }
  child_->kill();
  is_over_ = true;
  return false;
}

bool Worker::await_ready(double timeout_s, const Tick& tick) {
  if (!watch(timeout_s, tick)) return false;
  child_->suspend(true);
  return true;
}

void Worker::give(protocol::Turn turn) {
  try {
    turns_.write({reinterpret_cast<const char*>(&turn), sizeof turn});
  } catch (const std::system_error&) {
    return;  // It has died, and the wait that follows finds out why.
  }
  child_->suspend(false);
}

Outcome Worker::wait(double timeout_s, const Tick& tick) {
  turns_ = {};
  child_->suspend(false);
  while (watch(timeout_s, tick)) {
  }
  Outcome outcome;
  outcome.position = position();
  outcome.log = trim(log_.tail(kLogTailBytes));
  outcome.cause =
      ending_ ? "ended with " + ending_->text() : fmt::format("made no progress for {:g} s", timeout_s);
  auto report = protocol::decode_last_report(report_.tail());
  if (report && report->version != protocol::kVersion)
    throw InputError(program_ +
                     ": this worker is of another release than tapibench, and they cannot talk; build both "
                     "from one source");
  if (!report && ending_ && !ending_->crash)
    throw InputError(fmt::format("{}: it is no tapibench-worker of this release, or cannot start: it {}{}",
                                 program_, outcome.cause, last_words(outcome)));
  if (report) outcome.report = std::move(*report);
  if (!outcome.report.done)
    outcome.end = os::interrupted() ? Outcome::End::kInterrupted
                  : ending_         ? Outcome::End::kCrashed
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
