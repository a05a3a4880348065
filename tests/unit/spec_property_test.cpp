#include <gtest/gtest.h>

#include <random>

#include "core/base/files.hpp"
#include "parse_all.hpp"

namespace tapibench {
namespace {

struct SpecProperty : testing::Test {
  std::mt19937 random{2024};
  Names texts;

  SpecProperty() {
    for (const std::string& path : expand_folders({TAPIBENCH_SOURCE "/pipelines"}, {".yaml"}))
      texts.push_back(read_file(path, 1 << 20));
  }
  size_t below(size_t limit) { return random() % limit; }
  const std::string& any(const Names& choices) { return choices[below(choices.size())]; }
};

TEST_F(SpecProperty, ADamagedFileIsRefusedWithItsNameOrResolvesStably) {
  const Names pieces = {"{",  "}",    "[", "]", ",", ":",    " ", "\n", "\t", "\"",   "'", "$",    "&a ",
                        "*a", "<<: ", "#", "-", "0", "9e99", "x", "|",  "~",  "\xC3", "(", "---\n"};
  int accepted = 0;
  for (int i = 0; i < 4000; ++i) {
    std::string text = any(texts);
    for (size_t edits = 1 + below(2); edits > 0; --edits)
      text.replace(below(text.size()), below(3), below(4) == 0 ? "" : any(pieces));
    std::vector<spec::Case> cases;
    try {
      cases = parse_all(text);
    } catch (const InputError& error) {
      ASSERT_EQ(std::string(error.what()).rfind("p.yaml:", 0), 0U) << error.what();
      continue;
    }
    ++accepted;
    ASSERT_TRUE(resolves_to_itself(cases.front())) << text;
  }
  EXPECT_GT(accepted, 400);
}

TEST_F(SpecProperty, EverySpellingOfAValueResolvesAlike) {
  for (int i = 0; i < 500; ++i) {
    const std::string w = std::to_string(1 + 2 * below(20));
    const std::string h = std::to_string(1 + 2 * below(20));
    const Names sizes = {w + "x" + h,
                         w + " X " + h,
                         "[" + w + ", " + h + "]",
                         "Size(" + w + ", " + h + ")",
                         "cv::Size(" + w + "," + h + ")",
                         "\"" + w + "x" + h + "\""};
    const Names borders = {"REFLECT|ISOLATED", "cv::BORDER_ISOLATED | cv::BORDER_REFLECT",
                           "border_reflect|isolated", "18"};
    const Names sigmas = {"1.5", "'1.5'", "15e-1", "3/2", "1.5f", "1+0.5"};
    const std::string text = "inputs: {a: {fill: 1, size: 8, type: " + any({"8UC1", "CV_8U", "8uc1"}) +
                             "}}\nstages: [{op: " + any({"GaussianBlur", "cv::gaussianblur"}) +
                             ", ksize: " + any(sizes) + ", sigmaX: " + any(sigmas) +
                             ", borderType: " + any(borders) + "}]";
    const std::vector<ops::Value> values = parse_all(text).at(0).stages.at(0).values;
    ASSERT_EQ(values[0].numbers, (std::vector<double>{std::stod(w), std::stod(h)})) << text;
    ASSERT_EQ(values[1].numbers[0], 1.5) << text;
    ASSERT_EQ(values[3].numbers[0], 18) << text;
  }
}

}  // namespace
}  // namespace tapibench
