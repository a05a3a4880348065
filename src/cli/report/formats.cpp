#include <set>
#include <utility>

#include "cli/report/summary.hpp"
#include "cli/report/writers.hpp"

namespace tapibench::report {
namespace {

template <Page::Style kStyle, bool kVerbose = false>
std::string results_page(const Results& runs) {
  Page page(kStyle, kVerbose);
  const Names boards = boards_of(runs);
  if (std::set(boards.begin(), boards.end()).size() > 1) {
    add_side_by_side(page, runs);
    return page.text();
  }
  std::string hardware;  // One board's driver, OpenCV or threads may differ between its runs.
  for (const result::Result& run : runs) {
    Page header(kStyle);
    add_hardware(header, run);
    if (std::exchange(hardware, header.text()) != header.text()) add_hardware(page, run);
    if (runs.size() > 1) page.paragraph("The run of " + run.started + ":");
    for (const result::Case& measured : run.cases) add_case(page, run, measured);
    add_sweeps(page, run);
    if (run.interrupted) page.paragraph("That run was interrupted.");
  }
  return page.text();
}

template <Page::Style kStyle>
std::string comparison_page(const analysis::Comparison& comparison) {
  Page page(kStyle);
  add_comparison(page, comparison);
  return page.text();
}

std::string board_of(const result::Result& run) {
  const std::string device =
      !run.device ? run.host.cpu.value_or("CPU")
                  : run.device->name + (run.device->type == device::Type::kCpu ? " (not a GPU)" : "");
  return run.label ? *run.label + ": " + device : device;
}

}  // namespace

Names systems_of(const Results& runs) {
  Names systems;
  for (const result::Result& run : runs) systems.push_back(run.host.os.substr(0, run.host.os.find(' ')));
  if (std::set(systems.begin(), systems.end()).size() == 1) systems.assign(runs.size(), "");
  return systems;
}

Names boards_of(const Results& runs) {
  std::map<std::string, std::set<std::string>> cpus;
  for (const result::Result& run : runs) cpus[board_of(run)].insert(run.host.cpu.value_or("unknown CPU"));
  const Names systems = systems_of(runs);
  Names boards;
  for (const result::Result& run : runs) {
    const std::string& system = systems[boards.size()];
    std::string& board = boards.emplace_back(board_of(run));
    if (cpus[board].size() > 1) board += " with " + run.host.cpu.value_or("unknown CPU");
    if (!system.empty()) board += " on " + system;
  }
  return boards;
}

const std::vector<Format<Results>>& result_formats() {
  static const std::vector<Format<Results>> formats = {
      {"table", ".txt", results_page<Page::Style::kTerminal>, results_page<Page::Style::kTerminal, true>},
      {"markdown", ".md", results_page<Page::Style::kMarkdown>, results_page<Page::Style::kMarkdown, true>},
      {"csv", ".csv", to_csv},
      {"junit", ".xml", to_junit},
      {"gbench", ".json", [](const Results& runs) { return to_gbench(runs, false); }},
      {"gbench-summary", "", [](const Results& runs) { return to_gbench(runs, true); }}};
  return formats;
}

const std::vector<Format<analysis::Comparison>>& comparison_formats() {
  static const std::vector<Format<analysis::Comparison>> formats = {
      {"table", ".txt", comparison_page<Page::Style::kTerminal>},
      {"markdown", ".md", comparison_page<Page::Style::kMarkdown>},
      {"json", ".json", to_json},
      {"junit", ".xml", to_junit}};
  return formats;
}

}  // namespace tapibench::report
