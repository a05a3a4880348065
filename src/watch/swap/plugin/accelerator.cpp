// The plug-in's entry: it finds the site of each call that cvtap hands on.
#include <fmt/format.h>

#include <cstdlib>
#include <deque>
#include <map>
#include <opencv2/core/utility.hpp>

#include "core/os/environment.hpp"
#include "core/os/file.hpp"
#include "core/os/thread.hpp"
#include "watch/swap/plugin/site.hpp"

namespace tapibench::accelerate {

namespace {

/// The sites of one line of the program.
class Place {
 public:
  explicit Place(Process& process) : process_(process) {}

  /// Null if the board is full.
  Site* site_for(const LiveCall& call) {
    constexpr size_t kMostForms = 12;
    constexpr size_t kMostFormsOfScript = 64;
    if (call.hindrance() != nullptr) return site_for(call, call.hindrance());
    if (is_on_umat(call.values()) && !cv::ocl::useOpenCL()) return site_for(call, result::kNoDevice);
    std::unique_lock lock(mutex_);
    Freedom varying;
    for (Site& site : sites_) {
      if (site.takes(call, varying)) return &site;
    }
    const bool has_room = sites_.size() < (call.intercepted.is_script ? kMostFormsOfScript : kMostForms);
    lock.unlock();
    if (!has_room) return site_for(call, "it is called in too many forms");
    Board::Row* const row = add_row(call);
    lock.lock();
    return row != nullptr ? &sites_.emplace_back(process_, *row, call, varying) : nullptr;
  }

 private:
  Site* site_for(const LiveCall& call, const char* hindrance) {
    std::unique_lock lock(mutex_);
    if (const auto known = hindered_.find(hindrance); known != hindered_.end()) return &known->second;
    lock.unlock();
    Board::Row* const row = add_row(call);
    lock.lock();
    return row != nullptr ? &hindered_.try_emplace(hindrance, process_, *row, hindrance).first->second
                          : nullptr;
  }

  /// A script's line needs the interpreter's lock, so no lock may be held meanwhile.
  Board::Row* add_row(const LiveCall& call) const {
    Board& board = process_.board;
    const size_t index = board.count <= Board::kMostRows ? board.count++ : Board::kMostRows;
    if (index >= Board::kMostRows) return nullptr;
    Board::Row& row = board.rows[index];
    row.input.set(describe_input(call.values()));
    row.place.length =
        call.intercepted.describe_place(call.intercepted, row.place.letters.data(), row.place.letters.size());
    return &row;
  }

  Process& process_;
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
  static void stop() {
    if (Places* const places = of_process()) places->process_.builder.stop();
  }

 private:
  explicit Places(const std::string& folder)
      : mapping_(map_board(folder)),
        process_{os::variable(kWaitVariable).has_value(),
                 os::variable(kAlwaysVariable).has_value(),
                 board(),
                 {folder, board()},
                 Judge(board())} {
    std::atexit(stop);  // For an exit from another thread than the main one.
  }

  static os::Mapping map_board(const std::string& folder) {
    const os::File file(fmt::format("{}/{}-{}{}", folder, os::process_id(), os::now_ns(), kBoardSuffix),
                        os::File::Mode::kCreate);
    file.reserve(0, sizeof(Board));
    return {file, 0, sizeof(Board)};
  }
  Board& board() const { return *static_cast<Board*>(mapping_.data()); }

  Place& place_of(const cvtap::Intercepted& call) {
    const std::lock_guard lock(mutex_);
    return places_.try_emplace({call.place, call.parameters}, process_).first->second;
  }

  os::Mapping mapping_;
  Process process_;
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

}  // namespace

extern "C" __attribute__((visibility("default")))
const cvtap::Accelerator tapibench_accelerator = {cv::getVersionMajor, make_call, Places::stop};

}  // namespace tapibench::accelerate
