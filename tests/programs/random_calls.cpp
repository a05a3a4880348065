// A seeded random program, which `accelerate` must leave with the same results.
//
//   random-calls SEED CALLS mat|umat
//
// On Mat it prints a hash of all its images after each call. On UMat it makes each call on Mat too, and
// prints how far apart the two are.
#include <functional>
#include <iostream>
#include <opencv2/imgproc.hpp>
#include <string>
#include <vector>

namespace {

const cv::Size kWhole(96, 64);
constexpr int kFrames = 4;

struct Operands {
  cv::_InputArray a;
  cv::_InputArray b;
  cv::_InputArray mask;
  cv::_InputOutputArray out;
  double level;  // From 0 to 1. In some calls it changes with the frame.
};
using Call = std::function<double(const Operands&)>;

struct Kind {
  const char* name;
  std::vector<int> types;
  Call call;
};

template <class Work>
Call without_number(Work work) {
  return [work](const Operands& o) {
    work(o);
    return 0.0;
  };
}

std::vector<Kind> kinds() {
  const std::vector<int> bytes = {CV_8UC1, CV_8UC3};
  const std::vector<int> any = {CV_8UC1, CV_8UC3, CV_16SC1, CV_32FC1};
  using O = const Operands&;
  return {
      {"add", any, without_number([](O o) { cv::add(o.a, o.b, o.out, o.mask); })},
      {"subtract a Scalar", any,
       without_number([](O o) { cv::subtract(o.a, cv::Scalar(90 * o.level, 3, 4), o.out); })},
      {"multiply", bytes, without_number([](O o) { cv::multiply(o.a, o.b, o.out); })},
      {"absdiff", any, without_number([](O o) { cv::absdiff(o.a, o.b, o.out); })},
      {"bitwise_and", bytes, without_number([](O o) { cv::bitwise_and(o.a, o.b, o.out, o.mask); })},
      {"compare", {CV_8UC1, CV_32FC1}, without_number([](O o) {
         cv::compare(o.a, 200 * o.level, o.out, cv::CMP_GT);
       })},
      {"inRange", bytes, without_number([](O o) {
         cv::inRange(o.a, cv::Scalar::all(99 * o.level), cv::Scalar::all(200), o.out);
       })},
      {"threshold",
       {CV_8UC1, CV_32FC1},
       [](O o) { return cv::threshold(o.a, o.out, 200 * o.level, 77, cv::THRESH_BINARY); }},
      {"Otsu", {CV_8UC1}, [](O o) { return cv::threshold(o.a, o.out, 0, 255, cv::THRESH_OTSU); }},
      {"cvtColor", {CV_8UC3}, without_number([](O o) { cv::cvtColor(o.a, o.out, cv::COLOR_BGR2GRAY); })},
      {"GaussianBlur", bytes, without_number([](O o) {
         cv::GaussianBlur(o.a, o.out, {5, 5}, 1.2);
       })},
      {"blur", bytes, without_number([](O o) {
         cv::blur(o.a, o.out, {7, 3});
       })},
      {"Sobel", {CV_8UC1}, without_number([](O o) { cv::Sobel(o.a, o.out, CV_16S, 1, 0); })},
      {"dilate", any, without_number([](O o) {
         cv::dilate(o.a, o.out, cv::getStructuringElement(cv::MORPH_ELLIPSE, {5, 3}));
       })},
      {"medianBlur", {CV_8UC1}, without_number([](O o) { cv::medianBlur(o.a, o.out, 5); })},
      {"Canny", {CV_8UC1}, without_number([](O o) { cv::Canny(o.a, o.out, 300 * o.level, 500); })},
      {"resize", bytes, without_number([](O o) {
         cv::resize(o.a, o.out, {50, 40});
       })},
      {"flip", any, without_number([](O o) { cv::flip(o.a, o.out, 1); })},
      {"warpAffine", bytes, without_number([](O o) {
         cv::warpAffine(o.a, o.out, cv::Matx23d(1, 0.1, 9 * o.level, -0.1, 1, 2), {60, 40});
       })},
      {"copyMakeBorder", any,
       without_number([](O o) { cv::copyMakeBorder(o.a, o.out, 1, 2, 3, 4, cv::BORDER_REFLECT); })},
      {"equalizeHist", {CV_8UC1}, without_number([](O o) { cv::equalizeHist(o.a, o.out); })},
      {"sum", bytes,
       [](O o) {
         return cv::sum(o.a).dot({1, 2, 3});
       }},
      {"countNonZero", {CV_8UC1}, [](O o) { return cv::countNonZero(o.a); }},
      {"minMaxLoc",
       {CV_16SC1, CV_32FC1},
       [](O o) {
         double greatest = 0;
         cv::Point place;
         cv::minMaxLoc(o.a, nullptr, &greatest, nullptr, &place, o.mask);
         return greatest + place.x + 100 * place.y;
       }},
  };
}

/// One line of the program.
struct Step {
  Kind kind;
  int type;
  bool is_on_part;
  bool is_in_place;
  bool has_mask;
  bool level_varies;
  bool size_varies;
};

/// The images of a step, on one side. The last keeps what the frame before has left in it.
template <class Image>
struct Images {
  Image a, b, mask, out;

  double run(const Step& step, const std::vector<cv::Mat>& inputs, int frame) {
    inputs[0].copyTo(a);
    inputs[1].copyTo(b);
    inputs[2].copyTo(mask);
    const cv::Rect part =
        step.is_on_part ? cv::Rect(3 + frame, 2, a.cols - 11, a.rows - 5) : cv::Rect({}, a.size());
    Image first = a(part);
    const Image second = b(part);
    const Image chosen = step.has_mask ? mask(part) : Image();
    const double number = step.kind.call(
        {first, second, chosen, step.is_in_place ? first : out, step.level_varies ? 0.2 * (frame + 1) : 0.5});
    if (step.is_in_place) first.copyTo(out);
    return number;
  }
};

cv::Mat noise(cv::RNG& random, cv::Size size, int type, int high) {
  cv::Mat image(size, type);
  random.fill(image, cv::RNG::UNIFORM, 0, high);
  return image;
}

uint64_t hash_of(const cv::Mat& image) {
  const cv::Mat whole = image.clone();
  return std::hash<std::string>()(std::string(whole.ptr<char>(), whole.total() * whole.elemSize())) +
         image.cols + image.type();
}

/// The greatest difference, by a loop that no kernel can stand in for.
double gap(const cv::Mat& expected, const cv::UMat& actual) {
  if (expected.size() != actual.size() || expected.type() != actual.type()) return HUGE_VAL;
  cv::Mat got;
  actual.copyTo(got);
  double most = 0;
  const auto at = [](const cv::Mat& image, int y, int i) -> double {
    if (image.depth() == CV_8U) return image.ptr<uchar>(y)[i];
    return image.depth() == CV_16S ? static_cast<float>(image.ptr<short>(y)[i]) : image.ptr<float>(y)[i];
  };
  for (int y = 0; y < got.rows; ++y) {
    for (int i = 0; i < got.cols * got.channels(); ++i)
      most = std::max(most, std::abs(at(expected, y, i) - at(got, y, i)));
  }
  return most;
}

}  // namespace

int main(int /*count*/, char** arguments) {
  cv::RNG random(std::stoull(arguments[1]) * 7919 + 1);
  const bool on_umat = std::string(arguments[3]) == "umat";
  std::vector<Kind> left = kinds();
  for (int calls = std::stoi(arguments[2]); calls > 0 && !left.empty(); --calls) {
    const auto one_in = [&](int count) { return random.uniform(0, count) == 0; };
    const auto kind = left.begin() + random.uniform(0, static_cast<int>(left.size()));
    const Step step{*kind,     kind->types[random.uniform(0, static_cast<int>(kind->types.size()))],
                    one_in(3), one_in(3),
                    one_in(2), one_in(2),
                    one_in(4)};
    left.erase(kind);
    Images<cv::Mat> on_host;
    Images<cv::UMat> on_device;
    for (int frame = 0; frame < kFrames; ++frame) {
      const cv::Size size = step.size_varies ? kWhole + cv::Size(5 * frame, frame) : kWhole;
      const std::vector<cv::Mat> inputs = {noise(random, size, step.type, 256),
                                           noise(random, size, step.type, 9), noise(random, size, CV_8U, 2)};
      const double number = on_host.run(step, inputs, frame);
      std::cout.precision(17);
      std::cout << step.kind.name << ": ";
      if (on_umat) {
        const double apart = std::abs(on_device.run(step, inputs, frame) - number);
        std::cout << std::max({apart, gap(on_host.a, on_device.a),
                               on_host.out.empty() ? 0 : gap(on_host.out, on_device.out)})
                  << "\n";
      } else {
        std::cout << number << " " << hash_of(on_host.a) << " " << hash_of(on_host.out) << "\n";
      }
    }
  }
}
