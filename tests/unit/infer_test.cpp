// Holds each rule's shapes and refusals to OpenCV, on many types and sizes.
#include "compiler/infer.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <deque>

#include "parse_all.hpp"
#include "pipeline/ops/call.hpp"
#include "pipeline/ops/helpers.hpp"

namespace tapibench::compiler {
namespace {

/// A stage reads the inputs a, b and m. b takes each type and size in turn, and m is a mask of a's size.
const std::vector<std::string>& stages() {
  static const std::vector<std::string> all = {
      "add, in: [a, b]",
      "add, in: [a, b], dtype: 32F, mask: m",
      "subtract, in: [7, a]",
      "absdiff, in: [a, b]",
      "multiply, in: [a, b], dtype: 16S",
      "divide, in: [a, 3]",
      "addWeighted, in: [a, b], alpha: 1, beta: 1",
      "min, in: [a, b]",
      "max, in: [a, 4]",
      "bitwise_and, in: [a, b]",
      "bitwise_or, in: [a, a], mask: b",
      "bitwise_xor, in: [a, 1]",
      "bitwise_not, mask: b",
      "compare, in: [a, b], cmpop: LT",
      "compare, in: [a, 3], cmpop: EQ",
      "inRange, in: [a, b, b]",
      "inRange, in: [a, 1, 9]",
      "inRange, in: [a, b, 9]",
      "pow, power: 2",
      "pow, power: 0.3",
      "sqrt",
      "magnitude, in: [a, b]",
      "accumulateWeighted, alpha: 0.5, out: b",
      "threshold, thresh: 1, maxval: 9, type: BINARY",
      "threshold, thresh: 1, maxval: 9, type: BINARY|OTSU, out: [c, level]",
      "threshold, thresh: 1, maxval: 9, type: BINARY|TRIANGLE",
      "LUT, in: [a, b]",
      "convertTo, rtype: 16U",
      "convertTo",
      "convertScaleAbs",
      "copyTo, mask: b",
      "clone",
      "setTo, in: [a, 3], mask: b",
      "extractChannel, coi: 2",
      "split",
      "split, out: [c, d, e]",
      "merge, in: [a, b]",
      "cvtColor, code: BGR2GRAY",
      "cvtColor, code: BGR2RGBA",
      "cvtColor, code: BGRA2BGR",
      "cvtColor, code: GRAY2BGR, dstCn: 4",
      "cvtColor, code: GRAY2BGR, dstCn: 2",
      "cvtColor, code: BGR2HSV",
      "cvtColor, code: HSV2BGR",
      "cvtColor, code: BGR2YUV",
      "cvtColor, code: YCrCb2RGB",
      "cvtColor, code: YUV2BGRA_NV12",
      "cvtColor, code: YUV2GRAY_420",
      "cvtColor, code: YUV2GRAY_UYVY",
      "cvtColor, code: YUV2RGB_YUYV",
      "cvtColor, code: BayerGR2BGRA",
      "cvtColorTwoPlane, in: [a, b], code: YUV2BGR_NV21",
      "flip, flipCode: 1",
      "rotate, rotateCode: 90_CLOCKWISE",
      "transpose",
      "roi, rect: [2, 1, 6, 5]",
      "copyMakeBorder, top: 1, bottom: 0, left: 5, right: 2, borderType: WRAP",
      "pyrDown",
      "pyrDown, dstsize: 4x3",
      "pyrDown, borderType: CONSTANT",
      "pyrUp",
      "pyrUp, dstsize: 15x11",
      "pyrUp, borderType: REPLICATE",
      "resize, dsize: 5x9",
      "resize, fx: 0.3, fy: 2.5",
      "resize",
      "warpAffine, M: [[1, 0, 1], [0, 1, 0]], dsize: 3x4",
      "warpAffine, M: b",
      "warpPerspective, M: [[1, 0, 1], [0, 1, 0]]",
      "warpPerspective, M: [[1, 0, 1], [0, 1, 0], [0, 0, 1]]",
      "remap, in: [a, b]",
      "remap, in: [a, b, b]",
      "GaussianBlur, ksize: 5",
      "GaussianBlur, ksize: 0",
      "GaussianBlur, ksize: 0, sigmaX: 1",
      "blur, ksize: 3",
      "blur, ksize: 3, anchor: [3, 0]",
      "boxFilter, ksize: 2, ddepth: 32F",
      "boxFilter, ksize: 2, ddepth: 8U",
      "boxFilter, ksize: 2, ddepth: 16S",
      "Sobel, dx: 1, dy: 1, ddepth: 16S",
      "Sobel, dx: 1, dy: 0, ddepth: 8U",
      "Sobel, dx: 3, dy: 0",
      "Sobel, dx: 0, dy: 0",
      "Sobel, dx: 2, dy: 0, ksize: 1",
      "Scharr, dx: 1, dy: 1",
      "Scharr, dx: 0, dy: 1, ddepth: 16U",
      "Laplacian, ddepth: 16S",
      "Laplacian, ddepth: 8U",
      "Laplacian, ksize: 5, ddepth: 16U",
      "filter2D, kernel: [[1, 2]], ddepth: 16U",
      "filter2D, kernel: [[1, 2]], ddepth: 32F",
      "sepFilter2D, kernelX: [[1, 2]], kernelY: [[3]], ddepth: 16S",
      "sepFilter2D, kernelX: [[1, 2], [3, 4]], kernelY: [[3]]",
      "erode",
      "dilate, kernel: 5x3, anchor: [1, 4]",
      "morphologyEx, operation: HITMISS",
      "morphologyEx, operation: TOPHAT",
      "medianBlur, ksize: 3",
      "medianBlur, ksize: 7",
      "adaptiveThreshold, maxValue: 9, adaptiveMethod: MEAN_C, thresholdType: BINARY, blockSize: 3, C: 0",
      "Canny, threshold1: 1, threshold2: 2",
      "equalizeHist",
      "calcHist, mask: b",
      "calcHist, channels: [0, 2], histSize: [4, 5], ranges: [0, 9, 0, 9]",
      "scaleAdd, in: [a, b], alpha: 2",
      "blendLinear, in: [a, a, b, b]",
      "accumulate, out: b",
      "accumulateSquare, out: b, mask: m",
      "accumulateProduct, in: [a, a], out: b",
      "transform, m: [[1, 2, 3], [4, 5, 6]]",
      "exp",
      "log",
      "phase, in: [a, b]",
      "cartToPolar, in: [a, b]",
      "polarToCart, in: [a, b]",
      "hconcat, in: [a, b]",
      "vconcat, in: [a, b, a]",
      "repeat, ny: 2, nx: 3",
      "insertChannel, coi: 1, out: b",
      "mixChannels, in: [a, b], fromTo: [3, 1]",
      "mixChannels, fromTo: [1, 2], out: b",
      "paste, in: b, corner: [2, 1], out: a",
      "ufunc, in: [a, b], function: BITWISE_XOR",
      "ufunc, in: [a, b], function: LESS",
      "ufunc, function: SQRT",
      "ufunc, function: ADD",
      "astype, ddepth: 32S",
      "where, in: [a, b, b]",
      "full, size: 3x2, ddepth: 16S, value: 1",
      "slice, start: [-2, 4], step: [-3, 0], count: 0x9",
      "slice, start: [1, 0], step: [2, 1], count: 4x0",
      "setSlice, in: [a, b], start: [1, -1], step: [2, -2]",
      "blobFromImage, size: 4x5, crop: true",
      "blobFromImages, in: [a, b], ddepth: 8U",
      "cvtColor, code: BGR2HLS",
      "cvtColor, code: Lab2BGR, dstCn: 4",
      "cvtColor, code: RGB2Lab",
      "cvtColor, code: BGR2YUV_I420",
      "cvtColor, code: YUV2RGBA_YV12",
      "demosaicing, code: BayerRG2BGR",
      "applyColorMap, colormap: JET",
      "resize, dsize: 5x9, interpolation: NEAREST_EXACT",
      "buildPyramid, maxlevel: 2, out: [c, d]",
      "bilateralFilter, d: 3, sigmaColor: 9, sigmaSpace: 1",
      "CLAHE",
      "calcBackProject, in: [a, b], channels: [0, 1], ranges: [0, 9, 0, 9]",
      "integral",
      "moments",
      "norm, in: [a, b], normType: L1",
      "norm, mask: b",
      "minMaxIdx, mask: m",
      "sum",
      "mean, mask: b",
      "meanBySum",
      "meanStdDev",
      "meanStdDev, out: [c, d]",
      "countNonZero",
      "minMaxLoc",
      "minMaxLoc, mask: m",
      "normalize, norm_type: MINMAX, mask: m",
      "normalize, dtype: 32F, mask: b"};
  return all;
}

class OneCall {
 public:
  OneCall(const spec::Case& pipeline, std::vector<cv::Mat> inputs)
      : stage_(pipeline.stages[0]), images_(std::move(inputs)) {
    images_.resize(pipeline.buffers.size());
  }

  Inference inferred() const {
    Graph graph;
    for (const cv::Mat& image : images_) graph.values.push_back({"", {image.size(), image.type()}});
    const auto argument = [&](const ops::Value& value) {
      Argument made{value.buffer >= 0 ? graph.whole(value.buffer) : View{}, {}, value.rows};
      for (const double number : value.numbers) made.numbers.push_back(float64(number));
      return made;
    };
    Call call{stage_.name, stage_.op};
    for (const ops::Value& value : stage_.operands) call.operands.push_back(argument(value));
    for (const ops::Value& value : stage_.values) call.parameters.push_back(argument(value));
    for (const int buffer : stage_.results)
      call.results.push_back({{}, images_[buffer].empty() ? View{} : graph.whole(buffer)});
    call.has_spare_results = stage_.spare_results;
    return infer(graph, call);
  }

  /// Nothing if OpenCV refuses.
  std::optional<std::vector<cv::Mat>> on_mat() {
    std::deque<cv::Mat> literals;
    std::deque<cv::Scalar> scalars;
    ops::Call call(*stage_.op, stage_.values);
    for (const ops::Value& value : stage_.operands) {
      call.operands.push_back(
          value.buffer >= 0
              ? ops::Slot{&images_[value.buffer]}
              : ops::Slot{nullptr, nullptr, &scalars.emplace_back(ops::helpers::scalar_of(value.numbers))});
    }
    for (size_t i = 0; i < stage_.values.size(); ++i) {
      const ops::Value& value = stage_.values[i];
      if (stage_.op->params[i].is_array() && !value.is_none())
        call.arrays[i] = {value.buffer >= 0
                              ? &images_[value.buffer]
                              : &literals.emplace_back(ops::literal(stage_.op->params[i], value))};
    }
    for (const int buffer : stage_.results) call.results.push_back({&images_[buffer]});
    call.spare_results = stage_.spare_results;
    try {
      call.run();
    } catch (const std::exception&) {
      return std::nullopt;
    }
    std::vector<cv::Mat> results;
    for (const int buffer : stage_.results) results.push_back(images_[buffer]);
    return results;
  }

 private:
  const spec::Stage& stage_;
  std::vector<cv::Mat> images_;  ///< By buffer.
};

/// What is wrong with the inference; nothing if it is right, or claims nothing.
std::string fault_of(const Inference& inference, const std::optional<std::vector<cv::Mat>>& results) {
  if (inference.verdict == Inference::Verdict::kRefused && results) return "OpenCV takes " + inference.why;
  if (inference.verdict != Inference::Verdict::kKnown) return "";
  if (!results) return "OpenCV refuses it";
  if (!inference.requirements.empty()) return "it leaves open " + inference.requirements[0].message;
  for (size_t i = 0; i < results->size(); ++i) {
    const cv::Mat& result = (*results)[i];
    const bool is_right = i < inference.shapes.size() ? inference.shapes[i].size.typical() == result.size() &&
                                                            inference.shapes[i].type == result.type()
                                                      : result.empty();
    if (!is_right) return "OpenCV gives " + ops::shape_of(result);
  }
  return "";
}

/// The build for Windows has no dnn module.
bool has_its_module(const ops::Op& op) {
  try {
    ops::runnable(op);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

TEST(Inference, AgreesWithOpenCvOnShapesAndRefusals) {
  std::vector<int> types;
  for (const int depth : {CV_8U, CV_16U, CV_16S, CV_32F}) {
    for (int channels = 1; channels <= 4; ++channels) types.push_back(CV_MAKETYPE(depth, channels));
  }
  // The second of each pair is b's. An image of up to four elements would count as a Scalar.
  const std::vector<std::pair<cv::Size, cv::Size>> sizes = {
      {{8, 6}, {8, 6}}, {{7, 5}, {7, 5}}, {{8, 6}, {4, 3}}, {{9, 6}, {256, 1}}, {{5, 1}, {3, 2}}};
  std::set<std::string> known_ops;
  for (const std::string& stage : stages()) {
    const spec::Case pipeline =
        parse_all("inputs: {a: &i {fill: 1, size: 1x1, type: 8UC1}, b: *i, m: *i}\nstages: [{op: " + stage +
                  "}]")
            .at(0);
    const bool can_run = has_its_module(*pipeline.stages[0].op);
    const std::vector<int> reads = pipeline.stages[0].reads();
    const bool reads_b = std::count(reads.begin(), reads.end(), 1) > 0;
    std::string first_fault;
    for (const auto& [size, other_size] : sizes) {
      for (const int type : types) {
        for (const int other :
             reads_b ? std::set{type, CV_8UC1, CV_8UC2, CV_16SC2, CV_32FC1, CV_32FC(CV_MAT_CN(type))}
                     : std::set{type}) {
          OneCall call(pipeline, {cv::Mat::ones(size, type), cv::Mat::ones(other_size, other),
                                  cv::Mat::ones(size, CV_8U)});
          const Inference inference = call.inferred();
          if (inference.verdict != Inference::Verdict::kUnknown)
            known_ops.insert(pipeline.stages[0].op->name);
          // Other releases take more, or less. For those the trial on Mat has the last word. OpenCV 5.0 even
          // overruns its buffers in some calls that 4.6 refuses, such as a root of integers.
          constexpr bool kIsReference = CV_VERSION_MAJOR == 4 && CV_VERSION_MINOR == 6;
          const bool is_tried = inference.verdict == Inference::Verdict::kKnown ||
                                (kIsReference && inference.verdict == Inference::Verdict::kRefused);
          const std::string fault = is_tried && can_run ? fault_of(inference, call.on_mat()) : "";
          const bool counts = kIsReference || fault.find("gives") != std::string::npos;
          if (counts && !fault.empty() && first_fault.empty())
            first_fault =
                fmt::format("{}x{} {} and {}x{} {}: {}", size.width, size.height, ops::type_name(type),
                            other_size.width, other_size.height, ops::type_name(other), fault);
        }
      }
    }
    EXPECT_EQ(first_fault, "") << stage;
  }
  for (const ops::Op& op : ops::catalogue())
    EXPECT_TRUE(!has_rule(op.name) || known_ops.count(op.name) != 0) << op.name;
}

}  // namespace
}  // namespace tapibench::compiler
