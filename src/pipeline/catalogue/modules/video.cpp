#include "pipeline/catalogue/declare.hpp"
#ifndef TAPIBENCH_DECLARE_ONLY
#include <opencv2/video.hpp>
#endif

namespace tapibench::ops {

std::vector<Op> video_ops() {
  constexpr int kInitialFlow = 4;
  static const EnumSet dense_flags{{{"0", 0}},
                                   {TAPIBENCH_MODULE_ENUM(cv, OPTFLOW_USE_INITIAL_FLOW, kInitialFlow),
                                    TAPIBENCH_MODULE_ENUM(cv, OPTFLOW_FARNEBACK_GAUSSIAN, 256)}};
  static const EnumSet sparse_flags{{{"0", 0}},
                                    {TAPIBENCH_MODULE_ENUM(cv, OPTFLOW_USE_INITIAL_FLOW, kInitialFlow),
                                     TAPIBENCH_MODULE_ENUM(cv, OPTFLOW_LK_GET_MIN_EIGENVALS, 8)}};
  static const EnumSet presets{{TAPIBENCH_MODULE_ENUM(cv::DISOpticalFlow, PRESET_ULTRAFAST, 0),
                                TAPIBENCH_MODULE_ENUM(cv::DISOpticalFlow, PRESET_FAST, 1),
                                TAPIBENCH_MODULE_ENUM(cv::DISOpticalFlow, PRESET_MEDIUM, 2)},
                               {},
                               "DISOpticalFlow"};
  // The KITTI benchmark calls a vector an outlier when it is 3 pixels off. Where a picture has no texture,
  // flow is ill-defined.
  constexpr Tolerance kSameFlow = all_but(0.05, in_pixels(3));
  constexpr Tolerance kSameTracks = all_but(0.05, in_pixels(1));
  // A pixel at the edge of a model falls to either side by rounding, and then keeps another model.
  constexpr Tolerance kBorderline = all_but(0.005);
  // KNN also renews its samples at random, and the two paths draw differently.
  constexpr Tolerance kRandomSamples = all_but(0.02);
  const Op::Test has_initial_flow = [](const Call& c) { return (c.integer("flags") & kInitialFlow) != 0; };
  const Param history = integer("history", "500").within(1);
  const Param rate = real("learningRate", "-1");
  return {
      Op("calcOpticalFlowFarneback", "Finds dense optical flow by polynomial expansion.")
          .with({real("pyr_scale", "0.5").within(0.01, 0.99),
                 integer("levels", "3").within(0, 100),
                 integer("winsize", "15").within(1, 255),
                 integer("iterations", "3").within(0, 1000),
                 integer("poly_n", "5").within(1, 63),
                 real("poly_sigma", "1.2"),
                 {"flags", dense_flags, "0"}})
          .starting_from_result(has_initial_flow)
          .yielding("flow", Yields::kFlow)
          .within(kSameFlow)
          .is(TAPIBENCH_FUNCTION(
              void, calcOpticalFlowFarneback,
              (InputArray prev, InputArray next, InputOutputArray flow, double pyr_scale, int levels,
               int winsize, int iterations, int poly_n, double poly_sigma, int flags))),
      Op("calcOpticalFlowPyrLK", "Follows points from one image to the next, by Lucas and Kanade's method.")
          .skipping_empty()
          .with({extent("winSize", "21x21").within(3, 255),
                 integer("maxLevel", "3").within(0, 30),
                 {"criteria", Kind::kCriteria, "{count: 30, epsilon: 0.01}"},
                 {"flags", sparse_flags, "0"},
                 real("minEigThreshold", "0.0001")})
          .starting_from_result(has_initial_flow)
          .yielding("nextPts", Yields::kTracks)
          .yielding("status", Yields::kOfTracks)
          .yielding("err", Yields::kOfTracks)
          .within(kSameTracks)
          .is(TAPIBENCH_FUNCTION(void, calcOpticalFlowPyrLK,
                                 (InputArray prevImg, InputArray nextImg, InputArray prevPts,
                                  InputOutputArray nextPts, OutputArray status, OutputArray err, Size winSize,
                                  int maxLevel, TermCriteria criteria, int flags, double minEigThreshold))),
      // OpenCV starts from any flow of the right size that it is handed, so without useInitialFlow it is
      // handed none.
      Op("DISOpticalFlow", "Finds dense optical flow by dense inverse search.")
          .with({{"preset", presets, "PRESET_FAST"},
                 flag("useInitialFlow"),
                 integer("finestScale", "none").within(0, 10),
                 integer("patchSize", "none").within(1, 64),
                 integer("patchStride", "none").within(1, 64),
                 integer("gradientDescentIterations", "none").within(0, 1000),
                 integer("variationalRefinementIterations", "none").within(0, 1000),
                 real("variationalRefinementAlpha", "none"),
                 real("variationalRefinementDelta", "none"),
                 real("variationalRefinementGamma", "none"),
                 flag("useMeanNormalization", "none"),
                 flag("useSpatialPropagation", "none")})
          .starting_from_result([](const Call& c) { return c.flag("useInitialFlow"); })
          .replacing_result()
          .yielding("flow", Yields::kFlow)
          .within(kSameFlow)
          .is(TAPIBENCH_FACTORY(DISOpticalFlow, cv::DISOpticalFlow::create, (int preset)))
          .is(TAPIBENCH_SETTER(DISOpticalFlow, setFinestScale, (int finestScale)))
          .is(TAPIBENCH_SETTER(DISOpticalFlow, setPatchSize, (int patchSize)))
          .is(TAPIBENCH_SETTER(DISOpticalFlow, setPatchStride, (int patchStride)))
          .is(TAPIBENCH_SETTER(DISOpticalFlow, setGradientDescentIterations, (int gradientDescentIterations)))
          .is(TAPIBENCH_SETTER(DISOpticalFlow, setVariationalRefinementIterations,
                               (int variationalRefinementIterations)))
          .is(TAPIBENCH_SETTER(DISOpticalFlow, setVariationalRefinementAlpha,
                               (float variationalRefinementAlpha)))
          .is(TAPIBENCH_SETTER(DISOpticalFlow, setVariationalRefinementDelta,
                               (float variationalRefinementDelta)))
          .is(TAPIBENCH_SETTER(DISOpticalFlow, setVariationalRefinementGamma,
                               (float variationalRefinementGamma)))
          .is(TAPIBENCH_SETTER(DISOpticalFlow, setUseMeanNormalization, (bool useMeanNormalization)))
          .is(TAPIBENCH_SETTER(DISOpticalFlow, setUseSpatialPropagation, (bool useSpatialPropagation)))
          .is(TAPIBENCH_METHOD(DISOpticalFlow, calc, (InputArray I0, InputArray I1, InputOutputArray flow))),
      Op("BackgroundSubtractorMOG2", "Marks what differs from a mixture model of earlier frames.")
          .with({history, real("varThreshold", "16"), flag("detectShadows", "true"), rate,
                 integer("nmixtures", "none").within(1, 64), real("backgroundRatio", "none"),
                 real("varThresholdGen", "none"), real("varInit", "none"), real("varMin", "none"),
                 real("varMax", "none"), real("complexityReductionThreshold", "none"),
                 integer("shadowValue", "none").within(0, 255), real("shadowThreshold", "none")})
          .remembering()
          .within(kBorderline)
          .is(TAPIBENCH_FACTORY(BackgroundSubtractorMOG2, cv::createBackgroundSubtractorMOG2,
                                (int history, double varThreshold, bool detectShadows)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorMOG2, setHistory, (int history)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorMOG2, setVarThreshold, (double varThreshold)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorMOG2, setDetectShadows, (bool detectShadows)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorMOG2, setNMixtures, (int nmixtures)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorMOG2, setBackgroundRatio, (double backgroundRatio)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorMOG2, setVarThresholdGen, (double varThresholdGen)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorMOG2, setVarInit, (double varInit)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorMOG2, setVarMin, (double varMin)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorMOG2, setVarMax, (double varMax)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorMOG2, setComplexityReductionThreshold,
                               (double complexityReductionThreshold)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorMOG2, setShadowValue, (int shadowValue)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorMOG2, setShadowThreshold, (double shadowThreshold)))
          .is(TAPIBENCH_METHOD(BackgroundSubtractorMOG2, apply,
                               (InputArray image, OutputArray fgmask, double learningRate))),
      Op("BackgroundSubtractorKNN", "Marks what differs from samples of earlier frames.")
          .with({history, real("dist2Threshold", "400"), flag("detectShadows", "true"), rate,
                 integer("nsamples", "none").within(1, 64), integer("kNNSamples", "none").within(1, 64),
                 integer("shadowValue", "none").within(0, 255), real("shadowThreshold", "none")})
          .remembering()
          .within(kRandomSamples)
          .is(TAPIBENCH_FACTORY(BackgroundSubtractorKNN, cv::createBackgroundSubtractorKNN,
                                (int history, double dist2Threshold, bool detectShadows)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorKNN, setHistory, (int history)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorKNN, setDist2Threshold, (double dist2Threshold)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorKNN, setDetectShadows, (bool detectShadows)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorKNN, setNSamples, (int nsamples)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorKNN, setkNNSamples, (int kNNSamples)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorKNN, setShadowValue, (int shadowValue)))
          .is(TAPIBENCH_SETTER(BackgroundSubtractorKNN, setShadowThreshold, (double shadowThreshold)))
          .is(TAPIBENCH_METHOD(BackgroundSubtractorKNN, apply,
                               (InputArray image, OutputArray fgmask, double learningRate))),
  };
}

}  // namespace tapibench::ops
