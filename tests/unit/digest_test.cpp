// Generated inputs must be the same bytes on every machine, and in every release: baselines hold their
// digests.
#include "pipeline/spec/digest.hpp"

#include <gtest/gtest.h>

#include "parse_all.hpp"
#include "pipeline/spec/generate.hpp"

namespace tapibench {

TEST(Generated, InputsHaveTheirDigests) {
  const std::map<std::string, std::string> digests = {
      {"scene, size: 321x201, type: 8UC3, seed: 1", "mix64:46044d6304966bc8"},
      {"scene, size: 64x48, type: NV12", "mix64:883659c3a1105b66"},
      {"scene, size: 64x48, type: 32FC1, range: [-0.3, 0.7]", "mix64:ce749acc010148ff"},
      {"noise, size: 64x48, type: 16SC2, seed: 9", "mix64:b6a95cf037385032"},
      {"noise, size: 64x48, type: 32FC1, range: [0.1, 255]", "mix64:1505d7e3444165bf"}};
  for (const auto& [input, expected] : digests) {
    spec::Digest digest;
    digest.add(spec::generate(
        parse_all("inputs: {a: {generate: " + input + "}}\nstages: [{op: copyTo}]")[0].inputs[0], 0));
    EXPECT_EQ(digest.text(), expected) << input;
  }
}

}  // namespace tapibench
