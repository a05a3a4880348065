#pragma once

#include "tapibench/lanes/lane.hpp"
#include "tapibench/result/result.hpp"
#include "tapibench/spec/case.hpp"

namespace tapibench::measure {

/// How the last output of each variant differs from the first variant's, after the lane has run the pipeline.
std::vector<result::Variant> compare_variants(const spec::Case& pipeline, lanes::Inspector& lane);

}  // namespace tapibench::measure
