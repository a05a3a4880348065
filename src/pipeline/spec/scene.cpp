// A dead-leaves picture: opaque discs fall on each other, with radii distributed as 1/r^3, which gives the
// scale-free edges of photographs (Lee, Mumford and Huang, 2001). All arithmetic is on integers, so that
// every machine draws the same bytes.

#include "pipeline/spec/scene.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "pipeline/spec/random.hpp"

namespace tapibench::spec {
namespace {

constexpr int kSmallestRadius = 4;
constexpr int kContrast = 56;  ///< How far a small leaf's brightness strays from what it lands on.
constexpr int kMovingLeaves = 6;

int square_root(int64_t value) {
  auto root = static_cast<int64_t>(std::sqrt(static_cast<double>(value)));
  while (root * root > value) --root;
  return static_cast<int>(root);
}

uchar clamp_byte(int value) { return static_cast<uchar>(std::clamp(value, 0, 255)); }

struct Leaf {
  int x = 0;
  int y = 0;
  int radius = 0;
  std::array<int, 4> colour{};
  int shading = 0;  ///< The change of brightness from its centre to its lower rim.
};

void paint(cv::Mat& image, const Leaf& leaf) {
  const int channels = image.channels();
  for (int y = std::max(0, leaf.y - leaf.radius); y <= std::min(image.rows - 1, leaf.y + leaf.radius); ++y) {
    const int64_t dy = y - leaf.y;
    const int half = square_root(int64_t{leaf.radius} * leaf.radius - dy * dy);
    std::array<uchar, 4> colour{};
    for (int c = 0; c < channels; ++c)
      colour[c] = clamp_byte(leaf.colour[c] + static_cast<int>(leaf.shading * dy / leaf.radius));
    for (int x = std::max(0, leaf.x - half); x <= std::min(image.cols - 1, leaf.x + half); ++x) {
      uchar* pixel = image.ptr(y, x);
      for (int c = 0; c < channels; ++c) pixel[c] = colour[c];
    }
  }
}

Leaf random_leaf(Random& random, cv::Size size, int radius) {
  Leaf leaf;
  leaf.x = random.between(0, size.width - 1);
  leaf.y = random.between(0, size.height - 1);
  leaf.radius = radius;
  leaf.shading = random.between(-12, 12);
  const int brightness = random.between(20, 235);
  for (int& channel : leaf.colour) channel = brightness + random.between(-20, 20);
  return leaf;
}

/// Small leaves are texture: they keep most of the colour of the surface under them.
void tint_from_below(Leaf& leaf, const cv::Mat& image) {
  constexpr int kObjectRadius = 12 * kSmallestRadius;
  if (leaf.radius >= kObjectRadius) return;
  const uchar* below = image.ptr(leaf.y, leaf.x);
  for (int c = 0; c < image.channels(); ++c)
    leaf.colour[c] = below[c] + (leaf.colour[c] - below[c]) * kContrast / 256;
}

/// A lens's softness and a sensor's noise.
cv::Mat photograph(const cv::Mat& sharp, Random& random) {
  cv::Mat image(sharp.size(), sharp.type());
  const int channels = sharp.channels();
  const int width = sharp.cols * channels;
  std::vector<int> column(width + 2 * channels);
  for (int y = 0; y < sharp.rows; ++y) {
    const uchar* above = sharp.ptr(std::max(y - 1, 0));
    const uchar* row = sharp.ptr(y);
    const uchar* below = sharp.ptr(std::min(y + 1, sharp.rows - 1));
    for (int i = 0; i < width; ++i) column[i + channels] = above[i] + 2 * row[i] + below[i];
    std::copy_n(column.begin() + channels, channels, column.begin());
    std::copy_n(column.begin() + width, channels, column.begin() + width + channels);
    uchar* out = image.ptr(y);
    uint64_t bits = 0;
    for (int i = 0; i < width; ++i, bits >>= 4) {
      if (i % 16 == 0) bits = random.next();
      const int noise = static_cast<int>(bits & 3) - static_cast<int>((bits >> 2) & 3);
      out[i] =
          clamp_byte(((column[i] + 2 * column[i + channels] + column[i + 2 * channels] + 8) >> 4) + noise);
    }
  }
  return image;
}

}  // namespace

cv::Mat draw_scene(cv::Size size, int channels, uint64_t seed, int frame) {
  cv::Mat image(size, CV_8UC(channels), cv::Scalar::all(128));
  Random random(seed, 0);
  const int shorter = std::min(size.width, size.height);
  const int largest = std::max(2 * kSmallestRadius, shorter / 4);
  // A leaf covers some 400 pixels on average, so this many cover the picture about four times.
  const int64_t leaves = int64_t{size.width} * size.height / 100 + 8;
  for (int64_t i = 0; i < leaves; ++i) {
    constexpr int64_t kSteps = 1 << 20;  // The inverse of the distribution is r = smallest / sqrt(u).
    const int radius = square_root(kSteps * kSmallestRadius * kSmallestRadius /
                                   static_cast<int64_t>(random.below(kSteps) + 1));
    Leaf leaf = random_leaf(random, size, std::min(radius, largest));
    tint_from_below(leaf, image);
    paint(image, leaf);
  }
  for (int i = 0; i < kMovingLeaves; ++i) {
    Leaf leaf = random_leaf(random, size, std::max(2, shorter / random.between(10, 24)));
    const int speed = std::max(2, shorter / 80);
    leaf.x = (leaf.x + frame * random.between(speed / 2, speed)) % size.width;
    leaf.y = (leaf.y + frame * random.between(0, speed)) % size.height;
    paint(image, leaf);
  }
  Random sensor(seed, static_cast<uint64_t>(frame) + 1);
  return photograph(image, sensor);
}

}  // namespace tapibench::spec
