// Summed-area tables, by the kernels of codegen/kernels/integral.cl.
#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

namespace {

void infer_integral(Inferrer& s) {
  cover(s.depth() == CV_8U && s.depth_from("sdepth", CV_32S) == CV_32S, "sums other than of bytes, in 32S");
  cover(s.declared.results.size() == 1, "the sums of squares, and the tilted ones");
  s.give(s.size() + Extent(1, 1), CV_32S, s.channels());
}

void integral(CallBuilder& s) {
  constexpr int kBandRows = 32;
  constexpr int kItems = 256;
  const Image src = s.image();
  cover_bytes(s.size(), CV_ELEM_SIZE(s.shapes[0].type));
  const Extent bands(src.width() * s.channels(src), pieces(src.height(), kBandRows));
  const Expr groups = pieces(bands.width, kItems) * bands.height;
  LibraryCall library = reading_bytes(s, src, "integral.cl", {{"BAND_ROWS", kBandRows}, {"ITEMS", kItems}});
  library.launches = {{"integral_bands", groups},
                      {"integral_columns", groups},
                      {"integral_rows", s.size().height * s.channels(src)}};
  if (s.traits.is_cpu) library.launches = {{"integral_whole"}};
  const Image sums = s.declare("bands", Func::Kind::kGiven, bands, CV_32SC1);
  s.results.push_back(s.from_library("table", s.size(), s.shapes[0].type, {src.func, sums.func}, library));
}

}  // namespace

Rules integral_rules() {
  Rule summed_areas = whole_image_rule(infer_integral, integral);
  summed_areas.checks_own_result = true;
  return {{"integral", summed_areas}};
}

}  // namespace tapibench::compiler
