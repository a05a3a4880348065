#include <memory>

#include "format_options.hpp"
#include "tapibench/base/error.hpp"
#include "tapibench/result/json.hpp"

namespace tapibench::cli {
namespace {

double read_threshold(const std::string& text) {
  const bool percent = !text.empty() && text.back() == '%';
  const auto number = parse_number(trim(text.substr(0, text.size() - (percent ? 1 : 0))));
  if (!number || *number < 0) throw InputError("must be like 10%, got '" + text + "'");
  // 10 can only mean a percentage, and 0.1 a fraction.
  return percent || *number >= 1 ? *number / 100 : *number;
}

class Compare : public Command {
 public:
  Declaration declare() override {
    return {"compare", "Compares results with a baseline, and exits with 1 on a regression.",
            output_.declare(
                {{"base", "BASE", "The baseline: a result, or a folder of them, which add up.", into(base_)},
                 {"new", "NEW", "The same, for the runs to judge.", into(new_)},
                 {"--threshold", "PERCENT",
                  "How much slower a time must surely be to regress; 10% by default. Below 1, a number "
                  "without % is a fraction.",
                  [this](const std::string& text) { threshold_ = read_threshold(text); }},
                 {"--fail-on", "inconclusive", "Also exit with 1 when the data cannot tell.",
                  choice_into(fail_on_, {"inconclusive"})},
                 {"--force", "", "Compare even different work, or different devices.", into(force_)}}),
            "0 no regression; 1 a regression, or what --fail-on names; 2 bad usage or input."};
  }

  int run(Context& context) override {
    constexpr size_t kMostNamed = 10;
    const analysis::Comparison comparison =
        analysis::compare(result::read_results({base_}), result::read_results({new_}), threshold_);
    if (Names lines = comparison.incompatibilities; !lines.empty() && !force_) {
      if (lines.size() > kMostNamed) {
        lines.resize(kMostNamed);
        lines.emplace_back("and more");
      }
      throw InputError("BASE and NEW are not the same work on the same device:\n  " + join(lines, "\n  ") +
                       "\nMake a new baseline, or give --force.");
    }
    output_.write(comparison, {base_, new_}, context.console);
    return comparison.verdict >=
                   (fail_on_.empty() ? analysis::Verdict::kRegression : analysis::Verdict::kInconclusive)
               ? kGateFailed
               : kDone;
  }

 private:
  std::string base_;
  std::string new_;
  double threshold_ = 0.1;
  std::string fail_on_;
  bool force_ = false;
  FormatOptions<analysis::Comparison> output_{report::comparison_formats()};
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<Compare>(); }

}  // namespace tapibench::cli
