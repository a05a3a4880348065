#include "watch/record/proof.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/base/error.hpp"
#include "core/base/units.hpp"

namespace tapibench::watch {

namespace {

constexpr size_t kLateFrames = 3;

bool is_same(const Value& program, bool is_numbers, const std::string& replay) {
  if (!is_numbers)
    return replay == std::to_string(program.hash) || replay == std::to_string(program.hash_in_any_order);
  // A Scalar has four numbers for any count of channels, and a program may ask for only some of a stage's.
  const Names texts = split(replay, ' ');
  for (size_t i = 0; i < std::min(program.numbers.size(), texts.size()); ++i) {
    if (program.numbers[i] == kNotAskedFor) continue;
    const double number = std::strtod(texts[i].c_str(), nullptr);
    if (number != program.numbers[i] && !(std::isnan(number) && std::isnan(program.numbers[i]))) return false;
  }
  return !replay.empty() && !program.numbers.empty();
}

/// OpenCV's kernel then reads pixels that it also overwrites, and two runs of it need not agree.
bool races(const StageCall& call) {
  const Value& result = call.uses[call.result_at(0)].value;
  return call.op->reads_neighbours && call.launched_kernel && call.uses[0].value.storage == result.storage;
}

}  // namespace

Proof::Proof(const Log& log, const SeriesTrace& trace) : log_(log), trace_(trace) {
  for (const Frame& frame : trace.frames) {
    if (can_start_at(trace, frame)) frames_.push_back(&frame);
  }
  if (frames_.empty())
    throw InputError(fmt::format(
        "no frame's pixels were kept whole, for want of room; at most {} are. Use smaller images, or --lines",
        format_bytes(static_cast<double>(cvtap::kMostPixelBytes))));
  early_frames_ = std::min<size_t>(frames_.size(), cvtap::kProvenFrames);
  const size_t late = std::min(frames_.size() - early_frames_, kLateFrames);
  frames_.erase(frames_.begin() + static_cast<std::ptrdiff_t>(early_frames_),
                frames_.end() - static_cast<std::ptrdiff_t>(late));
}

std::vector<std::vector<const Frame*>> Proof::runs(bool has_memory) const {
  std::vector<std::vector<const Frame*>> all;
  for (size_t i = 0; i < frames_.size(); ++i) {
    if (i == 0 || (has_memory && frames_[i]->number != frames_[i - 1]->number + 1)) all.emplace_back();
    all.back().push_back(frames_[i]);
  }
  return all;
}

std::string Proof::title_of(size_t call) const { return log_.site(trace_.flow->calls()[call].outer).title(); }

void Proof::add_run(const Recording& recording, const std::vector<const Frame*>& run,
                    const std::vector<ReplayedFrame>& replayed, const std::vector<bool>& ran_on_device) {
  restarts_ += run.front() != frames_.front() ? 1 : 0;
  const Flow& flow = *trace_.flow;
  for (size_t i = 0; i < run.size(); ++i) {
    size_t stage = 0;
    for (const Recording::Line& line : recording.lines) {
      const size_t index = line.stage.is_null() ? 0 : stage++;
      if (!line.call) continue;
      const StageCall& call = trace_.flow->calls()[*line.call];
      if (call.has_umat && !call.launched_kernel && ran_on_device[index - (line.is_paste ? 1 : 0)])
        add_once(moved_to_device_, title_of(*line.call));
      // An object's model cannot be taken from the program.
      if (line.has_history && run.front()->number != 1) {
        add_once(not_compared_, title_of(*line.call));
        continue;
      }
      ++comparisons_;
      for (size_t result = 0; result < call.results; ++result) {
        const Use& use = run[i]->slots[flow.slot_of(*line.call, call.result_at(result))];
        if (!is_same(use.value, call.gives_numbers(call.result_at(result)), replayed[i][index][result]))
          fail(fmt::format("{} is the first stage that differs, in frame {}{}", title_of(*line.call),
                           run[i]->number, races(call) ? "; it is in place, so its kernel races" : ""));
      }
    }
  }
}

void Proof::require_comparisons() {
  if (comparisons_ == 0) fail("no stage could be compared");
}

std::string Proof::verdict() const {
  Names sentences;
  Names late;
  for (size_t i = early_frames_; i < frames_.size(); ++i) late.push_back(std::to_string(frames_[i]->number));
  const uint64_t first = frames_.front()->number;
  const uint64_t last = frames_[early_frames_ - 1]->number;
  const std::string which = !trace_.subject.frames ? "the whole run"
                            : first == last
                                ? fmt::format("frame {}", first)
                                : fmt::format("{} frames, from {} to {}", early_frames_, first, last) +
                                      (late.empty() ? "" : ", and later in " + join(late, ", "));
  sentences.push_back(failure_ ? fmt::format("{}: {}.", kNotTheSame, *failure_)
                               : fmt::format("every stage{} is exactly as in the program, in {}.",
                                             not_compared_.empty() ? "" : " that could be compared", which));
  if (restarts_ > 0)
    sentences.push_back(fmt::format("The state was taken from the program {}, where frames were passed over.",
                                    counted(static_cast<double>(restarts_), "time")));
  if (!not_compared_.empty())
    sentences.push_back(
        "Not compared, after frames that its model had not seen: " + join(not_compared_, ", ") + ".");
  if (!moved_to_device_.empty())
    sentences.push_back("These ran on the CPU in the program, and on the device in the replay: " +
                        join(moved_to_device_, ", ") + ". `tapibench profile` may say why.");
  const Flow& flow = *trace_.flow;
  bool has_varied = false;
  for (size_t slot = 0; slot < flow.slot_count(); ++slot)
    has_varied |= flow.is_result(slot) && flow[slot].content_varies;
  if (!failure_ && !has_varied && frames_.size() > 1)
    sentences.emplace_back("All frames gave the same results, so this shows nothing of what may vary.");
  return join(sentences, " ");
}

}  // namespace tapibench::watch
