// Gives exported classes the images that real callers have: short-lived, borrowed from a Mat, or half filled.
#include <thread>

#include "../expect.hpp"
#include "brighter.hpp"
#include "brightest.hpp"
#include "masked.hpp"
#include "soft.hpp"

namespace {

constexpr int kCols = 160;
constexpr int kRows = 120;

cv::Mat frame(int seed) { return noise(kCols, kRows, CV_8U, seed); }

cv::Mat softened(const cv::Mat& image) {
  cv::Mat soft;
  cv::GaussianBlur(image.clone(), soft, {5, 5}, 0);
  return soft;
}

/// Makes the queue late, runs `work`, and meanwhile fills whatever buffers the pool has from another queue.
template <class Work>
void race_with_another_queue(Work work) {
  static const cv::UMat large(1500, 1500, CV_32F, cv::Scalar(1));
  static cv::UMat scratch;
  cv::ocl::OpenCLExecutionContext other = cv::ocl::OpenCLExecutionContext::getCurrent().cloneWithNewQueue();
  work([&] {
    for (int i = 0; i < 6; ++i) cv::exp(large, scratch);
  });
  std::thread([&] {
    other.bind();
    std::vector<cv::UMat> taken(8);
    for (cv::UMat& image : taken) cv::Mat(kRows, kCols, CV_8U, 7).copyTo(image);
    cv::ocl::finish();
  }).join();
}

void drop_an_input_after_the_call() {
  Soft soft;
  cv::UMat out;
  for (int i = 0; i < 4; ++i) {
    race_with_another_queue([&](const std::function<void()>& delay) {
      const cv::UMat in = on_device(frame(i));
      delay();
      soft(in, out);
    });
    EXPECT(gap(out, softened(frame(i))) == 0);
  }
}

void drop_the_object_after_the_call() {
  cv::UMat out;
  race_with_another_queue([&](const std::function<void()>& delay) {
    Soft soft;
    const cv::UMat in = on_device(frame(1));
    soft(frame(0), out);
    delay();
    soft(in, out);
  });
  EXPECT(gap(out, softened(frame(1))) == 0);
}

void borrow_a_mat() {
  // Elsewhere each getUMat has a copy of its own, and OpenCV writes both back.
  if (!cv::ocl::Device::getDefault().hostUnifiedMemory()) return;
  Soft soft;
  const cv::Mat shared = frame(1);
  {
    const cv::UMat read = shared.getUMat(cv::ACCESS_READ);
    cv::UMat written = shared.getUMat(cv::ACCESS_WRITE);
    soft(read, written);
  }
  EXPECT(gap(shared, softened(frame(1))) == 0);
}

void borrow_unaligned_memory() {
  Brighter brighter;
  std::vector<uchar> bytes((1 + sizeof(float)) * kCols * kRows + 64);
  for (const int offset : {4, 8, 12}) {
    uchar* const start = cv::alignPtr(bytes.data(), 16) + offset;
    const cv::Mat in(kRows, kCols, CV_8U, start);
    const cv::Mat out(kRows, kCols, CV_32F, start + in.total());
    frame(offset).copyTo(in);
    brighter(in.getUMat(cv::ACCESS_READ), out.getUMat(cv::ACCESS_WRITE));
    EXPECT(gap(out, cv::Mat_<float>(in) + 9) == 0);
  }
}

void copy_under_a_mask() {
  Masked masked;
  const cv::Mat mask = frame(2) > 128;
  cv::Mat expected = frame(3);
  frame(1).copyTo(expected, mask);
  cv::Mat on_host = frame(3);
  cv::Mat by_reference = frame(3);
  cv::UMat resident = on_device(frame(3));
  masked(frame(1), mask, on_host);
  masked(on_device(frame(1)), on_device(mask), resident);
  masked.reference(frame(1), mask, by_reference);
  EXPECT(gap(on_host, expected) == 0 && gap(resident, expected) == 0 && gap(by_reference, expected) == 0);

  cv::Mat fresh;
  cv::UMat fresh_on_device;
  cv::Mat on_black;
  frame(4).copyTo(on_black, ~mask);
  masked(frame(4), ~mask, fresh);
  masked(frame(4), ~mask, fresh_on_device);
  EXPECT(gap(fresh, on_black) == 0 && gap(fresh_on_device, on_black) == 0);
}

void start_a_state() {
  cv::Mat start(kRows, kCols, CV_8U);  // As in the pipeline's file.
  for (int i = 0; i < kRows * kCols; ++i) start.data[i] = static_cast<uchar>(i % 251);
  cv::Mat out;
  cv::Mat by_reference;
  Brightest from_the_file;
  from_the_file(frame(1), out);
  from_the_file.reference(frame(1), by_reference);
  EXPECT(gap(out, cv::max(start, frame(1))) == 0 && gap(out, by_reference) == 0);
  Brightest given(frame(2));
  given(frame(1), out);
  EXPECT(gap(out, cv::max(frame(2), frame(1))) == 0);
}

}  // namespace

int main() {
  drop_an_input_after_the_call();
  drop_the_object_after_the_call();
  borrow_a_mat();
  borrow_unaligned_memory();
  copy_under_a_mask();
  start_a_state();
  // Its destructor runs while the program ends.
  static Soft lasting;
  cv::UMat out;
  lasting(on_device(frame(0)), out);
  std::cout << "done\n";
}
