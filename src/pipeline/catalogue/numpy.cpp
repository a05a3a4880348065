#include "pipeline/catalogue/declare.hpp"
#include "pipeline/ops/numpy_helpers.hpp"

namespace tapibench::ops {

std::vector<Op> numpy_ops() {
#define TAPIBENCH_UFUNC(name) \
  { "UFUNC_" #name, helpers::UFUNC_##name }
  static const EnumSet functions{
      {TAPIBENCH_UFUNC(ABSOLUTE),    TAPIBENCH_UFUNC(NEGATIVE),     TAPIBENCH_UFUNC(FLOOR),
       TAPIBENCH_UFUNC(CEIL),        TAPIBENCH_UFUNC(RINT),         TAPIBENCH_UFUNC(SQRT),
       TAPIBENCH_UFUNC(ADD),         TAPIBENCH_UFUNC(SUBTRACT),     TAPIBENCH_UFUNC(MULTIPLY),
       TAPIBENCH_UFUNC(DIVIDE),      TAPIBENCH_UFUNC(FLOOR_DIVIDE), TAPIBENCH_UFUNC(REMAINDER),
       TAPIBENCH_UFUNC(BITWISE_AND), TAPIBENCH_UFUNC(BITWISE_OR),   TAPIBENCH_UFUNC(BITWISE_XOR),
       TAPIBENCH_UFUNC(MINIMUM),     TAPIBENCH_UFUNC(MAXIMUM),      TAPIBENCH_UFUNC(LESS),
       TAPIBENCH_UFUNC(LESS_EQUAL),  TAPIBENCH_UFUNC(EQUAL),        TAPIBENCH_UFUNC(NOT_EQUAL)},
      {},
      "",
      true};
#undef TAPIBENCH_UFUNC
  const Param start = Param("start", Kind::kPoint, "[0, 0]").in_pixels(false);
  const Param step =
      Param("step", Kind::kPoint, "[1, 1]").within(-kLargestKernel, kLargestKernel).in_pixels(false).fixed();
  const Param ddepth("ddepth", Kind::kDepth);
  return {
      Op("ufunc",
         "Applies one of NumPy's functions to each element. Integers wrap, and a comparison gives 0 or 1.")
          .with({{"function", functions}})
          .optional("src2")
          .needing({"one image, or two of one size and type, as its function takes; 32F for DIVIDE, SQRT and "
                    "rounding, and integers for FLOOR_DIVIDE, REMAINDER and the bitwise functions",
                    [](const Call& c) {
                      const int function = c.integer("function");
                      const bool are_alike = c.in(1).sameSize(c.in()) && c.in(1).type() == c.in().type();
                      return (helpers::is_unary(function) ? c.in(1).empty() : are_alike) &&
                             helpers::takes_depth(function, c.in().depth());
                    }})
          .is(TAPIBENCH_HELPER(void, numpy_ufunc,
                               (InputArray src1, InputArray src2, OutputArray dst, int function))),
      Op("astype", "Converts to another depth as NumPy does: towards zero, and integers wrap.")
          .with({ddepth})
          .is(TAPIBENCH_HELPER(void, numpy_astype, (InputArray src, OutputArray dst, int ddepth))),
      Op("where", "Takes src1 where an 8-bit condition of the same shape is not 0, and else src2.")
          .is(TAPIBENCH_HELPER(void, numpy_where,
                               (InputArray condition, InputArray src1, InputArray src2, OutputArray dst))),
      Op("full", "Makes an image of one channel and one value.")
          .with({extent("size", "").within(1, kLargestSide), ddepth, real("value")})
          .is(TAPIBENCH_HELPER(void, numpy_full, (OutputArray dst, Size size, int ddepth, double value))),
      Op("slice",
         "Copies pixels at even steps. A negative start counts from the end, and a count of 0 takes all that "
         "fit.")
          .with({start, step, extent("count")})
          .is(TAPIBENCH_HELPER(void, numpy_slice,
                               (InputArray src, OutputArray dst, Point start, Point step, Size count))),
      Op("setSlice", "Copies src, with the pixels of `part` in the places of such a slice.")
          .with({start, step})
          .is(TAPIBENCH_HELPER(void, numpy_set_slice,
                               (InputArray src, InputArray part, OutputArray dst, Point start, Point step))),
  };
}

}  // namespace tapibench::ops
