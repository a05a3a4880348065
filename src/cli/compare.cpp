#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "cli/gate_options.hpp"
#include "core/base/error.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "result/json.hpp"
#include "result/shareable.hpp"

namespace tapibench::cli {
namespace {

class Compare : public Command {
 public:
  Declaration declare() override {
    return {"compare", "Compares saved results with a baseline, and exits with 1 on a regression.",
            gate_.declare(
                {{"base", "BASE", "The baseline: a result, or a folder of them, which add up.", into(base_)},
                 {"new", "NEW", "The same, for the runs to judge.", into(new_)},
                 {"--force", "", "Compare even different work, or different devices.", into(force_)}}),
            "0 no regression; 1 a regression, or what --fail-on names; 2 bad usage or input."};
  }

  int run(Context& context) override {
    constexpr size_t kMostNamed = 10;
    const report::Results base = result::read_results({base_});
    const report::Results fresh = result::read_results({new_});
    analysis::Comparison comparison = analysis::compare(base, fresh, gate_.threshold);
    if (Names lines = comparison.incompatibilities; !lines.empty() && !force_) {
      if (lines.size() > kMostNamed) {
        lines.resize(kMostNamed);
        lines.emplace_back("and more");
      }
      throw InputError("BASE and NEW are not the same work on the same device:\n  " + join(lines, "\n  ") +
                       "\nMake a new baseline, or give --force.");
    }
    if (comparison.verdict == analysis::Verdict::kInconclusive)
      comparison.ab_command = command_to_settle(base.front(), fresh.front());
    gate_.output.write(comparison, {base_, new_}, context.console);
    return gate_.exit_code(comparison);
  }

 private:
  /// `ab` takes the pipelines from the results themselves, since their files may have changed or gone.
  std::string command_to_settle(const result::Result& base, const result::Result& fresh) const {
    Names words = {"tapibench",
                   "ab",
                   base_,
                   new_,
                   "--device",
                   !fresh.device             ? "cpu"
                   : fresh.device->is_cuda() ? "cuda:" + std::to_string(*fresh.device->cuda_index)
                                             : fresh.device->name};
    const auto add = [&](const char* option, const std::string& value) {
      words.insert(words.end(), {option, value});
    };
    const Names used = fresh.cases.empty() ? Names{} : fresh.cases.front().lane_order();
    if (fresh.device && !used.empty() && used != Names{lanes::kMat, lanes::kUMat})
      add("--lanes", join(used, ","));
    if (fresh.settings.threads) add("--threads", std::to_string(*fresh.settings.threads));
    if (fresh.settings.fps) add("--fps", number_text(*fresh.settings.fps));
    if (fresh.settings.flush_caches) words.emplace_back("--flush-caches");
    if (gate_.threshold != GateOptions::kDefaultThreshold)
      add("--threshold", fmt::format("{:g}%", 100 * gate_.threshold));
    for (const auto& [option, run] : {std::pair("--base-env", &base), std::pair("--new-env", &fresh)}) {
      for (const auto& [key, value] : run->opencv.settings) {
        if (result::is_known_setting(key) && key != "OPENCV_OPENCL_DEVICE")  // --device stands for that one.
          add(option, key + "=" + value);
      }
    }
    std::transform(words.begin(), words.end(), words.begin(), os::shell_word);
    return join(words, " ");
  }

  std::string base_;
  std::string new_;
  bool force_ = false;
  GateOptions gate_;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<Compare>(); }

}  // namespace tapibench::cli
