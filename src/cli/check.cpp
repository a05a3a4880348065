#include <memory>

#include "cli/bench.hpp"
#include "cli/bundled.hpp"
#include "result/json.hpp"

namespace tapibench::cli {
namespace {

class Check : public Command {
 public:
  Declaration declare() override {
    std::vector<Option> options = override_options(overrides_);
    options.insert(
        options.begin(),
        {{"spec", "SPEC...", "Pipeline files, folders of them, or names from `tapibench pipelines`.",
          into(specs_), true},
         {"--json", "", "Print JSON.", into(json_)},
         {"--any-size", "", "Validate them as `export --any-size` reads them.", into(any_size_)},
         {"--save-inputs", "FOLDER", "Write each input's first frame there, as PIPELINE-INPUT.png or .tiff.",
          into(folder_)},
         {"--save-as", "FORMAT", "png, tiff or pnm, for --save-inputs.",
          choice_into(format_, {"png", "tiff", "pnm"})}});
    return {"check", "Validates pipelines, by one run on Mat too, and prints their resolved cases.", options,
            kPlainExitCodes};
  }

  int run(Context& context) override {
    std::vector<spec::Case> cases = spec::expand(load_specs(specs_, overrides_), any_size_);
    driver::Driver driver({}, {context.environment});
    std::vector<result::Case> described;
    Names texts;
    for (spec::Case& pipeline : cases) {
      driver.validate(pipeline);
      for (const std::string& text : driver.inputs_of(pipeline).warnings) context.console.warning(text);
      for (const std::string& text : pipeline.warnings) context.console.warning(text);
      if (!folder_.empty()) {
        for (const std::string& path : inputs::save(driver.inputs_of(pipeline), pipeline, folder_, format_))
          context.console.note("Wrote " + path);
      }
      described.push_back(driver::describe_case(pipeline));
      texts.push_back(printable("# " + pipeline.id + "\n" + spec::to_yaml(pipeline.resolved), true));
    }
    context.console.out(json_ ? result::specs_to_json(described) : join(texts, "\n"));
    return kDone;
  }

 private:
  spec::Overrides overrides_;
  Names specs_;
  bool json_ = false;
  bool any_size_ = false;
  std::string folder_;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<Check>(); }

}  // namespace tapibench::cli
