#include "watch/cvtap/accelerating.hpp"

#include <atomic>
#include <cstdlib>
#include <opencv2/core/ocl.hpp>
#include <stdexcept>

#include "core/os/file.hpp"
#include "core/os/interposing.hpp"
#include "core/os/library.hpp"
#include "watch/cvtap/runtime.hpp"
#include "watch/cvtap/sites.hpp"
#include "watch/cvtap/wrap.hpp"

namespace tapibench::cvtap {

namespace {

constexpr const char* kVersionSymbol = "_ZN2cv15getVersionMajorEv";

// Plain data, so that calls from a static object's destructor still find it.
__thread bool is_in_call __attribute__((tls_model("initial-exec"))) = false;
__thread Sites* own_sites __attribute__((tls_model("initial-exec"))) = nullptr;
__thread bool has_opencl_off __attribute__((tls_model("initial-exec"))) = false;
std::atomic<bool> is_wanted{false};
std::atomic<const Accelerator*> loaded_accelerator{nullptr};

Sites& sites_of_thread() {
  static const os::ThreadEnd end([](void* /*sites*/) { delete std::exchange(own_sites, nullptr); });
  if (own_sites == nullptr) end.ask(own_sites = new Sites);
  return *own_sites;
}

/// Throws std::runtime_error, with a sentence for the user.
const Accelerator* load_accelerator(const void* caller) {
  if (abi_of(caller) != Abi::kSame)
    throw std::runtime_error(
        "The program's OpenCV is another release than " CV_VERSION
        ", which tapibench was built for. Build tapibench against the program's OpenCV.");
  const void* const programs_own = find_symbol(kVersionSymbol, caller);
  const std::string path = os::library_at(reinterpret_cast<const void*>(&load_accelerator));
  const auto* const accelerator = os::Library(path.substr(0, path.rfind('/') + 1) + kAccelerateLibrary)
                                      .find<const Accelerator*>(kAcceleratorSymbol);
  if (reinterpret_cast<const void*>(accelerator->opencv_major) != programs_own)
    throw std::runtime_error(
        "The program has another copy of OpenCV than tapibench is linked to. Build tapibench against the "
        "program's OpenCV.");
  return accelerator;
}

/// Null if the program's calls cannot be swapped. Threads may load it at once, and none waits for another,
/// since a call may come from inside the loader.
const Accelerator* accelerator_for(const void* caller) {
  if (loaded_accelerator != nullptr) return loaded_accelerator;
  try {
    loaded_accelerator = load_accelerator(caller);
  } catch (const std::runtime_error& error) {
    note_unfit(error.what());
    is_wanted = false;
  }
  return loaded_accelerator;
}

size_t describe_place(const Intercepted& call, char* into, size_t room) {
  const std::string texts = sites_of_thread().texts_of_call({call.function, call.parameters});
  return texts.copy(into, room);
}

void stop_accelerator() {
  if (const Accelerator* const accelerator = loaded_accelerator) accelerator->stop();
}

/// The plug-in's own thread must stop while the driver is whole, and so before any static object is
/// destroyed. When main returns, its thread's objects go first.
struct MainThreadEnd {
  ~MainThreadEnd() { stop_accelerator(); }
};

__attribute__((constructor)) void look_for_accelerate() {
  is_wanted = std::getenv(kAccelerateVariable) != nullptr;
  if (!is_wanted) return;
  [[maybe_unused]] thread_local const MainThreadEnd end;
  const void* const in_opencv =
      std::getenv(kPinVariable) != nullptr ? os::first_symbol(kVersionSymbol) : nullptr;
  os::forget_loader_errors();
  const Accelerator* const accelerator = in_opencv != nullptr ? accelerator_for(in_opencv) : nullptr;
  if (accelerator != nullptr) accelerator->pin_from_start();
}

}  // namespace

void note_unfit(const std::string& why) {
  const char* const folder = std::getenv(kAccelerateVariable);
  try {
    if (folder != nullptr)
      os::File(std::string(folder) + "/" + kUnfitFile, os::File::Mode::kCreate).write(why);
  } catch (const std::system_error&) {  // Another process has said it.
  }
}

bool is_accelerating() { return !is_in_call && is_wanted.load(std::memory_order_relaxed); }

void give_to_plugin(Intercepted& call, const void* caller) {
  struct InCall {
    InCall() { is_in_call = true; }
    ~InCall() { is_in_call = false; }
  } const in_call;
  call.place = sites_of_thread().origin_of(caller, call.function);
  const Accelerator* const accelerator = call.place != nullptr ? accelerator_for(caller) : nullptr;
  if (accelerator == nullptr) return call.make_as_written();
  call.has_opencl_off = has_opencl_off;
  call.describe_place = describe_place;
  accelerator->make_call(call);
}

}  // namespace tapibench::cvtap

/// For Python: whether the plug-in can make the calls of the cv2 whose code is at `bindings`. Else the
/// package does.
extern "C" __attribute__((visibility("default"))) bool tapibench_plugin_fits(const void* bindings) {
  using namespace tapibench;
  using namespace tapibench::cvtap;
  const std::string module = os::library_at(bindings);
  const void* const in_opencv = os::symbol_if_loaded(module.c_str(), kVersionSymbol);
  os::forget_loader_errors();
  if (in_opencv == nullptr || os::library_at(in_opencv) == module) return false;
  try {
    loaded_accelerator = load_accelerator(bindings);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

// Any thread may call this.
extern "C" __attribute__((visibility("default"))) void exit(int status) noexcept {
  tapibench::cvtap::stop_accelerator();
  reinterpret_cast<void (*)(int)>(tapibench::os::next_symbol("exit"))(status);
  __builtin_unreachable();
}

// Asking OpenCV for this setting would load the driver.
void cv::ocl::setUseOpenCL(bool flag) {
  TAPIBENCH_FIND_REAL(void, (bool));
  tapibench::cvtap::has_opencl_off = !flag;
  const tapibench::cvtap::Accelerator* const accelerator = tapibench::cvtap::loaded_accelerator;
  real(flag && (accelerator == nullptr || !accelerator->forbids_opencl()));
}
