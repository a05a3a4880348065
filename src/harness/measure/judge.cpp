#include "harness/measure/judge.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "harness/measure/places.hpp"

namespace tapibench::measure {

namespace {

result::Check compare_angles(const spec::Stage& stage, const cv::Mat& expected, const cv::Mat& actual,
                             result::Allowance allowance) {
  const double turn = stage.values[stage.op->find("angleInDegrees")].numbers[0] != 0 ? 360 : 2 * CV_PI;
  // OpenCV documents its own angles to about 0.3 degrees.
  allowance.max_abs_diff = allowance.max_abs_diff.value_or(0.3 / 360 * turn);
  if (expected.size() != actual.size() || expected.type() != actual.type())
    return result::compare_elements(expected, actual, allowance);
  const cv::Mat wanted = expected.clone().reshape(1);
  cv::Mat got = actual.clone().reshape(1);
  cv::add(got, turn, got, wanted - got > turn / 2);
  cv::subtract(got, turn, got, got - wanted > turn / 2);
  return result::compare_elements(expected, got.reshape(actual.channels()), allowance);
}

/// Two channels of a list's entries.
cv::Mat channels_of(const cv::Mat& list, int first, int second) {
  cv::Mat pair(list.size(), CV_MAKETYPE(list.depth(), 2));
  if (!list.empty()) cv::mixChannels(list, pair, {first, 0, second, 1});
  return pair;
}

}  // namespace

result::Allowance allowance_of(const spec::Stage& stage) {
  return {stage.on_mat().op->tolerance, stage.max_abs_diff, stage.mismatch_fraction};
}

result::Check compare_exactly(ops::Holds holds, const cv::Mat& expected, const cv::Mat& actual) {
  if (holds == ops::Holds::kKeyPoints)
    return result::compare_points(channels_of(expected, 0, 1), channels_of(actual, 0, 1), {});
  return (holds >= ops::Holds::kPoints ? result::compare_points : result::compare_elements)(expected, actual,
                                                                                            {});
}

result::Check judge(const spec::Case& pipeline, const spec::Stage& stage, int buffer, const Fetch& expected,
                    const Fetch& actual, result::Allowance allowance) {
  using ops::Yields;
  const spec::Stage& call = stage.on_mat();
  const ops::Holds holds = pipeline.buffers[buffer].holds;
  const size_t index = std::find(call.results.begin(), call.results.end(), buffer) - call.results.begin();
  // A group's buffer may come from a stage before its last, and is then an image or numbers.
  const Yields yields = index < call.results.size() ? call.op->yields_at(index) : Yields::kImage;
  const cv::Mat wanted = expected(buffer);
  const cv::Mat got = actual(buffer);
  const auto compare = [&]() -> result::Check {
    switch (yields) {
      case Yields::kExtremes: {
        const int mask = call.values[call.op->find("mask")].buffer;
        return result::compare_extremes(wanted, got, expected(call.operands[0].buffer),
                                        mask >= 0 ? expected(mask) : cv::Mat(), allowance);
      }
      case Yields::kAngles:
        return compare_angles(call, wanted, got, allowance);
      case Yields::kFlow:
        return compare_flows(wanted, got, allowance);
      case Yields::kPoints:
        return result::compare_points(wanted, got, allowance);
      case Yields::kSegments:
        return compare_segments(wanted, got, allowance);
      case Yields::kTracks:
        return compare_tracks(wanted, got, expected(call.results[index + 1]), actual(call.results[index + 1]),
                              allowance);
      case Yields::kOfTracks:
        return {};
      case Yields::kDescriptors:
        return compare_descriptors(wanted, got, expected(call.results[index - 1]),
                                   actual(call.results[index - 1]), allowance);
      case Yields::kRects:
        return compare_rects(wanted, got, allowance);
      case Yields::kKeyPoints:
        return compare_key_points(wanted, got, allowance);
      // Of train descriptors that are equally near, any will do.
      case Yields::kMatches:
      case Yields::kNeighbours:
        return result::compare_points(channels_of(wanted, 0, 3), channels_of(got, 0, 3), allowance);
      case Yields::kContours:
        return result::compare_points(channels_of(wanted, 0, 1), channels_of(got, 0, 1), allowance);
      default:
        return result::compare_elements(wanted, got, allowance);
    }
  };
  result::Check check = compare();
  check.trivial =
      holds != ops::Holds::kScalars && result::is_featureless(wanted) && result::is_featureless(got);
  return check;
}

}  // namespace tapibench::measure
