#include "pipeline/spec/generate.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "pipeline/spec/albums.hpp"
#include "pipeline/spec/scene.hpp"

namespace tapibench::spec {
namespace {

/// Stores numbers in a row of any depth. Converting a double is exact or correctly rounded everywhere.
void store(const std::vector<double>& numbers, const cv::Mat& row) {
  cv::Mat(numbers).reshape(row.channels(), 1).convertTo(row, row.depth());
}

/// Inputs that share a seed, as two do that leave it out, are equal only if they also share a name.
Random random_for(const Input& input, int frame) {
  uint64_t stream = static_cast<uint64_t>(frame);
  for (const char c : lower(input.name)) stream = Random::mix(stream + static_cast<unsigned char>(c));
  return {input.seed, stream};
}

cv::Mat from_album(const Input& input, cv::Size size, int frame) {
  Random random = random_for(input, frame);
  cv::Mat image;
  draw_from_album(input.album, frame, size, CV_MAT_CN(input.format->type), input.low, input.high, random)
      .convertTo(image, input.format->type);
  return image;
}

cv::Mat noise(const Input& input, cv::Size size, int frame) {
  cv::Mat image(size, input.format->type);
  Random random = random_for(input, frame);
  const double span = input.high - input.low;
  const bool real = ops::is_float(image.depth());
  const uint64_t count = real ? 0 : static_cast<uint64_t>(span) + 1;
  std::vector<double> numbers(static_cast<size_t>(size.width) * image.channels());
  for (int y = 0; y < size.height; ++y) {
    for (double& number : numbers) {
      number =
          input.low + (real ? span * 0x1p-53 * static_cast<double>(static_cast<int64_t>(random.next() >> 11))
                            : static_cast<double>(static_cast<int64_t>(random.below(count))));
    }
    store(numbers, image.row(y));
  }
  return image;
}

cv::Mat scene(const Input& input, int frame) {
  const PixelFormat format = *input.format;
  const bool camera = format.camera != PixelFormat::Camera::kNone;
  const cv::Mat drawn =
      draw_scene({input.width, input.height}, camera ? 3 : CV_MAT_CN(format.type), input.seed, frame);
  std::vector<double> levels(256);
  for (size_t i = 0; i < levels.size(); ++i)
    levels[i] = input.low + (input.high - input.low) * static_cast<double>(i) / 255;
  const cv::Mat table(1, 256, CV_MAT_DEPTH(format.type));
  store(levels, table);
  cv::Mat image;
  cv::LUT(drawn, table.depth() == CV_16F ? cv::Mat(1, 256, CV_16U, table.data) : table, image);
  if (table.depth() == CV_16F)
    return cv::Mat(image.size(), format.type, image.data).clone();  // LUT has no 16F.
  return camera ? to_camera_format(image, format.camera) : image;
}

}  // namespace

cv::Mat generate(const Input& input, int frame) {
  const cv::Size size(input.width, input.format->rows(input.height));
  if (input.source == Input::Source::kScene) return scene(input, frame);
  if (input.source == Input::Source::kNoise) return noise(input, size, frame);
  if (input.source == Input::Source::kAlbum) return from_album(input, size, frame);
  cv::Mat image(size, input.format->type);
  if (input.source == Input::Source::kValues) {
    const auto count = static_cast<std::ptrdiff_t>(input.numbers.size()) / input.frames;
    const auto first = input.numbers.begin() + frame * count;
    store({first, first + count}, image.reshape(0, 1));
    return image;
  }
  const cv::Mat pixel(1, 1, image.type());
  store(input.numbers, pixel);
  cv::repeat(pixel, size.height, size.width, image);
  return image;
}

cv::Mat to_camera_format(const cv::Mat& bgr, PixelFormat::Camera camera) {
  const bool nv12 = camera == PixelFormat::Camera::kNv12;
  cv::Mat out(nv12 ? bgr.rows / 2 * 3 : bgr.rows, bgr.cols, nv12 ? CV_8UC1 : CV_8UC2);
  for (int y = 0; y < bgr.rows; ++y) {
    for (int x = 0; x < bgr.cols; ++x) {
      const auto weigh = [](const uchar* pixel, int b, int g, int r, int offset) {
        return static_cast<uchar>((b * pixel[0] + g * pixel[1] + r * pixel[2] + offset * 256 + 128) >> 8);
      };
      const uchar* pair = bgr.ptr(y, x & ~1);
      const uchar chroma = x % 2 == 0 ? weigh(pair, 112, -74, -38, 128) : weigh(pair, -18, -94, 112, 128);
      out.ptr(y, x)[0] = weigh(bgr.ptr(y, x), 25, 129, 66, 16);
      if (!nv12) out.ptr(y, x)[1] = chroma;
      if (nv12 && y % 2 == 0) *out.ptr(bgr.rows + y / 2, x) = chroma;
    }
  }
  return out;
}

}  // namespace tapibench::spec
