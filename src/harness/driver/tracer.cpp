#include "harness/driver/tracer.hpp"

#include <system_error>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/os/platform.hpp"
#include "core/os/thread.hpp"
#include "harness/driver/tap_environment.hpp"
#include "harness/driver/worker.hpp"
#include "watch/cvtap/events.hpp"
#include "watch/tap/record.hpp"

namespace tapibench::driver {

bool sees_opencv_calls() { return os::platform().preload != nullptr; }

os::Ending trace_program(const Names& command, os::Environment environment, const os::File& out,
                         const ScratchFolder& logs, std::optional<int> frame) {
  constexpr int kTickMs = 20;
  const std::string tap = required_companion(library_name(tap::kLibrary));
  if (sees_opencv_calls()) preload(environment, required_companion(cvtap::kLibrary));
  attach_tap(environment);
  if (environment["OPENCV_OPENCL_RUNTIME"] == "disabled")
    preload(environment, tap);  // It still writes the log.
  attach_python(environment);
  environment[tap::kLogVariable] = logs.path();
  environment.erase(cvtap::kRecordVariable);
  if (frame) environment[cvtap::kRecordVariable] = std::to_string(*frame);
  try {
    os::Child child(command, environment, {nullptr, &out}, false);
    while (!child.poll()) {
      os::sleep_ms(kTickMs);
      child.pass_on_interrupt();
    }
    return *child.poll();
  } catch (const std::system_error& error) {
    throw cannot_start(command[0], error);
  }
}

}  // namespace tapibench::driver
