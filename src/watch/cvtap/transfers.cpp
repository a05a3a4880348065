// Wrappers of the calls that only copy or move data, or wait.
#include <opencv2/core/ocl.hpp>

#include "watch/cvtap/wrap.hpp"

using tapibench::cvtap::watch;

namespace cv {

// Any function asks this of an array that it is given. That shows what a call without a wrapper, such as
// imshow, reads and writes.
_InputArray::KindFlag _InputArray::kind() const {
  tapibench::cvtap::note_array(*this);
  return static_cast<KindFlag>(flags & KIND_MASK);
}

void Mat::copyTo(OutputArray dst) const {
  TAPIBENCH_FIND_REAL(void, (const Mat&, OutputArray));
  watch("Mat::copyTo", "this dst", real, *this, dst);
}

void UMat::copyTo(OutputArray dst) const {
  TAPIBENCH_FIND_REAL(void, (const UMat&, OutputArray));
  watch("UMat::copyTo", "this dst", real, *this, dst);
}

Mat UMat::getMat(AccessFlag flags) const {
  TAPIBENCH_FIND_REAL(Mat, (const UMat&, AccessFlag));
  return watch("UMat::getMat", "this flags", real, *this, flags);
}

UMat Mat::getUMat(AccessFlag flags, UMatUsageFlags usage) const {
  TAPIBENCH_FIND_REAL(UMat, (const Mat&, AccessFlag, UMatUsageFlags));
  return watch("Mat::getUMat", "this flags usageFlags", real, *this, flags, usage);
}

void ocl::finish() {
  TAPIBENCH_FIND_REAL(void, ());
  watch("ocl::finish", "", real);
}

// Before 4.5.2 these may be inline, and are then seen as copyTo.
#if CV_VERSION_MAJOR * 10000 + CV_VERSION_MINOR * 100 + CV_VERSION_REVISION >= 40502
Mat Mat::clone() const {
  TAPIBENCH_FIND_REAL(Mat, (const Mat&));
  return watch("Mat::clone", "this", real, *this);
}

UMat UMat::clone() const {
  TAPIBENCH_FIND_REAL(UMat, (const UMat&));
  return watch("UMat::clone", "this", real, *this);
}
#endif

}  // namespace cv
