#include "watch/cvtap/direct_calls.hpp"

#include <cerrno>
#include <mutex>
#include <opencv2/core/mat.hpp>
#include <set>

#include "core/os/interposing.hpp"
#include "core/os/library.hpp"
#include "core/os/stand_ins.hpp"
#include "watch/cvtap/call.hpp"
#include "watch/cvtap/mangled_names.hpp"
#include "watch/cvtap/region.hpp"
#include "watch/cvtap/runtime.hpp"

namespace tapibench::cvtap {

namespace {

enum class Regions { kSeen, kAbsent, kBoundInside };

/// Makes two harmless calls of OpenCV's, and sees whether the calls inside them arrive here.
Regions probe_regions() {
  auto* const cube_root = reinterpret_cast<float (*)(float)>(find_symbol("_ZN2cv8cubeRootEf", nullptr));
  auto* const is_empty = reinterpret_cast<bool (*)(const cv::_InputArray*)>(
      find_symbol("_ZNK2cv11_InputArray5emptyEv", nullptr));
  if (cube_root == nullptr || is_empty == nullptr) return Regions::kSeen;
  if (count_inner_calls([&] { cube_root(1); }) > 0) return Regions::kSeen;
  const cv::_InputArray nothing;
  return count_inner_calls([&] { is_empty(&nothing); }) > 0 ? Regions::kAbsent : Regions::kBoundInside;
}

struct Redirected {
  void* function = nullptr;
  const std::string* symbol = nullptr;
};
std::array<Redirected, os::kMostStandIns> redirected;

void make_call(size_t stand_in, os::OpaqueCall& call) {
  struct OpenCall {
    bool is_logged;
    ~OpenCall() {
      if (is_logged) end_region();
    }
  };
  const Redirected& target = redirected[stand_in];
  const OpenCall open{
      begin_region({nullptr, nullptr, target.symbol->c_str(), io_path_of(*target.symbol)}, target.function)};
  os::pass_on(call, target.function);
}

class Redirector {
 public:
  Redirector() : regions_(probe_regions()) {
    if (regions_ == Regions::kSeen) return;
    os::handle_stand_ins(make_call);
    log_event(kNoteEvent, note());
    if (regions_ == Regions::kAbsent) redirect_cameras();
    if (regions_ == Regions::kBoundInside && abi_of(nullptr) == Abi::kSame) redirect_expressions();
  }

  void redirect_imports() {
    if (regions_ == Regions::kSeen) return;
    for (const os::Code& code : os::loaded_code()) {
      const Owner owner = owner_of(code.path);
      if (owner != Owner::kProgram || !done_.insert(code.start).second) continue;
      os::for_each_import(code, [&](const char* symbol, void** slot) {
        if (does_work(symbol) && !is_logged_by_wrapper(symbol))
          redirect(slot, find_symbol(symbol, nullptr), symbol);
      });
    }
  }

 private:
  static bool is_logged_by_wrapper(const char* symbol) {
    if (abi_of(nullptr) != Abi::kSame) return false;
    void* const first = os::first_symbol(symbol);
    return first != nullptr && owner_of(os::library_at(first)) == Owner::kOurs;
  }

  std::string note() const {
    const std::string cause = regions_ == Regions::kAbsent
                                  ? "This OpenCV was built without trace regions. "
                                  : "This OpenCV's libraries bind their own symbols, as Ubuntu's do. ";
    if (os::stand_in(0) == nullptr)
      return cause + "On this processor, most calls that are no ops then count as time outside OpenCV.";
    return cause + (regions_ == Regions::kAbsent
                        ? "The program's own calls are seen, but a virtual method that is no op, such as "
                          "Feature2D::detect, counts as time outside OpenCV."
                        : "The program's own calls are seen, but not the calls inside them. So a matrix "
                          "expression has no arguments and cannot be "
                          "recorded, and `record` does not see which images a function of core reads, unless "
                          "that is an op.");
  }

  void redirect(void** slot, void* function, const std::string& symbol) {
    void* const stand_in = os::stand_in(used_);
    if (function == nullptr || stand_in == nullptr || !os::make_writable(slot)) return;
    redirected[used_++] = {function, &*symbols_.insert(symbol).first};
    __atomic_store_n(slot, stand_in, __ATOMIC_RELEASE);
  }

  /// Their methods are virtual, and a wait for a camera must not count as the program's own work.
  void redirect_cameras() {
    constexpr size_t kWordsBeforeSlots = 2;
    for (const char* table : {"_ZTVN2cv12VideoCaptureE", "_ZTVN2cv11VideoWriterE"}) {
      auto** slot = static_cast<void**>(find_symbol(table, nullptr));
      if (slot == nullptr) continue;
      for (slot += kWordsBeforeSlots; os::symbol_at(*slot) != nullptr && does_work(os::symbol_at(*slot));
           ++slot)
        redirect(slot, *slot, os::symbol_at(*slot));
    }
  }

  /// The program's inline code works an expression out through a virtual method of cv::MatOp.
  void redirect_expressions() {
    using cv::MatOp;
    const void* const base = find_symbol("_ZTIN2cv5MatOpE", nullptr);
    if (base == nullptr) return;
    const auto assign = &MatOp::assign;
    std::vector<size_t> slots = {os::slot_of_method(&assign)};
    for (const auto update :
         {&MatOp::augAssignAdd, &MatOp::augAssignSubtract, &MatOp::augAssignMultiply, &MatOp::augAssignDivide,
          &MatOp::augAssignAnd, &MatOp::augAssignOr, &MatOp::augAssignXor})
      slots.push_back(os::slot_of_method(&update));
    for (const os::VirtualTable& table : os::tables_derived_from(base)) {
      for (const size_t slot : slots)
        redirect(&table.slots[slot], table.slots[slot], std::string("_Z") + table.mangled_class);
    }
  }

  Regions regions_;
  size_t used_ = 0;
  std::set<uintptr_t> done_;  ///< The starts of the code whose imports are redirected.
  std::set<std::string> symbols_;
};

}  // namespace

void watch_direct_calls() {
  // It never waits for the mutex: this thread may hold the loader's lock, which the mutex's owner needs.
  static std::mutex mutex;
  if (logging_tap() == nullptr || !has_opencv()) return;
  const std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock) return;
  const int error = errno;
  if (abi_of(nullptr) != Abi::kAlien) {
    static Redirector& redirector = *new Redirector;  // Programs make calls while they exit.
    redirector.redirect_imports();
  }
  errno = error;
}

}  // namespace tapibench::cvtap
