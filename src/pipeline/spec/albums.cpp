#include "pipeline/spec/albums.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <functional>

namespace tapibench::spec {
namespace {

/// Gives the elements of one picture.
class Painter {
 public:
  /// By its pixel.
  using Picture = std::function<double(cv::Point)>;

  Painter(cv::Size size, double black, double white, Random& random)
      : size_(size), black_(black), white_(white), random_(random) {}

  std::array<Picture, kPicturesInAlbum> album(const std::string& name) {
    if (name == "usual") return {noise(), ties(), one_of({black_, black_ + 1, 0, white_ - 1, white_})};
    if (name == "flat") return {one_of({level()}), one_of({0}), one_of({white_})};
    if (name == "large")
      return {squares_overflow(), two_largest(), one_of({0.0, -0.0, 1e-42, -1e-38, 1e-20})};
    if (name == "largest")
      return {one_of({FLT_MAX}), one_of({-FLT_MAX}), one_of({FLT_MAX, FLT_MAX, -FLT_MAX})};
    if (name == "infinite") return {sprinkled(HUGE_VAL, 0.01), sprinkled(-HUGE_VAL, 0.3), one_of({HUGE_VAL})};
    return {sprinkled(NAN, 0.01), sprinkled(NAN, 0.5), one_of({NAN})};
  }

 private:
  /// In steps so coarse that a level is exact in a double, with or without fused multiply-adds.
  double share() { return 0x1p-24 * static_cast<double>(random_.below(1 << 24)); }
  double level() { return black_ + (white_ - black_) * share(); }

  Picture noise() {
    return [this](cv::Point) { return level(); };
  }
  Picture one_of(const std::vector<double>& values) {
    return [this, values](cv::Point) { return values[random_.below(values.size())]; };
  }
  /// Three equal bars at even steps: equal extremes, gradients and variances, and means that end in a half.
  Picture ties() {
    return [this, step = random_.between(1, 29)](cv::Point at) {
      const int bar = at.y * 3 / size_.height;
      return 100.0 + step * bar;
    };
  }
  Picture squares_overflow() {
    return [this](cv::Point) { return 0x1p66 * (4 * share() - 1); };
  }
  Picture two_largest() {
    return [this](cv::Point at) {
      return at.y == size_.height / 2 && (at.x == 9 || at.x == 10) ? FLT_MAX : level();
    };
  }
  Picture sprinkled(double value, double its_share) {
    return [this, value, its_share](cv::Point) { return share() < its_share ? value : level(); };
  }

  cv::Size size_;
  double black_;
  double white_;
  Random& random_;
};

}  // namespace

const Names& album_names() {
  static const Names names = {"usual", "flat", "large", "largest", "infinite", "nan"};
  return names;
}

bool is_album_of_floats(const std::string& album) { return album != "usual" && album != "flat"; }

cv::Mat draw_from_album(const std::string& album, int frame, cv::Size size, int channels, double black,
                        double white, Random& random) {
  Painter painter(size, black, white, random);
  const Painter::Picture picture = painter.album(album)[frame % kPicturesInAlbum];
  cv::Mat image(size, CV_64FC(channels));
  for (int y = 0; y < size.height; ++y) {
    for (int element = 0; element < size.width * channels; ++element)
      image.ptr<double>(y)[element] = picture({element / channels, y});
  }
  return image;
}

}  // namespace tapibench::spec
