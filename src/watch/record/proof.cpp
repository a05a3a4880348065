#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "watch/record/literals.hpp"
#include "watch/record/recording.hpp"

namespace tapibench::watch {

namespace {

/// A device finds a list's entries in any order.
std::vector<double> in_order(const std::vector<double>& numbers, int channels) {
  std::vector<std::vector<double>> entries;
  for (auto at = numbers.begin(); at != numbers.end(); at += channels)
    entries.emplace_back(at, at + channels);
  std::sort(entries.begin(), entries.end());
  std::vector<double> all;
  for (const std::vector<double>& entry : entries) all.insert(all.end(), entry.begin(), entry.end());
  return all;
}

/// How a buffer differs, if it does.
std::optional<std::string> difference(const Recording::Expected& expected, const cv::Mat& replayed) {
  std::vector<double> ours = numbers_in(replayed);
  std::vector<double> theirs = numbers_in(expected.content);
  // A Scalar has four numbers for any count of channels, and a program may ask for only some of a stage's.
  const bool is_scalars =
      expected.content.depth() == CV_64F && theirs.size() <= 10 && replayed.depth() == CV_64F;
  if (!is_scalars && ours.size() != theirs.size())
    return fmt::format("has {} numbers, where the program had {}", ours.size(), theirs.size());
  if (!is_scalars && expected.is_list && !ours.empty() && ours != theirs && cv::checkRange(replayed) &&
      cv::checkRange(expected.content)) {
    ours = in_order(ours, replayed.channels());
    theirs = in_order(theirs, replayed.channels());
  }
  size_t count = 0;
  double most = 0;
  for (size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
    if (ours[i] == theirs[i] || (std::isnan(ours[i]) && std::isnan(theirs[i]))) continue;
    ++count;
    most = std::max(most, std::abs(ours[i] - theirs[i]));
  }
  if (count == 0) return std::nullopt;
  return fmt::format("differs in {} of {} numbers, by up to {:.3g}", count,
                     std::min(ours.size(), theirs.size()), most);
}

}  // namespace

std::string compare_replay(const Recording& recording, const std::map<std::string, cv::Mat>& replayed) {
  Names same;
  Names sentences;
  Names unknown;
  bool is_all_blank = true;
  for (const auto& [name, content] : replayed) {
    const auto expected = recording.expected.find(name);
    if (expected == recording.expected.end()) continue;
    if (expected->second.has_history ||
        (expected->second.content.empty() && content.depth() == CV_64F && !content.empty())) {
      unknown.push_back(name);
    } else if (const auto how = difference(expected->second, content)) {
      sentences.push_back(name + " " + *how + ".");
    } else {
      same.push_back(name);
      is_all_blank = is_all_blank && (content.empty() || (content.total() > 1 && is_uniform(content)));
    }
  }
  if (!sentences.empty()) sentences[0] = "NOT the same as in the program: " + sentences[0];
  if (!same.empty())
    sentences.push_back(fmt::format("{} {} exactly as in the program{}.", join(same, ", "),
                                    same.size() == 1 ? "is" : "are",
                                    is_all_blank ? ", but blank, which proves little" : ""));
  if (!unknown.empty())
    sentences.push_back(
        "Not compared: " + join(unknown, ", ") +
        ", since the program's own result is unknown, or follows from a model of earlier frames.");
  return join(sentences, " ");
}

}  // namespace tapibench::watch
