#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tapibench::cvtap {

// What cvtap adds to the tap's log.

constexpr const char* kLibrary = "libtapibench-cvtap.so";
constexpr const char* kPixelsLibrary = "libtapibench-pixels.so";
/// If it is set, the calls' values and pixels are kept, in the first frames and around the frame of this
/// number.
constexpr const char* kRecordVariable = "TAPIBENCH_RECORD_FRAME";
constexpr int kFirstFrames = 6;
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
  kEntry,  ///< The symbol through which the program entered OpenCV, if that is not the wrapper.
  kScript,
  kScriptLine,
  kScriptFunction,
  kScriptCallers,  ///< They tell apart the calls of a helper that a frame uses twice.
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
  Handles results{};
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
    kUnreadable,
  };
  static constexpr uint8_t kReturned = 255;

  uint8_t argument = 0;
  Form form = Form::kNumbers;
  uint8_t is_after = 0;  ///< As the call left it.
  uint8_t is_item = 0;
  uint32_t extra_bytes = 0;
  int32_t type = 0;
  int32_t rows = 0;
  int32_t cols = 0;
  // The rest is only there while recording.
  int32_t x = 0;  ///< A view's place in its parent.
  int32_t y = 0;
  int32_t whole_rows = 0;
  int32_t whole_cols = 0;
  int32_t step = 0;
  uint64_t storage = 0;  ///< The parent's address on the host, or its UMatData; or an object's address.
  uint64_t hash = 0;     ///< Of the parent's pixels, which lie at `offset` in the process's file.
  uint64_t offset = 0;
};

/// Whether a call named `outer` only hands its work to `inner`, as a short overload or a matrix expression
/// does.
inline bool hands_on(std::string_view outer, std::string_view inner) {
  const auto has = [&](std::string_view word) { return outer.find(word) != std::string_view::npos; };
  const std::string_view name = inner.substr(inner.rfind(':') + 1);
  // Names may be mangled or not, so only words are sought.
  return has(name) || has("MatOp") || has("MatExpr") || has("UMat3mul") || has("UMat::mul") ||
         has("Mat5clone") || has("Mat::clone") || has("CascadeClassifierC");
}

}  // namespace tapibench::cvtap
