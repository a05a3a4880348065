#include "pipeline/catalogue/declare.hpp"

namespace tapibench::ops {

std::vector<Op> tone_ops() {
  static const EnumSet thresholds{
      {TAPIBENCH_ENUM(THRESH_BINARY), TAPIBENCH_ENUM(THRESH_BINARY_INV), TAPIBENCH_ENUM(THRESH_TRUNC),
       TAPIBENCH_ENUM(THRESH_TOZERO), TAPIBENCH_ENUM(THRESH_TOZERO_INV)},
      {TAPIBENCH_ENUM(THRESH_OTSU), TAPIBENCH_ENUM(THRESH_TRIANGLE)}};
  static const EnumSet methods{{TAPIBENCH_ENUM(ADAPTIVE_THRESH_MEAN_C),
                                TAPIBENCH_ENUM(ADAPTIVE_THRESH_GAUSSIAN_C),
                                {"ADAPTIVE_MEAN_C", cv::ADAPTIVE_THRESH_MEAN_C},
                                {"ADAPTIVE_GAUSSIAN_C", cv::ADAPTIVE_THRESH_GAUSSIAN_C}},
                               {}};
  constexpr Tolerance kRoundedTable{1};
  const Need total_exists{
      "a buffer to update: a 32F or 64F input with `state: true`, of src's size and "
      "channels, named by `out`",
      [](const Call& c) {
        return c.out().sameSize(c.in()) && c.out().channels() == c.in().channels() &&
               is_float(c.out().depth());
      }};
  return {
      Op("threshold", "Applies one threshold. A second `out` gets the level, as Otsu's method chose it.")
          .with({real("thresh"), real("maxval"), {"type", thresholds}})
          .returning("level")
          .is(TAPIBENCH_FUNCTION(double, threshold,
                                 (InputArray src, OutputArray dst, double thresh, double maxval, int type))),
      Op("adaptiveThreshold", "Thresholds against each pixel's surroundings.")
          .with({real("maxValue"),
                 {"adaptiveMethod", methods},
                 Param("thresholdType", thresholds).taking([](auto& type) {
                   return type.value <= cv::THRESH_BINARY_INV;
                 }),
                 Param("blockSize", Kind::kInt).within(3, kLargestKernel).odd(),
                 real("C")})
          .from_neighbours()
          .is(TAPIBENCH_FUNCTION(void, adaptiveThreshold,
                                 (InputArray src, OutputArray dst, double maxValue, int adaptiveMethod,
                                  int thresholdType, int blockSize, double C))),
      Op("equalizeHist", "Equalises the histogram.")
          .within(kRoundedTable)
          .is(TAPIBENCH_FUNCTION(void, equalizeHist, (InputArray src, OutputArray dst))),
      Op("CLAHE", "Equalises tile by tile, with limited contrast.")
          .with({real("clipLimit", "40"), Param("tileGridSize", Kind::kSize, "8x8").within(1, 1024)})
          .within(kRoundedTable)
          .is(TAPIBENCH_FACTORY(CLAHE, cv::createCLAHE, (double clipLimit, Size tileGridSize)))
          .is(TAPIBENCH_SETTER(CLAHE, setClipLimit, (double clipLimit)))
          .is(TAPIBENCH_SETTER(CLAHE, setTilesGridSize, (Size tileGridSize)))
          .is(TAPIBENCH_METHOD(CLAHE, apply, (InputArray src, OutputArray dst))),
      Op("calcHist", "Counts values into bins.")
          .reading({"images", "image2"}, 1)
          .with({Param("channels", Kind::kList, "[0]").within(0, 7),
                 mask(),
                 Param("histSize", Kind::kList, "[256]").within(1, kLargestSide),
                 {"ranges", Kind::kList, "[0, 256]"},
                 flag("accumulate").constant()})
          .needing({"a histSize, and a low and a high in ranges, for each of its channels",
                    [](const Call& c) {
                      const size_t count = c.list("channels").size();
                      return c.list("histSize").size() == count && c.list("ranges").size() == 2 * count;
                    }})
          .masking_input()
          .is(TAPIBENCH_FUNCTION(
              void, calcHist,
              (InputArrayOfArrays images, const std::vector<int>& channels, InputArray mask, OutputArray dst,
               const std::vector<int>& histSize, const std::vector<float>& ranges, bool accumulate))),
      Op("calcBackProject", "Gives each pixel the count of its bin in a histogram.")
          .reading({"images", "hist"})
          .with({Param("channels", Kind::kList, "[0]").within(0, 3),
                 {"ranges", Kind::kList, "[0, 256]"},
                 real("scale", "1")})
          .within(kPointwise)
          .is(TAPIBENCH_FUNCTION(
              void, calcBackProject,
              (InputArrayOfArrays images, const std::vector<int>& channels, InputArray hist, OutputArray dst,
               const std::vector<float>& ranges, double scale))),
      Op("integral", "Makes a summed-area table.")
          .with({depth("sdepth"), depth("sqdepth")})

          .within({0, 1e-5, Tolerance::Scale::kOutput})
          .optional("sqsum")
          .is(TAPIBENCH_FUNCTION(void, integral,
                                 (InputArray src, OutputArray sum, OutputArray sqsum, OutputArray tilted,
                                  int sdepth, int sqdepth))),
      Op("accumulate", "Adds to a running total, which `out` or a second `in` names.")
          .with({mask()})
          .needing(total_exists)
          .within(kScaled)
          .is(TAPIBENCH_FUNCTION(void, accumulate, (InputArray src, InputOutputArray dst, InputArray mask))),
      Op("accumulateSquare", "Adds the squares to a running total.")
          .with({mask()})
          .needing(total_exists)
          .within(kScaled)
          .is(TAPIBENCH_FUNCTION(void, accumulateSquare,
                                 (InputArray src, InputOutputArray dst, InputArray mask))),
      Op("accumulateProduct", "Adds the products to a running total.")
          .with({mask()})
          .needing(total_exists)
          .within(kScaled)
          .is(TAPIBENCH_FUNCTION(void, accumulateProduct,
                                 (InputArray src1, InputArray src2, InputOutputArray dst, InputArray mask))),
      Op("accumulateWeighted", "Updates a running average, which `out` or a second `in` names.")

          .with({real("alpha"), mask()})
          .needing(total_exists)
          .within(kScaled)
          .is(TAPIBENCH_FUNCTION(void, accumulateWeighted,
                                 (InputArray src, InputOutputArray dst, double alpha, InputArray mask))),
  };
}

}  // namespace tapibench::ops
