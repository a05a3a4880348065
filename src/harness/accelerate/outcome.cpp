#include "harness/accelerate/outcome.hpp"

#include <algorithm>
#include <tuple>

#include "core/base/files.hpp"
#include "core/base/units.hpp"
#include "watch/log/symbols.hpp"

namespace tapibench::accelerate {

namespace {

using result::AcceleratedSite;
using result::SwapStatus;

std::optional<double> if_measured(double ms) { return ms > 0 ? std::optional(rounded_ms(ms)) : std::nullopt; }

AcceleratedSite site_of(const Board& board, const Board::Row& row, watch::Symbols& symbols) {
  const watch::Site place = symbols.site_of(row.place.get());
  AcceleratedSite site{place.function,  place.file, place.line,        place.caller,
                       row.input.get(), row.calls,  row.swapped_calls, row.status};
  if (row.reason.length > 0) site.reason = row.reason.get();
  site.before_ms = if_measured(row.before_ms);
  site.after_ms = if_measured(row.after_ms);
  site.umat_differs = row.umat_differs;
  if (board.is_slower_as_a_whole && site.status == SwapStatus::kSwapped) {
    site.status = SwapStatus::kSlower;
    site.reason = result::kSlowerAsAWhole;
  }
  return site;
}

/// Sites of one line that came to the same end share a row, whose times are means over their calls.
void merge(const AcceleratedSite& site, std::vector<AcceleratedSite>& sites) {
  const auto identity = [](const AcceleratedSite& one) {
    return std::tie(one.function, one.file, one.line, one.caller, one.status, one.reason);
  };
  const auto same = std::find_if(sites.begin(), sites.end(), [&](const AcceleratedSite& other) {
    return identity(other) == identity(site);
  });
  if (same == sites.end()) return sites.push_back(site);
  const double share = static_cast<double>(site.calls) / static_cast<double>(same->calls + site.calls);
  for (const auto time : {&AcceleratedSite::before_ms, &AcceleratedSite::after_ms}) {
    std::optional<double>& merged = (*same).*time;
    if (site.*time) merged = rounded_ms(share * *(site.*time) + (1 - share) * merged.value_or(*(site.*time)));
  }
  same->calls += site.calls;
  same->swapped_calls += site.swapped_calls;
  same->umat_differs = same->umat_differs || site.umat_differs;
}

/// A site that lost on ordinary memory gets another chance once its Mats are pinned from the start.
void keep_verdicts(const Board& board, bool was_pinned_from_start, const AnswerCache& cache) {
  for (size_t i = 0; i < board.count; ++i) {
    const Board::Row& row = board.rows[i];
    if (row.status != SwapStatus::kSlower || !board.pins_mats || was_pinned_from_start)
      cache.keep_verdict(row);
  }
}

void add_board(const Board& board, watch::Symbols& symbols, result::Acceleration& outcome) {
  if (board.device.length > 0) outcome.device = board.device.get();
  if (board.pins_mats) outcome.pinned_mats = true;
  if (board.frame_after_ms > 0 && !outcome.frame_after_ms) {
    outcome.frame_before_ms = if_measured(board.frame_before_ms);
    outcome.frame_after_ms = if_measured(board.frame_after_ms);
  }
  if (board.is_full)
    add_once(outcome.notes,
             "A process had no room for more sites. The later ones ran as written, and are not listed.");
  for (size_t i = 0; i < board.count; ++i) {
    const Board::Row& row = board.rows[i];
    if (row.calls == 0) continue;
    merge(site_of(board, row, symbols), outcome.sites);
    const double gain_ms = row.after_ms > 0 ? row.before_ms - row.after_ms : 0;
    outcome.saved_ms = outcome.saved_ms.value_or(0) + static_cast<double>(row.gaining_calls) * gain_ms -
                       static_cast<double>(row.trying_ns) / 1e6;
  }
}

}  // namespace

result::Acceleration read_outcome(const std::string& folder, const std::string& program,
                                  const os::Ending& ending, const AnswerCache& cache) {
  result::Acceleration outcome;
  outcome.exit_code = ending.code;
  if (ending.crash)
    outcome.notes.push_back("The program ended with " + *ending.crash + ". This is what it did until then.");
  watch::Symbols symbols;
  bool has_forked = false;
  for (const std::string& name : names_if_there(folder)) {
    if (extension_of(name) != kBoardSuffix) continue;
    const os::File file(join_path(folder, name), os::File::Mode::kUpdate);
    if (file.size() < Board::bytes_with(0)) continue;
    const os::Mapping mapping(file, 0, sizeof(Board));
    const Board& board = *static_cast<const Board*>(mapping.data());
    add_board(board, symbols, outcome);
    keep_verdicts(board, cache.pins(program), cache);
    has_forked = has_forked || board.has_forked;
  }
  // A child that is forked after the device has been opened cannot use it.
  cache.keep_pinning(program, outcome.pinned_mats && !has_forked);
  const auto has_unknown_gain = [](const AcceleratedSite& site) {
    return site.status == SwapStatus::kSwapped && !site.after_ms;
  };
  if (outcome.saved_ms) outcome.saved_ms = rounded_ms(*outcome.saved_ms);
  if (std::any_of(outcome.sites.begin(), outcome.sites.end(), has_unknown_gain)) outcome.saved_ms.reset();
  const std::string unfit = read_if_there(join_path(folder, cvtap::kUnfitFile));
  if (!unfit.empty()) {
    outcome.notes.push_back(unfit);
  } else if (outcome.sites.empty()) {
    outcome.notes.emplace_back(
        "No call of OpenCV that could be swapped was seen. Either the program makes none, or OpenCV is "
        "linked into it, "
        "and nothing can stand between the two.");
  }
  return outcome;
}

}  // namespace tapibench::accelerate
