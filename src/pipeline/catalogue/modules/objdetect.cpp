#include "pipeline/catalogue/declare.hpp"
#ifndef TAPIBENCH_DECLARE_ONLY
#if CV_VERSION_MAJOR >= 5
#include <opencv2/xobjdetect.hpp>
#else
#include <opencv2/objdetect.hpp>
#endif
#endif

namespace tapibench::ops {

std::vector<Op> objdetect_ops() {
  static const EnumSet searches{{{"0", 0}},
                                {TAPIBENCH_MODULE_ENUM(cv, CASCADE_DO_CANNY_PRUNING, 1),
                                 TAPIBENCH_MODULE_ENUM(cv, CASCADE_SCALE_IMAGE, 2),
                                 TAPIBENCH_MODULE_ENUM(cv, CASCADE_FIND_BIGGEST_OBJECT, 4),
                                 TAPIBENCH_MODULE_ENUM(cv, CASCADE_DO_ROUGH_SEARCH, 8)}};
  // A detection is the mean of a cluster of windows. Half is the overlap at which PASCAL VOC counts two boxes
  // as one object.
  Tolerance same_objects;
  same_objects.overlap = 0.5;
  return {
      Op("CascadeClassifier", "Finds objects, such as faces, with a Haar or LBP cascade.")
          .with({{"filename", Kind::kFile},
                 real("scaleFactor", "1.1").within(1.001, 16),
                 integer("minNeighbors", "3").within(0),
                 {"flags", searches, "0"},
                 extent("minSize"),
                 extent("maxSize")})
          .within(same_objects)
          .is(TAPIBENCH_UNWATCHED(
              TAPIBENCH_FACTORY(CascadeClassifier, loaded<cv::CascadeClassifier>, (const String& filename))))
          .is(TAPIBENCH_UNWATCHED(
              TAPIBENCH_METHOD(CascadeClassifier, detectMultiScale,
                               (InputArray image, std::vector<Rect> & objects, double scaleFactor,
                                int minNeighbors, int flags, Size minSize, Size maxSize)))),
      Op("HOGDescriptor", "Finds people, with OpenCV's default detector of 64x128 pixels.")
          .with({real("hitThreshold", "0"), extent("winStride"), extent("padding").within(0, 1024),
                 real("scale", "1.05").within(1, 16), real("groupThreshold", "2").within(0),
                 flag("useMeanshiftGrouping")})
          .within(same_objects)
          .is(TAPIBENCH_UNWATCHED(TAPIBENCH_FACTORY(HOGDescriptor, people_detector<cv::HOGDescriptor>, ())))
          .is(TAPIBENCH_UNWATCHED(TAPIBENCH_METHOD(
              HOGDescriptor, detectMultiScale,
              (InputArray img, std::vector<Rect> & foundLocations, double hitThreshold, Size winStride,
               Size padding, double scale, double groupThreshold, bool useMeanshiftGrouping)))),
  };
}

}  // namespace tapibench::ops
