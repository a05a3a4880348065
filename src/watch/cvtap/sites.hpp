#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "watch/cvtap/loop.hpp"

namespace tapibench::cvtap {

/// The frame that a recording asks for, or 0 for any; -1 unless the program is being recorded.
int wanted_frame();

/// Whose code a loaded file holds.
enum class Owner { kProgram, kOurs, kOpenCv, kBindings, kThreads, kSystem };
Owner owner_of(const std::string& path);

/// What a call is known by. Any of these may be null.
struct Name {
  const char* wrapped = nullptr;
  const char* parameters = nullptr;
  const char* region = nullptr;
  const char* region_file = nullptr;
};

struct Site {
  uint32_t id = 0;
  bool is_handed_on = true;  ///< The wrapper does the work of whatever the program called.
  std::vector<std::pair<size_t, uint32_t>> variants;  ///< A hash of the arguments, and their id.
  SiteUse use;
  uint64_t last_lap = 0;  ///< While recording: a count of laps, as it was at its last call.
};

/// The places from which one thread has called OpenCV. Each is logged when it is first met.
class Sites {
 public:
  /// The site of the call that is being made; null in one of OpenCV's own threads, and in Python's bindings.
  /// A stray is an OpenCL call outside any known call, and may be deep inside OpenCV.
  Site* find(const Name& name, bool is_stray);
  /// What a kSiteEvent would say of the call that is being made. Nothing is logged.
  std::string texts_of_call(const Name& name);
  /// Where in the program a call of the wrapper `wrapped` comes from; null if OpenCV makes it for itself. It
  /// walks the stack only if OpenCV hands the call on, as UMat::mul does.
  const void* origin_of(const void* caller, const char* wrapped);
  /// Python tells its own sites, by the texts of a kSiteEvent.
  Site& of_script(std::string_view texts);
  /// 0 once the site has had too many.
  static uint32_t variant_of(Site& site, const std::string& values);
  /// Whether an object lies in the part of the stack that OpenCV has taken for the call that was found last.
  bool is_temporary(const void* object) const;
  bool is_in_opencv(const void* address);
  std::vector<SiteUse> uses() const;

 private:
  struct Module {
    uintptr_t end = 0;
    uintptr_t bias = 0;
    Owner owner = Owner::kProgram;
    std::string path;
  };
  struct Stack;

  const Module& module_at(uintptr_t address);
  void walk(Stack& stack);
  std::vector<std::string> texts_of(const Name& name, const Stack& stack);
  static Site& define(Site& site, std::string_view texts);

  std::map<uintptr_t, Module> modules_;  ///< By start.
  std::unordered_map<std::string, Site> sites_;
  std::unordered_map<const void*, bool>
      hands_on_;  ///< By an address in OpenCV from which it calls a wrapper.
  std::string key_;
  uintptr_t callers_stack_ = 0;  ///< Where the program's part of the stack ended, in that call.
};

}  // namespace tapibench::cvtap
