#include <memory>

#include "cli/format_options.hpp"
#include "core/base/error.hpp"
#include "result/json.hpp"

namespace tapibench::cli {
namespace {

class Report : public Command {
 public:
  Declaration declare() override {
    return {"report",
            "Writes results for people or for other tools. Several boards' results go side by side.",
            output_.declare({{"result", "RESULT...", "Result files, or folders of them.", into(paths_), true},
                             verbose_option(verbose_)}),
            kPlainExitCodes};
  }

  int run(Context& context) override {
    output_.write(result::read_results(paths_), paths_, context.console, verbose_);
    return kDone;
  }

 private:
  Names paths_;
  bool verbose_ = false;
  FormatOptions<report::Results> output_{report::result_formats()};
};

}  // namespace

std::unique_ptr<Command> report_command() { return std::make_unique<Report>(); }

}  // namespace tapibench::cli
