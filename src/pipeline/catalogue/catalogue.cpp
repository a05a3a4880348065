#include <algorithm>
#include <utility>

#include "core/base/text.hpp"
#include "pipeline/catalogue/declare.hpp"

namespace tapibench::ops {

const std::vector<Op>& catalogue() {
  static const std::vector<Op> all = [] {
    std::vector<Op> ops;
    const auto add = [&](const char* group, std::vector<Op> members, const char* module = "") {
      for (Op& op : members) {
        op.group = group;
        op.module = module;
        op.complete();
        ops.push_back(std::move(op));
      }
    };
    add("Colour and layout", layout_ops());
    add("Arithmetic", arithmetic_ops());
    add("Matrices", matrix_ops());
    add("Filters", filter_ops());
    add("Geometry", geometry_ops());
    add("Tones", tone_ops());
    add("Analysis", analysis_ops());
    add("Shapes", shape_ops());
    add("Drawing", drawing_ops());
    add("Statistics", statistics_ops());
    add("Set-up", setup_ops());
    add(kNumPyGroup, numpy_ops());
    add("Your own", {own_kernel_op()});
    add("Video", video_ops(), "video");
    add("Features", features2d_ops(), "features2d");
    add("Detectors", objdetect_ops(), "objdetect");
    add("Cameras", calib3d_ops(), "calib3d");
    add("Networks", dnn_ops(), "dnn");
    return ops;
  }();
  return all;
}

const Op* find_op(std::string_view name) {
  // Python writes fisheye.x and ORB_create where C++ has fisheye::x and ORB::create.
  const auto letters_of = [](std::string_view text) {
    std::string letters = lower(text);
    letters.erase(std::remove_if(letters.begin(), letters.end(),
                                 [](char c) { return c == ':' || c == '.' || c == '_'; }),
                  letters.end());
    return letters;
  };
  for (const Op& op : catalogue()) {
    if (same_name(op.name, name)) return &op;
  }
  const std::string wanted = letters_of(name);
  for (const Op& op : catalogue()) {
    const std::string own = letters_of(op.name);
    const bool is_class = !op.functions.empty() && op.functions[0].role == Function::Role::kFactory;
    if (op.name.find("::") != std::string::npos
            ? wanted == own
            : is_class && (wanted == "create" + own || wanted == own + "create" ||
                           "backgroundsubtractor" + wanted == own))
      return &op;
  }
  return nullptr;
}

std::vector<std::string> op_names() {
  std::vector<std::string> names;
  for (const Op& op : catalogue()) names.push_back(op.name);
  return names;
}

const std::vector<std::string>& functions_with_opencl() {
  // Each has CV_OCL_RUN in its body, or hands its UMats to one that has.
  static const Names names = split(
      "LUT PSNR absdiff add addWeighted bitwise_and bitwise_not bitwise_or bitwise_xor cartToPolar clone "
      "compare convertFp16 convertScaleAbs convertTo copyMakeBorder copyTo countNonZero dft divide dot exp "
      "extractChannel flip gemm idft inRange insertChannel log magnitude max meanStdDev merge min minMaxIdx "
      "minMaxLoc mixChannels mulSpectrums multiply norm normalize patchNaNs phase polarToCart pow reduce "
      "repeat rotate scaleAdd setIdentity setTo split sqrt subtract sum transpose CLAHE Canny GaussianBlur "
      "HoughLines HoughLinesP Laplacian Scharr Sobel accumulate accumulateProduct accumulateSquare "
      "accumulateWeighted bilateralFilter blendLinear blur boxFilter buildPyramid calcBackProject calcHist "
      "cornerHarris cornerMinEigenVal cvtColor dilate equalizeHist erode filter2D goodFeaturesToTrack "
      "integral matchTemplate medianBlur moments morphologyEx preCornerDetect pyrDown pyrUp remap resize "
      "sepFilter2D sqrBoxFilter threshold warpAffine warpPerspective warpPolar",
      ' ');
  return names;
}

}  // namespace tapibench::ops
