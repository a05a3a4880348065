#include <memory>

#include "cli/command.hpp"
#include "cli/report/listings.hpp"
#include "core/base/error.hpp"

namespace tapibench::cli {
namespace {

class Ops : public Command {
 public:
  Declaration declare() override {
    return {"ops",
            "Lists the OpenCV calls that a stage can make, or describes one.",
            {{"name", "[NAME]", "The op to describe.", into(name_)},
             {"--markdown", "", "Print the whole reference, in Markdown.", into(markdown_)}},
            kPlainExitCodes};
  }

  int run(Context& context) override {
    report::Page page(markdown_ ? report::Page::Style::kMarkdown : report::Page::Style::kTerminal);
    if (!name_.empty()) {
      const ops::Op* op = ops::find_op(name_);
      if (op == nullptr) throw InputError("unknown op '" + name_ + "'" + suggest(name_, ops::op_names()));
      report::add_op(page, *op);
    } else if (markdown_) {
      context.console.out("# Ops\n\nThis page is the output of `tapibench ops --markdown`.\n" +
                          report::op_index() + "\n");
      for (const ops::Op& op : ops::catalogue()) report::add_op(page, op);
    } else {
      report::add_op_list(page);
      page.paragraph("`tapibench ops NAME` gives an op's parameters and tolerance.");
    }
    context.console.out(trim(page.text()) + "\n");
    return kDone;
  }

 private:
  std::string name_;
  bool markdown_ = false;
};

}  // namespace

std::unique_ptr<Command> ops_command() { return std::make_unique<Ops>(); }

}  // namespace tapibench::cli
