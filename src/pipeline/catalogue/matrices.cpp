#include "pipeline/catalogue/declare.hpp"

namespace tapibench::ops {

Param decomposition(const char* name) {
  static const EnumSet methods{{TAPIBENCH_ENUM(DECOMP_LU), TAPIBENCH_ENUM(DECOMP_SVD),
                                TAPIBENCH_ENUM(DECOMP_EIG), TAPIBENCH_ENUM(DECOMP_CHOLESKY)},
                               {}};
  return {name, methods, "DECOMP_LU"};
}

std::vector<Op> matrix_ops() {
  static const EnumSet dft_flags{{{"0", 0}},
                                 {TAPIBENCH_ENUM(DFT_INVERSE), TAPIBENCH_ENUM(DFT_SCALE),
                                  TAPIBENCH_ENUM(DFT_ROWS), TAPIBENCH_ENUM(DFT_COMPLEX_OUTPUT),
                                  TAPIBENCH_ENUM(DFT_REAL_OUTPUT), TAPIBENCH_ENUM(DFT_COMPLEX_INPUT)}};
  static const EnumSet dct_flags{{{"0", 0}}, {TAPIBENCH_ENUM(DCT_INVERSE), TAPIBENCH_ENUM(DCT_ROWS)}};
  static const EnumSet gemm_flags{
      {{"0", 0}}, {TAPIBENCH_ENUM(GEMM_1_T), TAPIBENCH_ENUM(GEMM_2_T), TAPIBENCH_ENUM(GEMM_3_T)}};
  return {
      Op("mulSpectrums", "Multiplies two Fourier spectra.")

          .with({{"flags", dft_flags, "0"}, {"conjB", Kind::kBool, "false"}})
          .within(kScaled)
          .is(TAPIBENCH_FUNCTION(void, mulSpectrums,
                                 (InputArray a, InputArray b, OutputArray dst, int flags, bool conjB))),
      Op("dft", "Takes the discrete Fourier transform, or its inverse.")
          .with({{"flags", dft_flags, "0"}, Param("nonzeroRows", Kind::kInt, "0").within(0)})
          .within(kLongSum)
          .is(TAPIBENCH_FUNCTION(void, dft, (InputArray src, OutputArray dst, int flags, int nonzeroRows))),
      Op("idft", "Takes the inverse Fourier transform.")
          .with({{"flags", dft_flags, "0"}, integer("nonzeroRows", "0").within(0)})
          .within(kLongSum)
          .is(TAPIBENCH_FUNCTION(void, idft, (InputArray src, OutputArray dst, int flags, int nonzeroRows))),
      Op("dct", "Takes the discrete cosine transform, or its inverse.")
          .with({{"flags", dct_flags, "0"}})
          .within(kLongSum)
          .is(TAPIBENCH_FUNCTION(void, dct, (InputArray src, OutputArray dst, int flags))),
      Op("gemm", "Takes the matrix product alpha src1 src2 + beta src3.")

          .with({real("alpha", "1"), real("beta", "0"), {"flags", gemm_flags, "0"}})
          .needing({"as many columns in src1 as rows in src2, once flags has transposed them",
                    [](const Call& c) {
                      const int flags = c.integer("flags");
                      return ((flags & cv::GEMM_1_T) != 0 ? c.in(0).rows() : c.in(0).cols()) ==
                             ((flags & cv::GEMM_2_T) != 0 ? c.in(1).cols() : c.in(1).rows());
                    }})
          .from_neighbours()
          .within(kLongSum)
          .optional("src3")
          .is(TAPIBENCH_FUNCTION(void, gemm,
                                 (InputArray src1, InputArray src2, double alpha, InputArray src3,
                                  double beta, OutputArray dst, int flags))),
      Op("transform", "Multiplies each pixel by a matrix, such as a colour matrix.")
          .with({{"m", Kind::kTransform}})
          .needing({"an m with a column for each channel, and perhaps one more for an offset",
                    [](const Call& c) {
                      const int extra = c.array("m").cols() - c.in().channels();
                      return extra == 0 || extra == 1;
                    }})
          .within(kScaled)
          .is(TAPIBENCH_FUNCTION(void, transform, (InputArray src, OutputArray dst, InputArray m))),
      Op("perspectiveTransform", "Moves points by a homography.")
          .skipping_empty()
          .with({{"m", Kind::kTransform}})
          .yielding("dst", Yields::kRows)
          .within(kScaled)
          .is(TAPIBENCH_FUNCTION(void, perspectiveTransform,
                                 (InputArray src, OutputArray dst, InputArray m))),
      Op("invert", "Inverts a matrix.")
          .with({decomposition("flags")})
          .within(kLongSum)
          .is(TAPIBENCH_FUNCTION(double, invert, (InputArray src, OutputArray dst, int flags))),
      Op("setIdentity", "Makes a buffer a scaled identity matrix.")
          .with({{"s", Kind::kScalar, "1"}})
          .is(TAPIBENCH_FUNCTION(void, setIdentity, (InputOutputArray mtx, const Scalar& s))),
  };
}

}  // namespace tapibench::ops
