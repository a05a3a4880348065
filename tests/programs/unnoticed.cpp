// What a program may do around its calls, and must not find changed under `accelerate`.
//
//   unnoticed SCENE
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <numeric>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>
#include <thread>
#include <vector>

#define EXPECT(condition) ((condition) ? void() : fail(#condition, __LINE__))

namespace {

const cv::Size kSize(64, 48);

void fail(const char* condition, int line) {
  std::cout << "line " << line << ": " << condition << std::endl;
  std::_Exit(1);
}

cv::Mat noise(int seed) {
  cv::Mat image(kSize, CV_8U);
  cv::RNG(seed + 1).fill(image, cv::RNG::UNIFORM, 0, 256);
  return image;
}

cv::UMat on_device(const cv::Mat& image) {
  cv::UMat uploaded;
  image.copyTo(uploaded);
  return uploaded;
}

bool is_inverse(cv::InputArray result, const cv::Mat& source) {
  const cv::Mat_<uchar> got = result.getMat().clone();
  return got.size() == source.size() && std::equal(got.begin(), got.end(), source.begin<uchar>(),
                                                   [](uchar a, uchar b) { return a == 255 - b; });
}

// All the scenes share this line, and so the kernels in the cache.
void negate(cv::InputArray source, cv::OutputArray result) { cv::bitwise_not(source, result); }

void buffers() {
  for (int i = 0; i < 3; ++i) {
    cv::Mat kept(kSize, CV_8U);
    const cv::Mat other_header = kept;
    negate(noise(i), kept);
    EXPECT(kept.data == other_header.data && is_inverse(other_header, noise(i)));

    cv::Mat remade(kSize, CV_16U, cv::Scalar(7));
    const cv::Mat old = remade;
    negate(noise(i), remade);
    EXPECT(old.at<ushort>(5, 5) == 7 && is_inverse(remade, noise(i)));

    cv::UMat result(cv::USAGE_ALLOCATE_HOST_MEMORY);
    negate(on_device(noise(i)), result);
    cv::UMat as_opencv_makes_it(cv::USAGE_ALLOCATE_HOST_MEMORY);
    cv::_OutputArray(as_opencv_makes_it).create(kSize, CV_8U);
    EXPECT(result.usageFlags == as_opencv_makes_it.usageFlags && is_inverse(result, noise(i)));

    const cv::Mat source = noise(i);
    cv::Mat behind(kSize, CV_8U);
    {
      cv::UMat borrowed = behind.getUMat(cv::ACCESS_WRITE);
      negate(source.getUMat(cv::ACCESS_READ), borrowed);
    }
    EXPECT(is_inverse(behind, source));

    const cv::UMat viewed = on_device(noise(i));
    const cv::Mat live_view = viewed.getMat(cv::ACCESS_READ);
    negate(viewed, kept);
    EXPECT(is_inverse(kept, live_view));

    std::vector<cv::Mat> planes(5);
    cv::Mat joined;
    cv::merge(std::vector{noise(1), noise(i), noise(2)}, joined);
    cv::split(cv::_InputArray(joined), planes);
    EXPECT(planes.size() == 3 && cv::Mat_<uchar>(planes[1])(7, 9) == noise(i).at<uchar>(7, 9));
  }
}

// OpenCV makes every upload through a UMat's copy on the host, once it has one.
void uploads() {
  cv::UMat frame;
  cv::UMat inverse;
  for (int i = 0; i < 3; ++i) {
    noise(i).copyTo(frame);
    negate(frame, inverse);
    EXPECT(frame.u->data == nullptr);
  }
}

void bad_calls() {
  for (const double level : {9.0, 10.0, 11.0}) {
    for (const cv::Size second : {kSize, kSize / 2}) {
      cv::Mat result;
      try {
        cv::addWeighted(on_device(noise(1)), 1, on_device(noise(2)({{}, second})), 0, level, result);
        std::cout << static_cast<int>(result.at<uchar>(0, 0)) << "\n";
      } catch (const cv::Exception& error) {
        std::cout << error.what() << result.empty() << "\n";
      }
    }
  }
}

/// Late in its life, a site that takes any size is given a view of the wrong one.
void wrong_view() {
  cv::Mat canvas(kSize, CV_8U);
  for (int i = 0; i < 8; ++i) {
    const cv::Size half(32 - i / 2, 24 - i % 2);
    try {
      cv::pyrDown(noise(i)({{}, half * 2}).clone(), canvas({{}, i == 7 ? kSize / 4 : half}));
    } catch (const cv::Exception&) {
      std::cout << "refused " << i << "\n";
    }
  }
}

/// What is like the calls before it, and yet is not.
void late_changes() {
  cv::Mat canvas(kSize * 2, CV_8U, cv::Scalar(255));
  cv::Mat opened;
  cv::Mat framed;
  for (int i = 0; i < 8; ++i) {
    if (i == 7) opened = canvas({{9, 9}, kSize});
    cv::morphologyEx(noise(i), opened, cv::MORPH_OPEN, cv::Mat());
    cv::copyMakeBorder(noise(i), framed, 1, 1, 1, 1, cv::BORDER_CONSTANT, i == 7 ? 127.49999999 : i);
  }
  std::cout << std::accumulate(opened.begin<uchar>(), opened.end<uchar>(), 0) << " "
            << +framed.at<uchar>(0, 0) << "\n";
}

/// Figures of all sorts, in and around a view.
void draws() {
  cv::Mat on_host;
  cv::repeat(noise(1), 5, 5, on_host);
  const cv::UMat whole = on_device(on_host);
  const cv::Rect view(7, 9, 300, 220);
  for (const bool is_umat : {false, true}) {
    cv::RNG random(1);
    for (int i = 0; i < 400; ++i) {
      cv::Mat mat = on_host(view);
      cv::UMat umat = whole(view);
      const cv::_InputOutputArray image = is_umat ? cv::_InputOutputArray(umat) : cv::_InputOutputArray(mat);
      const cv::Point at(random.uniform(-40, 340), random.uniform(-40, 260));
      const cv::Point to = at + cv::Point(random.uniform(-30, 30), random.uniform(-30, 30));
      const int thickness = random.uniform(1, 9);
      const int style = i % 2 == 0 ? cv::LINE_AA : cv::LINE_8;
      cv::line(image, at, to, random(256), thickness, style, i % 50 == 49 ? 1 : 0);
      cv::circle(image, to, random.uniform(0, 25), random(256), i % 9 == 0 ? cv::FILLED : thickness, style);
      cv::rectangle(image, cv::Rect(at, to), random(256), thickness, style);
      cv::putText(image, "(Jg|_", at, i % 8, random.uniform(0.2, 2.0), random(256), thickness, style,
                  i % 3 == 0);
    }
  }
  const cv::Mat drawn = whole.getMat(cv::ACCESS_READ);
  EXPECT(std::equal(drawn.datastart, drawn.dataend, on_host.datastart));
}

void draws_in_two_threads() {
  const cv::Size size(400, 40);
  const auto label = [](cv::InputOutputArray image, int x) {
    for (int i = 0; i < 20; ++i) cv::line(image, {x, 2 * i}, {x + 99, 2 * i}, 255);
  };
  cv::Mat expected = cv::Mat::zeros(size, CV_8U);
  label(expected, 0);
  label(expected, 101);
  for (int frame = 0; frame < 30; ++frame) {
    cv::UMat image(size, CV_8U, cv::Scalar(0));
    cv::ocl::finish();
    // Until its site has been tried, OpenCV itself draws, and may race.
    std::thread other([&] { label(image, 101); });
    if (frame == 0) other.join();
    label(image, 0);
    if (frame > 0) other.join();
    const cv::Mat drawn = image.getMat(cv::ACCESS_READ);
    EXPECT(std::equal(drawn.datastart, drawn.dataend, expected.datastart));
  }
}

void threads() {
  std::vector<std::thread> all;
  for (int thread = 0; thread < 4; ++thread) {
    all.emplace_back([thread] {
      cv::ocl::OpenCLExecutionContext::getCurrent().cloneWithNewQueue().bind();
      if (thread == 0) cv::ocl::setUseOpenCL(false);
      for (int i = 0; i < 200; ++i) {
        cv::UMat result;
        negate(on_device(noise(i + thread)), result);
        EXPECT(is_inverse(result, noise(i + thread)));
      }
    });
  }
  for (std::thread& thread : all) thread.join();
}

void invert_on_mat(int calls) {
  cv::Mat result;
  for (int i = 0; i < calls; ++i) {
    negate(noise(i), result);
    EXPECT(is_inverse(result, noise(i)));
  }
}

void forks() {
  invert_on_mat(3);
  const pid_t child = fork();
  invert_on_mat(3);
  if (child == 0) {
    alarm(10);
    if (fork() == 0) std::_Exit(0);
    cv::ocl::setUseOpenCL(true);
    EXPECT(!cv::ocl::useOpenCL());
    std::thread([] { EXPECT(!cv::ocl::useOpenCL()); }).join();
  }
  if (child == 0) std::exit(is_inverse(on_device(noise(1)), 255 - noise(1)) ? 5 : 1);
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == 5);
}

void is_terminated() {
  invert_on_mat(3);
  std::cout << "working" << std::endl;
  std::raise(SIGTERM);
  std::cout << "the signal was swallowed\n";
}

/// The second call makes a request, which is still out.
void exits_at_once() { invert_on_mat(2); }

/// Its first frames are black, and the test has its kernel fail after them.
void starts_flat() {
  cv::Mat result;
  for (int i = 0; i < 40; ++i) negate(i < 4 ? cv::Mat(kSize, CV_8U, cv::Scalar(0)) : noise(i), result);
  EXPECT(is_inverse(result, noise(39)));
}

/// A median on Mat, which takes far longer than a launch.
void filters() {
  cv::Mat frame;
  cv::repeat(noise(1), 4, 4, frame);
  cv::Mat result;
  for (int i = 0; i < 60; ++i) cv::medianBlur(frame, result, 7);
}

cv::Mat large_noise(int seed, int times = 16) { return cv::repeat(noise(seed), times, times); }
bool has_standard_memory(const cv::Mat& image) {
  return image.u->currAllocator == cv::Mat::getStdAllocator();
}

/// Says which of its Mats have other memory than OpenCV's own, and reads one while it exits.
void large_mats() {
  static const cv::Mat first = large_noise(1);
  std::atexit([] { EXPECT(first.at<uchar>(kSize.height, kSize.width) == noise(1).at<uchar>(0, 0)); });
  invert_on_mat(3);
  const cv::Mat later = large_noise(2);
  EXPECT(is_inverse(on_device(255 - later), later) &&
         is_inverse(later.getUMat(cv::ACCESS_READ), 255 - later));
  std::cout << "first " << !has_standard_memory(first) << ", small " << !has_standard_memory(noise(1))
            << "\n";
}

/// It holds 400 MiB, twice over.
void many_large_mats() {
  for (int turn = 0; turn < 2; ++turn) {
    std::vector<cv::Mat> held(25);
    for (cv::Mat& image : held) image.create(4096, 4096, CV_8U);
    std::cout << held.size() - std::count_if(held.begin(), held.end(), has_standard_memory) << " ";
  }
}

void forks_with_large_mats() {
  cv::Mat image = large_noise(1);
  const cv::Mat inverse = 255 - image;
  const pid_t child = fork();
  if (child == 0) {
    EXPECT(is_inverse(image, inverse));
    image = large_noise(2).clone().setTo(0);
    inverse.row(400).setTo(0);
    std::_Exit(5);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT(!has_standard_memory(image) && WIFEXITED(status) && WEXITSTATUS(status) == 5 &&
         is_inverse(image, inverse));
}

/// It wraps the default one, which it finds in place.
void has_own_allocator() {
  struct Own : cv::MatAllocator {
    cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, size_t* step,
                           cv::AccessFlag flags, cv::UMatUsageFlags usage) const override {
      cv::UMatData* const made = wrapped->allocate(dims, sizes, type, data, step, flags, usage);
      made->currAllocator = this;
      return made;
    }
    bool allocate(cv::UMatData* /*data*/, cv::AccessFlag /*flags*/,
                  cv::UMatUsageFlags /*usage*/) const override {
      return true;
    }
    void deallocate(cv::UMatData* data) const override {
      data->currAllocator = wrapped;
      wrapped->deallocate(data);
    }
    const cv::MatAllocator* wrapped = cv::Mat::getDefaultAllocator();
  };
  auto* const own = new Own();
  cv::Mat::setDefaultAllocator(own);
  invert_on_mat(3);
  EXPECT(cv::Mat::getDefaultAllocator() == own && large_noise(1).u->currAllocator == own);
}

/// Each of its lines would keep 96 MiB on the device.
void outgrows_the_device() {
  const cv::Mat source = large_noise(1, 128);
  cv::Mat result;
  cv::bitwise_not(source, result);
  cv::bitwise_not(source, result);
  cv::bitwise_not(source, result);
  EXPECT(is_inverse(result.row(77), source.row(77)));
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::map<std::string, std::function<void()>> scenes = {
      {"buffers", buffers},
      {"uploads", uploads},
      {"bad-calls", bad_calls},
      {"wrong-view", wrong_view},
      {"late-changes", late_changes},
      {"draws", draws},
      {"draws-in-two-threads", draws_in_two_threads},
      {"threads", threads},
      {"forks", forks},
      {"is-terminated", is_terminated},
      {"exits-at-once", exits_at_once},
      {"starts-flat", starts_flat},
      {"filters", filters},
      {"large-mats", large_mats},
      {"many-large-mats", many_large_mats},
      {"forks-with-large-mats", forks_with_large_mats},
      {"has-own-allocator", has_own_allocator},
      {"outgrows-the-device", outgrows_the_device},
      {"inverts", [] { invert_on_mat(20); }}};
  scenes.at(arguments[1])();
  std::cout << "done\n";
}
