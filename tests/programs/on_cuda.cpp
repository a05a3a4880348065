// Uses classes that were exported for CUDA, with each kind of image and with streams. It gets its GpuMats'
// memory from the driver, since Debian's OpenCV has no CUDA.
#include <thread>

#include "cuda_canny.hpp"
#include "cuda_invert.hpp"
#include "cuda_letterbox.hpp"
#include "cuda_motion.hpp"
#include "expect.hpp"

namespace {

namespace cuda = CudaCanny_detail::tapibench::runtime::cuda;

/// Its rows have gaps, as a GpuMat's own do.
class DeviceImage {
 public:
  explicit DeviceImage(const cv::Mat& pixels, size_t gap_bytes = 32)
      : step_(pixels.cols * pixels.elemSize() + gap_bytes),
        memory_(step_ * pixels.rows, cuda::Side::kDevice),
        image(pixels.size(), pixels.type(), memory_.start(), step_) {
    cuda::Stream stream(cuda::Stream::Kind::kDefault);
    stream.copy(on_device(), rows_of(pixels), pixels.cols * pixels.elemSize(), pixels.rows);
    stream.finish();
  }

  /// In the order of a stream; by default that waits for no other.
  cv::Mat download(void* callers = nullptr) const {
    cv::Mat pixels(image.size(), image.type());
    cuda::Stream stream(cuda::Stream::Kind::kOwn);
    if (callers != nullptr) stream.use_callers_stream(callers);
    stream.copy(rows_of(pixels), on_device(), pixels.cols * pixels.elemSize(), pixels.rows);
    stream.finish();
    return pixels;
  }

 private:
  cuda::Rows on_device() const { return {memory_.start(), step_}; }
  static cuda::Rows rows_of(const cv::Mat& pixels) {
    return {reinterpret_cast<char*>(pixels.data), pixels.step[0]};
  }

  size_t step_;
  cuda::Memory memory_;

 public:
  cv::cuda::GpuMat image;
};

cv::Mat scene(int cols, int rows, int seed) {
  cv::Mat large;
  cv::resize(noise(cols / 8, rows / 8, CV_8UC3, seed), large, cv::Size(cols, rows));
  return large;
}

template <class Work>
bool throws_with(const std::string& words, Work work) {
  try {
    work();
  } catch (const cv::Exception& error) {
    return error.err.find(words) != std::string::npos;
  }
  return false;
}

void on_the_host() {
  static CudaCanny canny;  // It outlives the thread's own objects.
  cv::Mat edges, expected;
  cv::UMat as_umat;
  for (int seed = 0; seed < 4; ++seed) {
    const cv::Mat frame = scene(200, 136, seed)(cv::Rect(seed, 3, 160, 120));
    canny.reference(frame, expected);
    canny(frame, edges);
    EXPECT(cv::countNonZero(expected) > 0 && gap(edges, expected) == 0);
    canny(on_device(frame), as_umat);
    EXPECT(gap(as_umat, expected) == 0);
  }
  std::thread([&] {  // It has no context yet.
    canny(scene(160, 120, 9), edges);
    canny.reference(scene(160, 120, 9), expected);
    EXPECT(gap(edges, expected) == 0);
  })
      .join();
}

void on_the_device() {
  CudaCanny canny;
  cv::Mat expected;
  // Gaps of 5 bytes leave the rows unaligned.
  for (const size_t gap_bytes : {0, 32, 5, 32}) {
    const cv::Mat frame = scene(160, 120, static_cast<int>(gap_bytes));
    DeviceImage input(frame, gap_bytes);
    DeviceImage output(cv::Mat::ones(120, 160, CV_8U), gap_bytes);
    canny.reference(frame, expected);
    canny(input.image, output.image);
    EXPECT(gap(output.download(), expected) == 0);
  }
  DeviceImage input(scene(160, 120, 1));
  DeviceImage small(cv::Mat::ones(12, 16, CV_8U));
  EXPECT(throws_with("must be 160x120", [&] { canny(input.image, small.image); }));
  EXPECT(throws_with("plain call with a stream", [&] { canny.submit(input.image, expected); }));
  EXPECT(throws_with("reference is for frames on the host", [&] { canny.reference(input.image, expected); }));
  EXPECT(throws_with("reference is for frames on the host",
                     [&] { canny.reference(scene(160, 120, 1), small.image); }));
}

void in_callers_streams() {
  CudaCanny canny;
  cv::Mat expected;
  for (int round = 0; round < 3; ++round) {
    const cuda::Owned stream = cuda::create_stream();  // The last round's is gone.
    std::deque<DeviceImage> inputs, outputs;
    for (int i = 0; i < 4; ++i) {
      inputs.emplace_back(scene(160, 120, 4 * round + i));
      outputs.emplace_back(cv::Mat::ones(120, 160, CV_8U));
    }
    for (int i = 0; i < 4; ++i) canny(inputs[i].image, outputs[i].image, stream.get());
    for (int i = 0; i < 4; ++i) {
      canny.reference(scene(160, 120, 4 * round + i), expected);
      EXPECT(gap(outputs[i].download(stream.get()), expected) == 0);
    }
  }
}

/// Each call is on another stream, which is destroyed at once, so that the next may get its handle.
void from_stream_to_stream() {
  CudaInvert invert;
  cv::Mat expected = noise(64, 40, CV_8UC1, 1);
  DeviceImage even(expected);
  DeviceImage odd(expected);
  for (int turn = 0; turn < 6; ++turn) {
    const cuda::Owned stream = cuda::create_stream();
    invert((turn % 2 == 0 ? even : odd).image, (turn % 2 == 0 ? odd : even).image, stream.get());
    invert.reference(expected.clone(), expected);
  }
  cv::Mat result;
  invert(even.image, result);
  invert.reference(expected.clone(), expected);
  EXPECT(gap(result, expected) == 0);
}

void in_a_capture() {
  cuda::Status (*begin_capture)(cuda::Handle, int) = cuda::driver().find("cuStreamBeginCapture_v2");
  cuda::Status (*end_capture)(cuda::Handle, cuda::Handle*) = cuda::driver().find("cuStreamEndCapture");
  CudaInvert invert;
  DeviceImage image(noise(64, 40, CV_8UC1, 1));
  const cuda::Owned stream = cuda::create_stream();
  invert(image.image, image.image, stream.get());
  begin_capture(stream.get(), 0);
  EXPECT(throws_with("outside the capture", [&] { invert(image.image, image.image, stream.get()); }));
  cuda::Handle graph = nullptr;
  EXPECT(end_capture(stream.get(), &graph) == 0);
  cuda::driver().destroy_graph(graph);
}

/// Images that are carved from a buffer of bytes, where no parent has their type and step.
void in_an_arena() {
  CudaCanny canny;
  const cv::Mat frame = scene(160, 120, 1);
  const int frame_bytes = 160 * 120 * 3;
  const int edges_bytes = 160 * 120;
  const int start = 4;
  const cv::Range input(start, start + frame_bytes);
  const cv::Range output(input.end + 1, input.end + 1 + edges_bytes);
  cv::Mat expected = noise(output.end + 100, 1, CV_8UC1, 1), edges;
  frame.reshape(1, 1).copyTo(expected.colRange(input));
  DeviceImage arena(expected);
  canny.reference(frame, edges);
  edges.reshape(1, 1).copyTo(expected.colRange(output));
  canny(arena.image.colRange(input).reshape(3, 120), arena.image.colRange(output).reshape(1, 120));
  EXPECT(gap(arena.download(), expected) == 0);

  cv::Mat bytes = noise(160 * 3 + 16, 120, CV_8UC1, 2), converted;
  frame.reshape(1).copyTo(bytes.colRange(start, start + 160 * 3));
  cv::Mat_<float> floats;
  canny(DeviceImage(bytes).image.colRange(start, start + 160 * 3).reshape(3), floats);
  edges.convertTo(converted, CV_32F);
  EXPECT(gap(floats, converted) == 0);
}

/// Its filter reads a ROI's parent, and its output may overlap its input.
void in_parts_and_in_place() {
  CudaInvert invert;
  const cv::Mat whole = noise(96, 64, CV_8UC1, 1);
  for (const cv::Rect& written :
       {cv::Rect(16, 8, 64, 40), cv::Rect(19, 9, 64, 40), cv::Rect(0, 24, 64, 40)}) {
    const cv::Rect read(16, 8, 64, 40);
    cv::Mat expected = whole.clone(), result;
    invert.reference(whole(read), result);
    result.copyTo(expected(written));
    DeviceImage image(whole);
    invert(image.image(read), image.image(written));
    EXPECT(gap(image.download(), expected) == 0);
  }
}

void at_any_size() {
  CudaLetterbox letterbox;
  cv::Mat expected;
  for (const cv::Size& size :
       {cv::Size(160, 120), cv::Size(97, 203), cv::Size(320, 88), cv::Size(160, 120)}) {
    const cv::Mat frame = scene(size.width, size.height, 1);
    letterbox.reference(frame, expected);
    DeviceImage tensor(cv::Mat::zeros(expected.size(), expected.type()), 0);
    letterbox(frame, tensor.image);
    EXPECT(gap(tensor.download(), expected) == 0);
  }
}

void in_flight() {
  CudaCanny canny;
  std::vector<cv::Mat> frames, edges;
  std::vector<CudaCanny::Job> jobs;
  for (int i = 0; i < 9; ++i) {
    frames.push_back(i % 3 == 0 ? cv::Mat(120, 160, CV_8UC3)
                                : CudaCanny::allocate(cv::Size(160, 120), CV_8UC3));
    edges.push_back(CudaCanny::allocate(cv::Size(160, 120), CV_8UC1));
    scene(160, 120, i).copyTo(frames.back());
  }
  for (int i = 0; i < 8; ++i) jobs.push_back(canny.submit(frames[i], edges[i]));
  canny(frames[8], edges[8]);
  cv::Mat expected;
  for (int i = 0; i < 9; ++i) {
    if (i < 8) jobs[i].wait();
    canny.reference(frames[i], expected);
    EXPECT(gap(edges[i], expected) == 0);
  }
}

void with_a_state() {
  CudaMotion motion;
  for (int i = 0; i < 6; ++i) {
    const cv::Mat frame = scene(160, 120, i / 2);
    int count = -1, expected_count = 0;
    motion(DeviceImage(frame).image, count);
    motion.reference(frame, expected_count);
    EXPECT(count == expected_count && count > 0);
  }
}

}  // namespace

int main() {
  if (!CudaCanny::available()) {
    cv::Mat edges;
    EXPECT(throws_with("call reference()", [&] { CudaCanny()(scene(160, 120, 0), edges); }));
    EXPECT(!CudaCanny::allocate(cv::Size(8, 8), CV_8U).empty());
    std::cout << "no device\n";
    return 0;
  }
  on_the_host();
  on_the_device();
  in_callers_streams();
  from_stream_to_stream();
  in_a_capture();
  in_an_arena();
  in_parts_and_in_place();
  at_any_size();
  in_flight();
  with_a_state();
  std::cout << "done\n";
}
