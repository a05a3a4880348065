#include "watch/cvtap/sites.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "core/os/interposing.hpp"
#include "watch/cvtap/direct_calls.hpp"
#include "watch/cvtap/events.hpp"
#include "watch/cvtap/runtime.hpp"
#include "watch/cvtap/script_call.hpp"
#include "watch/tap/log.hpp"

namespace tapibench::cvtap {

namespace {

std::atomic<uint32_t> next_id{1};

/// A few tell apart the calls of a helper that a frame uses twice.
constexpr size_t kFramesOfSite = 3;
constexpr size_t kFramesOfRecordedSite = 16;

std::string joined(const std::vector<std::string>& texts) {
  std::string all;
  for (const std::string& text : texts) all.append(text).push_back('\0');
  return all;
}

}  // namespace

int wanted_frame() {
  static const int frame =
      std::getenv(kRecordVariable) != nullptr ? std::atoi(std::getenv(kRecordVariable)) : -1;
  return frame;
}

Owner owner_of(const std::string& path) {
  const std::string name = path.substr(path.rfind('/') + 1);
  const auto is = [&](const char* prefix) { return name.rfind(prefix, 0) == 0; };
  if (is("libtapibench-")) return Owner::kOurs;
  if (is("libopencv_")) return Owner::kOpenCv;
  if (is("cv2.") && name.find(".so") != std::string::npos) return Owner::kBindings;
  if (is("libtbb") || is("libgomp") || is("libomp")) return Owner::kThreads;
  return is("libc.so") || is("ld-") || is("libpthread") || is("libstdc++") ? Owner::kSystem : Owner::kProgram;
}

/// The frames just outside OpenCV. The first may still be an inline function of its headers, so there are a
/// few.
struct Sites::Stack {
  size_t wanted = 0;
  std::array<uintptr_t, 32> frames{};
  size_t count = 0;
  uintptr_t entry = 0;   ///< The outermost frame in OpenCV's libraries.
  uintptr_t bottom = 0;  ///< Of the first frame outside them.
  Sites* sites = nullptr;
};

const Sites::Module& Sites::module_at(uintptr_t address) {
  const auto known = [&]() -> const Module* {
    const auto after = modules_.upper_bound(address);
    return after != modules_.begin() && address < std::prev(after)->second.end ? &std::prev(after)->second
                                                                               : nullptr;
  };
  if (const Module* module = known()) return *module;
  for (const os::Code& code : os::loaded_code())
    modules_.emplace(code.start, Module{code.end, code.bias, owner_of(code.path), code.path});
  watch_direct_calls();
  const Module* module = known();
  return module != nullptr ? *module : modules_[address] = {address + 1};
}

bool Sites::is_temporary(const void* object) const {
  const auto address = reinterpret_cast<uintptr_t>(object);
  return address >= reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) && address < callers_stack_;
}

bool Sites::is_in_opencv(const void* address) {
  return module_at(reinterpret_cast<uintptr_t>(address)).owner == Owner::kOpenCv;
}

void Sites::walk(Stack& stack) {
  stack.sites = this;
  os::walk_stack(
      [](os::StackFrame frame, void* data) {
        Stack& found = *static_cast<Stack*>(data);
        const uintptr_t address = frame.address;
        if (found.count == 0) found.bottom = frame.bottom;
        const Owner owner = found.sites->module_at(address).owner;
        if (owner == Owner::kSystem) return false;
        if (found.count == 0 && owner != Owner::kProgram) {
          if (owner == Owner::kOpenCv) found.entry = address;
          return owner != Owner::kBindings;
        }
        found.frames[found.count++] = address;
        return found.count < found.wanted;
      },
      &stack);
}

Site& Sites::define(Site& site, std::string_view texts) {
  site.use.site = site.id = next_id++;
  log_event(kSiteEvent, tap::bytes_of(site.id), texts);
  return site;
}

std::vector<std::string> Sites::texts_of(const Name& name, const Stack& stack) {
  const char* const entry = os::symbol_at(reinterpret_cast<const void*>(stack.entry));
  std::vector<std::string> texts;
  for (const char* text : {name.wrapped, name.parameters, name.region, name.region_file, entry})
    texts.emplace_back(text != nullptr ? text : "");
  texts.resize(kSiteTexts);
  for (size_t i = 0; i < stack.count; ++i) {
    const Module& module = module_at(stack.frames[i]);
    texts.insert(texts.end(), {module.path, std::to_string(stack.frames[i] - module.bias)});
  }
  return texts;
}

std::string Sites::texts_of_call(const Name& name) {
  Stack stack;
  stack.wanted = kFramesOfSite;
  walk(stack);
  std::vector<std::string> texts = texts_of(name, stack);
  if (script_place() == nullptr) return joined(texts);
  texts.resize(kScript);
  return joined(texts) + *script_place();
}

const void* Sites::origin_of(const void* caller, const char* wrapped) {
  const Owner owner = module_at(reinterpret_cast<uintptr_t>(caller)).owner;
  if (owner == Owner::kProgram) return caller;
  if (owner == Owner::kBindings) return script_place();
  if (owner != Owner::kOpenCv) return nullptr;
  // OpenCV itself calls. That counts only if it hands on the work of a function that the program has called.
  const auto [known, is_new] = hands_on_.try_emplace(caller);
  const char* const outer = is_new ? os::symbol_at(caller) : nullptr;
  if (outer != nullptr) known->second = hands_on(outer, wrapped);
  if (!known->second) return nullptr;
  Stack stack;
  stack.wanted = 1;
  walk(stack);
  // A frame's address lies within its call, one byte before the return address.
  const bool is_called_by_program = stack.count > 0 && stack.entry + 1 == reinterpret_cast<uintptr_t>(caller);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return is_called_by_program ? reinterpret_cast<const void*>(stack.frames[0]) : nullptr;
}

Site* Sites::find(const Name& name, bool is_stray) {
  // `record --lines` may name any caller's line.
  const size_t frames = wanted_frame() >= 0 ? kFramesOfRecordedSite : kFramesOfSite;
  Stack stack;
  stack.wanted = is_stray ? stack.frames.size() : frames;
  walk(stack);
  callers_stack_ = stack.bottom;
  if (stack.count == 0) return nullptr;
  key_.assign(tap::bytes_of(name)).append(tap::bytes_of(stack.entry));
  key_.append(tap::bytes_of(stack.frames).substr(0, stack.count * sizeof(uintptr_t)));
  Site& site = sites_[key_];
  if (site.id != 0) return &site;

  const int error = errno;
  const std::vector<std::string> texts = texts_of(name, stack);
  site.is_handed_on = texts[kEntry].empty() || hands_on(texts[kEntry], texts[kWrapped]);
  errno = error;
  return &define(site, joined(texts));
}

Site& Sites::of_script(std::string_view texts) {
  Site& site = sites_[key_.assign(texts)];
  return site.id != 0 ? site : define(site, texts);
}

uint32_t Sites::variant_of(Site& site, const std::string& values) {
  constexpr size_t kMostVariants = 8;
  const size_t hash = std::hash<std::string>()(values);
  for (const auto& [known, id] : site.variants) {
    if (known == hash) return id;
  }
  if (site.variants.size() == kMostVariants) return 0;
  const uint32_t id = site.variants.emplace_back(hash, next_id++).second;
  log_event(kVariantEvent, tap::bytes_of(id), values);
  return id;
}

std::vector<SiteUse> Sites::uses() const {
  std::vector<SiteUse> all;
  for (const auto& entry : sites_) all.push_back(entry.second.use);
  return all;
}

}  // namespace tapibench::cvtap
