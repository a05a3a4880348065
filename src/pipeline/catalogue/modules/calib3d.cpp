#include "pipeline/catalogue/declare.hpp"
#ifndef TAPIBENCH_DECLARE_ONLY
#if CV_VERSION_MAJOR >= 5
#include <opencv2/stereo.hpp>
#else
#include <opencv2/calib3d.hpp>
#endif
#endif

namespace tapibench::ops {

std::vector<Op> calib3d_ops() {
  static const EnumSet modes{
      {TAPIBENCH_MODULE_ENUM(cv::StereoSGBM, MODE_SGBM, 0), TAPIBENCH_MODULE_ENUM(cv::StereoSGBM, MODE_HH, 1),
       TAPIBENCH_MODULE_ENUM(cv::StereoSGBM, MODE_SGBM_3WAY, 2),
       TAPIBENCH_MODULE_ENUM(cv::StereoSGBM, MODE_HH4, 3)},
      {},
      "StereoSGBM"};
  // Disparities are in sixteenths of a pixel, so this is one pixel. Ties between matches may be broken either
  // way.
  constexpr Tolerance kSameDepth = all_but(0.05, {16});
  const auto matrix = [](const char* name, const char* default_value = "") {
    return Param(name, Kind::kTransform, default_value);
  };
  const auto count = [](const char* name) { return integer(name, "0").within(0); };
  const Param size = extent("size", "").within(1, kLargestSide);
  const Param map_type("m1type", Kind::kType, "32FC1");
  return {
      Op("StereoBM", "Finds disparities by matching blocks.")
          .with({integer("numDisparities", "0").within(0, 1024),
                 integer("blockSize", "21").within(5, 255).odd(),
                 integer("minDisparity", "none").within(-1024, 1024),
                 integer("preFilterType", "none").within(0, 1),
                 integer("preFilterSize", "none").within(5, 255),
                 integer("preFilterCap", "none").within(1, 63),
                 integer("textureThreshold", "none").within(0, 1e9),
                 integer("uniquenessRatio", "none").within(0, 100),
                 integer("speckleWindowSize", "none").within(0, 1e9),
                 integer("speckleRange", "none").within(0, 1e9), integer("disp12MaxDiff", "none")})
          .within(kSameDepth)
          .is(TAPIBENCH_FACTORY(StereoBM, cv::StereoBM::create, (int numDisparities, int blockSize)))
          .is(TAPIBENCH_SETTER(StereoBM, setMinDisparity, (int minDisparity)))
          .is(TAPIBENCH_SETTER(StereoBM, setPreFilterType, (int preFilterType)))
          .is(TAPIBENCH_SETTER(StereoBM, setPreFilterSize, (int preFilterSize)))
          .is(TAPIBENCH_SETTER(StereoBM, setPreFilterCap, (int preFilterCap)))
          .is(TAPIBENCH_SETTER(StereoBM, setTextureThreshold, (int textureThreshold)))
          .is(TAPIBENCH_SETTER(StereoBM, setUniquenessRatio, (int uniquenessRatio)))
          .is(TAPIBENCH_SETTER(StereoBM, setSpeckleWindowSize, (int speckleWindowSize)))
          .is(TAPIBENCH_SETTER(StereoBM, setSpeckleRange, (int speckleRange)))
          .is(TAPIBENCH_SETTER(StereoBM, setDisp12MaxDiff, (int disp12MaxDiff)))
          .is(TAPIBENCH_METHOD(StereoBM, compute,
                               (InputArray left, InputArray right, OutputArray disparity))),
      Op("StereoSGBM", "Finds disparities by semi-global matching.")
          .with({integer("minDisparity", "0").within(-1024, 1024),
                 integer("numDisparities", "16").within(16, 1024),
                 integer("blockSize", "3").within(1, 255).odd(),
                 count("P1"),
                 count("P2"),
                 integer("disp12MaxDiff", "0"),
                 count("preFilterCap"),
                 count("uniquenessRatio"),
                 count("speckleWindowSize"),
                 count("speckleRange"),
                 {"mode", modes, "MODE_SGBM"}})
          .is(TAPIBENCH_FACTORY(
              StereoSGBM, cv::StereoSGBM::create,
              (int minDisparity, int numDisparities, int blockSize, int P1, int P2, int disp12MaxDiff,
               int preFilterCap, int uniquenessRatio, int speckleWindowSize, int speckleRange, int mode)))
          .is(TAPIBENCH_METHOD(StereoSGBM, compute,
                               (InputArray left, InputArray right, OutputArray disparity))),
      Op("reprojectImageTo3D", "Makes points in space from disparities.")
          .with({matrix("Q"), flag("handleMissingValues"), depth("ddepth")})
          .within(kPointwise)
          .is(TAPIBENCH_FUNCTION(
              void, reprojectImageTo3D,
              (InputArray disparity, OutputArray dst, InputArray Q, bool handleMissingValues, int ddepth))),
      Op("undistort", "Removes a lens's distortion, and makes its maps anew in each call.")
          .with({matrix("cameraMatrix"), matrix("distCoeffs"), matrix("newCameraMatrix", "none")})
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(void, undistort,
                                 (InputArray src, OutputArray dst, InputArray cameraMatrix,
                                  InputArray distCoeffs, InputArray newCameraMatrix))),
      Op("initUndistortRectifyMap", "Makes remap's maps that remove a lens's distortion.")
          .with({matrix("cameraMatrix"), matrix("distCoeffs", "none"), matrix("R", "none"),
                 matrix("newCameraMatrix", "none"), size, map_type})
          .is(TAPIBENCH_FUNCTION(
              void, initUndistortRectifyMap,
              (InputArray cameraMatrix, InputArray distCoeffs, InputArray R, InputArray newCameraMatrix,
               Size size, int m1type, OutputArray map1, OutputArray map2))),
      Op("fisheye::initUndistortRectifyMap", "Makes remap's maps that remove a fisheye lens's distortion.")
          .with({matrix("K"), matrix("D"), matrix("R", "none"), matrix("P"), size, map_type})
          .is(TAPIBENCH_SCOPED_FUNCTION(void, fisheye, initUndistortRectifyMap,
                                        (InputArray K, InputArray D, InputArray R, InputArray P,
                                         const Size& size, int m1type, OutputArray map1, OutputArray map2))),
  };
}

}  // namespace tapibench::ops
