#include <memory>

#include "cli/bundled.hpp"
#include "cli/command.hpp"
#include "cli/report/page.hpp"
#include "core/base/files.hpp"

namespace tapibench::cli {
namespace {

class Pipelines : public Command {
 public:
  Declaration declare() override {
    return {
        "pipelines", "Lists the bundled pipelines, which other commands take by name.", {}, kPlainExitCodes};
  }

  int run(Context& context) override {
    const Names files = bundled_files();
    if (files.empty())
      throw InputError("the bundled pipelines are missing; install tapibench with cmake --install");
    report::Table table{{"<name", "<what it does"}, {}};
    for (const spec::Document& document : spec::load_documents(files, {})) {
      const spec::Node* description = document.root.find("description");
      table.rows.push_back({stem_of(document.path), description != nullptr ? description->text : ""});
    }
    report::Page page;
    page.table(table);
    page.paragraph("Their files are in " + folder_of(files.front()));
    context.console.out(page.text());
    return kDone;
  }
};

}  // namespace

std::unique_ptr<Command> pipelines_command() { return std::make_unique<Pipelines>(); }

}  // namespace tapibench::cli
