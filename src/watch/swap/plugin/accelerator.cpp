// The plug-in's entry: it finds the site of each call that cvtap hands on.
#include <cfenv>
#include <deque>
#include <map>
#include <opencv2/core/utility.hpp>

#include "core/os/environment.hpp"
#include "core/os/thread.hpp"
#include "watch/swap/board_file.hpp"
#include "watch/swap/plugin/pinned_mats.hpp"
#include "watch/swap/plugin/site.hpp"

namespace tapibench::accelerate {

namespace {

/// Null if there is no room.
Board::Row* add_row(BoardFile& file, const LiveCall& call) {
  Board::Row* const row = file.add_row();
  if (row == nullptr) return nullptr;
  row->input.set(describe_input(call.values()));
  row->place.length =
      call.intercepted.describe_place(call.intercepted, row->place.letters.data(), row->place.letters.size());
  return row;
}

/// Null if the calling thread's settings allow kernels.
const char* hindrance_in_settings(const LiveCall& call) {
  if (call.intercepted.has_opencl_off) return "the program has turned OpenCL off";
  if (!cv::useOptimized())
    return "the program has turned OpenCV's optimisations off, which changes its arithmetic";
  if (std::fegetround() != FE_TONEAREST) return "the program has changed how the CPU rounds floats";
  // On Mat, asking would open the device.
  return is_on_umat(call.values()) && !cv::ocl::useOpenCL() ? result::kNoDevice : nullptr;
}

/// The sites of one call in the program's code.
class Place {
 public:
  Place(Process& process, BoardFile& file) : process_(process), file_(file) {}

  /// Null if the board is full.
  Site* site_for(const LiveCall& call) {
    const char* const hindrance =
        call.hindrance() != nullptr ? call.hindrance() : hindrance_in_settings(call);
    if (Site* const known = find_or_add(call, hindrance, nullptr)) return known;
    Board::Row* const row = add_row(file_, call);
    return row != nullptr ? find_or_add(call, hindrance, row) : nullptr;
  }

 private:
  /// It adds one only if it has a `row` for that.
  Site* find_or_add(const LiveCall& call, const char* hindrance, Board::Row* row) {
    constexpr size_t kMostForms = 12;
    const std::lock_guard lock(mutex_);
    if (hindrance == nullptr) {
      Freedom varying;
      for (Site& site : sites_) {
        if (site.admit(call, varying)) return &site;
      }
      if (sites_.size() < kMostForms)
        return row != nullptr ? &sites_.emplace_back(process_, *row, call, varying) : nullptr;
      hindrance = "it is called in too many forms";
    }
    if (const auto known = hindered_.find(hindrance); known != hindered_.end()) return &known->second;
    return row != nullptr ? &hindered_.try_emplace(hindrance, process_, *row, hindrance).first->second
                          : nullptr;
  }

  Process& process_;
  BoardFile& file_;
  std::mutex mutex_;
  std::deque<Site> sites_;
  std::map<const char*, Site> hindered_;
};

class Places {
 public:
  /// Null if `tapibench` cannot be reached, as by a process that has outlived it. It is never destroyed,
  /// since programs make calls while they exit.
  static Places* of_process() {
    static Places* const places = []() -> Places* {
      try {
        return new Places(os::variable(cvtap::kAccelerateVariable).value_or(""));
      } catch (const std::system_error&) {
        return nullptr;
      }
    }();
    return places;
  }

  void make(const cvtap::Intercepted& intercepted) {
    if (process_.builder.is_stopped()) return intercepted.make_as_written();
    const LiveCall call(intercepted, process_.always);
    Site* const site = place_of(intercepted).site_for(call);
    if (site == nullptr) return intercepted.make_as_written();
    site->make(call);
  }
  /// Waits for it, unless that takes long.
  void open_device() {
    constexpr int kLongestWaitMs = 5000;
    opening_.request.function = kOpenDevice;
    process_.builder.take(opening_);
    for (int ms = 0; ms < kLongestWaitMs && !opening_.is_done && !process_.builder.is_stopped(); ++ms)
      os::sleep_ms(1);
  }
  static bool forbids_opencl() { return has_begun_ && of_process()->process_.builder.forbids_opencl(); }
  static void stop() {
    if (Places* const places = of_process()) places->process_.builder.stop();
  }

 private:
  explicit Places(const std::string& folder)
      : file_(folder),
        process_{os::variable(kWaitVariable).has_value(),
                 os::variable(kAlwaysVariable).has_value(),
                 {folder, file_.board(), os::variable(kAlwaysVariable).has_value()},
                 Judge(file_.board(), os::now_ns)} {
    has_begun_ = true;
  }

  Place& place_of(const cvtap::Intercepted& call) {
    const std::lock_guard lock(mutex_);
    return places_.try_emplace({call.place, call.parameters}, process_, file_).first->second;
  }

  static inline std::atomic<bool> has_begun_{false};
  BoardFile file_;
  Process process_;
  Builder::Order opening_;
  std::mutex mutex_;
  /// One instruction may call several functions, through a pointer. Each wrapper has its own list of
  /// parameters.
  std::map<std::pair<const void*, const char*>, Place> places_;
};

void make_call(const cvtap::Intercepted& call) {
  Places* const places = Places::of_process();
  if (places == nullptr) return call.make_as_written();
  places->make(call);
}

void pin_from_start() {
  PinnedMats::of_process().open_at_first_need([] {
    if (Places* const places = Places::of_process()) places->open_device();
  });
}

}  // namespace

extern "C" __attribute__((visibility("default"))) const cvtap::Accelerator tapibench_accelerator = {
    cv::getVersionMajor, make_call, pin_from_start, Places::forbids_opencl, Places::stop};

}  // namespace tapibench::accelerate
