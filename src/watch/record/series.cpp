#include "watch/record/series.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "pipeline/spec/limits.hpp"

namespace tapibench::watch {

namespace {

/// What one thread's calls that can be stages come to.
struct ThreadWork {
  struct Part {
    uint64_t calls = 0;
    double ms = 0;
  };
  struct SiteCount {
    uint64_t frame = 0;
    uint64_t in_frame = 0;
    std::set<uint64_t> of_frames;  ///< The counts that whole frames have come to.

    void close(uint64_t whole_frames) {
      if (in_frame > 0 && frame <= whole_frames) of_frames.insert(in_frame);
      in_frame = 0;
    }
  };

  Part in_loop;
  Part outside;
  std::map<size_t, SiteCount> sites;

  double ms() const { return in_loop.ms + outside.ms; }
  /// A slow set-up, such as loading a model, does not make a loop of many calls the lesser part.
  bool is_loop_most() const {
    return in_loop.calls > outside.calls || (in_loop.calls > 0 && in_loop.ms > outside.ms);
  }
};

std::string nothing_to_record(const Selection& selection) {
  if (!selection.region)
    return "the program made no call of OpenCV that can be a stage, so there is nothing to record";
  return fmt::format(
      "no call of OpenCV on lines {} to {} of {} can be a stage, so there is nothing to record",
      selection.region->first, selection.region->last, selection.region->file);
}

}  // namespace

void SeriesHash::add(const LoggedCall& stage) {
  const auto mix = [&](uint64_t number) { value_ = value_ * 1000003 + number + 1; };
  mix(stage.site);
  ++stages_;
  // A call with a mask is another than one without. An output may be empty at first, which changes nothing.
  for (const Value& value : stage.values) {
    const auto is_its_result = [&](const Value& other) {
      return other.argument == value.argument && other.is_after != 0;
    };
    if (value.has_pixels() && std::none_of(stage.values.begin(), stage.values.end(), is_its_result))
      mix(value.argument);
  }
  const auto image = std::find_if(stage.values.begin(), stage.values.end(),
                                  [](const Value& value) { return value.is_image(); });
  if (image == stage.values.end() || std::exchange(has_size_, true)) return;
  for (const int number : {image->whole_cols, image->whole_rows, image->type}) mix(number);
}

Subject find_subject(Log& log, Frames& frames, Selection& selection) {
  std::map<Frames::Strand, ThreadWork> threads;
  read_calls(log, frames, selection, [&](LoggedCall& logged, const Frames::Strand& strand, uint64_t frame) {
    if (logged.role != LoggedCall::Role::kStage) return;
    ThreadWork& work = threads[strand];
    ThreadWork::Part& part = frame != 0 ? work.in_loop : work.outside;
    ++part.calls;
    part.ms += logged.ms;
    if (frame == 0) return;
    ThreadWork::SiteCount& count = work.sites[logged.site];
    if (count.frame != frame) count.close(frames.loop_of(strand)->frames);
    count.frame = frame;
    ++count.in_frame;
  });
  if (threads.empty()) throw InputError(nothing_to_record(selection));
  auto& [strand, work] = *std::max_element(threads.begin(), threads.end(), [](const auto& a, const auto& b) {
    return std::pair(a.second.is_loop_most(), a.second.ms()) <
           std::pair(b.second.is_loop_most(), b.second.ms());
  });
  Subject subject{strand, std::nullopt, threads.size() - 1};
  if (!work.is_loop_most()) return subject;
  subject.frames = frames.loop_of(strand)->frames;
  for (auto& [site, count] : work.sites) {
    count.close(*subject.frames);
    if (count.of_frames.size() > 1) selection.uneven.insert(site);
  }
  return subject;
}

Series find_series(Log& log, Frames& frames, const Selection& selection, const Subject& subject,
                   std::optional<int> wanted) {
  const uint64_t whole_frames = subject.frames.value_or(1);
  if (wanted && static_cast<uint64_t>(*wanted) > whole_frames)
    throw InputError(fmt::format("--frame {}: the program had {}", *wanted,
                                 counted(static_cast<double>(whole_frames), "frame")));
  struct Count {
    uint64_t frames = 0;
    size_t stages = 0;
  };
  std::map<uint64_t, Count> counts;
  std::optional<uint64_t> chosen;
  uint64_t number = 0;
  SeriesHash hash;
  const auto close_frame = [&] {
    if (number == 0 || number > whole_frames) return;
    counts[hash.value()] = {counts[hash.value()].frames + 1, hash.stages()};
    if (wanted && number == static_cast<uint64_t>(*wanted)) chosen = hash.value();
  };
  read_calls(log, frames, selection,
             [&](LoggedCall& logged, const Frames::Strand& strand, uint64_t frame_of_loop) {
               const uint64_t frame = subject.frame_for(frame_of_loop);
               if (strand != subject.strand || frame == 0 || logged.role != LoggedCall::Role::kStage) return;
               if (frame != number) {
                 close_frame();
                 number = frame;
                 hash = {};
               }
               hash.add(logged);
             });
  close_frame();
  if (counts.empty()) throw InputError(nothing_to_record(selection));
  if (wanted && !chosen) throw InputError(fmt::format("--frame {}: no call in it can be a stage", *wanted));
  if (!chosen) {
    chosen =
        std::max_element(counts.begin(), counts.end(), [](const auto& a, const auto& b) {
          return std::pair(a.second.frames, a.second.stages) < std::pair(b.second.frames, b.second.stages);
        })->first;
  }
  const Count& count = counts.at(*chosen);
  if (count.stages > spec::limits::kStages)
    throw InputError(
        fmt::format("{} makes {} calls, and a pipeline has at most {} stages; record a part with --lines",
                    subject.frames ? "a frame" : "the run", count.stages, spec::limits::kStages));
  return {*chosen, count.frames, counts.size() - 1};
}

}  // namespace tapibench::watch
