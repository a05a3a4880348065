#pragma once

#include <string>

#include "tapibench/base/text.hpp"

namespace tapibench::lanes {

/// What a lane is: all that the rest of the program may know of it. This header needs no other of its folder.
struct Kind {
  enum class Engine {
    kOpenCv,    ///< The pipeline's own calls, on Mat or on UMat.
    kCompiler,  ///< Generated kernels, which need a schedule.
    kUnknown,   ///< A lane of another release, met in a result.
  };
  std::string name;
  std::string title;  ///< As people write it.
  Engine engine = Engine::kUnknown;
  bool on_device = true;       ///< It needs OpenCL, and its stages are watched and checked.
  bool merges_stages = false;  ///< It has groups, and its stages may have no times of their own.
  bool pinned = false;         ///< Its frames start and end in memory that the device reaches directly.
  bool shows_floor = false;    ///< A run with it also measures what the device can do at best.
  Names compared_with;         ///< The lanes, beside Mat, over which its speed-up is given.
  std::string checked_with;    ///< The lane that its groups must equal.

  bool is_compiled() const { return engine == Engine::kCompiler; }
};

/// For the code that is about one lane, as `tune` is about UMat.
constexpr const char* kMat = "mat";
constexpr const char* kUMat = "umat";
constexpr const char* kFused = "fused";

/// In the order in which lanes are run and shown, Mat first.
const Names& names();
Kind kind_of(const std::string& name);

inline bool on_device(const std::string& name) { return kind_of(name).on_device; }
/// Whether any of these lanes needs OpenCL.
bool need_device(const Names& lanes);
/// A lane's title, for where its end-to-end time is printed.
std::string end_to_end_title(const std::string& name);

}  // namespace tapibench::lanes
