#pragma once

#include "harness/lanes/lane.hpp"
#include "pipeline/spec/case.hpp"
#include "result/result.hpp"

namespace tapibench::measure {

/// How the last output of each variant differs from the first variant's, after the lane has run the pipeline.
std::vector<result::Variant> compare_variants(const spec::Case& pipeline, lanes::Inspector& lane);

}  // namespace tapibench::measure
