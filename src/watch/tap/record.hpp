#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

// What the tap tells of OpenCL calls, and how a program that has it loaded steers it.
namespace tapibench::tap {

/// For `library_name`.
constexpr const char* kLibrary = "tap";
/// The real runtime, if it is not the system's.
constexpr const char* kRuntimeVariable = "TAPIBENCH_TAP_RUNTIME";
/// A folder. If it is set, the tap observes from the start and writes each record to a log there.
constexpr const char* kLogVariable = "TAPIBENCH_TAP_LOG";

enum class Kind : uint8_t {
  kKernel,
  kCopy,
  kFill,
  kRead,
  kWrite,
  kMap,
  kUnmap,
  kAllocate,
  kRelease,
  kWait,
  kBuild,
  kQueue,
  kStartup  ///< Loading the runtime, finding devices, or making a context.
};

/// One call. It is plain bytes, so that it can be written to a log.
struct Record {
  Kind kind = Kind::kKernel;
  /// A second record of a command, which gives the time at which the device ran it, on the host's clock.
  bool on_device = false;
  bool blocking = false;
  bool from_binary = false;  ///< A build that OpenCV's cache saved.
  bool first_use = false;    ///< A command on a buffer that is new; some drivers only allocate then.
  bool host_data = false;    ///< A buffer made from host memory, or the end of a mapping that could write.
  bool borrowed =
      false;  ///< Its buffer is the host's own memory, which the device shares, so nothing is copied.
  bool is_shared = false;     ///< Its device shares the host's memory, so a mapping copies nothing.
  bool saves_binary = false;  ///< A build's second part: the driver gives its binary, for OpenCV's cache.
  int32_t status = 0;         ///< OpenCL's error code.
  int32_t lane = -1;          ///< With `stage`, where the program was; for a release, at the allocation.
  int32_t stage = -1;
  int32_t thread = 0;
  uint64_t id = 0;
  int64_t start_ns = 0;  ///< As os::now_ns.
  int64_t end_ns = 0;
  uint64_t bytes = 0;
  uint64_t live_bytes = 0;           ///< All of the lane's buffers, after an allocation.
  std::array<uint64_t, 3> global{};  ///< Work sizes; unused dimensions are 0.
  std::array<uint64_t, 3> local{};
  uint64_t work_group_limit = 0;       ///< The kernel's own, after a failed launch.
  std::array<uint64_t, 12> buffers{};  ///< The cl_mem handles that it touches, a copy's destination first.
  std::array<char, 96> name{};

  double ms() const { return static_cast<double>(end_ns - start_ns) / 1e6; }
  /// Whether the device makes data.
  bool computes() const { return kind <= Kind::kFill; }
  bool to_host() const { return kind == Kind::kRead || kind == Kind::kMap; }
  bool to_device() const {
    return kind == Kind::kWrite ||
           ((kind == Kind::kUnmap || (kind == Kind::kAllocate && !borrowed)) && host_data);
  }
  bool is_free_mapping() const { return is_shared && (kind == Kind::kMap || kind == Kind::kUnmap); }
  uint64_t moved_bytes() const { return borrowed || is_free_mapping() ? 0 : bytes; }
};

/// A failed build's log follows its record, cut to this length.
constexpr size_t kLongestLog = 16000;

/// An idle tap records only queues, builds and failures. It counts memory all the time.
struct Control {
  using Take = void (*)(void* context, const Record& record, std::string_view log);

  /// Records are labelled with what these hold.
  void (*label_with)(const std::atomic<int>* lane, const std::atomic<int>* stage);
  /// While it observes, every call is recorded, and new queues get profiling.
  void (*observe)(bool on);
  void (*drain)(Take take, void* context);
  uint64_t (*live_bytes)(int lane);
  /// The bytes of the buffers, made since this was first called, that the runtime has not said it has freed.
  uint64_t (*unfreed_bytes)();
  /// Adds an event of two parts to the log, if there is one. See log.hpp.
  void (*append)(uint32_t type, std::string_view head, std::string_view tail);
  /// `witness` is called, on the same thread, before the record of each call is logged.
  void (*tell)(void (*witness)(const Record&));
};

/// The name under which the tap exports its Control.
constexpr const char* kControlSymbol = "tapibench_tap_control";

}  // namespace tapibench::tap
