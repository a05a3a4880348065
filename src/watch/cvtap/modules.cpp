// Wrappers of the optional modules' calls that no declaration can make: methods that are not virtual, and
// functions in a namespace whose name changes with each release.
#include <opencv2/core/version.hpp>
#ifdef TAPIBENCH_HAS_objdetect
#if CV_VERSION_MAJOR >= 5
#include <opencv2/xobjdetect.hpp>
#else
#include <opencv2/objdetect.hpp>
#endif
#endif
#ifdef TAPIBENCH_HAS_features2d
#if CV_VERSION_MAJOR >= 5
#include <opencv2/features.hpp>
#else
#include <opencv2/features2d.hpp>
#endif
#include <typeinfo>
#endif
#ifdef TAPIBENCH_HAS_dnn
#include <opencv2/dnn.hpp>
#endif

#include "watch/cvtap/wrap.hpp"

namespace cv {

using tapibench::cvtap::argument_of, tapibench::cvtap::watch, tapibench::cvtap::watch_as;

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

#ifdef TAPIBENCH_HAS_features2d
namespace {

/// Reads a BFMatcher's settings, which are protected. Programs often make one without its factory.
struct MatcherSettings : BFMatcher {
  static const BFMatcher* brute_force(const DescriptorMatcher& matcher) {
    const bool is_one = std::strcmp(typeid(matcher).name(), "N2cv9BFMatcherE") == 0;
    return is_one ? static_cast<const BFMatcher*>(&matcher) : nullptr;
  }
  static const int& norm_of(const BFMatcher& matcher) { return matcher.*&MatcherSettings::normType; }
  static const bool& cross_check_of(const BFMatcher& matcher) {
    return matcher.*&MatcherSettings::crossCheck;
  }
};

}  // namespace

void DescriptorMatcher::match(InputArray query, InputArray train, std::vector<DMatch>& matches,
                              InputArray mask) const {
  TAPIBENCH_FIND_REAL(void, (const void*, InputArray, InputArray, std::vector<DMatch>&, InputArray));
  const auto call = [&] { real(this, query, train, matches, mask); };
  const BFMatcher* const matcher = MatcherSettings::brute_force(*this);
  if (matcher == nullptr) return call();
  watch_as("BFMatcher::match", "queryDescriptors trainDescriptors matches mask normType crossCheck",
           std::array{argument_of(query), argument_of(train), argument_of(matches), argument_of(mask),
                      argument_of(MatcherSettings::norm_of(*matcher)),
                      argument_of(MatcherSettings::cross_check_of(*matcher))},
           call);
}

void DescriptorMatcher::knnMatch(InputArray query, InputArray train,
                                 std::vector<std::vector<DMatch>>& matches, int k, InputArray mask,
                                 bool compact) const {
  TAPIBENCH_FIND_REAL(
      void, (const void*, InputArray, InputArray, std::vector<std::vector<DMatch>>&, int, InputArray, bool));
  const auto call = [&] { real(this, query, train, matches, k, mask, compact); };
  const BFMatcher* const matcher = MatcherSettings::brute_force(*this);
  if (matcher == nullptr) return call();
  watch_as(
      "BFMatcher::knnMatch",
      "queryDescriptors trainDescriptors matches k mask compactResult normType crossCheck",
      std::array{argument_of(query), argument_of(train), argument_of(matches), argument_of(k),
                 argument_of(mask), argument_of(compact), argument_of(MatcherSettings::norm_of(*matcher)),
                 argument_of(MatcherSettings::cross_check_of(*matcher))},
      call);
}
#endif

#ifdef TAPIBENCH_HAS_dnn
#define BLOB_SETTINGS(SizeType) \
  double scale, SizeType size, const Scalar &mean, bool swap, bool crop, int depth
#define BLOB_SETTING_NAMES "scalefactor size mean swapRB crop ddepth"
#define WRAP_BLOB_MAKER(name, operand, SizeType)                                                             \
  void name(InputArray images, OutputArray blob, BLOB_SETTINGS(SizeType)) {                                  \
    TAPIBENCH_FIND_REAL(void, (InputArray, OutputArray, BLOB_SETTINGS(SizeType)));                           \
    watch("dnn::" #name, operand " blob " BLOB_SETTING_NAMES, real, images, blob, scale, size, mean, swap,   \
          crop, depth);                                                                                      \
  }                                                                                                          \
  Mat name(InputArray images, BLOB_SETTINGS(SizeType)) {                                                     \
    TAPIBENCH_FIND_REAL(Mat, (InputArray, BLOB_SETTINGS(SizeType)));                                         \
    return watch("dnn::" #name, operand " " BLOB_SETTING_NAMES, real, images, scale, size, mean, swap, crop, \
                 depth);                                                                                     \
  }
namespace dnn {
CV__DNN_INLINE_NS_BEGIN
WRAP_BLOB_MAKER(blobFromImage, "image", const Size&)
WRAP_BLOB_MAKER(blobFromImages, "images", Size)
CV__DNN_INLINE_NS_END
}  // namespace dnn
#endif

}  // namespace cv
