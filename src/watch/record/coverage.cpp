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

void add_title(Names& titles, const Site& site) {
  if (!contains(titles, site.title())) titles.push_back(site.title());
}

/// The calls, after the first, that read an input of each frame which is no camera's.
Names readers_of_further_inputs(const Log& log, const Flow& flow) {
  Names readers;
  for (size_t slot = 0; slot < flow.slot_count(); ++slot) {
    const Use& use = flow[slot].first;
    const bool is_read_in =
        use.version.origin == Version::Origin::kLeftOut && log.site(use.version.site).is_io;
    if (flow[slot].source == SlotFacts::Source::kInput && flow.call_of(slot) > 0 &&
        use.value.numbers.empty() && !is_read_in)
      add_title(readers, log.site(flow.calls()[flow.call_of(slot)].outer));
  }
  return readers;
}

/// Those whose views, corners, points or transforms are written out, though the program may work them out
/// from the size.
Names stages_with_places(const Log& log, const Flow& flow) {
  Names stages;
  for (const StageCall& call : flow.calls()) {
    for (size_t use = 0; use < call.uses.size(); ++use) {
      const ops::Param* const param = call.param_of(use);
      const bool is_place =
          param != nullptr && contains({"M", "center", "pt1", "pt2", "rec", "org"}, param->name);
      const bool is_given =
          flow[flow.slot_of(&call - flow.calls().data(), use)].source == SlotFacts::Source::kEarlier;
      if (call.uses[use].is_there() &&
          (call.uses[use].value.is_view() || ((is_place || call.takes_polygons(use)) && !is_given)))
        add_title(stages, log.site(call.outer));
    }
  }
  return stages;
}

/// What the calls on one line of one function come to, with those of the functions that it calls.
struct LineWork {
  double ms = 0;
  bool has_kernels = true;
};

}  // namespace

std::string coverage_text(const Log& log, const Take& take) {
  Take::Tally rest;
  for (const auto& [site, tally] : take.left_out) {
    if (log.site(site).is_io) continue;
    rest.calls += tally.calls;
    rest.ms += tally.ms;
  }
  return fmt::format("Covers {}% of a frame's OpenCV time, and {}% of its calls.",
                     percent(take.covered.ms, rest.ms),
                     percent(static_cast<double>(take.covered.calls), static_cast<double>(rest.calls)));
}

Names notes_on(const Log& log, const Take& take, const Selection& selection) {
  Names notes;
  const auto add = [](Names& texts, const std::string& text) {
    if (!contains(texts, text)) texts.push_back(text);
  };
  Names pictures;
  Names uneven;
  Names outside;
  for (const auto& [index, tally] : take.left_out) {
    const Site& site = log.site(index);
    if (tally.why_left_out.empty()) {
      const bool is_outside = selection.region && !selection.region->holds(site);
      add(site.is_io ? pictures : is_outside ? outside : uneven, site.title());
    } else {
      add(notes, site.title() + " is left out: " + tally.why_left_out + ".");
    }
  }
  if (!uneven.empty())
    notes.push_back("Work that a frame does a varying number of times, as for each contour, is left out: " +
                    join(uneven, ", ") + ".");
  if (!outside.empty()) notes.push_back("Outside those lines, and so left out: " + join(outside, ", ") + ".");
  if (!pictures.empty())
    notes.push_back("Reading, writing and showing pictures is left out: " + join(pictures, ", ") + ".");
  for (const auto& entry : take.changes) {
    const Take::Change& change = entry.first;
    add(notes, fmt::format("{} reads pixels that the program has made or changed by its own code since {}. "
                           "That code, which runs after {}, is left out.",
                           log.site(change.reader).title(), log.site(change.writer).place(),
                           log.site(change.after).place()));
  }
  for (const size_t site : take.primers)
    notes.push_back(log.site(site).title() +
                    ", before the loop, is left out, so the pipeline's model starts otherwise.");
  if (const Names readers = readers_of_further_inputs(log, *take.flow); !readers.empty())
    notes.push_back("A class must be given, in each call, the further images that the program makes for " +
                    join(readers, ", ") + ".");
  if (const Names placed = stages_with_places(log, *take.flow); !placed.empty())
    notes.push_back("`--set size=` does not move the places in pixels of " + join(placed, ", ") +
                    ". For another size, record again at that size.");
  if (take.series.others > 0)
    notes.push_back(
        fmt::format("The other frames make {} of calls; --frame takes one of them.",
                    counted(static_cast<double>(take.series.others), "other series", "other series")));
  if (take.subject.other_threads > 0)
    notes.push_back(fmt::format(
        "It holds one thread's work. {} called OpenCV too; `tapibench profile` lists those calls.",
        counted(static_cast<double>(take.subject.other_threads), "other thread")));
  return notes;
}

std::optional<std::string> best_region(const Log& log, const Take& take,
                                       const std::function<bool(const std::string& op)>& has_kernels) {
  std::map<std::pair<std::string, std::string>, std::map<int, LineWork>> functions;  // By file and name.
  bool is_whole = true;
  double all_ms = 0;
  for (const Take::Place& place : take.places) {
    const Site& site = log.site(place.outer);
    const bool is_covered = place.call && has_kernels(take.model[*place.call].op->name);
    all_ms += place.ms;
    is_whole = is_whole && (is_covered || site.is_io);
    for (const SourcePlace& link : site.chain) {
      LineWork& line = functions[{link.file, link.function}][link.line];
      line = {line.ms + place.ms, line.has_kernels && is_covered};
    }
  }
  std::optional<std::string> best;
  double most_ms = 0;
  for (const auto& [function, lines] : functions) {
    int first = 0;
    double ms = 0;
    for (const auto& [number, line] : lines) {
      first = !line.has_kernels ? 0 : first != 0 ? first : number;
      ms = line.has_kernels ? ms + line.ms : 0;
      if (ms <= most_ms) continue;
      most_ms = ms;
      best = fmt::format(
          "--lines {}:{}-{} takes the costliest part whose calls all have kernels, {}% of the pipeline's "
          "time.",
          name_of_file(function.first), first, number, percent(ms, std::max(all_ms - ms, 0.0)));
    }
  }
  return is_whole ? std::nullopt : best;
}

}  // namespace tapibench::watch
