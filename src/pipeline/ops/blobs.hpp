#pragma once

// A network's input has four dimensions: images, channels, rows and columns. A pipeline holds it as an image
// of one channel, whose planes are stacked. Only an exported header that makes one has a copy of this.

#include <opencv2/dnn.hpp>
#include <vector>

#include "runtime/caller_values.hpp"

namespace tapibench {
namespace ops {
namespace helpers {

template <class Image>
void unstack_planes(Image& stack, int images, int channels) {
  if (stack.empty() || stack.dims != 2 || !stack.isContinuous() || stack.rows % (images * channels) != 0)
    return;
  const int sides[] = {images, channels, stack.rows / (images * channels), stack.cols};
  stack = stack.reshape(0, 4, sides);
}

// Only the header changes, in both of these. The pixels stay where they are.
inline void stack_planes_of(cv::OutputArray blob) {
  if (blob.isUMat()) runtime::stack_planes(blob.getUMatRef());
  if (blob.isMat()) runtime::stack_planes(blob.getMatRef());
}
inline void unstack_planes_of(cv::OutputArray stack, int images, int channels) {
  if (stack.isUMat()) unstack_planes(stack.getUMatRef(), images, channels);
  if (stack.isMat()) unstack_planes(stack.getMatRef(), images, channels);
}

// While it lives, a caller's blob is a stack of planes.
class BlobOutput {
 public:
  BlobOutput(cv::OutputArray blob, int images, int channels)
      : blob_(blob), images_(images), channels_(channels) {
    stack_planes_of(blob_);
  }
  BlobOutput(const BlobOutput&) = delete;
  BlobOutput& operator=(const BlobOutput&) = delete;
  ~BlobOutput() { unstack_planes_of(blob_, images_, channels_); }

 private:
  cv::OutputArray blob_;
  int images_;
  int channels_;
};

inline void blob_from_images(cv::InputArrayOfArrays images, cv::OutputArray stack, double scalefactor,
                             cv::Size size, const cv::Scalar& mean, bool swapRB, bool crop, int ddepth) {
  // OpenCV 4.6 scales an image of floats in place, if that has the blob's size already.
  const int count = static_cast<int>(images.total());
  bool is_at_risk = false;
  for (int i = 0; i < count; ++i)
    is_at_risk =
        is_at_risk || (images.depth(i) == CV_32F && images.size(i) == (size.empty() ? images.size(0) : size));
  // The copies stay on their side, since OpenCV 4.10 throws for Mats with a blob on UMat.
  const bool are_umats = images.isUMatVector();
  std::vector<cv::Mat> mats(is_at_risk && !are_umats ? count : 0);
  std::vector<cv::UMat> umats(is_at_risk && are_umats ? count : 0);
  for (size_t i = 0; i < mats.size(); ++i) mats[i] = images.getMat(static_cast<int>(i)).clone();
  for (size_t i = 0; i < umats.size(); ++i) umats[i] = images.getUMat(static_cast<int>(i)).clone();
  const cv::_InputArray copies = are_umats ? cv::_InputArray(umats) : cv::_InputArray(mats);
  // In four dimensions, the last call's blob is used again.
  unstack_planes_of(stack, count, images.channels(0));
  cv::dnn::blobFromImages(is_at_risk ? copies : images, stack, scalefactor, size, mean, swapRB, crop, ddepth);
  stack_planes_of(stack);
}

}  // namespace helpers
}  // namespace ops
}  // namespace tapibench
