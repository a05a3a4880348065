#include "pipeline/catalogue/declare.hpp"
#ifndef TAPIBENCH_DECLARE_ONLY
#if CV_VERSION_MAJOR >= 5
#include <opencv2/features.hpp>
#else
#include <opencv2/features2d.hpp>
#endif
#endif

namespace tapibench::ops {

std::vector<Op> features2d_ops() {
  static const EnumSet rings{{TAPIBENCH_MODULE_ENUM(cv::FastFeatureDetector, TYPE_5_8, 0),
                              TAPIBENCH_MODULE_ENUM(cv::FastFeatureDetector, TYPE_7_12, 1),
                              TAPIBENCH_MODULE_ENUM(cv::FastFeatureDetector, TYPE_9_16, 2)},
                             {},
                             "FastFeatureDetector"};
  static const EnumSet scores{
      {TAPIBENCH_MODULE_ENUM(cv::ORB, HARRIS_SCORE, 0), TAPIBENCH_MODULE_ENUM(cv::ORB, FAST_SCORE, 1)},
      {},
      "ORB"};
  constexpr double kMostNeighbours = 10000;
  // ORB keeps the strongest of each level, so rounding changes which of the weakest are in.
  constexpr Tolerance kStrongest = all_but(0.05, in_pixels(1));
  const Param distance = norm_type("normType").taking([](auto& norm) {
    return norm.value > cv::NORM_INF && norm.value < cv::NORM_RELATIVE;
  });
  return {
      Op("FAST", "Finds corners, as key points.")
          .with({integer("threshold", "10").within(0, 255),
                 flag("nonmaxSuppression", "true"),
                 {"type", rings, "TYPE_9_16"}})
          .is(TAPIBENCH_FUNCTION(void, FAST,
                                 (InputArray image, std::vector<KeyPoint> & keypoints, int threshold,
                                  bool nonmaxSuppression, cv::FastFeatureDetector::DetectorType type))),
      Op("ORB", "Finds key points, and describes each in 256 bits.")
          .with({integer("nfeatures", "500").within(0),
                 real("scaleFactor", "1.2").within(1.001, 16),
                 integer("nlevels", "8").within(1, 64),
                 integer("edgeThreshold", "31").within(0, 1024),
                 integer("firstLevel", "0").within(0, 8),
                 integer("WTA_K", "2").within(2, 4),
                 {"scoreType", scores, "HARRIS_SCORE"},
                 integer("patchSize", "31").within(2, 255),
                 integer("fastThreshold", "20").within(0, 255),
                 mask(),
                 flag("useProvidedKeypoints").constant()})
          .yielding("descriptors", Yields::kDescriptors)
          .within(kStrongest)
          .is(TAPIBENCH_FACTORY(
              ORB, cv::ORB::create,
              (int nfeatures, float scaleFactor, int nlevels, int edgeThreshold, int firstLevel, int WTA_K,
               cv::ORB::ScoreType scoreType, int patchSize, int fastThreshold)))
          .is(TAPIBENCH_SETTER(ORB, setMaxFeatures, (int nfeatures)))
          .is(TAPIBENCH_SETTER(ORB, setNLevels, (int nlevels)))
          .is(TAPIBENCH_SETTER(ORB, setEdgeThreshold, (int edgeThreshold)))
          .is(TAPIBENCH_SETTER(ORB, setFirstLevel, (int firstLevel)))
          .is(TAPIBENCH_SETTER(ORB, setWTA_K, (int WTA_K)))
          .is(TAPIBENCH_SETTER(ORB, setPatchSize, (int patchSize)))
          .is(TAPIBENCH_SETTER(ORB, setFastThreshold, (int fastThreshold)))
          .is(TAPIBENCH_METHOD(ORB, detectAndCompute,
                               (InputArray image, InputArray mask, std::vector<KeyPoint> & keypoints,
                                OutputArray descriptors, bool useProvidedKeypoints))),
      Op("BFMatcher", "Finds the nearest train descriptor for each query descriptor.")
          .skipping_empty()
          .with({distance, flag("crossCheck"), mask()})
          .within(kLongSum)
          .is(TAPIBENCH_FACTORY(BFMatcher, cv::BFMatcher::create, (int normType, bool crossCheck)))
          .is(TAPIBENCH_UNWATCHED(TAPIBENCH_METHOD(BFMatcher, match,
                                                   (InputArray queryDescriptors, InputArray trainDescriptors,
                                                    std::vector<DMatch> & matches, InputArray mask)))),
      Op("knnMatch", "Finds the k nearest train descriptors for each query descriptor, with a BFMatcher.")
          .skipping_empty()
          .with({distance, flag("crossCheck"), integer("k", "2").within(1, kMostNeighbours).fixed(), mask(),
                 flag("compactResult")})
          .within(kLongSum)
          .is(TAPIBENCH_FACTORY(BFMatcher, cv::BFMatcher::create, (int normType, bool crossCheck)))
          .is(TAPIBENCH_UNWATCHED(
              TAPIBENCH_METHOD(BFMatcher, knnMatch,
                               (InputArray queryDescriptors, InputArray trainDescriptors,
                                Neighbours & matches, int k, InputArray mask, bool compactResult)))),
  };
}

}  // namespace tapibench::ops
