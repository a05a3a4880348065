#include "cli/report/page.hpp"

#include <algorithm>
#include <numeric>
#include <sstream>

namespace tapibench::report {
namespace {

constexpr size_t kColumns = 100;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

size_t width_of(const std::string& text) { return std::count_if(text.begin(), text.end(), starts_character); }

/// Removes from `text`, and returns, as many words as fit in `width`.
std::string take_line(std::string& text, size_t width) {
  size_t end = 0;
  for (size_t seen = 0; end < text.size() && !(starts_character(text[end]) && seen++ == width);) ++end;
  const size_t space = text.rfind(' ', end);
  if (end < text.size() && space != std::string::npos && space > 0) end = space;
  std::string line = text.substr(0, end);
  text.erase(0, text.find_first_not_of(' ', end));
  return line;
}

/// Text between backticks stays a code span, in which nothing is markup.
std::string escape_markdown(const std::string& raw) {
  const std::string text = printable(raw);
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t end = text[i] == '`' ? text.find_first_of("`|<\\", i + 1) : std::string::npos;
    if (end != std::string::npos && end > i + 1 && text[end] == '`' && text[end + 1] != '`') {
      out += text.substr(i, end - i + 1);
      i = end;
      continue;
    }
    const bool block_marker =
        i == 0 && std::string_view("-+=").find(text[i]) != std::string_view::npos && text.size() > 1;
    const bool link = text.compare(i, 3, "://") == 0 || (i >= 3 && text.compare(i - 3, 4, "www.") == 0);
    if (block_marker || link || std::string_view("\\`*_[]<>|&#~!$@").find(text[i]) != std::string_view::npos)
      out += '\\';
    out += text[i];
  }
  return out;
}

bool flush_left(const std::string& title) { return title.rfind('<', 0) == 0; }

Names titles_of(const Table& table) {
  Names titles = table.header;
  for (std::string& title : titles) strip_prefix(title, "<");
  return titles;
}

}  // namespace

void Table::drop_empty_columns() {
  for (size_t column = header.size(); column-- > 0;) {
    const auto filled = [&](const Names& row) { return column < row.size() && !row[column].empty(); };
    if (std::any_of(rows.begin(), rows.end(), filled)) continue;
    const auto at = static_cast<std::ptrdiff_t>(column);
    header.erase(header.begin() + at);
    for (Names& row : rows) {
      if (column < row.size()) row.erase(row.begin() + at);
    }
  }
}

std::string wrap(const std::string& text, const std::string& first, const std::string& rest) {
  std::string left = printable(text);
  std::string out;
  do {
    const std::string& lead = out.empty() ? first : rest;
    out += lead + take_line(left, kColumns - std::min(width_of(lead), kColumns / 2)) + "\n";
  } while (!left.empty());
  return out;
}

void Page::command(const std::string& text) {
  gap();
  text_ += "    " + printable(text) + "\n";
}

void Page::listing(const std::string& text) {
  gap();
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) text_ += "    " + printable(line) + "\n";
}

void Page::gap() {
  if (!text_.empty() && text_.rfind("\n\n") != text_.size() - 2) text_ += "\n";
}

void Page::heading(const std::string& text) {
  gap();
  text_ += is_terminal() ? wrap(text, "", "") : "### " + escape_markdown(text) + "\n\n";
  indent_ = "  ";
}

void Page::paragraph(const std::string& text) {
  if (!is_terminal()) gap();
  text_ += is_terminal() ? wrap(text, indent_, indent_) : escape_markdown(text) + "\n\n";
}

void Page::item(const std::string& label, const std::string& text, size_t label_width) {
  if (!is_terminal()) {
    text_ +=
        (label.empty() ? "  - " : "- **" + escape_markdown(label) + ":** ") + escape_markdown(text) + "\n";
  } else if (label_width == 0) {
    text_ += wrap(label + ": " + text, indent_, indent_ + "  ");
  } else {
    const std::string lead = printable(label) + (label.empty() ? " " : ":") +
                             std::string(label_width + 1 - std::min(width_of(label), label_width), ' ');
    text_ += wrap(text, indent_ + lead, indent_ + std::string(label_width + 2, ' '));
  }
}

void Page::table(const Table& table) {
  gap();
  is_terminal() ? terminal_table(table) : markdown_table(table);
  gap();
}

void Page::markdown_table(const Table& table) {
  const auto add = [&](Names cells) {
    cells.resize(table.header.size());
    for (const std::string& cell : cells) text_ += "| " + escape_markdown(cell) + " ";
    text_ += "|\n";
  };
  add(titles_of(table));
  for (const std::string& title : table.header) text_ += flush_left(title) ? "| --- " : "| ---: ";
  text_ += "|\n";
  for (const Names& row : table.rows) {
    if (!row.empty()) add(row);
  }
}

void Page::terminal_table(const Table& table) {
  std::vector<Names> rows = table.rows;
  rows.insert(rows.begin(), titles_of(table));
  std::vector<size_t> widths(table.header.size(), 1);
  for (Names& row : rows) {
    row.resize(widths.size());
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], width_of(row[i] = printable(row[i])));
  }
  // The widest cells are folded until the table fits.
  while (std::accumulate(widths.begin(), widths.end(), indent_.size() + 2 * widths.size() - 2) > kColumns) {
    size_t& widest = *std::max_element(widths.begin(), widths.end());
    if (widest == 1) break;
    --widest;
  }
  for (Names& row : rows) {
    do {
      std::string line = indent_;
      for (size_t i = 0; i < row.size(); ++i) {
        const std::string cell = take_line(row[i], widths[i]);
        const std::string padding(widths[i] - width_of(cell), ' ');
        line.append(flush_left(table.header[i]) ? cell + padding : padding + cell).append("  ");
      }
      text_ += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    } while (!join(row, "").empty());
  }
}

}  // namespace tapibench::report
