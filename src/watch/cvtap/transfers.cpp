// Wrappers of the calls that are no ops, since they only move data or wait; and of the one class that has no
// factory.
#include <opencv2/core/ocl.hpp>
#ifdef TAPIBENCH_HAS_objdetect
#include <opencv2/objdetect.hpp>
#endif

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

#ifdef TAPIBENCH_HAS_objdetect
bool CascadeClassifier::load(const String& filename) {
  TAPIBENCH_FIND_REAL(bool, (void*, const String&));
  void* const object = this;
  return watch("CascadeClassifier::load", "this filename", real, object, filename);
}

void CascadeClassifier::detectMultiScale(InputArray image, std::vector<Rect>& objects, double scale,
                                         int neighbours, int flags, Size least, Size most) {
  TAPIBENCH_FIND_REAL(void, (void*, InputArray, std::vector<Rect>&, double, int, int, Size, Size));
  void* const object = this;
  watch("CascadeClassifier::detectMultiScale",
        "this image objects scaleFactor minNeighbors flags minSize maxSize", real, object, image, objects,
        scale, neighbours, flags, least, most);
}
#endif

}  // namespace cv
