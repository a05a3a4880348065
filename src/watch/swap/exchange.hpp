#pragma once

// What the plug-in in a user's program asks of `tapibench`, and what it is answered. Each is a file in the
// folder that they share, and a request stays until it is answered. The plug-in knows a call only by its C++
// arguments, and the answer says which of those the program reads.

#include <cstdint>
#include <optional>

#include "pipeline/ops/op.hpp"
#include "result/acceleration.hpp"
#include "watch/cvtap/intercepted.hpp"

namespace tapibench::accelerate {

constexpr const char* kRequestSuffix = ".request";
constexpr const char* kAnswerSuffix = ".answer";
/// These two are set for the options of those names.
constexpr const char* kWaitVariable = "TAPIBENCH_ACCELERATE_WAIT";
constexpr const char* kAlwaysVariable = "TAPIBENCH_ACCELERATE_ALWAYS";
/// Set to N for --device cuda:N.
constexpr const char* kCudaVariable = "TAPIBENCH_ACCELERATE_CUDA";
/// The `tapibench` that the Python package is to start for its compiler.
constexpr const char* kProgramVariable = "TAPIBENCH_ACCELERATE_PROGRAM";

/// A Request::function that only asks whether the device may be opened.
constexpr const char* kOpenDevice = "open the device";

constexpr size_t kNumbersOfScalar = 4;

/// One argument of a call, or one image of a list that it reads.
struct Value {
  enum class Form {
    kNone,
    kNumbers,
    kText,
    kMat,
    kUMat,
    kMats,     ///< A list that the call fills.
    kUMats,    ///< The same, of UMats.
    kPointer,  ///< To where the call stores numbers.
  };

  size_t argument = 0;
  Form form = Form::kNone;
  bool is_read = false;
  bool is_written = false;
  /// With `rows` and `cols`, of an image that is read, or of an output that is bound to them.
  std::optional<int> type;
  int rows = 0;
  int cols = 0;
  bool has_fixed_size = false;  ///< Of an output that is a const Mat or a view that is made in place.
  bool has_fixed_type = false;  ///< Of those, and of a Mat_.
  bool is_roi = false;
  bool has_gaps = false;             ///< Between its rows.
  std::optional<size_t> sized_like;  ///< An earlier value of the same size.
  std::optional<size_t> same_as;     ///< Of an output: the input that has the same pixels.
  /// Of numbers, or of a Mat that is small enough to be a kernel or a Scalar: the bits of each as a double.
  std::vector<uint64_t> content;

  bool is_image() const { return form == Form::kMat || form == Form::kUMat; }
  /// Whether it is an image whose content is not read here, as a kernel's is. Only such a one may come in any
  /// size.
  bool is_picture() const { return is_image() && content.empty(); }
  std::vector<double> numbers() const;
};
using Values = std::vector<Value>;

/// What may differ between the calls that one program serves.
struct Freedom {
  uint64_t contents = 0;  ///< A bit for each value.
  bool sizes = false;     ///< Of the pictures.

  static constexpr size_t kMostValues = 64;
  bool has_content(size_t value) const { return (contents >> value & 1) != 0; }
  void add_content(size_t value) { contents |= uint64_t{1} << value; }
  void add(const Freedom& other) { *this = {contents | other.contents, sizes || other.sizes}; }
  bool allows(const Freedom& needed) const {
    return (needed.contents & ~contents) == 0 && (sizes || !needed.sizes);
  }
};
/// What differs between two calls; nothing if they differ in more than any freedom allows.
std::optional<Freedom> difference_between(const Values& a, const Values& b);

struct Request {
  std::string function;
  std::string parameters;
  Values values;
  Freedom varying;  ///< What has been seen to vary.
  /// Empty if the program has not opened one. The answer then only says whether it is worth opening, and
  /// safe.
  std::string device;
  std::string build;              ///< The driver's version, and a hash of how OpenCV was built.
  std::optional<int> cuda_index;  ///< If that device is CUDA's.
};

struct Answer {
  /// Where one of the program's inputs comes from.
  struct Input {
    enum class As { kImage, kNumbers, kMatrix, kConstant, kEarlierOutput };
    As as = As::kImage;
    size_t value = 0;
  };
  /// Where one of its outputs goes. Without a value, it is the numbers that the call returns or stores.
  struct Output {
    std::optional<size_t> value;
    size_t item = 0;  ///< In a list.
  };

  /// kSwapped means "go on": it has a program to try, or the device may be opened.
  result::SwapStatus status = result::SwapStatus::kUncovered;
  std::string reason;
  Freedom freedom;
  bool is_for_any_call = false;     ///< It refuses all calls of the function on that side.
  std::string key;                  ///< In the cache.
  std::optional<double> before_ms;  ///< With `after_ms`, as an earlier run has timed them.
  std::optional<double> after_ms;
  std::optional<int>
      cuda_index;  ///< The device to open for calls on Mat, unless that is OpenCV's own choice.

  std::string program;
  Names sources;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  bool is_exact = false;
  ops::Tolerance tolerance;
};

/// Whether the call's results go to the device, or for a call that only reads, whether its image is there.
bool is_on_umat(const Values& values);
/// "UMat 1280x720 8UC3", of the largest image that is read.
std::string describe_input(const Values& values);

std::string encode(const Request& request);
std::string encode(const Answer& answer);
/// Nothing if the text is damaged.
std::optional<Request> decode_request(const std::string& text);
std::optional<Answer> decode_answer(const std::string& text);

}  // namespace tapibench::accelerate
