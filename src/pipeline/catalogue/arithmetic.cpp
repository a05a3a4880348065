#include "pipeline/catalogue/declare.hpp"

namespace tapibench::ops {
namespace {

/// Integers are exact, and floats are rounded once.
constexpr Tolerance kSum{0, 1e-6, Tolerance::Scale::kElement};
/// OpenCV documents about 7e-6 for its own exp and log, and lets a device use its fast ones.
constexpr Tolerance kFunction{1, 1e-5, Tolerance::Scale::kElement};

Op binary(const char* name, const char* summary) { return Op(name, summary).or_scalars(); }

}  // namespace

std::vector<Op> arithmetic_ops() {
  static const EnumSet comparisons{{TAPIBENCH_ENUM(CMP_EQ), TAPIBENCH_ENUM(CMP_GT), TAPIBENCH_ENUM(CMP_GE),
                                    TAPIBENCH_ENUM(CMP_LT), TAPIBENCH_ENUM(CMP_LE), TAPIBENCH_ENUM(CMP_NE)},
                                   {}};
  return {
      binary("add", "Adds.")
          .with({mask(), depth("dtype")})
          .within(kSum)
          .is(TAPIBENCH_FUNCTION(
              void, add, (InputArray src1, InputArray src2, OutputArray dst, InputArray mask, int dtype))),
      binary("subtract", "Subtracts.")
          .with({mask(), depth("dtype")})
          .within(kSum)
          .is(TAPIBENCH_FUNCTION(
              void, subtract,
              (InputArray src1, InputArray src2, OutputArray dst, InputArray mask, int dtype))),
      binary("multiply", "Multiplies element by element.")
          .with({real("scale", "1"), depth("dtype")})
          .within(kPointwise)
          .is(TAPIBENCH_FUNCTION(
              void, multiply, (InputArray src1, InputArray src2, OutputArray dst, double scale, int dtype))),
      binary("divide", "Divides element by element.")
          .with({real("scale", "1"), depth("dtype")})
          .within(kPointwise)
          .is(TAPIBENCH_FUNCTION(
              void, divide, (InputArray src1, InputArray src2, OutputArray dst, double scale, int dtype))),
      binary("absdiff", "Takes the absolute difference.")
          .within(kSum)
          .is(TAPIBENCH_FUNCTION(void, absdiff, (InputArray src1, InputArray src2, OutputArray dst))),
      binary("addWeighted", "Takes alpha src1 + beta src2 + gamma.")
          .with({real("alpha"), real("beta"), real("gamma", "0"), depth("dtype")})
          .within(kScaled)
          .is(TAPIBENCH_FUNCTION(void, addWeighted,
                                 (InputArray src1, double alpha, InputArray src2, double beta, double gamma,
                                  OutputArray dst, int dtype))),
      Op("scaleAdd", "Takes alpha src1 + src2.")
          .with({real("alpha")})
          .within(kScaled)
          .is(TAPIBENCH_FUNCTION(void, scaleAdd,
                                 (InputArray src1, double alpha, InputArray src2, OutputArray dst))),
      Op("blendLinear", "Blends two images by two maps of weights.")
          .within(kScaled)
          .is(TAPIBENCH_FUNCTION(
              void, blendLinear,
              (InputArray src1, InputArray src2, InputArray weights1, InputArray weights2, OutputArray dst))),
      binary("min", "Takes the smaller.")
          .is(TAPIBENCH_FUNCTION(void, min, (InputArray src1, InputArray src2, OutputArray dst)))
          .is(TAPIBENCH_WRAPPED(void, min, (const Mat& src1, const Mat& src2, Mat& dst)))
          .is(TAPIBENCH_WRAPPED(void, min, (const UMat& src1, const UMat& src2, UMat& dst))),
      binary("max", "Takes the larger.")
          .is(TAPIBENCH_FUNCTION(void, max, (InputArray src1, InputArray src2, OutputArray dst)))
          .is(TAPIBENCH_WRAPPED(void, max, (const Mat& src1, const Mat& src2, Mat& dst)))
          .is(TAPIBENCH_WRAPPED(void, max, (const UMat& src1, const UMat& src2, UMat& dst))),
      binary("bitwise_and", "Keeps the bits that both have.")
          .with({mask()})
          .is(TAPIBENCH_FUNCTION(void, bitwise_and,
                                 (InputArray src1, InputArray src2, OutputArray dst, InputArray mask))),
      binary("bitwise_or", "Keeps the bits that either has.")
          .with({mask()})
          .is(TAPIBENCH_FUNCTION(void, bitwise_or,
                                 (InputArray src1, InputArray src2, OutputArray dst, InputArray mask))),
      binary("bitwise_xor", "Keeps the bits that differ.")
          .with({mask()})
          .is(TAPIBENCH_FUNCTION(void, bitwise_xor,
                                 (InputArray src1, InputArray src2, OutputArray dst, InputArray mask))),
      Op("bitwise_not", "Inverts every bit.")
          .with({mask()})
          .is(TAPIBENCH_FUNCTION(void, bitwise_not, (InputArray src, OutputArray dst, InputArray mask))),
      binary("compare", "Gives 255 where the comparison holds.")
          .with({{"cmpop", comparisons}})
          .is(TAPIBENCH_FUNCTION(void, compare,
                                 (InputArray src1, InputArray src2, OutputArray dst, int cmpop))),
      Op("inRange", "Gives 255 where all channels lie within the bounds.")

          .or_scalars()
          .is(TAPIBENCH_FUNCTION(void, inRange,
                                 (InputArray src, InputArray lowerb, InputArray upperb, OutputArray dst))),
      Op("convertScaleAbs", "Scales, shifts, and takes the absolute value as 8U.")
          .with({real("alpha", "1"), real("beta", "0")})
          .within(kScaled)
          .is(TAPIBENCH_FUNCTION(void, convertScaleAbs,
                                 (InputArray src, OutputArray dst, double alpha, double beta))),
      Op("normalize", "Scales to a norm, or to a range.")
          .with({real("alpha", "1"), real("beta", "0"), norm_type("norm_type").taking([](auto& norm) {
                   return norm.value <= cv::NORM_L2 || norm.value == cv::NORM_MINMAX;
                 }),
                 depth("dtype"), mask()})
          .within(kLongSum)
          .starting_from_result([](const Call&) { return false; })
          .is(TAPIBENCH_FUNCTION(void, normalize,
                                 (InputArray src, InputOutputArray dst, double alpha, double beta,
                                  int norm_type, int dtype, InputArray mask))),
      Op("magnitude", "Takes the length of 2D vectors.")

          .within(kPointwise)
          .is(TAPIBENCH_FUNCTION(void, magnitude, (InputArray x, InputArray y, OutputArray dst))),
      Op("phase", "Takes the angle of 2D vectors.")
          .with({flag("angleInDegrees")})
          .yielding("angle", Yields::kAngles)
          .is(TAPIBENCH_FUNCTION(void, phase,
                                 (InputArray x, InputArray y, OutputArray angle, bool angleInDegrees))),
      Op("cartToPolar", "Takes the length and the angle of 2D vectors.")
          .with({flag("angleInDegrees")})
          .yielding("angle", Yields::kAngles)
          .within(kPointwise)
          .is(TAPIBENCH_FUNCTION(
              void, cartToPolar,
              (InputArray x, InputArray y, OutputArray magnitude, OutputArray angle, bool angleInDegrees))),
      // OpenCV's sine and cosine come from a table, to about 1e-6 of the length, and an angle in degrees is
      // scaled first.
      Op("polarToCart", "Makes 2D vectors from lengths and angles.")
          .with({flag("angleInDegrees")})
          .within(kLongSum)
          .is(TAPIBENCH_FUNCTION(
              void, polarToCart,
              (InputArray magnitude, InputArray angle, OutputArray x, OutputArray y, bool angleInDegrees))),
      Op("patchNaNs", "Replaces each NaN in a buffer.")
          .with({real("val", "0")})
          .is(TAPIBENCH_FUNCTION(void, patchNaNs, (InputOutputArray a, double val))),
      Op("pow", "Raises to a power.")
          .with({real("power")})
          .within(kFunction)
          .is(TAPIBENCH_FUNCTION(void, pow, (InputArray src, double power, OutputArray dst))),
      Op("sqrt", "Takes the square root.")
          .within(kPointwise)
          .is(TAPIBENCH_FUNCTION(void, sqrt, (InputArray src, OutputArray dst))),
      Op("exp", "Takes the exponential.")
          .within(kFunction)
          .is(TAPIBENCH_FUNCTION(void, exp, (InputArray src, OutputArray dst))),
      // Near 1 the logarithm passes through 0, where no relative bound holds.
      Op("log", "Takes the natural logarithm.")
          .within(kScaled)
          .is(TAPIBENCH_FUNCTION(void, log, (InputArray src, OutputArray dst))),
  };
}

}  // namespace tapibench::ops
