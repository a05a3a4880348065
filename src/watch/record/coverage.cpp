#include "watch/record/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/files.hpp"

namespace tapibench::watch {

namespace {

/// Only the whole is 100%.
int percent(double part, double rest) {
  return rest == 0 ? 100 : std::min(static_cast<int>(std::lround(100 * part / (part + rest))), 99);
}

/// The calls that read an input of each frame, after the first, which is no camera's.
Names readers_of_further_inputs(const Log& log, const Flow& flow) {
  Names readers;
  size_t pictures = 0;
  for (size_t slot = 0; slot < flow.slot_count(); ++slot) {
    const Use& use = flow[slot].first;
    if (flow[slot].source != SlotFacts::Source::kInput || !use.value.is_picture()) continue;
    const bool is_read_in =
        use.version.origin == Version::Origin::kLeftOut && log.site(use.version.site).is_io;
    if (pictures++ > 0 && !is_read_in) add_once(readers, log.site(flow.call_at(slot).outer).title());
  }
  return readers;
}

/// Whether a call makes a picture or numbers of whole pictures, as kernels do. Work on contours and lists
/// does not, nor does drawing, unless that only makes a mask which is the same in every frame.
bool works_on_pictures(const Flow& flow, size_t index) {
  const StageCall& call = flow.calls()[index];
  const ops::Holds gives = holds_of(call.op->yields);
  const bool draws = call.op->find("color") >= 0;
  if (draws) return !flow[flow.slot_of(index, call.result_at(0))].content_varies;
  return call.picture().value.is_picture() && (gives == ops::Holds::kImage || gives == ops::Holds::kScalars);
}

std::string note_on_other_series(const Log& log, const SeriesTrace& trace) {
  std::set<size_t> sites = trace.in_other_series;
  for (const SeriesTrace::Place& place : trace.places) sites.erase(place.outer);
  Names titles;
  for (const size_t site : sites) add_once(titles, log.site(site).title());
  return fmt::format("The other frames make {} of calls{}; --frame takes one of them.",
                     counted(static_cast<double>(trace.series.others), "other series", "other series"),
                     titles.empty() ? "" : ", with " + join(titles, ", ") + ", which the pipeline lacks");
}

/// What the calls on one line of one function come to, with those of the functions that it calls.
struct LineWork {
  double ms = 0;
  bool is_fit = true;
};

}  // namespace

std::string coverage_text(const Log& log, const SeriesTrace& trace) {
  SeriesTrace::Tally rest;
  for (const auto& [site, tally] : trace.left_out) {
    if (log.site(site).is_io) continue;
    rest.calls += tally.calls;
    rest.ms += tally.ms;
  }
  return fmt::format("Covers {}% of a frame's OpenCV time, and {}% of its calls.",
                     percent(trace.covered.ms, rest.ms),
                     percent(static_cast<double>(trace.covered.calls), static_cast<double>(rest.calls)));
}

Names notes_on(const Log& log, const SeriesTrace& trace, const Recording& recording,
               const Selection& selection) {
  Names notes;
  Names pictures;
  Names uneven;
  Names outside;
  for (const auto& [index, tally] : trace.left_out) {
    const Site& site = log.site(index);
    if (tally.why_left_out.empty()) {
      const bool is_outside = selection.region && !selection.region->holds(site);
      add_once(site.is_io ? pictures : is_outside ? outside : uneven, site.title());
    } else {
      add_once(notes, site.title() + " is left out: " + tally.why_left_out + ".");
    }
  }
  if (!uneven.empty())
    notes.push_back("Work that a frame does a varying number of times, as for each contour, is left out: " +
                    join(uneven, ", ") + ".");
  if (!outside.empty()) notes.push_back("Outside those lines, and so left out: " + join(outside, ", ") + ".");
  if (!pictures.empty())
    notes.push_back("Reading, writing and showing pictures is left out: " + join(pictures, ", ") + ".");
  for (const auto& entry : trace.changes) {
    const SeriesTrace::Change& change = entry.first;
    add_once(notes,
             fmt::format("{} reads pixels that the program has made or changed by its own code since {}. "
                         "That code, which runs after {}, is left out.",
                         log.site(change.reader).title(), log.site(change.writer).place(),
                         log.site(change.after).place()));
  }
  for (const size_t site : recording.lost_primers)
    notes.push_back(log.site(site).title() +
                    ", before the loop, is left out, so the pipeline's model starts otherwise.");
  if (const Names readers = readers_of_further_inputs(log, *trace.flow); !readers.empty())
    notes.push_back("A class must be given, in each call, the further images that the program makes for " +
                    join(readers, ", ") + ".");
  Names unscalable;
  for (const auto* lines : {&recording.once, &recording.lines}) {
    for (const Recording::Line& line : *lines) {
      const spec::Node* const places = line.stage.find("places");
      if (places != nullptr && places->find("scale") != nullptr)
        add_once(unscalable, log.site(line.site).title());
    }
  }
  if (!unscalable.empty())
    notes.push_back("For another size, record again at that size: the places of " + join(unscalable, ", ") +
                    " cannot be scaled.");
  if (trace.series.others > 0) notes.push_back(note_on_other_series(log, trace));
  if (trace.subject.other_threads > 0)
    notes.push_back(fmt::format(
        "It holds one thread's work. {} called OpenCV too; `tapibench profile` lists those calls.",
        counted(static_cast<double>(trace.subject.other_threads), "other thread")));
  return notes;
}

std::optional<std::string> best_region(const Log& log, const SeriesTrace& trace) {
  std::map<std::pair<std::string, std::string>, std::map<int, LineWork>> functions;  // By file and name.
  bool is_whole = true;
  double all_ms = 0;
  for (const SeriesTrace::Place& place : trace.places) {
    const Site& site = log.site(place.outer);
    const bool is_fit = place.call && works_on_pictures(*trace.flow, *place.call);
    all_ms += place.ms;
    is_whole = is_whole && (is_fit || site.is_io);
    for (const SourcePlace& link : site.chain) {
      LineWork& line = functions[{link.file, link.function}][link.line];
      line = {line.ms + place.ms, line.is_fit && is_fit};
    }
  }
  std::optional<std::string> best;
  double most_ms = 0;
  for (const auto& [function, lines] : functions) {
    int first = 0;
    double ms = 0;
    for (const auto& [number, line] : lines) {
      first = !line.is_fit ? 0 : first != 0 ? first : number;
      ms = line.is_fit ? ms + line.ms : 0;
      if (ms <= most_ms) continue;
      most_ms = ms;
      best = fmt::format(
          "--lines {}:{}-{} takes the costliest part that works only on whole pictures, with no contours, "
          "lists or drawing: {}% of the pipeline's time.",
          name_of_file(function.first), first, number, percent(ms, std::max(all_ms - ms, 0.0)));
    }
  }
  constexpr double kLeastShare = 0.1;  // A smaller part is not worth a class.
  return is_whole || most_ms < kLeastShare * all_ms ? std::nullopt : best;
}

}  // namespace tapibench::watch
