#include "pipeline/inputs/image_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/base/files.hpp"
#include "pipeline/inputs/matrix_file.hpp"
#include "pipeline/spec/generate.hpp"
#include "pipeline/spec/limits.hpp"

namespace tapibench::inputs {
namespace {

/// OpenCV decodes a truncated JPEG without complaint, and fills the rest with grey. So walk to its end
/// marker, stepping over segments, since a thumbnail in one has an end marker of its own.
bool is_truncated_jpeg(const std::string& bytes) {
  if (bytes.compare(0, 2, "\xFF\xD8") != 0) return false;
  const auto byte = [&](size_t at) -> size_t { return static_cast<unsigned char>(bytes[at]); };
  for (size_t at = bytes.find('\xFF', 2); at < bytes.size() - 1; at = bytes.find('\xFF', at)) {
    const size_t marker = byte(++at);
    if (marker == 0xD9) return false;
    const bool has_length = marker >= 0xC0 && marker != 0xFF && (marker < 0xD0 || marker > 0xD8);
    if (has_length && at + 2 < bytes.size()) at += 1 + (byte(at + 1) << 8 | byte(at + 2));
  }
  return true;
}

bool same_pixels(const cv::Mat& a, const cv::Mat& b) {
  return a.size() == b.size() && a.type() == b.type() && cv::norm(a, b, cv::NORM_INF) == 0;
}

/// IMREAD_UNCHANGED keeps alpha and ignores the EXIF orientation; the other modes do the opposite.
/// So find the turn that takes the one to the other, and give it to the unchanged image.
bool turn_upright(cv::Mat& image, const cv::Mat& encoded) {
  const int mode = cv::IMREAD_ANYCOLOR | cv::IMREAD_ANYDEPTH;
  const cv::Mat upright = cv::imdecode(encoded, mode);
  const cv::Mat stored = cv::imdecode(encoded, mode | cv::IMREAD_IGNORE_ORIENTATION);
  const auto turned = [](const cv::Mat& source, int turn) {
    cv::Mat out = (turn & 4) != 0 ? cv::Mat(source.t()) : source.clone();
    if ((turn & 1) != 0) cv::flip(out, out, 1);
    if ((turn & 2) != 0) cv::flip(out, out, 0);
    return out;
  };
  for (int turn = 0; turn < 8; ++turn) {
    if (!same_pixels(turned(stored, turn), upright)) continue;
    image = turned(image, turn);
    return turn != 0;
  }
  return false;
}

cv::Mat with_channels(const cv::Mat& image, int to) {
  const int from = image.channels();
  if (from == to) return image;
  if (from == 2 || to == 2) throw InputError(fmt::format("{} channels cannot be made into {}", from, to));
  const int code = to == 1   ? cv::COLOR_BGR2GRAY
                   : to == 3 ? (from == 1 ? cv::COLOR_GRAY2BGR : cv::COLOR_BGRA2BGR)
                             : (from == 1 ? cv::COLOR_GRAY2BGRA : cv::COLOR_BGR2BGRA);
  cv::Mat converted = image;
  if (image.depth() != CV_8U && image.depth() != CV_16U)
    image.convertTo(converted, CV_32F);  // cvtColor has no other depths.
  cv::cvtColor(converted, converted, code);
  return converted;
}

void convert(ImageFile& file, int type) {
  const int depth = CV_MAT_DEPTH(type);
  const bool scales = file.levels.black != 0 || file.levels.white != levels_of(depth).white;
  if (!scales && file.image.type() == type) return;
  const cv::Mat image = with_channels(file.image, CV_MAT_CN(type));
  file.warning = harm_of_converting(image, file.levels, depth);
  file.image = to_depth(image, file.levels, depth);
  file.how += ", converted to " + ops::type_name(type);
  if (scales) file.how += fmt::format(" with white at {}", levels_of(depth).white);
}

/// In the input's type and range. `stated` is the white that the file names, if it does.
ImageFile fitted(ImageFile file, const spec::Input& input, std::optional<double> stated) {
  if (!input.format && input.file_range.empty()) return file;
  if (stated) file.levels.white = *stated;
  if (!input.file_range.empty()) file.levels = {input.file_range[0], input.file_range[1]};
  const spec::PixelFormat wanted = input.format.value_or(spec::PixelFormat{file.image.type()});
  const bool camera = wanted.camera != spec::PixelFormat::Camera::kNone;
  convert(file, camera ? CV_8UC3 : wanted.type);
  if (camera) {
    const cv::Size even(file.image.cols & ~1, file.image.rows & ~1);
    if (even.empty()) throw InputError("too small for " + wanted.name());
    if (even != file.picture_size) file.how += ", cropped to even sides";
    file.picture_size = even;
    file.image = spec::to_camera_format(file.image(cv::Rect({}, even)), wanted.camera);
    file.how += ", encoded as " + wanted.name();
  }
  return file;
}

ImageFile decode(std::string bytes, const spec::Input& input) {
  if (bytes.empty()) throw InputError("the file is empty");
  if (is_truncated_jpeg(bytes)) throw InputError("the JPEG is truncated: it has no end marker");
  const cv::Mat encoded(1, static_cast<int>(bytes.size()), CV_8U, bytes.data());
  ImageFile file{cv::imdecode(encoded, cv::IMREAD_UNCHANGED), {}, {}};
  if (file.image.empty()) {
    throw InputError(
        "OpenCV cannot decode it: it is truncated, damaged or not an image (for a camera dump, use `raw`; "
        "for a video, `video`)");
  }
  if (static_cast<double>(file.image.total()) > spec::limits::kPixels) {
    throw InputError(fmt::format("over the limit of {:.0f} pixels", spec::limits::kPixels));
  }
  file.how = "stored as " + ops::type_name(file.image.type());
  const bool has_exif = bytes.find("Exif") != std::string::npos || bytes.find("eXIf") != std::string::npos;
  if (has_exif && turn_upright(file.image, encoded)) file.how += ", turned upright by its EXIF orientation";
  file.picture_size = file.image.size();
  file.levels = levels_of(file.image.depth());
  const auto stated = stated_white(bytes);
  file.has_own_white = stated && *stated != file.levels.white;
  if (file.has_own_white) file.how += fmt::format(" with a maximum of {}", *stated);
  return fitted(std::move(file), input, stated);
}

}  // namespace

ImageFile from_video_frame(const cv::Mat& frame, const spec::Input& input) {
  return fitted({frame, frame.size(), "decoded as " + ops::type_name(frame.type()), levels_of(frame.depth())},
                input, std::nullopt);
}

ImageFile read_image(const std::string& path, const spec::Input& input, uint64_t most_bytes) {
  std::string bytes = read_file(path, static_cast<size_t>(std::min<uint64_t>(most_bytes, INT_MAX)));
  try {
    if (is_matrix_file(path)) return read_matrix(path, input);
    if (!input.key.empty())
      throw InputError("`key` is for a cv::FileStorage file, which ends in .yml, .xml or .json");
    return decode(std::move(bytes), input);
  } catch (const cv::Exception& error) {
    throw InputError(path + ": OpenCV refuses it: " + error.err);
  } catch (const std::exception& error) {
    throw InputError(path + ": " + error.what());
  }
}

}  // namespace tapibench::inputs
