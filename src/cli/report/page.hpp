#pragma once

#include <string>
#include <vector>

#include "core/base/text.hpp"

namespace tapibench::report {

struct Table {
  /// Columns are flush right, unless their title starts with '<'.
  Names header;
  std::vector<Names> rows;

  /// Leaves out the columns in which no row has anything.
  void drop_empty_columns();
};

/// Text for people, in a terminal of 100 columns or in Markdown. Whatever it is given stays plain text.
class Page {
 public:
  enum class Style { kTerminal, kMarkdown };

  explicit Page(Style style = Style::kTerminal, bool verbose = false) : style_(style), verbose_(verbose) {}

  void heading(const std::string& text);
  void paragraph(const std::string& text);
  /// An entry of a list. In a terminal, the labels are padded to `label_width`.
  void item(const std::string& label, const std::string& text, size_t label_width = 0);
  void table(const Table& table);
  /// A line to be copied, which is never wrapped.
  void command(const std::string& text);
  /// Lines to be copied.
  void listing(const std::string& text);
  /// Ends a list.
  void gap();

  bool is_terminal() const { return style_ == Style::kTerminal; }
  /// Whether the reader wants the lesser findings too.
  bool is_verbose() const { return verbose_; }
  const std::string& text() const { return text_; }

 private:
  void terminal_table(const Table& table);
  void markdown_table(const Table& table);

  Style style_;
  bool verbose_;
  std::string indent_;
  std::string text_;
};

/// `text` in lines that fit a terminal. The first starts with `first`, and the others with `rest`.
std::string wrap(const std::string& text, const std::string& first, const std::string& rest);

}  // namespace tapibench::report
