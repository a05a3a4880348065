// A lane of one's own, with one op: a 3x3 blur in OpenCL. docs/peers.md says how to build and install it.
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>
#include <stdexcept>

#include "tapibench/lanes/peer.hpp"

namespace {

using namespace tapibench::peer;

constexpr const char* kSource = R"(
__kernel void mine(__global const uchar* src, __global uchar* dst, int rows, int cols) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x >= cols || y >= rows) return;
  int sum = 4;
  for (int i = 0; i < 9; ++i) sum += src[clamp(y + i / 3 - 1, 0, rows - 1) * cols + clamp(x + i % 3 - 1, 0, cols - 1)];
  dst[y * cols + x] = sum / 9;
})";

struct MyImage : Image {
  MyImage(cv::Size image_size, int image_type) : Image(image_size, image_type), pixels(size, type) {}
  void upload(const cv::Mat& from) override { from.copyTo(pixels); }
  void download(cv::Mat& into) override { pixels.copyTo(into); }
  cv::UMat pixels;
};

class Mine : public Library {
 public:
  std::unique_ptr<Image> make_image(cv::Size size, int type) override {
    return std::make_unique<MyImage>(size, type);
  }
  void finish() override { cv::ocl::finish(); }

  std::vector<Way> ways(const Call& call) override {
    if (call.op != "blur" || call.inputs[0]->type != CV_8UC1 || call.size("ksize") != cv::Size(3, 3))
      return {};
    const auto run = [this, in = static_cast<MyImage*>(call.inputs[0]),
                      out = static_cast<MyImage*>(call.outputs[0])] {
      size_t global[] = {static_cast<size_t>(in->size.width), static_cast<size_t>(in->size.height)};
      cv::ocl::Kernel kernel("mine", source_);
      kernel.args(cv::ocl::KernelArg::PtrReadOnly(in->pixels), cv::ocl::KernelArg::PtrWriteOnly(out->pixels),
                  in->size.height, in->size.width);
      if (!kernel.run(2, global, nullptr, false)) throw std::runtime_error("my kernel did not run");
    };
    const auto run_opencv = [in = static_cast<MyImage*>(call.inputs[0]),
                             out = static_cast<MyImage*>(call.outputs[0])] {
      cv::blur(in->pixels, out->pixels, {3, 3}, {-1, -1}, cv::BORDER_REPLICATE);
    };
    return {{"mine", "replicates the border", run}, {"cv::blur", "replicates the border", run_opencv}};
  }

 private:
  cv::ocl::ProgramSource source_{kSource};
};

}  // namespace

void tapibench_open_peer_1(std::unique_ptr<Library>& library) { library = std::make_unique<Mine>(); }
