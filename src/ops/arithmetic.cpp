#include "groups.hpp"

namespace tapibench::ops {
namespace {

/// Integers are exact, and floats are rounded once.
constexpr Tolerance kSum{0, 1e-6, Tolerance::Scale::kElement};
/// OpenCV documents about 7e-6 for its own exp and log, and lets a device use its fast ones.
constexpr Tolerance kFunction{1, 1e-5, Tolerance::Scale::kElement};

/// Picks OpenCV's min and max from among std's, which cv also names.
using Binary = void (*)(cv::InputArray, cv::InputArray, cv::OutputArray);

Op binary(const char* name, const char* summary) {
  return Op(name, summary).reading({"src1", "src2"}).or_scalars();
}

std::vector<Op> elementwise_ops() {
  static const EnumSet comparisons{{TAPIBENCH_ENUM(CMP_EQ), TAPIBENCH_ENUM(CMP_GT), TAPIBENCH_ENUM(CMP_GE),
                                    TAPIBENCH_ENUM(CMP_LT), TAPIBENCH_ENUM(CMP_LE), TAPIBENCH_ENUM(CMP_NE)},
                                   {}};
  return {
      binary("add", "Adds.").with({mask(), depth("dtype")}).within(kSum).calls([](Call& c) {
        cv::add(c.in(0), c.in(1), c.out(), c.array("mask"), c.integer("dtype"));
      }),
      binary("subtract", "Subtracts.").with({mask(), depth("dtype")}).within(kSum).calls([](Call& c) {
        cv::subtract(c.in(0), c.in(1), c.out(), c.array("mask"), c.integer("dtype"));
      }),
      binary("multiply", "Multiplies element by element.")
          .with({real("scale", "1"), depth("dtype")})
          .within(kPointwise)
          .calls(
              [](Call& c) { cv::multiply(c.in(0), c.in(1), c.out(), c.real("scale"), c.integer("dtype")); }),
      binary("divide", "Divides element by element.")
          .with({real("scale", "1"), depth("dtype")})
          .within(kPointwise)
          .calls([](Call& c) { cv::divide(c.in(0), c.in(1), c.out(), c.real("scale"), c.integer("dtype")); }),
      binary("absdiff", "Takes the absolute difference.").within(kSum).calls([](Call& c) {
        cv::absdiff(c.in(0), c.in(1), c.out());
      }),
      binary("addWeighted", "Takes alpha src1 + beta src2 + gamma.")
          .with({real("alpha"), real("beta"), real("gamma", "0"), depth("dtype")})
          .within(kScaled)
          .written("cv::addWeighted({src1}, {alpha}, {src2}, {beta}, {gamma}, {dst}, {dtype})")
          .calls([](Call& c) {
            cv::addWeighted(c.in(0), c.real("alpha"), c.in(1), c.real("beta"), c.real("gamma"), c.out(),
                            c.integer("dtype"));
          }),
      binary("min", "Takes the smaller.").calls([](Call& c) {
        static_cast<Binary>(cv::min)(c.in(0), c.in(1), c.out());
      }),
      binary("max", "Takes the larger.").calls([](Call& c) {
        static_cast<Binary>(cv::max)(c.in(0), c.in(1), c.out());
      }),
      binary("bitwise_and", "Keeps the bits that both have.").with({mask()}).calls([](Call& c) {
        cv::bitwise_and(c.in(0), c.in(1), c.out(), c.array("mask"));
      }),
      binary("bitwise_or", "Keeps the bits that either has.").with({mask()}).calls([](Call& c) {
        cv::bitwise_or(c.in(0), c.in(1), c.out(), c.array("mask"));
      }),
      binary("bitwise_xor", "Keeps the bits that differ.").with({mask()}).calls([](Call& c) {
        cv::bitwise_xor(c.in(0), c.in(1), c.out(), c.array("mask"));
      }),
      Op("bitwise_not", "Inverts every bit.").with({mask()}).calls([](Call& c) {
        cv::bitwise_not(c.in(), c.out(), c.array("mask"));
      }),
      binary("compare", "Gives 255 where the comparison holds.")
          .with({{"cmpop", comparisons}})
          .calls([](Call& c) { cv::compare(c.in(0), c.in(1), c.out(), c.integer("cmpop")); }),
      Op("inRange", "Gives 255 where all channels lie within the bounds.")
          .reading({"src", "lowerb", "upperb"})
          .or_scalars()
          .calls([](Call& c) { cv::inRange(c.in(0), c.in(1), c.in(2), c.out()); }),
      Op("convertScaleAbs", "Scales, shifts, and takes the absolute value as 8U.")
          .with({real("alpha", "1"), real("beta", "0")})
          .within(kScaled)
          .calls([](Call& c) { cv::convertScaleAbs(c.in(), c.out(), c.real("alpha"), c.real("beta")); }),
      Op("normalize", "Scales to a norm, or to a range.")
          .with({real("alpha", "1"), real("beta", "0"), norm_type("norm_type").taking([](auto& norm) {
                   return norm.value <= cv::NORM_L2 || norm.value == cv::NORM_MINMAX;
                 }),
                 depth("dtype"), mask()})
          .within(kLongSum)
          .calls([](Call& c) {
            cv::normalize(c.in(), c.out(), c.real("alpha"), c.real("beta"), c.integer("norm_type"),
                          c.integer("dtype"), c.array("mask"));
          }),
      Op("magnitude", "Takes the length of 2D vectors.")
          .reading({"x", "y"})
          .within(kPointwise)
          .calls([](Call& c) { cv::magnitude(c.in(0), c.in(1), c.out()); }),
      Op("pow", "Raises to a power.")
          .with({real("power")})
          .within(kFunction)
          .written("cv::pow({src}, {power}, {dst})")
          .calls([](Call& c) { cv::pow(c.in(), c.real("power"), c.out()); }),
      Op("sqrt", "Takes the square root.").within(kPointwise).calls([](Call& c) {
        cv::sqrt(c.in(), c.out());
      }),
      Op("exp", "Takes the exponential.").within(kFunction).calls([](Call& c) { cv::exp(c.in(), c.out()); }),
      // Near 1 the logarithm passes through 0, where no relative bound holds.
      Op("log", "Takes the natural logarithm.").within(kScaled).calls([](Call& c) {
        cv::log(c.in(), c.out());
      }),
  };
}

}  // namespace

Param norm_type(const char* name) {
  static const EnumSet norms{
      {TAPIBENCH_ENUM(NORM_INF), TAPIBENCH_ENUM(NORM_L1), TAPIBENCH_ENUM(NORM_L2), TAPIBENCH_ENUM(NORM_L2SQR),
       TAPIBENCH_ENUM(NORM_HAMMING), TAPIBENCH_ENUM(NORM_HAMMING2), TAPIBENCH_ENUM(NORM_MINMAX)},
      {TAPIBENCH_ENUM(NORM_RELATIVE)}};
  return {name, norms, "NORM_L2"};
}

std::vector<Op> arithmetic_ops() {
  static const EnumSet dft_flags{{{"0", 0}},
                                 {TAPIBENCH_ENUM(DFT_INVERSE), TAPIBENCH_ENUM(DFT_SCALE),
                                  TAPIBENCH_ENUM(DFT_ROWS), TAPIBENCH_ENUM(DFT_COMPLEX_OUTPUT),
                                  TAPIBENCH_ENUM(DFT_REAL_OUTPUT), TAPIBENCH_ENUM(DFT_COMPLEX_INPUT)}};
  static const EnumSet gemm_flags{
      {{"0", 0}}, {TAPIBENCH_ENUM(GEMM_1_T), TAPIBENCH_ENUM(GEMM_2_T), TAPIBENCH_ENUM(GEMM_3_T)}};
  std::vector<Op> ops = elementwise_ops();
  ops.insert(
      ops.end(),
      {
          Op("mulSpectrums", "Multiplies two Fourier spectra.")
              .reading({"a", "b"})
              .with({{"flags", dft_flags, "0"}, {"conjB", Kind::kBool, "false"}})
              .within(kScaled)
              .calls([](Call& c) {
                cv::mulSpectrums(c.in(0), c.in(1), c.out(), c.integer("flags"), c.flag("conjB"));
              }),
          Op("dft", "Takes the discrete Fourier transform, or its inverse.")
              .with({{"flags", dft_flags, "0"}, Param("nonzeroRows", Kind::kInt, "0").within(0)})
              .within(kLongSum)
              .calls([](Call& c) { cv::dft(c.in(), c.out(), c.integer("flags"), c.integer("nonzeroRows")); }),
          Op("gemm", "Takes the matrix product alpha src1 src2 + beta src3.")
              .reading({"src1", "src2", "src3"}, 1)
              .with({real("alpha", "1"), real("beta", "0"), {"flags", gemm_flags, "0"}})
              .needing({"as many columns in src1 as rows in src2, once flags has transposed them",
                        [](const Call& c) {
                          const int flags = c.integer("flags");
                          return ((flags & cv::GEMM_1_T) != 0 ? c.in(0).rows() : c.in(0).cols()) ==
                                 ((flags & cv::GEMM_2_T) != 0 ? c.in(1).cols() : c.in(1).rows());
                        }})
              .from_neighbours()
              .within(kLongSum)
              .written("cv::gemm({src1}, {src2}, {alpha}, {src3}, {beta}, {dst}, {flags})")
              .calls([](Call& c) {
                cv::gemm(c.in(0), c.in(1), c.real("alpha"), c.in(2), c.real("beta"), c.out(),
                         c.integer("flags"));
              }),
      });
  return ops;
}

}  // namespace tapibench::ops
