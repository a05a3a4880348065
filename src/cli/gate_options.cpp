#include "cli/gate_options.hpp"

namespace tapibench::cli {
namespace {

double read_threshold(const std::string& text) {
  const bool percent = !text.empty() && text.back() == '%';
  const auto number = parse_number(trim(text.substr(0, text.size() - (percent ? 1 : 0))));
  if (!number || *number < 0) throw InputError("must be like 10%, got '" + text + "'");
  // 10 can only mean a percentage, and 0.1 a fraction.
  return percent || *number >= 1 ? *number / 100 : *number;
}

}  // namespace

std::vector<Option> GateOptions::declare(std::vector<Option> own) {
  own.insert(own.end(), {{"--threshold", "PERCENT",
                          "How much slower a time must surely be to regress; 10% by default. Below 1, a "
                          "number without % is a fraction.",
                          [this](const std::string& text) { threshold = read_threshold(text); }},
                         {"--fail-on", "inconclusive", "Also exit with 1 when the data cannot tell.",
                          choice_into(fail_on, {"inconclusive"})}});
  return output.declare(std::move(own));
}

int GateOptions::exit_code(const analysis::Comparison& comparison) const {
  return comparison.verdict >=
                 (fail_on.empty() ? analysis::Verdict::kRegression : analysis::Verdict::kInconclusive)
             ? kGateFailed
             : kDone;
}

}  // namespace tapibench::cli
