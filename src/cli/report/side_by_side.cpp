#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "cli/report/writers.hpp"
#include "core/base/units.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::report {
namespace {

struct Board {
  std::string title;
  std::map<std::string, std::pair<const result::Result*, const result::Case*>> latest;  ///< By case id.
};

/// `fault` stands in place of the speed-up, unless it is empty.
std::string cell(const std::optional<result::Timing>& time, const std::optional<result::Speedup>& speedup,
                 std::string fault, bool wrong) {
  if (!time) return "";
  Names marks;
  if (fault.empty() && speedup) fault = format_ratio(speedup->ratio);
  if (!fault.empty()) marks.push_back(fault);
  if (wrong) marks.emplace_back("wrong");
  return format_ms(time->median_ms) + (marks.empty() ? "" : " (" + join(marks, ", ") + ")");
}

/// A lane's cells, under their rows' titles.
std::vector<std::pair<std::string, std::string>> cells_of(const std::string& name, const result::Lane& lane) {
  const std::string title = result::lane_title(name) + " ";
  if (lane.status != result::Status::kOk) return {{title + "resident", result::name_of(lane.status)}};
  const bool opencl = lanes::on_device(name);
  const auto total = [&](const std::optional<result::Timing>& time,
                         const std::optional<result::Speedup>& speedup) {
    const std::string ratio = speedup ? format_ratio(speedup->ratio) + ", " : "";
    const std::string fault = !opencl             ? ""
                              : lane.all_on_cpu() ? (lane.fell_back() ? "CPU fallback" : "CPU, asked")
                              : lane.fell_back()  ? ratio + "part CPU"
                                                  : "";
    return cell(time, speedup, fault, lane.mismatched());
  };
  std::vector<std::pair<std::string, std::string>> cells = {
      {title + "resident", total(lane.resident, lane.speedup.resident)},
      {lanes::end_to_end_title(name) + " end to end", total(lane.end_to_end, lane.speedup.end_to_end)}};
  for (const result::Stage& stage : lane.stages) {
    const char* fault = stage.fell_back() ? "CPU fallback" : stage.on_cpu() ? "CPU, asked" : "";
    if (opencl && stage.time)
      cells.emplace_back(title + "stage " + stage.name,
                         cell(stage.time, stage.speedup, fault, stage.mismatched()));
  }
  return cells;
}

Table case_table(const std::string& id, const std::vector<const Board*>& boards) {
  Table table{{"<"}, {}};
  std::map<std::string, size_t> rows;
  for (const Board* board : boards) {
    const result::Case& measured = *board->latest.at(id).second;
    table.header.push_back(" " + board->title);
    for (const std::string& name : measured.lane_order()) {
      for (const auto& [title, text] : cells_of(name, *measured.lane(name))) {
        const auto [row, is_new] = rows.emplace(title, table.rows.size());
        if (is_new) table.rows.push_back({title});
        table.rows[row->second].resize(table.header.size());
        table.rows[row->second].back() = text;
      }
    }
  }
  return table;
}

}  // namespace

void add_side_by_side(Page& page, const Results& runs) {
  std::deque<Board> boards;
  std::map<std::string, Board*> by_title;
  std::map<std::string, std::vector<const Board*>> having;
  Names ids;
  bool repeats = false;
  const Names titles = boards_of(runs);
  for (size_t i = 0; i < runs.size(); ++i) {
    const result::Result& run = runs[i];
    Board*& board = by_title[titles[i]];
    if (board == nullptr) board = &boards.emplace_back(Board{titles[i], {}});
    for (const result::Case& measured : run.cases) {
      const auto [entry, is_new] = board->latest.try_emplace(measured.id, &run, &measured);
      if (having.count(measured.id) == 0) ids.push_back(measured.id);
      if (is_new) having[measured.id].push_back(board);
      if (!is_new && run.started >= entry->second.first->started) entry->second = {&run, &measured};
      repeats = repeats || !is_new;
    }
  }
  page.paragraph(
      fmt::format("Median times, with the speed-up over each board's own Mat.{}",
                  repeats ? " Where a board ran a case more than once, this is its latest run." : ""));
  const std::ptrdiff_t across = page.is_terminal() ? 3 : 6;
  for (const std::string& id : ids) {
    page.heading(id);
    const std::vector<const Board*>& all = having.at(id);
    for (auto first = all.begin(); first != all.end();) {
      const auto last = first + std::min(across, all.end() - first);
      page.table(case_table(id, {first, last}));
      first = last;
    }
  }
}

}  // namespace tapibench::report
