#include "cli/report/page.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace tapibench::report {

TEST(Page, AlignsColumnsByCharacters) {
  Page page;
  page.table({{"<stage", "time"}, {{"flou é", "1 ms"}, {"b", "200 ms"}}});
  EXPECT_EQ(page.text(), "stage     time\nflou é    1 ms\nb       200 ms\n\n");
}

TEST(Page, FoldsToAHundredColumnsAndLosesNothing) {
  Page page;
  page.heading(std::string(150, 'x'));
  page.item("label", std::string(250, 'x'));
  page.table({{"<a", "b"}, {{std::string(300, 'x'), "1"}}});
  for (const std::string& line : split(page.text(), '\n')) EXPECT_LE(line.size(), 100U);
  EXPECT_EQ(std::count(page.text().begin(), page.text().end(), 'x'), 700);
}

TEST(Page, NamesStayText) {
  Page terminal;
  terminal.heading("a\x1b[31mb");
  EXPECT_EQ(terminal.text().find('\x1b'), std::string::npos);
  Page markdown(Page::Style::kMarkdown);
  markdown.paragraph("<b>|*x* [a](b) `code` `<i>`");
  EXPECT_EQ(markdown.text(), "\\<b\\>\\|\\*x\\* \\[a\\](b) `code` \\`\\<i\\>\\`\n\n");
}

}  // namespace tapibench::report
