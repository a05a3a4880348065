#include "cli/bundled.hpp"
#include "cli/command.hpp"
#include "harness/python/server.hpp"

namespace tapibench::cli {

namespace {

class Serve : public Command {
 public:
  Declaration declare() override {
    return {"serve",
            "Compiles for the Python package, which starts it and talks to it through pipes.",
            {},
            kPlainExitCodes};
  }

  int run(Context& context) override {
    context.console.reserve_out();
    const os::File standard_input(0);
    python::serve(standard_input, context.console.out_file(), context.environment, load_specs);
    return kDone;
  }
};

}  // namespace

std::unique_ptr<Command> serve_command() { return std::make_unique<Serve>(); }

}  // namespace tapibench::cli
