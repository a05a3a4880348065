#include "watch/record/take.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"

namespace tapibench::watch {

namespace {

struct Lap {
  size_t kind = 0;  ///< A hash of its sites, without repeats in a row.
  size_t last_site = SIZE_MAX;
  size_t recorded = 0;
};

bool has_arrays(const Call& call) {
  return std::any_of(call.values.begin(), call.values.end(),
                     [](const Value& value) { return value.form >= Value::Form::kEmpty; });
}

/// Of the rest, a kernel that the program launches itself is work. Freeing a buffer is not.
bool matters(const Call& call) {
  return !call.is_stray || std::any_of(call.records.begin(), call.records.end(),
                                       [](const tap::Record& record) { return record.computes(); });
}

void add_steps(Call& call, size_t outer, std::vector<Step>& steps) {
  for (Call& inner : call.inner) add_steps(inner, outer, steps);
  if (!call.inner.empty()) return;
  const auto before =
      std::find_if(steps.rbegin(), steps.rend(), [&](const Step& step) { return step.site == call.site; });
  steps.push_back({call.site, outer, before == steps.rend() ? 0 : before->repeat + 1, call.is_recorded,
                   std::move(call.values)});
}

/// What one reading of the log tells of a thread's frames.
class Census {
 public:
  void add(uint64_t frame, const Call& call) {
    if (frame != number_) close();
    number_ = frame;
    if (std::exchange(lap_.last_site, call.site) != call.site)
      lap_.kind = lap_.kind * 1000003 + call.site + 1;
    const auto has_pixels = [](const Call& part) { return part.is_recorded && has_arrays(part); };
    lap_.recorded +=
        has_pixels(call) || std::any_of(call.inner.begin(), call.inner.end(), has_pixels) ? 1 : 0;
  }

  void close() {
    if (number_ > 1) ++kinds_[lap_.kind];  // The first frame is seldom like the rest.
    if (lap_.recorded > 0) kept_[number_] = lap_;
    lap_ = {};
    number_ = 0;
  }

  bool is_kept(uint64_t frame) const { return kept_.count(frame) != 0; }

  /// State shows against a like frame before. The second may still fill it, so the third is preferred.
  std::optional<uint64_t> best(uint64_t whole_frames) const {
    std::optional<uint64_t> found;
    const auto rank = [&](uint64_t frame) {
      return std::tuple(frame <= whole_frames, frame > 1 ? frames_like(frame) : 0,
                        is_kept(frame - 1) && kept_.at(frame - 1).kind == kept_.at(frame).kind,
                        std::min<uint64_t>(frame, 3));
    };
    for (const auto& entry : kept_) {
      if (!found || rank(entry.first) > rank(*found)) found = entry.first;
    }
    return found;
  }

  std::optional<std::string> note(uint64_t frame) const {
    if (kinds_.size() < 2) return std::nullopt;
    uint64_t all = 0;
    for (const auto& entry : kinds_) all += entry.second;
    return fmt::format(
        "The frames after the first make {} different series of calls. This one's is that of {} of those {}; "
        "--frame takes another.",
        kinds_.size(), frames_like(frame), all);
  }

 private:
  uint64_t frames_like(uint64_t frame) const {
    const auto found = kinds_.find(kept_.at(frame).kind);
    return found != kinds_.end() ? found->second : 0;
  }

  uint64_t number_ = 0;
  Lap lap_;
  std::map<size_t, uint64_t> kinds_;
  std::map<uint64_t, Lap> kept_;
};

}  // namespace

Take take_frame(Log& log, Frames& frames, std::optional<int> wanted) {
  const auto loop = frames.main_loop();
  std::map<Frames::Strand, uint64_t> calls;
  Census census;
  frames.rewind();
  log.read({[&](Call& call) {
    const uint64_t frame = frames.frame_of(call);
    if (!matters(call)) return;
    if (!log.site(call.site).is_io) ++calls[call.strand()];
    if (loop && call.strand() == loop->first && frame != 0) census.add(frame, call);
  }});
  census.close();
  if (calls.empty())
    throw InputError(
        "the program made no call of OpenCV that works on pixels, so there is nothing to record");
  const uint64_t count = loop ? loop->second.frames : 1;
  if (wanted && static_cast<uint64_t>(*wanted) > count)
    throw InputError(
        fmt::format("--frame {}: the program had {}", *wanted, counted(static_cast<double>(count), "frame")));
  const std::optional<uint64_t> chosen = !loop ? 0 : wanted ? *wanted : census.best(count);
  if (!chosen || (loop && !census.is_kept(*chosen)))
    throw InputError(
        wanted && census.best(count)
            ? fmt::format("--frame {}: no pixels were kept of that frame", *wanted)
            : "no call in the program's loop could be recorded; `tapibench profile` lists its calls");
  const Frames::Strand strand =
      loop ? loop->first : std::max_element(calls.begin(), calls.end(), [](const auto& a, const auto& b) {
                             return a.second < b.second;
                           })->first;

  Take take{strand.first};
  take.title = loop ? fmt::format("frame {} of {}", *chosen, count) : "the whole run";
  if (const auto note = loop ? census.note(*chosen) : std::nullopt) take.notes.push_back(*note);
  calls.erase(strand);
  if (!calls.empty())
    take.notes.push_back(fmt::format(
        "It holds one thread's work. {} called OpenCV too; `tapibench profile` lists those calls.",
        counted(static_cast<double>(calls.size()), "other thread")));
  uint64_t reached = 0;
  frames.rewind();
  log.read({[&](Call& call) {
    const uint64_t frame = frames.frame_of(call);
    if (call.process != strand.first || !matters(call)) return;
    if (call.strand() == strand) reached = std::max(reached, frame);
    if (call.is_recorded && !has_arrays(call) && call.inner.empty()) {
      if (reached <= *chosen) add_steps(call, call.site, take.settings);
    } else if (call.strand() == strand && frame == *chosen) {
      add_steps(call, call.site, take.frame);
    } else if (call.strand() == strand && frame == 0) {
      if (reached < *chosen && (call.is_recorded || !call.inner.empty()))
        add_steps(call, call.site, take.setup);
    } else if (call.strand() == strand && frame + 1 == *chosen) {
      add_steps(call, call.site, take.previous);
    }
  }});
  return take;
}

}  // namespace tapibench::watch
