#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

namespace {

const Rules& all_rules() {
  static const Rules rules = [] {
    Rules all;
    for (const auto family :
         {pointwise_rules, arithmetic_rules, function_rules, transform_rules, layout_rules, blob_rules,
          colour_rules,    geometry_rules,   warp_rules,     resize_rules,    filter_rules, box_rules,
          rank_rules,      bilateral_rules,  canny_rules,    reduction_rules, moment_rules, integral_rules,
          histogram_rules, clahe_rules,      numpy_rules})
      all.merge(family());
    return all;
  }();
  return rules;
}

}  // namespace

Rule whole_image_rule(void (*infer)(Inferrer&), void (*lower)(CallBuilder&)) {
  return {infer, lower, no_probes, true};
}

Rule rule_for_words(void (*infer)(Inferrer&), void (*lower)(CallBuilder&)) {
  Rule rule{infer, lower};
  rule.takes_words = true;
  return rule;
}

LibraryCall reading_bytes(const Builder& builder, const Image& src, const std::string& file,
                          std::map<std::string, Expr> numbers) {
  numbers.insert({{"LEFT", src.box.x},
                  {"TOP", src.box.y},
                  {"WIDTH", src.width()},
                  {"HEIGHT", src.height()},
                  {"CHANNELS", builder.channels(src)}});
  return {{"bytes.cl", file}, std::move(numbers), {}, 1, true};
}

bool has_rule(const std::string& op) { return all_rules().count(op) != 0; }
const Rule& rule_for(const std::string& op) { return all_rules().at(op); }

}  // namespace tapibench::compiler
