// Wrappers of the overloads that no op declares, as those that take pointers. Each is logged as the form that
// its op declares.
#include <opencv2/imgproc.hpp>

#include "watch/cvtap/wrap.hpp"

namespace cv {

using tapibench::cvtap::Argument, tapibench::cvtap::argument_of, tapibench::cvtap::watch_as;
using Polygons = std::vector<std::vector<Point>>;

void divide(double scale, InputArray divisor, OutputArray dst, int dtype) {
  TAPIBENCH_FIND_REAL(void, (double, InputArray, OutputArray, int));
  const Scalar dividend = Scalar::all(scale);
  const _InputArray src1(dividend);
  watch_as("divide", "src1 src2 dst dtype",
           std::array{argument_of(src1), argument_of(divisor), argument_of(dst), argument_of(dtype)},
           [&] { real(scale, divisor, dst, dtype); });
}

void mixChannels(InputArrayOfArrays src, InputOutputArrayOfArrays dst, const int* from_to, size_t pairs) {
  TAPIBENCH_FIND_REAL(void, (InputArrayOfArrays, InputOutputArrayOfArrays, const int*, size_t));
  const std::vector<int> list(from_to, from_to + (from_to != nullptr ? 2 * pairs : 0));
  watch_as("mixChannels", "src dst fromTo", std::array{argument_of(src), argument_of(dst), argument_of(list)},
           [&] { real(src, dst, from_to, pairs); });
}

void mixChannels(const Mat* src, size_t sources, Mat* dst, size_t targets, const int* from_to, size_t pairs) {
  TAPIBENCH_FIND_REAL(void, (const Mat*, size_t, Mat*, size_t, const int*, size_t));
  const std::vector<int> list(from_to, from_to + (from_to != nullptr ? 2 * pairs : 0));
  Argument changed = argument_of(dst);
  changed.is_read = true;
  watch_as(
      "mixChannels", "src nsrcs dst ndsts fromTo",
      std::array{argument_of(src), argument_of(sources), changed, argument_of(targets), argument_of(list)},
      [&] { real(src, sources, dst, targets, from_to, pairs); });
}

void fillPoly(InputOutputArray img, const Point** corners, const int* counts, int polygons,
              const Scalar& color, int line_type, int shift, Point offset) {
  TAPIBENCH_FIND_REAL(void,
                      (InputOutputArray, const Point**, const int*, int, const Scalar&, int, int, Point));
  Polygons all;
  for (int i = 0; corners != nullptr && counts != nullptr && i < polygons; ++i)
    all.emplace_back(corners[i], corners[i] + std::max(counts[i], 0));
  const _InputArray pts(all);
  watch_as("fillPoly", "img pts color lineType shift offset",
           std::array{argument_of(img), argument_of(pts), argument_of(color), argument_of(line_type),
                      argument_of(shift), argument_of(offset)},
           [&] { real(img, corners, counts, polygons, color, line_type, shift, offset); });
}

void fillConvexPoly(InputOutputArray img, const Point* corners, int count, const Scalar& color, int line_type,
                    int shift) {
  TAPIBENCH_FIND_REAL(void, (InputOutputArray, const Point*, int, const Scalar&, int, int));
  const Polygons one = {std::vector<Point>(corners, corners + (corners != nullptr ? std::max(count, 0) : 0))};
  const _InputArray points(one);
  watch_as("fillConvexPoly", "img points color lineType shift",
           std::array{argument_of(img), argument_of(points), argument_of(color), argument_of(line_type),
                      argument_of(shift)},
           [&] { real(img, corners, count, color, line_type, shift); });
}

}  // namespace cv
