#include "watch/cvtap/loop.hpp"

#include <gtest/gtest.h>

#include <map>
#include <string>

namespace tapibench::cvtap {
namespace {

/// Each letter is a call from that site.
Loop loop_in(const std::string& calls) {
  std::map<char, SiteUse> by_site;
  for (size_t i = 0; i < calls.size(); ++i) {
    by_site[calls[i]].site = static_cast<unsigned char>(calls[i]);
    by_site[calls[i]].add(i + 1, 1);
  }
  std::vector<SiteUse> uses;
  for (const auto& entry : by_site) uses.push_back(entry.second);
  return find_loops(uses).back();
}

TEST(Loop, FramesStartAtTheLoopsFirstCall) {
  for (const auto& [calls, frames] : std::map<std::string, uint64_t>{{"xyabcabcabcabcz", 4},
                                                                     {"abcabcabcabca", 4},
                                                                     {"abcabcabcabcab", 4},
                                                                     {"abcbcabcbcabcbc", 3},
                                                                     {"aaabcabcabcabcabc", 7},
                                                                     {"aabcabcabcabc", 5},
                                                                     {"aabcaabcaabc", 3},
                                                                     {"ababcabababcab", 6}}) {
    EXPECT_EQ(loop_in(calls).frames, frames) << calls;
    EXPECT_EQ(loop_in(calls).anchor, size_t{'a'}) << calls;
  }
  EXPECT_EQ(loop_in("aabcaabcaabc").stride, 2U);
  EXPECT_EQ(loop_in("aaabcabcabcabcabc").warm_up, 3U);
}

}  // namespace
}  // namespace tapibench::cvtap
