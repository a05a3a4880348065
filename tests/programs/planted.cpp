// A user's program with planted faults, and with what a profiler could break. Tests find a line by its
// comment.
//
//   tapibench-planted-program MODE [COUNT]
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <iostream>
#include <map>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>
#include <string>
#include <thread>
#include <type_traits>

namespace {

cv::Mat picture(int seed, int type = CV_8UC1) {
  cv::Mat image(96, 128, type);
  cv::RNG random(seed);
  for (size_t i = 0; i < image.total() * image.elemSize(); ++i)
    image.data[i] = static_cast<uchar>(random.next());
  return image;
}

void faults(int frames) {
  const cv::Ptr<cv::CLAHE> clahe = cv::createCLAHE();
  cv::UMat frame, median, even, blurred;
  cv::Mat host;
  for (int number = 0; number < frames; ++number) {
    picture(number).copyTo(frame);                                       // upload
    cv::medianBlur(frame, median, 7);                                    // fallback
    clahe->apply(median, even);                                          // method
    even.copyTo(host);                                                   // sync
    cv::blur(host, host, {3, 3});                                        // on Mat
    cv::pyrMeanShiftFiltering(picture(number, CV_8UC3), host, 1, 1, 0);  // not an op
    cv::blur(even, even, {5, 5});                                        // hazard
    cv::UMat fresh;
    cv::flip(even, fresh, 0);  // churn
    cv::ocl::finish();
  }
}

/// Set-up, a view, a mask, a call in place, an object, swapped buffers and a matrix expression.
template <class Image>
void chain(int frames) {
  Image empty, reference, frame, gray, before, moved, mask, even, kept;
  picture(-1).copyTo(empty);
  cv::GaussianBlur(empty, reference, {5, 5}, 0);
  const cv::Ptr<cv::CLAHE> clahe = cv::createCLAHE();
  clahe->setClipLimit(3);
  picture(-2).copyTo(before);
  picture(-3).copyTo(kept);
  for (int number = 0; number < frames; ++number) {
    if constexpr (std::is_same_v<Image, cv::Mat>) {
      frame = picture(number, CV_8UC3);
    } else {
      picture(number, CV_8UC3).copyTo(frame);
    }
    cv::cvtColor(frame, gray, cv::COLOR_BGR2GRAY);
    Image corner = gray(cv::Rect(8, 4, 32, 16));
    cv::bitwise_not(corner, corner);
    cv::absdiff(gray, before, moved);
    cv::compare(moved, reference, mask, cv::CMP_GT);
    cv::add(moved, cv::Scalar(9), moved);
    clahe->apply(moved, even);
    even.copyTo(kept, mask);
    const Image copy = kept.clone();
    std::cout << cv::sum(copy)[0] << "\n";
    cv::swap(gray, before);
  }
}

void own_loop(int frames) {
  cv::Mat smooth, edges, sum;
  for (int number = 0; number < frames; ++number) {
    cv::blur(picture(number), smooth, {3, 3});  // writer
    for (int x = 0; x < smooth.cols; ++x) smooth.at<uchar>(5, x) = 0;
    cv::Canny(smooth, edges, 40, 90);  // reader
    if (number % 4 == 2) cv::dilate(edges, edges, cv::Mat());
    sum = edges + smooth;
  }
}

void expressions(int frames) {
  cv::Mat real, out;
  for (int number = 0; number < frames; ++number) {
    const cv::Mat frame = picture(number);
    const cv::Mat turned = frame.t();
    cv::Mat other = 255 - frame;
    out = cv::abs(frame - other);
    out = (out > 40) & ~(frame == other);
    out |= frame;
    out = frame * 0.5 + out * 0.25 + 3;
    out = cv::max(out, other) + cv::min(frame, 90);
    out = out.mul(frame, 1.0 / 255) / 2;
    out += cv::Mat::ones(frame.size(), frame.type());
    other = cv::Scalar(7);
    out -= other;
    out.convertTo(real, CV_32F);
    real = 1 / (real + 1);
    real = real * real.t();
    real *= 2;
    double most = 0;
    cv::minMaxLoc(real, nullptr, &most);
    cv::threshold(real, real, most, 1, cv::THRESH_TRUNC);
  }
}

/// A setting comes from inside a call of OpenCV's, as a slider's does from inside waitKey.
void callback(int frames) {
  const cv::Ptr<cv::CLAHE> clahe = cv::createCLAHE();
  cv::Mat even;
  for (int number = 0; number < frames; ++number) {
    const cv::Mat frame = picture(number);
    if (number == 4) cv::parallel_for_({0, 1}, [&](const cv::Range& /*range*/) { clahe->setClipLimit(2); });
    clahe->apply(frame, even);
  }
}

void awkward(int frames) {
  cv::Mat out;
  try {
    cv::cvtColor(picture(0), out, cv::COLOR_BGR2GRAY);  // throws
  } catch (const cv::Exception& error) {
    std::cout << "caught " << error.code << std::endl;
  }
  if (::fork() == 0) {
    cv::flip(picture(1), out, 1);  // child
    ::_exit(3);
  }
  int status = 0;
  ::wait(&status);
  const auto work = [frames] {
    cv::Mat turned;
    for (int number = 0; number < frames; ++number) cv::transpose(picture(number), turned);  // threads
  };
  std::thread other(work);
  work();
  other.join();
  std::cout << "child " << WEXITSTATUS(status) << std::endl;
}

void lend(int frames) {
  const cv::Mat host = picture(0);
  cv::UMat out;
  for (int number = 0; number < frames; ++number) {
    const cv::UMat lent = host.getUMat(cv::ACCESS_READ);
    cv::flip(lent, out, 0);
    cv::ocl::finish();
  }
}

void mapping(int frames) {
  cv::UMat frame, out;
  for (int number = 0; number < frames; ++number) {
    picture(number).copyTo(frame);
    cv::flip(frame, out, 0);
    const cv::Mat mapped = out.getMat(cv::ACCESS_READ);
  }
}

void live_view(int frames) {
  cv::UMat frame, out;
  picture(0, CV_8UC3).copyTo(frame);
  for (int number = 0; number < frames; ++number) {
    const cv::Mat view = frame.getMat(cv::ACCESS_READ);
    cv::cvtColor(frame, out, cv::COLOR_BGR2GRAY);
  }
}

/// A small loop, and then the real work, in a new thread for each job.
void jobs(int count) {
  cv::Mat out;
  for (int number = 0; number < 4; ++number) cv::flip(picture(number), out, 0);
  const auto job = [&](int number) {
    cv::medianBlur(picture(number, CV_8UC3), out, 31);  // job
  };
  for (int number = 0; number < count; ++number) std::thread(job, number).join();
}

void crash(int frames) {
  cv::Mat out;
  for (int number = 0; number < frames; ++number) cv::flip(picture(number), out, 0);  // before the crash
  std::raise(SIGSEGV);
}

/// Prints the microseconds that the cheapest of calls takes.
void many(int calls) {
  const cv::Mat in = picture(0)(cv::Rect(0, 0, 4, 4));
  cv::Mat out;
  const auto start = std::chrono::steady_clock::now();
  for (int number = 0; number < calls; ++number) cv::bitwise_not(in, out);
  std::cout << std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
                   calls
            << "\n";
}

/// Prints the microseconds that a 720p frame takes.
template <class Image>
void frames_720p(int frames) {
  Image frame, gray, smooth, edges;
  cv::Mat camera, shown;
  cv::resize(picture(0, CV_8UC3), camera, {1280, 720});
  auto start = std::chrono::steady_clock::now();
  for (int number = -1; number < frames; ++number) {
    if (number == 0) start = std::chrono::steady_clock::now();
    camera.copyTo(frame);
    cv::cvtColor(frame, gray, cv::COLOR_BGR2GRAY);
    cv::GaussianBlur(gray, smooth, {5, 5}, 0);
    cv::Canny(smooth, edges, 40, 120);
    edges.copyTo(shown);
  }
  std::cout << std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
                   frames
            << "\n";
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(int)> modes = {{"faults", faults},
                                                      {"mat", chain<cv::Mat>},
                                                      {"umat", chain<cv::UMat>},
                                                      {"own-loop", own_loop},
                                                      {"awkward", awkward},
                                                      {"expressions", expressions},
                                                      {"callback", callback},
                                                      {"crash", crash},
                                                      {"lend", lend},
                                                      {"mapping", mapping},
                                                      {"many", many},
                                                      {"jobs", jobs},
                                                      {"live-view", live_view},
                                                      {"720p-mat", frames_720p<cv::Mat>},
                                                      {"720p-umat", frames_720p<cv::UMat>}};
  modes.at(argc > 1 ? argv[1] : "")(argc > 2 ? std::stoi(argv[2]) : 9);
}
