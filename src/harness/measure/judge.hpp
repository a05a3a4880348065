#pragma once

#include <functional>

#include "pipeline/spec/case.hpp"
#include "result/checks/difference.hpp"

namespace tapibench::measure {

/// A buffer's content on one side.
using Fetch = std::function<cv::Mat(int buffer)>;

/// What the stage's op and its own `tolerance` allow.
result::Allowance allowance_of(const spec::Stage& stage);
/// Compares a buffer that `stage` has written, in the way that suits what it holds.
result::Check judge(const spec::Case& pipeline, const spec::Stage& stage, int buffer, const Fetch& expected,
                    const Fetch& actual, result::Allowance allowance);
/// With no tolerance, but lists in any order, and key points by their places.
result::Check compare_exactly(ops::Holds holds, const cv::Mat& expected, const cv::Mat& actual);

}  // namespace tapibench::measure
