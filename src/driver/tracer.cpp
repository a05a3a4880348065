#include "tapibench/driver/tracer.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "tapibench/base/error.hpp"
#include "tapibench/base/files.hpp"
#include "tapibench/cvtap/events.hpp"
#include "tapibench/driver/tap_environment.hpp"
#include "tapibench/tap/record.hpp"

namespace tapibench::driver {

LogFolder::LogFolder() {
  // On a board /tmp is often memory, and a log grows with the run.
  const char* wanted = std::getenv("TMPDIR");
  path_ = resolve_path(wanted != nullptr && *wanted != '\0' ? wanted
                       : ::access("/var/tmp", W_OK) == 0    ? "/var/tmp"
                                                            : "/tmp",
                       "tapibench-XXXXXX");
  if (::mkdtemp(path_.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot make a folder in " + folder_of(path_));
}

LogFolder::~LogFolder() {
  std::error_code error;
  std::filesystem::remove_all(path_, error);
}

int trace_program(const Names& command, Environment environment, int out_fd, const LogFolder& logs,
                  std::optional<int> frame) {
  constexpr int kTickMs = 20;
  for (const char* library : {tap::kLibrary, cvtap::kLibrary}) {
    if (find_companion(library).empty())
      throw InputError(std::string(library) + " is missing; keep it beside tapibench");
  }
  preload(environment, find_companion(cvtap::kLibrary));
  attach_tap(environment);
  if (environment["OPENCV_OPENCL_RUNTIME"] == "disabled")
    preload(environment, find_companion(tap::kLibrary));  // It still writes the log.
  if (const std::string python = find_companion("python"); !python.empty())
    prepend(environment, "PYTHONPATH", python);
  environment[tap::kLogVariable] = logs.path();
  environment.erase(cvtap::kRecordVariable);
  if (frame) environment[cvtap::kRecordVariable] = std::to_string(*frame);
  Child child(command, environment, {{STDOUT_FILENO, out_fd}}, false);
  std::optional<int> status;
  while (!(status = child.poll())) {
    ::usleep(kTickMs * 1000);
    if (const int number = take_signal_to_pass_on()) child.signal(number);
  }
  return *status;
}

}  // namespace tapibench::driver
