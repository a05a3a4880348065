#pragma once

// Compiles a kernel's source with NVRTC, which is loaded at run time.

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/cuda_cache.hpp"
#include "runtime/cuda_driver.hpp"

namespace tapibench {
namespace runtime {
namespace cuda {

struct Nvrtc {
  explicit Nvrtc(void* loaded) : library(loaded) {}
  Symbol find(const char* name) const { return {library, name}; }

  void* library;
  Status (*get_version)(int*, int*) = find("nvrtcVersion");
  Status (*count_architectures)(int*) = find("nvrtcGetNumSupportedArchs");
  Status (*get_architectures)(int*) = find("nvrtcGetSupportedArchs");
  Status (*create)(Handle*, const char*, const char*, int, const char**,
                   const char**) = find("nvrtcCreateProgram");
  Status (*destroy)(Handle*) = find("nvrtcDestroyProgram");
  Status (*compile)(Handle, int, const char* const*) = find("nvrtcCompileProgram");

  struct Product {
    Status (*get_size)(Handle, size_t*);
    Status (*get)(Handle, char*);

    std::string of(Handle program) const {
      size_t size = 0;
      get_size(program, &size);
      std::vector<char> bytes(size);
      get(program, bytes.data());
      return {bytes.begin(), bytes.end()};
    }
  };
  Product log{find("nvrtcGetProgramLogSize"), find("nvrtcGetProgramLog")};
  Product machine_code{find("nvrtcGetCUBINSize"), find("nvrtcGetCUBIN")};
  Product ptx{find("nvrtcGetPTXSize"), find("nvrtcGetPTX")};

  std::string version() const {
    int major = 0;
    int minor = 0;
    get_version(&major, &minor);
    return std::to_string(major) + "." + std::to_string(minor);
  }
};

// The newest whose code the driver can load. Throws if there is none.
inline Nvrtc& nvrtc() {
  static Nvrtc* const loaded = [] {
    const int oldest_major = kOldestVersion / 1000;
    const std::string toolkit = variable("CUDA_PATH").empty() ? "/usr/local/cuda" : variable("CUDA_PATH");
    for (int major = driver_version() / 1000; major >= oldest_major; --major) {
      // Every NVRTC from 11.2 to 11.8 has the name of the first.
      const std::string name = "libnvrtc.so." + (major == oldest_major ? "11.2" : std::to_string(major));
      for (const std::string& folder : {std::string(), toolkit + "/lib64/"}) {
        if (void* const library = open_library(folder + name)) return new Nvrtc(library);
      }
    }
    throw Error(
        "CUDA's compiler, libnvrtc, is missing or is newer than the driver; install it (on a Jetson, "
        "nvidia-cuda), or put its folder in LD_LIBRARY_PATH");
  }();
  return *loaded;
}

// Machine code for a device's architecture, such as 87. For one that is newer than NVRTC, the driver gets
// PTX.
inline std::string architecture_option(int device) {
  const int own = 10 * attribute_of(device, Attribute::kMajor) + attribute_of(device, Attribute::kMinor);
  int count = 0;
  nvrtc().count_architectures(&count);
  std::vector<int> known(count);
  nvrtc().get_architectures(known.data());
  const auto newer = std::upper_bound(known.begin(), known.end(), own);
  if (newer == known.begin())
    throw Error("NVRTC " + nvrtc().version() + " has dropped this GPU; install an older one");
  return (*(newer - 1) == own ? "-arch=sm_" : "-arch=compute_") + std::to_string(*(newer - 1));
}

inline std::vector<const char*> options_for(const std::string& architecture) {
  // Every rounding is spelled out, so no product may be fused with a sum.
  return {architecture.c_str(), "-fmad=false", "-default-device", "-w"};
}

// What cuModuleLoadData takes. Throws with the compiler's log.
inline std::string compile(const std::string& source, const std::string& architecture) {
  Handle program = nullptr;
  if (nvrtc().create(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr) != 0)
    throw Error("NVRTC could not take a kernel's source");
  const std::vector<const char*> options = options_for(architecture);
  const bool is_built = nvrtc().compile(program, static_cast<int>(options.size()), options.data()) == 0;
  const bool is_ptx = architecture.find("compute_") != std::string::npos;
  const std::string made = (!is_built ? nvrtc().log
                            : is_ptx  ? nvrtc().ptx
                                      : nvrtc().machine_code)
                               .of(program);
  nvrtc().destroy(&program);
  if (!is_built) throw Error(made);
  return made;
}

// A process compiles each source once. Several threads may compile different ones at once.
inline std::string code_for(const std::string& source, int device, bool uses_disk) {
  static std::mutex mutex;
  static auto* const known = new std::map<std::string, std::string>();
  const std::string architecture = architecture_option(device);
  std::string key = nvrtc().version();
  for (const char* option : options_for(architecture)) key += option;
  key += "\n" + source;
  std::unique_lock<std::mutex> lock(mutex);
  if (known->count(key) != 0) return known->at(key);
  lock.unlock();
  const CachedCode cached(key);
  std::string code = uses_disk ? cached.read() : "";
  if (code.empty()) {
    code = compile(source, architecture);
    if (uses_disk) cached.write(code);
  }
  lock.lock();
  return (*known)[key] = code;
}

}  // namespace cuda
}  // namespace runtime
}  // namespace tapibench
