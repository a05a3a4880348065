#pragma once

#include <functional>
#include <map>
#include <memory>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/base/text.hpp"
#include "watch/cvtap/events.hpp"
#include "watch/tap/record.hpp"

namespace tapibench::watch {

class Symbols;

/// A line of the program's source.
struct SourcePlace {
  std::string file;
  int line = 0;
  std::string function;
};

/// A place from which the program calls OpenCV, by one chain of its own calls.
struct Site {
  std::string function;  ///< What the program called: "GaussianBlur", "UMat::getMat".
  std::string wrapped;   ///< The wrapper that saw it, if one did.
  Names parameters;      ///< That wrapper's.
  std::optional<std::string> file;
  std::optional<int> line;
  std::optional<std::string> caller;
  std::vector<SourcePlace> chain;  ///< Its own line, and then those of the calls that led there.
  bool is_script = false;
  bool starts_expression = false;  ///< It makes a matrix expression, which a later call works out.
  bool is_io = false;              ///< It reads, writes or shows a picture.

  /// Whether it only ends an object or a buffer, or starts a matrix expression, and so computes nothing.
  bool is_housekeeping() const;
  /// Whether it fills an image with one value, or makes the identity.
  bool is_fill() const;
  /// "main.cpp:42", or the calling function.
  std::string place() const;
  /// "main.cpp:42 blur".
  std::string title() const { return place() + " " + function; }
};

struct Value : cvtap::Value {
  std::vector<double> numbers;
  std::string text;

  bool has_pixels() const { return form >= Form::kMat && form < Form::kUnreadable; }
  /// Whether it has storage, which it may share with others.
  bool is_image() const { return form == Form::kMat || form == Form::kUMat; }
  /// Whether it is an image that is too large to be a kernel, a transform or a Scalar.
  bool is_picture() const { return is_image() && numbers.empty(); }
  /// Whether it is one of the lists that OpenCV gives in a std::vector of its own types.
  bool is_list() const { return has_pixels() && !is_image() && form != Form::kSmall; }
  cv::Size whole_size() const { return {whole_cols, whole_rows}; }
  cv::Rect rect() const { return {x, y, cols, rows}; }
  bool is_view() const { return is_image() && rect().size() != whole_size(); }
  /// Whether Log::pixels has its parent's.
  bool is_kept() const { return offset != kNotKept || !numbers.empty() || whole_size().empty(); }
};

/// One call of OpenCV, with what it asked of OpenCL.
struct Call {
  int process = 0;
  int thread = 0;
  size_t site = 0;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  int64_t idle_ns = 0;  ///< With `observer_ns`, as in cvtap::End.
  int64_t observer_ns = 0;
  bool is_stray = false;     ///< It is one OpenCL call, made outside any call that was seen.
  bool has_ended = false;    ///< Else the program died in it.
  bool is_recorded = false;  ///< It returned, and its values are those of the call as the program wrote it.
  const std::vector<Value>* arguments = nullptr;  ///< Their shapes and numbers, if known.
  std::vector<uint64_t> operands;                 ///< As in observe::StageTrace.
  std::vector<uint64_t> results;
  std::vector<tap::Record> records;
  std::string build_log;  ///< If one of them is a failed build.
  std::vector<Value> values;
  std::vector<Call> inner;

  double ms() const { return static_cast<double>(end_ns - start_ns) / 1e6; }
  double busy_ms() const { return std::max(ms() - static_cast<double>(idle_ns) / 1e6, 0.0); }
  std::pair<int, int> strand() const { return {process, thread}; }
};

/// The logs that a program's processes have left in a folder. They can be read any number of times.
class Log {
 public:
  struct Reader {
    /// In each thread's order, once the device's times are in.
    std::function<void(Call&)> call;
    std::function<void(int process, const tap::Record&, std::string_view log)> record;
  };

  /// `may_stop` is called now and then during a reading, which it can end by throwing.
  Log(std::string folder, std::function<void()> may_stop);
  ~Log();

  void read(const Reader& reader);
  /// From now on, the device's times are left out.
  void distrust_clock() { trusts_clock_ = false; }

  const Site& site(size_t index) const { return sites_[index]; }
  /// What could not be seen, and why.
  const Names& notes() const { return notes_; }
  /// Whether a process stopped logging for want of disk space.
  bool is_cut_short() const { return is_cut_short_; }
  /// The pixels of a value's parent, if they were kept. Throws std::runtime_error if they are gone.
  cv::Mat pixels(int process, const Value& value) const;

 private:
  class Process;

  size_t site_of(std::string_view definition);

  std::string folder_;
  std::function<void()> may_stop_;
  bool trusts_clock_ = true;
  bool is_cut_short_ = false;
  std::unique_ptr<Symbols> symbols_;
  std::vector<Site> sites_;
  std::map<std::string, size_t, std::less<>> site_indices_;
  std::map<std::string, std::vector<Value>, std::less<>> variants_;
  Names notes_;
};

}  // namespace tapibench::watch
