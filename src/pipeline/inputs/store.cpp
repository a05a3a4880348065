#include "pipeline/inputs/store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <system_error>

#include "core/base/files.hpp"
#include "core/base/units.hpp"
#include "pipeline/inputs/image_file.hpp"
#include "pipeline/inputs/video_file.hpp"
#include "pipeline/ops/call.hpp"
#include "pipeline/spec/allocation_guard.hpp"
#include "pipeline/spec/digest.hpp"
#include "pipeline/spec/generate.hpp"
#include "pipeline/spec/limits.hpp"
#include "pipeline/spec/sequence.hpp"

namespace tapibench::inputs {
namespace {

using spec::Input;
using spec::Node;

/// Appends one input's frames to the store.
class Writer {
 public:
  Writer(Store& store, uint64_t most_bytes) : file_(store.file), most_bytes_(most_bytes) {
    frames_.offset = file_.size();
  }

  /// From now on, frames are scaled to this size. The nearest pixel keeps a mask a mask, in any release.
  void scale_to(cv::Size size) { scaled_size_ = size; }

  void add(const cv::Mat& stored) {
    cv::Mat image = stored;
    if (!scaled_size_.empty()) cv::resize(stored, image = cv::Mat(), scaled_size_, 0, 0, cv::INTER_NEAREST);
    if (frames_.count > 0 &&
        (image.size() != cv::Size(frames_.cols, frames_.rows) || image.type() != frames_.type)) {
      throw InputError(
          fmt::format("frame {} is {}, unlike the first", frames_.count + 1, ops::shape_of(image)));
    }
    const size_t bytes = image.total() * image.elemSize();
    if (file_.size() + bytes > most_bytes_)
      throw InputError("the frames do not fit in this machine's free memory; take fewer with `frames`");
    const cv::Mat packed = image.isContinuous() ? image : image.clone();
    file_.write({packed.ptr<char>(), bytes});
    digest_.add(packed);
    frames_ = {image.rows, image.cols, image.type(), frames_.count + 1, frames_.offset};
  }
  const spec::Frames& frames() const { return frames_; }
  std::string digest() const { return digest_.text(); }

 private:
  const os::File& file_;
  uint64_t most_bytes_;
  cv::Size scaled_size_;
  spec::Frames frames_;
  spec::Digest digest_;
};

void load_raw(const Input& input, Writer& writer) {
  cv::Mat image(input.format->rows(input.height), input.width, input.format->type);
  const uint64_t frame_bytes = uint64_t{input.stride} * image.rows;
  const int wanted = input.state ? 1 : input.frames;
  for (const std::string& path : input.files) {
    os::File file;
    try {
      file = os::File(path, os::File::Mode::kReadAtOnce);
    } catch (const std::system_error& error) {
      throw unreadable(path, error);
    }
    const uint64_t size = file.size();
    if (size == 0 || size % frame_bytes != 0) {
      throw InputError(fmt::format(
          "{}: its {} bytes are not whole frames of {} bytes ({}x{} {}, stride {}); it is "
          "truncated, or size, type or stride is wrong",
          path, size, frame_bytes, input.width, input.height, input.format->name(), input.stride));
    }
    for (uint64_t at = 0; at < size && (wanted == 0 || writer.frames().count < wanted); at += frame_bytes) {
      if (writer.frames().count == spec::limits::kFrames) {
        throw InputError(fmt::format("{}: over the limit of {} frames; take fewer with `frames`", path,
                                     spec::limits::kFrames));
      }
      for (int y = 0; y < image.rows; ++y) {
        file.read_at(at + uint64_t{input.stride} * y, image.ptr(y), image.cols * image.elemSize());
      }
      writer.add(image);
    }
  }
  if (writer.frames().count < wanted) {
    throw InputError(
        fmt::format("{} frames are asked for, but there are only {}", wanted, writer.frames().count));
  }
}

/// A saved pipeline's digest may be of a reading that took no notice of the file's stated maximum. If so,
/// this gives it the `file_range` that reads it so.
void keep_reading_of_digest(Input& input, uint64_t most_bytes, Names& warnings) {
  if (input.digest.empty() || !input.file_range.empty() || !input.format) return;
  Input stored = input;
  stored.format.reset();
  const ImageFile first = read_image(input.files.front(), stored, most_bytes);
  if (!first.has_own_white) return;
  Input old = input;
  old.file_range = {first.levels.black, first.levels.white};
  spec::Digest digest;
  for (const std::string& path : input.files) digest.add(read_image(path, old, most_bytes).image);
  if (digest.text() != input.digest) return;
  input = old;
  warnings.push_back(
      fmt::format("input {}: its `digest` is of a reading that ignores the file's maximum, so that reading "
                  "is kept; remove `digest` to honour it",
                  input.name));
}

void load_files(Input& input, Writer& writer, Node& resolved, uint64_t most_bytes, Names& warnings) {
  Names ways;
  cv::Size size;
  bool warned = false;
  const auto add = [&](const std::string& path, const ImageFile& file) {
    if (file.warning && !std::exchange(warned, true))
      warnings.push_back(fmt::format("input {}: {}: {}", input.name, path, *file.warning));
    // The resolved input has a `type`, with which a stated maximum would be read differently.
    if (!input.file_range.empty() || (file.has_own_white && !input.format))
      resolved.set("file_range", Node::of(std::vector{file.levels.black, file.levels.white}));
    size = file.picture_size;
    if (input.width > 0 && size != cv::Size(input.width, input.height)) {
      throw InputError(
          fmt::format("{}: it is {}x{}, not {}x{}; `size` does not scale a file, a resize stage does", path,
                      size.width, size.height, input.width, input.height));
    }
    try {
      writer.add(file.image);
    } catch (const InputError& error) {
      throw InputError(path + ": " + error.what());
    }
    add_once(ways, file.how);
  };
  if (input.source == Input::Source::kVideo) {
    const std::string& path = input.files[0];
    const double claimed = read_video(path, [&](const cv::Mat& frame) {
      add(path, from_video_frame(frame, input));
      return writer.frames().count < input.frames;
    });
    const int count = writer.frames().count;
    // Containers round their count, so one frame may be missing from a whole file.
    if (count < input.frames && count + 1 < claimed)
      warnings.push_back(
          fmt::format("input {}: {}: only {} of its {:.0f} frames could be decoded, so it may be truncated",
                      input.name, path, count, claimed));
    resolved.set("frames", Node::of(input.frames = count));
  } else {
    keep_reading_of_digest(input, most_bytes, warnings);
    for (const std::string& path : input.files) add(path, read_image(path, input, most_bytes));
  }
  resolved.erase("type");
  resolved.set("size", Node::of(fmt::format("{}x{}", size.width, size.height)));
  resolved.set("type", Node::of(input.format ? input.format->name() : ops::type_name(writer.frames().type)));
  resolved.set("loaded", Node::of(join(ways, "; ")));
}

void require_memory(const spec::Case& pipeline, uint64_t most_bytes) {
  double bytes = 0;
  for (const Input& input : pipeline.inputs) {
    if (!input.format) continue;
    bytes += 1.0 * input.width * input.format->rows(input.height) * CV_ELEM_SIZE(input.format->type) *
             std::max(input.frames, 1);
    if (bytes > static_cast<double>(most_bytes)) {
      throw InputError(
          input.where,
          fmt::format(
              "input {}: the inputs take {}, and this machine's free memory has room for {} in each lane",
              input.name, format_bytes(bytes), format_bytes(static_cast<double>(most_bytes))));
    }
  }
}

}  // namespace

std::string size_of_image(const std::string& path, uint64_t most_bytes) {
  const spec::AllocationGuard guard(most_bytes);
  cv::Size size;
  if (spec::is_video(path) && !spec::is_sequence(path)) {
    read_video(path, [&](const cv::Mat& frame) { return (size = frame.size()).empty(); });
  } else {
    size = read_image(spec::files_of_sequence(path)[0], {}, most_bytes).picture_size;
  }
  return fmt::format("{}x{}", size.width, size.height);
}

Store load(spec::Case& pipeline, uint64_t most_bytes) {
  require_memory(pipeline, most_bytes);
  Store store{os::File::anonymous(), {}};
  const spec::AllocationGuard guard(most_bytes);
  for (Input& input : pipeline.inputs) {
    Node of_argument = Node::map();  // Its values are in the pipeline, so it needs no digest.
    Node& resolved = input.argument ? of_argument : *pipeline.resolved.find("inputs")->find(input.name);
    Writer writer(store, most_bytes);
    const cv::Size size(input.width, input.height);
    if (input.stored_width > 0) {
      writer.scale_to(size);
      input.width = input.stored_width;
      input.height = input.stored_height;
    }
    try {
      if (input.source == Input::Source::kFile || input.source == Input::Source::kVideo) {
        load_files(input, writer, resolved, most_bytes, store.warnings);
      } else if (input.source == Input::Source::kRaw) {
        load_raw(input, writer);
        resolved.set("frames", Node::of(input.frames = writer.frames().count));
      } else {
        for (int frame = 0; frame < input.frames; ++frame) writer.add(spec::generate(input, frame));
      }
      if (!input.digest.empty() && input.digest != writer.digest()) {
        throw InputError(
            fmt::format("its pixels have the digest {}, not {}; remove `digest` to use them anyway",
                        writer.digest(), input.digest));
      }
    } catch (const std::exception& error) {
      throw InputError(input.where, fmt::format("input {}: {}", input.name, error.what()));
    }
    if (input.stored_width > 0) {
      input.width = size.width;
      input.height = size.height;
      resolved.set("size", Node::of(fmt::format("{}x{}", size.width, size.height)));
    }
    input.digest = writer.digest();  // A file that changes during the run is noticed when it is loaded again.
    resolved.set("digest", Node::of(input.digest));
    store.frames.push_back(writer.frames());
  }
  return store;
}

}  // namespace tapibench::inputs
