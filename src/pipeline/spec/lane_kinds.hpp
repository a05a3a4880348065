#pragma once

#include <string>

#include "core/base/text.hpp"

namespace tapibench::lanes {

/// What a lane is: all that pipelines, results and reports may know of it. The lanes are in harness/lanes.
struct Kind {
  enum class Engine {
    kOpenCv,    ///< The pipeline's own calls, on Mat or on UMat.
    kCompiler,  ///< Generated kernels, which need a schedule.
    kPeer,  ///< Another library, through a plug-in. Its outputs are measured against Mat's, and fail no gate.
    kUnknown,  ///< A lane of another release, met in a result.
  };
  std::string name;
  std::string title;  ///< As people write it.
  Engine engine = Engine::kUnknown;
  bool on_device = true;       ///< It needs a device, and its stages are watched and checked.
  bool needs_opencl = false;   ///< A CUDA device will not do.
  bool merges_stages = false;  ///< It has groups, and its stages may have no times of their own.
  bool pinned = false;         ///< Its frames start and end in memory that the device reaches directly.
  bool shows_floor = false;    ///< A run with it also measures what the device can do at best.
  Names compared_with;         ///< The lanes, beside Mat, over which its speed-up is given.
  std::string checked_with;    ///< The lane that its groups must equal.
  bool rivals_peers = false;   ///< Its speed-up is given over them too.
  std::string needs;           ///< A peer's library, and how to get it.

  bool is_compiled() const { return engine == Engine::kCompiler; }
  bool is_peer() const { return engine == Engine::kPeer; }
};

/// For the code that is about one lane, as `tune` is about UMat.
constexpr const char* kMat = "mat";
constexpr const char* kUMat = "umat";
constexpr const char* kNative = "native";
constexpr const char* kFused = "fused";

/// In the order in which lanes are run and shown, Mat first.
const Names& names();
/// Those, and then the peers of the user's own whose plug-ins are installed.
const Names& installed_names();
Kind kind_of(const std::string& name);
/// "libtapibench-lane-npp.so".
std::string plugin_name(const std::string& lane);

inline bool on_device(const std::string& name) { return kind_of(name).on_device; }
/// Whether any of these lanes needs a device.
bool need_device(const Names& lanes);
/// A lane's title, for where its end-to-end time is printed.
std::string end_to_end_title(const std::string& name);

}  // namespace tapibench::lanes
