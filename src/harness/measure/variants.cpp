#include "harness/measure/variants.hpp"

#include <algorithm>

#include "result/checks/difference.hpp"

namespace tapibench::measure {

std::vector<result::Variant> compare_variants(const spec::Case& pipeline, lanes::Inspector& lane) {
  std::vector<result::Variant> variants;
  std::vector<int> outputs;
  for (const spec::Stage& stage : pipeline.stages) {
    if (stage.variant.empty() || stage.once) continue;
    const size_t at =
        std::find_if(variants.begin(), variants.end(),
                     [&](const result::Variant& v) { return same_name(v.name, stage.variant); }) -
        variants.begin();
    if (at == variants.size()) variants.push_back({stage.variant});
    variants[at].stages.push_back(stage.name);
    outputs.resize(variants.size());
    outputs[at] = stage.results.front();
  }
  for (size_t i = 0; i < variants.size(); ++i) {
    const result::Check check = result::compare_elements(lane.fetch(outputs[0]), lane.fetch(outputs[i]), {});
    variants[i].max_abs_diff = check.max_abs_diff;
    variants[i].differing_fraction = check.mismatch_fraction;
  }
  return variants;
}

}  // namespace tapibench::measure
