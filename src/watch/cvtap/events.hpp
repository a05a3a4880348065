#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tapibench::cvtap {

// What cvtap adds to the tap's log.

constexpr const char* kLibrary = "libtapibench-cvtap.so";
constexpr const char* kPixelsLibrary = "libtapibench-pixels.so";
/// If it is set, every call's values are logged, and some frames' pixels kept, among them those of the frame
/// of this number.
constexpr const char* kRecordVariable = "TAPIBENCH_RECORD_FRAME";
/// A recording is proven on this many frames, and a few late ones.
constexpr int kProvenFrames = 30;
/// The most that a process keeps on the disk.
constexpr uint64_t kMostPixelBytes = uint64_t{1} << 30;
/// A process's pixels are in the log's folder, in a file named by its id and this.
constexpr const char* kPixelsSuffix = ".pixels";

enum Event : uint32_t {
  kSiteEvent = 1,  ///< An id, then texts that each end in a NUL: those of SiteText, then a module and an
                   ///< offset for each frame.
  kVariantEvent,   ///< An id, then Values: arguments that a site has been called with.
  kBeginEvent,
  kEndEvent,
  kStrayEvent,  ///< A site's id. The thread's next record comes from there, outside any call that was seen.
  kValueEvent,  ///< A Value of the thread's open call, while recording.
  kNoteEvent,   ///< A sentence for the user, on what cannot be seen.
};

enum SiteText {
  kWrapped,     ///< The wrapper's function: "blur", "UMat::copyTo".
  kParameters,  ///< Its parameters' names, with spaces between.
  kRegion,      ///< Or the name that OpenCV's own tracing gives the call.
  kRegionFile,
  kEntry,  ///< The symbol through which the program entered OpenCV, if that is not the wrapper; or a script's
           ///< name for the call.
  kScript,
  kScriptLine,
  kScriptFunction,
  kScriptCallers,  ///< A file, a line and a function for each, on lines of their own; then the call's
                   ///< columns.
  kSiteTexts
};

/// cl_mem handles; 1 stands for a UMat that has no device buffer.
using Handles = std::array<uint64_t, 6>;

struct Begin {
  uint32_t site = 0;
  uint32_t is_inner = 0;  ///< While recording: it is inside the thread's open call, and does that one's work.
  int64_t start_ns = 0;
  Handles operands{};
};

struct End {
  uint32_t variant = 0;   ///< 0 if its arguments are unknown.
  uint16_t returned = 0;  ///< Else it threw.
  uint16_t is_recorded = 0;
  int64_t end_ns = 0;
  int64_t idle_ns = 0;  ///< In which it waited for a key or a camera, or its values were being read.
  Handles results{};
  int64_t observer_ns =
      0;  ///< What the watching of a script has taken around it, which is none of the program's time.
};

/// An argument, or one image of a list. Its numbers or its text follow it.
struct Value {
  enum class Form : uint8_t {
    kNumbers,
    kText,
    kObject,
    kEmpty,
    kMat,
    kUMat,
    kSmall,  ///< A Scalar, a Matx or a std::vector, as a column.
    kRects,
    kKeyPoints,
    kMatches,
    kContours,
    kNeighbours,
    kUnreadable,
  };
  static constexpr uint8_t kReturned = 255;
  static constexpr uint64_t kNotKept = UINT64_MAX;
  /// The `storage` of a script's number that is the very object which an earlier call returned.
  static constexpr uint64_t kReturnedEarlier = 1;
  /// An array of up to this many numbers has them after it, while recording.
  static constexpr size_t kMostInlineNumbers = 64;

  uint8_t argument = 0;
  Form form = Form::kNumbers;
  uint8_t is_after = 0;  ///< As the call left it.
  uint8_t is_item = 0;
  uint8_t is_mapped = 0;            ///< It is a UMat of which a Mat from getMat is alive.
  std::array<uint8_t, 3> unused{};  ///< So that equal Values have equal bytes.
  uint32_t extra_bytes = 0;
  int32_t type = 0;
  int32_t rows = 0;
  int32_t cols = 0;
  // The rest is only there while recording.
  int32_t x = 0;  ///< A view's place in its parent.
  int32_t y = 0;
  int32_t whole_rows = 0;
  int32_t whole_cols = 0;
  uint8_t is_slice = 0;  ///< It is NumPy's view, of whose parent OpenCV knows nothing.
  uint8_t is_in_kept_frame = 0;
  uint8_t is_stacked = 0;  ///< It has more than two dimensions, and all but the last count as its rows.
  uint8_t unused_too = 0;
  uint64_t storage = 0;  ///< The parent's address on the host, or its UMatData; or an object's address.
  uint64_t hash = 0;     ///< Of the parent's pixels; 0 if they were not read.
  uint64_t hash_in_any_order = 0;
  uint64_t offset = kNotKept;  ///< Of the parent's pixels, in the process's file.
};

/// Whether this source file of OpenCV's has calls that wait for a key, a window or a camera.
inline bool may_idle(std::string_view file) {
  return file.find("/videoio/") != std::string_view::npos || file.find("/highgui/") != std::string_view::npos;
}

inline bool waits_for_key(std::string_view function) {
  return function == "waitKey" || function == "waitKeyEx" || function == "pollKey";
}

/// Whether a call named `outer` only hands its work to `inner`, as a short overload or a matrix expression
/// does; or runs the program's own callbacks.
inline bool hands_on(std::string_view outer, std::string_view inner) {
  const auto has = [&](std::string_view word) { return outer.find(word) != std::string_view::npos; };
  const std::string_view name = inner.substr(inner.rfind(':') + 1);
  // Names may be mangled or not, so only words are sought.
  return has(name) || has("MatOp") || has("MatExpr") || has("UMat3mul") || has("UMat::mul") ||
         has("CascadeClassifierC") || has("waitKey") || has("pollKey") || has("Trackbar");
}

}  // namespace tapibench::cvtap
