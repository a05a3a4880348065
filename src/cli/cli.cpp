#include "cli/cli.hpp"

#include <memory>

#include "cli/parser.hpp"
#include "core/base/error.hpp"
#include "core/base/scratch_folder.hpp"
#include "harness/driver/driver.hpp"

namespace tapibench::cli {

int run(int argc, char** argv) {
  os::catch_interrupts();
  Context context{Console(), os::current_environment()};
  // Workers get the user's environment. Here OpenCV decodes images, and must never load a driver that may
  // crash.
  os::set_variable("OPENCV_OPENCL_RUNTIME", "disabled");
  try {
    ScratchFolder::remove_abandoned();
    std::vector<std::unique_ptr<Command>> commands;
    for (const auto make :
         {accelerate_command, profile_command, record_command, run_command, check_command, devices_command,
          verify_command, ops_command, pipelines_command, tune_command, export_command, trace_command,
          ab_command, compare_command, report_command, serve_command})
      commands.push_back(make());
    Command* command = parse(Names(argv + 1, argv + argc), commands, context.console);
    const int code = command != nullptr ? command->run(context) : kDone;
    if (!context.console.lost_output()) return code;
    context.console.error(*context.console.lost_output());
    return code == kDone ? kBadInput : code;
  } catch (const driver::Interrupted&) {
    context.console.error("interrupted before anything was measured");
    return kInterrupted;
  } catch (const DeviceMissing& error) {
    context.console.error(error.what());
    return kNoDevice;
  } catch (const std::exception& error) {
    context.console.error(error.what());
    return kBadInput;
  }
}

}  // namespace tapibench::cli
