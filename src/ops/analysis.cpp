#include <opencv2/imgproc.hpp>
#include <stdexcept>
#if CV_VERSION_MAJOR >= 5
#include <opencv2/features.hpp>
#endif

#include "groups.hpp"

namespace tapibench::ops {
namespace {

void equalise_locally(Call& c) {
  // Programs make the object once, and it keeps its buffers between calls.
  if (!c.kept) c.kept = cv::createCLAHE(c.real("clipLimit"), c.size("tileGridSize"));
  static_cast<cv::CLAHE*>(c.kept.get())->apply(c.in(), c.out());
}

void histogram(Call& c) {
  const auto as = [&](auto kind, const char* name) {
    return std::vector<decltype(kind)>(c.list(name).begin(), c.list(name).end());
  };
  c.on_images([&](auto& first, auto& hist) {
    cv::calcHist(c.all_like(first), as(0, "channels"), c.array("mask"), hist, as(0, "histSize"),
                 as(0.F, "ranges"));
    if (hist.dims > 2)
      throw std::runtime_error("a buffer holds a histogram of one or two dimensions, not more");
  });
}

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
  return {
      Op("threshold", "Applies one threshold.")
          .with({real("thresh"), real("maxval"), {"type", thresholds}})
          .calls([](Call& c) {
            cv::threshold(c.in(), c.out(), c.real("thresh"), c.real("maxval"), c.integer("type"));
          }),
      Op("adaptiveThreshold", "Thresholds against each pixel's surroundings.")
          .with({real("maxValue"),
                 {"adaptiveMethod", methods},
                 Param("thresholdType", thresholds).taking([](auto& type) {
                   return type.value <= cv::THRESH_BINARY_INV;
                 }),
                 Param("blockSize", Kind::kInt).within(3, kLargestKernel).odd(),
                 real("C")})
          .from_neighbours()
          .calls([](Call& c) {
            cv::adaptiveThreshold(c.in(), c.out(), c.real("maxValue"), c.integer("adaptiveMethod"),
                                  c.integer("thresholdType"), c.integer("blockSize"), c.real("C"));
          }),
      Op("equalizeHist", "Equalises the histogram.").within(kRoundedTable).calls([](Call& c) {
        cv::equalizeHist(c.in(), c.out());
      }),
      Op("CLAHE", "Equalises tile by tile, with limited contrast.")
          .with({real("clipLimit", "40"), Param("tileGridSize", Kind::kSize, "8x8").within(1, 1024)})
          .within(kRoundedTable)
          .written("clahe({kept}, {clipLimit}, {tileGridSize}).apply({src}, {dst})")
          .calls(equalise_locally),
      Op("calcHist", "Counts values into bins.")
          .reading({"images", "image2"}, 1)
          .with({Param("channels", Kind::kList, "[0]").within(0, 7),
                 mask(),
                 Param("histSize", Kind::kList, "[256]").within(1, kLargestSide),
                 {"ranges", Kind::kList, "[0, 256]"}})
          .needing({"a histSize, and a low and a high in ranges, for each of its channels",
                    [](const Call& c) {
                      const size_t count = c.list("channels").size();
                      return c.list("histSize").size() == count && c.list("ranges").size() == 2 * count;
                    }})
          .masking_input()
          .written("cv::calcHist(list_of({{ins}}), as<int>({channels}), {mask}, {dst}, as<int>({histSize}), "
                   "as<float>({ranges}))")
          .calls(histogram),
      Op("integral", "Makes a summed-area table.")
          .with({depth("sdepth"), depth("sqdepth")})
          .yielding(Yields::kImage, {"sum", "sqsum", "tilted"})
          .within({0, 1e-5, Tolerance::Scale::kOutput})
          .calls([](Call& c) {
            cv::integral(c.in(), c.out(0), c.out(1), c.out(2), c.integer("sdepth"), c.integer("sqdepth"));
          }),
      Op("accumulateWeighted", "Updates a running average, which `out` or a second `in` names.")
          .reading({"src", "dst"}, 1)
          .with({real("alpha"), mask()})
          .needing({"an average to update: a 32F or 64F input with `state: true`, of src's size and "
                    "channels, named by `out`",
                    [](const Call& c) {
                      return c.out().sameSize(c.in()) && c.out().channels() == c.in().channels() &&
                             is_float(c.out().depth());
                    }})
          .updating()
          .within(kScaled)
          .written("cv::accumulateWeighted({src}, {dst}, {alpha}, {mask})")
          .calls([](Call& c) { cv::accumulateWeighted(c.in(), c.out(), c.real("alpha"), c.array("mask")); }),
  };
}

}  // namespace

std::vector<Op> analysis_ops() {
  static const EnumSet matches{
      {TAPIBENCH_ENUM(TM_SQDIFF), TAPIBENCH_ENUM(TM_SQDIFF_NORMED), TAPIBENCH_ENUM(TM_CCORR),
       TAPIBENCH_ENUM(TM_CCORR_NORMED), TAPIBENCH_ENUM(TM_CCOEFF), TAPIBENCH_ENUM(TM_CCOEFF_NORMED)},
      {}};
  // The two paths treat the gradient outside the image differently, which flips some pixels near the border.
  // Photographs flip up to 0.09 of the perimeter's count, and noise 0.17.
  constexpr Tolerance kEdgeFlips{0, 0, Tolerance::Scale::kElement, 0.25};
  // Windows are summed as differences within a float table of the whole image, which multiplies float's 6e-8
  // by the ratio of their areas: some thousands.
  constexpr Tolerance kFloatTables{0, 1e-3, Tolerance::Scale::kOutput};
  const Param block = Param("blockSize", Kind::kInt, "3").within(1, kLargestKernel);
  std::vector<Op> ops = tone_ops();
  ops.insert(ops.end(),
             {
                 Op("Canny", "Finds edges.")
                     .reading({"image"})
                     .with({real("threshold1"),
                            real("threshold2"),
                            Param("apertureSize", Kind::kInt, "3").within(3, 7).odd(),
                            {"L2gradient", Kind::kBool, "false"}})
                     .from_neighbours()
                     .within(kEdgeFlips)
                     .calls([](Call& c) {
                       cv::Canny(c.in(), c.out(), c.real("threshold1"), c.real("threshold2"),
                                 c.integer("apertureSize"), c.flag("L2gradient"));
                     }),
                 Op("cornerHarris", "Gives Harris's corner response.")
                     .with({block, Param("ksize", Kind::kInt).within(-1, 31).odd(), real("k"), border_type()})
                     .from_neighbours()
                     .within(kLongSum)
                     .calls([](Call& c) {
                       cv::cornerHarris(c.in(), c.out(), c.integer("blockSize"), c.integer("ksize"),
                                        c.real("k"), c.integer("borderType"));
                     }),
                 Op("goodFeaturesToTrack", "Finds the strongest corners.")
                     .reading({"image"})
                     .with({Param("maxCorners", Kind::kInt).within(0),
                            real("qualityLevel").within(0, 1),
                            real("minDistance").within(0),
                            mask(),
                            block,
                            {"useHarrisDetector", Kind::kBool, "false"},
                            real("k", "0.04")})
                     .yielding(Yields::kPoints, {"corners"})
                     .calls([](Call& c) {
                       cv::goodFeaturesToTrack(c.in(), c.out(), c.integer("maxCorners"),
                                               c.real("qualityLevel"), c.real("minDistance"), c.array("mask"),
                                               c.integer("blockSize"), c.flag("useHarrisDetector"),
                                               c.real("k"));
                     }),
                 Op("HoughLines", "Finds lines in an edge image, as rho and theta.")
                     .reading({"image"})
                     .with({real("rho").within(0.001), real("theta").within(0.00001),
                            Param("threshold", Kind::kInt).within(0), real("srn", "0").within(0),
                            real("stn", "0").within(0), real("min_theta", "0"), real("max_theta", "CV_PI")})
                     .yielding(Yields::kPoints, {"lines"})
                     .within(kScaled)
                     .calls([](Call& c) {
                       cv::HoughLines(c.in(), c.out(), c.real("rho"), c.real("theta"), c.integer("threshold"),
                                      c.real("srn"), c.real("stn"), c.real("min_theta"), c.real("max_theta"));
                     }),
                 Op("matchTemplate", "Scores a template at every place.")
                     .reading({"image", "templ"})
                     .with({{"method", matches}, mask()})
                     .needing({"a templ that fits inside the image",
                               [](const Call& c) {
                                 return c.in(1).cols() <= c.in().cols() && c.in(1).rows() <= c.in().rows();
                               }})
                     .masking_input()
                     .from_neighbours()
                     .within(kFloatTables)
                     .calls([](Call& c) {
                       cv::matchTemplate(c.in(0), c.in(1), c.out(), c.integer("method"), c.array("mask"));
                     }),
             });
  return ops;
}

}  // namespace tapibench::ops
