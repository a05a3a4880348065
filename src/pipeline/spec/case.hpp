#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/plain.hpp"
#include "pipeline/ops/op.hpp"
#include "pipeline/spec/node.hpp"
#include "pipeline/spec/sizing.hpp"

namespace tapibench::spec {

enum class Usage { kDefault, kDevice, kHost, kShared };
enum class Upload { kCopyTo, kGetUMat };
enum class ArgumentType { kInt, kReal, kScalar, kPoint, kRect, kMatrix };
const Names& argument_type_names();

/// An OpenCV type, or a camera format that is stored in one.
struct PixelFormat {
  enum class Camera { kNone, kNv12, kYuyv };
  int type = 0;
  Camera camera = Camera::kNone;

  std::string name() const;
  /// The rows of the Mat that holds a picture `height` pixels high.
  int rows(int height) const { return camera == Camera::kNv12 ? height / 2 * 3 : height; }
};

struct Input {
  enum class Source { kFile, kVideo, kRaw, kScene, kNoise, kAlbum, kFill, kValues };

  std::string name;
  Location where;
  Source source = Source::kScene;
  Names files;    ///< Absolute paths.
  int width = 0;  ///< With `height`, the picture's size; 0 while a file has yet to tell.
  int height = 0;
  std::optional<PixelFormat> format;
  int frames = 1;  ///< 0 for as many as a raw file holds.
  uint64_t seed = 0;
  std::string album;
  double low = 0;  ///< With `high`, the range of generated values.
  double high = 0;
  std::vector<double> numbers;  ///< A fill's channels, or all values row by row.
  size_t stride = 0;            ///< Bytes from row to row of a raw file.
  std::vector<double>
      file_range;      ///< The values in a file that stand for black and white, if the pipeline says.
  std::string key;     ///< The matrix to take from a cv::FileStorage file, if the pipeline says.
  std::string digest;  ///< What the pixels must hash to, if the pipeline says.
  bool resident = false;
  bool state = false;
  Upload upload = Upload::kCopyTo;
  int stored_width = 0;  ///< With `stored_height`, the size in the file, if that is scaled to the picture's.
  int stored_height = 0;
  /// If it is one of the pipeline's arguments. It then has a frame for each of its values.
  std::optional<ArgumentType> argument;
  /// Of an argument: those that give a view's size, and that are the same in all its values.
  std::set<int> fixed_elements;

  bool is_written_out() const { return !argument && (source == Source::kFill || source == Source::kValues); }
  /// Whether a call of an exported class takes it.
  bool is_given_each_call() const { return !is_written_out() && !state && !resident; }
};

/// One piece of storage. A name moves to a new buffer when it is given a view, or another kind of content.
struct Buffer {
  using Holds = ops::Holds;

  std::string name;
  Holds holds = Holds::kImage;
  const ops::Op* writer = nullptr;  ///< The op of the last stage that writes it.
  Usage usage = Usage::kDefault;
  int input = -1;  ///< The input that fills it, if one does.
  int root = -1;   ///< The buffer that owns the pixels: itself, unless it is a view.
  bool is_argument = false;
  bool uploaded = false;      ///< An input that every end-to-end iteration uploads.
  bool overwritten = false;   ///< Each iteration needs its starting content, and destroys it.
  bool starts_blank = false;  ///< That starting content is zeros, not an input's or the set-up's.
};

struct Stage {
  std::string name;
  Location where;
  const ops::Op* op = nullptr;
  std::vector<ops::Value> operands;
  std::vector<ops::Value> values;  ///< One for each of the op's parameters.
  std::vector<int> results;        ///< Buffers.
  bool spare_results = false;      ///< The results were not listed, and the last ones may stay empty.
  bool reads_results = false;
  std::optional<double> max_abs_diff;  ///< With `mismatch_fraction`, replaces the op's tolerance.
  std::optional<double> mismatch_fraction;
  std::string variant;  ///< Which of several ways to the same picture it is part of, if any.
  std::string object;   ///< The name of its op's object, if other stages may use that too.
  Names allow;
  Names fresh_on;  ///< The lanes on which it writes new buffers.
  bool once = false;
  bool on_cpu = false;                   ///< Runs on Mat in the umat lane too, with the transfers paid.
  std::shared_ptr<const Stage> same_as;  ///< What Mat runs in place of a user's kernel.
  Names files;                           ///< Those that its parameters name.

  /// Every buffer whose content the call depends on.
  std::vector<int> reads() const;
  /// The call that Mat makes, and whose tolerance holds.
  const Stage& on_mat() const { return same_as ? *same_as : *this; }
  bool is_unchecked() const { return op->is_own_kernel && !same_as; }
  bool has_formulas() const;
  /// Whether it makes a view whose place an argument gives.
  bool moves_view() const { return op->yields == ops::Yields::kView && has_formulas(); }
};

/// A pipeline with every parameter given a value: one thing to measure.
struct Case {
  std::string id;
  std::string name;
  std::string file;  ///< The pipeline file that it came from.
  std::map<std::string, Plain> params;
  std::vector<Input> inputs;  ///< Input i fills buffer i. The arguments come last.
  std::vector<Buffer> buffers;
  std::vector<Stage> stages;  ///< Set-up stages come first.
  std::vector<int> outputs;
  std::optional<uint64_t> buffer_pool_bytes;
  Names warnings;
  /// A pipeline for this case alone, with every default written out and one spelling for each value.
  Node resolved;
  std::optional<Sizing> sizing;  ///< If its kernels are to take any size.

  size_t first_timed_stage() const;
  /// What an iteration leaves behind: its outputs, then its states.
  std::vector<int> lasting_buffers() const;
  bool in_place(const Stage& stage, const std::string& lane) const;
  /// Whether one iteration's data can differ from the next one's.
  bool varies() const;
  bool has_history() const;
  /// The first of the stages that use this one's object.
  size_t owner_of_object(size_t stage) const;
  /// For each stage, whether it is an unchecked kernel or reads what follows from one.
  std::vector<bool> follows_unchecked() const;
};

}  // namespace tapibench::spec
