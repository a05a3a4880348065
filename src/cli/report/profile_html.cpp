#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <regex>
#include <sstream>

#include "cli/report/markup.hpp"
#include "cli/report/profile.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/units.hpp"
#include "result/shareable.hpp"

namespace tapibench::report {

namespace {

constexpr const char* kProfileStyle = R"(
:root { color-scheme: light dark; --faint: #8884; --heat: #e8590c; }
body { font: 15px/1.45 system-ui, sans-serif; margin: 1.5em auto; max-width: 90em; padding: 0 1em; }
h1 { font-size: 1.4em; margin-bottom: 0; }
h2 { font-size: 1.1em; margin-top: 2em; overflow-wrap: anywhere; }
li { margin: .4em 0; }
table { border-collapse: collapse; width: 100%; font-size: 13px; }
th { text-align: right; font-weight: 500; border-bottom: 1px solid var(--faint); }
td, th { padding: 0 .6em; vertical-align: top; white-space: nowrap; }
td { text-align: right; font-variant-numeric: tabular-nums; }
td.code { width: 100%; text-align: left; white-space: pre-wrap; overflow-wrap: anywhere;
          font-family: ui-monospace, monospace; border-left: 1px solid var(--faint); }
td.number, tr.gap, .quiet { opacity: .65; }
td.cost { min-width: 6em; background: linear-gradient(to left, #e8590c66 var(--share, 0%), transparent 0); }
td.finding { text-align: left; white-space: normal; padding: .3em .6em; border-left: 3px solid var(--heat); }
tr:target { outline: 2px solid var(--heat); }
)";

/// What the sites on one line come to.
struct LineFigures {
  double cost_ms = 0;
  double setup_ms = 0;
  double moved_bytes = 0;
  Names places;
  Names findings;  ///< As HTML.
};

struct SourceFile {
  std::string path;
  std::map<int, LineFigures> lines;
  double cost_ms = 0;
};

std::string advice_html(const std::string& text) {
  return std::regex_replace(escaped(text), std::regex("`([^`]*)`"), "<code>$1</code>");
}

std::string finding_html(const result::ProfileFinding& finding) {
  return "<b>" + escaped(finding.code) + "</b>: " + advice_html(finding.message);
}

Names findings_at(const result::Profile& profile, size_t site) {
  Names found;
  for (const result::ProfileFinding& finding : profile.findings) {
    if (finding.site == site) found.push_back(finding_html(finding));
  }
  return found;
}

/// The costliest comes first.
std::vector<SourceFile> files_of(const result::Profile& profile) {
  std::vector<SourceFile> files;
  for (size_t index = 0; index < profile.sites.size(); ++index) {
    const result::ProfileSite& site = profile.sites[index];
    if (!site.file || !site.line) continue;
    auto file = std::find_if(files.begin(), files.end(),
                             [&](const SourceFile& known) { return known.path == *site.file; });
    if (file == files.end()) file = files.insert(file, {*site.file});
    LineFigures& line = file->lines[*site.line];
    file->cost_ms += site.cost_ms.value_or(0);
    line.cost_ms += site.cost_ms.value_or(0);
    line.setup_ms += site.steady ? 0 : site.wall_ms;
    if (site.steady) line.moved_bytes += site.steady->moved_bytes * site.steady->calls_per_frame;
    const std::string place = site.ran_on == result::RanOn::kCpu ? "CPU" : name_of(site.ran_on);
    if (!site.is_transfer) add_once(line.places, place);
    for (const std::string& finding : findings_at(profile, index)) line.findings.push_back(finding);
  }
  std::stable_sort(files.begin(), files.end(),
                   [](const SourceFile& a, const SourceFile& b) { return a.cost_ms > b.cost_ms; });
  return files;
}

/// Empty if the file is gone, or is none.
Names source_lines(const std::string& path) {
  constexpr size_t kLargestSource = 16 << 20;
  constexpr size_t kLongestLine = 1000;
  Names lines;
  try {
    std::istringstream text(is_plain_file(path) ? read_file(path, kLargestSource) : "");
    for (std::string line; std::getline(text, line);)
      lines.push_back(
          boost::replace_all_copy(line.substr(0, std::min(line.find('\r'), kLongestLine)), "\t", "    "));
  } catch (const InputError&) {
    return {};
  }
  return lines;
}

std::string figure_cells(const LineFigures& line, double most_ms) {
  return fmt::format(R"(<td class="cost" style="--share:{:.0f}%">{}<td>{}<td>{}<td class="quiet">{})",
                     most_ms > 0 ? 100 * line.cost_ms / most_ms : 0,
                     line.cost_ms > 0 ? format_ms(line.cost_ms) : "", join(line.places, ", "),
                     line.moved_bytes > 0 ? format_bytes(line.moved_bytes) : "",
                     line.setup_ms > 0 ? format_ms(line.setup_ms) : "");
}

/// Only the lines near a call of OpenCV are shown.
std::string file_html(const SourceFile& file, size_t index, double most_ms, bool has_frames) {
  constexpr int kContext = 6;
  const Names source = source_lines(file.path);
  std::string html = fmt::format(
      "<h2>{}</h2>\n{}<table>\n<tr><th>{}<th>ran on<th>moved<th>set-up<th>line<th>\n", escaped(file.path),
      source.empty() ? "<p>This file could not be read.</p>\n" : "", has_frames ? "a frame" : "the run");
  const int context = source.empty() ? 0 : kContext;
  int next = 1;
  for (const auto& entry : file.lines) {
    if (entry.first - context > next && next > 1)
      html += "<tr class=\"gap\"><td colspan=\"5\">&vellip;<td class=\"code\">\n";
    const int last = std::max(entry.first, std::min(entry.first + context, static_cast<int>(source.size())));
    for (next = std::max(next, entry.first - context); next <= last; ++next) {
      const LineFigures line = file.lines.count(next) != 0 ? file.lines.at(next) : LineFigures{};
      const std::string code = next <= static_cast<int>(source.size()) ? source[next - 1] : "";
      html += fmt::format("<tr id=\"f{0}l{1}\">{2}<td class=\"number\">{1}<td class=\"code\">{3}\n", index,
                          next, figure_cells(line, most_ms), escaped(result::shareable_source(code)));
      for (const std::string& finding : line.findings)
        html += "<tr><td colspan=\"5\"><td class=\"finding\">" + finding + "\n";
    }
  }
  return html + "</table>\n";
}

std::string costliest_html(const result::Profile& profile, const std::vector<SourceFile>& files) {
  constexpr size_t kListed = 10;
  std::vector<size_t> order = sites_by_cost(profile);
  order.resize(std::min(order.size(), kListed));
  std::string html = "<ol>\n";
  for (const size_t index : order) {
    const result::ProfileSite& site = profile.sites[index];
    const auto file = std::find_if(files.begin(), files.end(),
                                   [&](const SourceFile& known) { return known.path == site.file; });
    const std::string title = file == files.end()
                                  ? escaped(site.title())
                                  : fmt::format(R"(<a href="#f{}l{}">{}</a>)", file - files.begin(),
                                                site.line.value_or(0), escaped(site.title()));
    const Names findings = findings_at(profile, index);
    html += fmt::format("<li>{}: {}<br>{}\n", title, cost_text(profile, *site.cost_ms),
                        findings.empty()
                            ? "<span class=\"quiet\">" + advice_html(general_advice(site)) + "</span>"
                            : join(findings, "<br>"));
  }
  return html + "</ol>\n";
}

}  // namespace

std::string profile_html(const result::Profile& profile) {
  const std::vector<SourceFile> files = files_of(profile);
  double most_ms = 0;
  for (const SourceFile& file : files) {
    for (const auto& entry : file.lines) most_ms = std::max(most_ms, entry.second.cost_ms);
  }
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n{0}\n"
      "<meta name=\"viewport\" content=\"width=device-width\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">\n"
      "<title>Profile of {1}</title>\n<style>{2}</style>\n<h1>Profile of {1}</h1>\n<p>{3}.</p>\n",
      kProfileHtmlMark, escaped(join(profile.command, " ")), kProfileStyle,
      escaped(profile_heading(profile)));
  for (const result::ProfileFinding& finding : profile.findings) {
    if (!finding.file || finding.code == "compile-cost") html += "<p>" + finding_html(finding) + "</p>\n";
  }
  html += costliest_html(profile, files);
  if (profile.outside_ms) html += "<p>Outside OpenCV: " + cost_text(profile, *profile.outside_ms) + ".</p>\n";
  for (const std::string& note : profile.notes) html += "<p>" + escaped(note) + "</p>\n";
  for (size_t i = 0; i < files.size(); ++i)
    html += file_html(files[i], i, most_ms, profile.frames.has_value());
  return html + "</html>\n";
}

}  // namespace tapibench::report
