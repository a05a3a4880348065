// ArrayFire, on its OpenCL back end. An image is planar, as its functions expect, with x as its first
// dimension.
#define CL_TARGET_OPENCL_VERSION 120
#include <af/opencl.h>
#include <arrayfire.h>

#include <opencv2/core/ocl.hpp>

#include "harness/peers/filters.hpp"

namespace tapibench::peer::arrayfire {
namespace {

using Ways = std::vector<Way>;

struct Array : Image {
  Array(cv::Size image_size, int image_type, af::dtype element)
      : Image(image_size, image_type), array(size.width, size.height, CV_MAT_CN(type), element) {}

  void upload(const cv::Mat& from) override {
    if (from.channels() == 1) return array.write(from.data, from.total() * from.elemSize());
    af::array packed(from.channels(), size.width, size.height, array.type());
    packed.write(from.data, packed.bytes());
    array = af::reorder(packed, 1, 2, 0);
    array.eval();
  }
  void download(cv::Mat& into) override {
    (into.channels() == 1 ? array : af::reorder(array, 2, 0, 1)).host(into.data);
  }

  af::array array;
};

af::array& array_of(Image* image) { return static_cast<Array*>(image)->array; }

/// `compute` takes the first input. ArrayFire only notes arithmetic until its result is needed, so each stage
/// asks for it.
template <class Compute>
Way way(const Call& call, const char* calls, const std::string& differences, Compute compute) {
  return {calls, differences, [compute, &in = array_of(call.inputs[0]), &out = array_of(call.outputs[0])] {
            out = compute(in).as(u8);
            out.eval();
          }};
}

bool is_grey(const Call& call) { return is_between(call, 1, CV_8UC1, CV_8UC1); }
af::array saturated(const af::array& values) { return af::clamp(values, 0.0, 255.0); }

Ways convert_colour(const Call& call) {
  const auto weights = grey_weights(call);
  if (!weights) return {};
  return {way(call, "one expression", "", [w = *weights](const af::array& in) {
    return (in.slice(0).as(s32) * w[0] + in.slice(1).as(s32) * w[1] + in.slice(2).as(s32) * w[2] +
            (1 << 14)) >>
           15;
  })};
}

Ways multiply(const Call& call) {
  if (!is_between(call, 2, CV_8UC1, CV_8UC1) || call.number("scale") != 1) return {};
  return {way(call, "one expression", "", [&other = array_of(call.inputs[1])](const af::array& in) {
    return af::min(in.as(s32) * other, 255.0);
  })};
}

Ways gaussian_blur(const Call& call) {
  constexpr size_t kMostTaps = 31;  // Of its separable convolution.
  const auto weights = gaussian_weights(call);
  if (!is_grey(call) || !weights || weights->size() > kMostTaps || weights->size() < 3) return {};
  const af::array taps(static_cast<dim_t>(weights->size()), weights->data());
  // On 8-bit pixels, version 3.10 gives another picture altogether.
  return {way(call, "af::convolve in floats", "has a border of zeros",
              [taps](const af::array& in) { return af::round(af::convolve(taps, taps, in.as(f32))); })};
}

Ways blur(const Call& call) {
  if (!is_grey(call) || !is_centred(call)) return {};
  const cv::Size box = call.size("ksize");
  const cv::Size size = call.inputs[0]->size;
  if (box.width >= size.width || box.height >= size.height) return {};
  const bool replicates = border_of(call) == cv::BORDER_REPLICATE;
  return {way(call, "af::pad, af::sat, one expression",
              replicates ? "" : "mirrors the border by a rule of its own", [=](const af::array& in) {
                const af::array table =
                    af::sat(af::pad(in, af::dim4(box.width / 2 + 1, box.height / 2 + 1, 0, 0),
                                    af::dim4((box.width - 1) / 2, (box.height - 1) / 2, 0, 0),
                                    replicates ? AF_PAD_CLAMP_TO_EDGE : AF_PAD_SYM));
                const auto corner = [&](int x, int y) -> af::array {
                  return table(af::seq(x, x + size.width - 1), af::seq(y, y + size.height - 1));
                };
                return (corner(box.width, box.height) - corner(0, box.height) - corner(box.width, 0) +
                        corner(0, 0) + box.area() / 2) /
                       box.area();
              })};
}

Ways sobel(const Call& call) {
  if (!is_grey(call) || !is_plain_sobel(call)) return {};
  const bool across = call.integer("dx") == 1;
  const cv::Matx33f flipped(1, 0, -1, 2, 0, -2, 1, 0, -1);
  const af::array weights(3, 3, (across ? flipped : flipped.t()).val);
  return {way(call, "af::sobel", border_of(call) == cv::BORDER_REFLECT_101 ? "" : "mirrors the border",
              [across](const af::array& in) {
                af::array along_x;
                af::array along_y;
                af::sobel(along_x, along_y, in);
                return saturated(across ? along_x : along_y);
              }),
          way(call, "af::convolve2", "has a border of zeros",
              [weights](const af::array& in) { return saturated(af::convolve2(in.as(f32), weights)); })};
}

Ways canny(const Call& call) {
  constexpr double kSteepest = 4 * 255;  // The 3x3 Sobel of a step from black to white.
  if (!is_grey(call) || call.integer("apertureSize") != 3) return {};
  // ArrayFire keeps what is at its low threshold, and OpenCV what is above. At 0, ArrayFire would keep all.
  const auto low =
      static_cast<float>((std::min(call.number("threshold1"), call.number("threshold2")) + 1) / kSteepest);
  const auto high =
      static_cast<float>(std::max(call.number("threshold1"), call.number("threshold2")) / kSteepest);
  return {way(call, "af::canny",
              "blurs first, and takes its thresholds as shares of the steepest edge, here of 1020",
              [=, is_l1 = call.integer("L2gradient") == 0](const af::array& in) {
                return af::canny(in, AF_CANNY_THRESHOLD_MANUAL, low, high, 3, is_l1).as(s32) * 255;
              })};
}

Ways reduction(const Call& call, const char* calls, const char* differences,
               double (*reduce)(const af::array&)) {
  if (!is_between(call, 1, CV_8UC1, -1)) return {};
  const auto result = std::make_shared<double>();
  return {{calls, differences, [=, &in = array_of(call.inputs[0])] { *result = reduce(in); },
           [result] { return cv::Scalar(*result); }}};
}

class ArrayFire : public Library {
 public:
  ArrayFire() { afcl::setDeviceId(static_cast<cl_device_id>(cv::ocl::Device::getDefault().ptr())); }

  std::unique_ptr<Image> make_image(cv::Size size, int type) override {
    const std::map<int, af::dtype> elements = {
        {CV_8U, u8}, {CV_16U, u16}, {CV_16S, s16}, {CV_32S, s32}, {CV_32F, f32}};
    const auto element = elements.find(CV_MAT_DEPTH(type));
    return element != elements.end() ? std::make_unique<Array>(size, type, element->second) : nullptr;
  }
  cv::Mat make_frame(cv::Size size, int type) override {
    return {size, type,
            pinned_
                .emplace_back(af::pinned(static_cast<size_t>(CV_ELEM_SIZE(type)) * size.area(), u8),
                              af::freePinned)
                .get()};
  }
  Ways ways(const Call& call) override {
    static const std::map<std::string, Ways (*)(const Call&)> rules = {
        {"cvtColor", convert_colour},
        {"multiply", multiply},
        {"GaussianBlur", gaussian_blur},
        {"blur", blur},
        {"Sobel", sobel},
        {"Canny", canny},
        {"mean",
         [](const Call& c) {
           return reduction(c, "af::mean", "computes in floats",
                            [](const af::array& in) { return af::mean<double>(in); });
         }},
        {"sum", [](const Call& c) {
           return reduction(c, "af::sum", "adds in 32 bits",
                            [](const af::array& in) { return af::sum<double>(in); });
         }}};
    const auto rule = rules.find(call.op);
    return rule != rules.end() ? rule->second(call) : Ways{};
  }
  void finish() override { af::sync(); }

 private:
  std::vector<std::shared_ptr<void>> pinned_;
};

}  // namespace
}  // namespace tapibench::peer::arrayfire

void tapibench_open_peer_1(std::unique_ptr<tapibench::peer::Library>& library) {
  library = std::make_unique<tapibench::peer::arrayfire::ArrayFire>();
}
