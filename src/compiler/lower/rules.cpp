#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

namespace {

const Rules& all_rules() {
  static const Rules rules = [] {
    Rules all;
    for (const auto family :
         {pointwise_rules, arithmetic_rules, colour_rules, geometry_rules, warp_rules, resize_rules,
          filter_rules, box_rules, rank_rules, canny_rules, reduction_rules, histogram_rules})
      all.merge(family());
    return all;
  }();
  return rules;
}

}  // namespace

Rule whole_image_rule(void (*infer)(Inferrer&), void (*lower)(CallBuilder&)) {
  return {infer, lower, [](const CallBuilder&) { return std::vector<Probe>{}; }, true};
}

bool has_rule(const std::string& op) { return all_rules().count(op) != 0; }
const Rule& rule_for(const std::string& op) { return all_rules().at(op); }

}  // namespace tapibench::compiler
