#include "harness/accelerate/accelerated_run.hpp"

#include <algorithm>
#include <deque>

#include "core/base/files.hpp"
#include "core/base/output_file.hpp"
#include "core/base/scratch_folder.hpp"
#include "core/os/paths.hpp"
#include "harness/accelerate/outcome.hpp"
#include "harness/accelerate/planner.hpp"
#include "harness/driver/tap_environment.hpp"
#include "watch/tap/record.hpp"

namespace tapibench::accelerate {

namespace {

os::Environment environment_of_program(os::Environment environment, const Options& options,
                                       const std::string& folder, bool has_pinned) {
  // OpenCV pools no buffer over an eighth of this, which leaves room for a 4K frame of three channels.
  constexpr const char* kPoolBytes = "256MB";
  driver::preload(environment, driver::required_companion(cvtap::kLibrary));
  driver::required_companion(cvtap::kAccelerateLibrary);
  for (const char* name :
       {tap::kLogVariable, kWaitVariable, kAlwaysVariable, kCudaVariable, cvtap::kPinVariable})
    environment.erase(name);
  environment[cvtap::kAccelerateVariable] = folder;
  driver::attach_python(environment);
  environment[kProgramVariable] = os::program_path();
  if (options.waits) environment[kWaitVariable] = "1";
  if (options.always) environment[kAlwaysVariable] = "1";
  if (options.waits || has_pinned) environment[cvtap::kPinVariable] = "1";
  if (options.opencv_device) environment["OPENCV_OPENCL_DEVICE"] = *options.opencv_device;
  if (options.cuda_index) environment[kCudaVariable] = std::to_string(*options.cuda_index);
  environment.emplace("OPENCV_OPENCL_BUFFERPOOL_LIMIT", kPoolBytes);
  return environment;
}

/// Answers the requests that the program's processes put into a folder.
class Desk {
 public:
  Desk(std::string folder, Planner& planner) : folder_(std::move(folder)), planner_(planner) {}

  /// Answers all that the cache can, and compiles one more. Returns how many are left.
  size_t serve() {
    constexpr size_t kMostRequestBytes = 1 << 24;
    for (const std::string& name : names_if_there(folder_)) {
      const auto is_it = [&](const Asked& asked) { return asked.name == stem_of(name); };
      if (extension_of(name) != kRequestSuffix || std::any_of(waiting_.begin(), waiting_.end(), is_it))
        continue;
      const Asked asked{
          stem_of(name),
          decode_request(read_file(join_path(folder_, name), kMostRequestBytes)).value_or(Request{})};
      if (!answer(asked, false)) waiting_.push_back(asked);
    }
    if (!waiting_.empty() && answer(waiting_.front(), true)) waiting_.pop_front();
    return waiting_.size();
  }

 private:
  struct Asked {
    std::string name;
    Request request;
  };

  bool answer(const Asked& asked, bool may_compile) {
    std::optional<Answer> answer;
    try {
      answer = planner_.answer(asked.request, may_compile);
    } catch (const driver::Interrupted&) {
      return false;
    } catch (const std::exception& error) {  // A fault of the compiler's must not end the user's program.
      answer = {result::SwapStatus::kFailed, error.what(), asked.request.varying};
    }
    if (!answer) return false;
    try {
      write_file(join_path(folder_, asked.name + kAnswerSuffix), encode(*answer));
    } catch (const InputError&) {  // The disk is full. The site fails once its request is gone.
    }
    remove_file(join_path(folder_, asked.name + kRequestSuffix));
    return true;
  }

  std::string folder_;
  Planner& planner_;
  std::deque<Asked> waiting_;
};

}  // namespace

result::Acceleration run_accelerated(const Names& command, const os::Environment& environment,
                                     const os::File& out, const Options& options,
                                     const std::function<void(size_t)>& finishing) {
  constexpr int kTickMs = 5;
  const ScratchFolder folder;
  const AnswerCache cache;
  std::optional<os::Child> child;
  try {
    child.emplace(command,
                  environment_of_program(environment, options, folder.path(), cache.pins(command[0])),
                  os::Child::Files{nullptr, &out}, false);
  } catch (const std::system_error& error) {
    throw driver::cannot_start(command[0], error);
  }
  if (!options.waits) os::lower_priority();
  Planner planner(environment, cache, options);
  Desk desk(folder.path(), planner);
  bool was_interrupted = false;
  for (size_t left = 0; !child->poll(left == 0 ? kTickMs : 0);) {
    // What a signal means is for the program to say. If that goes on, so does compiling.
    was_interrupted = was_interrupted || os::interrupted();
    os::forget_interrupt();
    child->pass_on_interrupt();
    left = desk.serve();
  }
  for (size_t left = 1; left > 0 && !was_interrupted && !os::interrupted();) {
    left = desk.serve();
    if (left > 0) finishing(left);
  }
  os::forget_interrupt();
  return read_outcome(folder.path(), command[0], *child->poll(), cache);
}

}  // namespace tapibench::accelerate
