#pragma once

// What differs between systems and is only data. The rest of `os` has a source for each system.

#include <vector>

namespace tapibench::os {

struct Platform {
  const char* library_suffix;
  const char* program_suffix;
  const char* null_device;
  char list_separator;       ///< As in PATH.
  const char* library_path;  ///< The variable that lists the folders of libraries.
  /// The variable that puts a library before all others, which lets it stand in for their functions. Null
  /// where there is no such thing.
  const char* preload;
  bool has_code_pages;      ///< In which a program may read its variables, and which cannot spell every path.
  bool has_system_files;    ///< /proc and /sys.
  bool has_fine_cpu_clock;  ///< Otherwise `cpu_ms` is true only over seconds.
  bool has_peer_lanes;      ///< Whether the bundled ones can be built.
  std::vector<const char*> opencl_loaders;
  const char* how_to_get_loader;
  const char* how_to_get_gpu_driver;
  const char* cpu_driver;
};

const Platform& platform();

}  // namespace tapibench::os
