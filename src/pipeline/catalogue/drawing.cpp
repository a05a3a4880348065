#include "pipeline/catalogue/declare.hpp"

namespace tapibench::ops {

namespace {

Param line_type() {
  static const EnumSet types{{TAPIBENCH_ENUM(LINE_4), TAPIBENCH_ENUM(LINE_8), TAPIBENCH_ENUM(LINE_AA)}, {}};
  return {"lineType", types, "LINE_8"};
}

Param colour() { return {"color", Kind::kScalar}; }
Param thickness() { return integer("thickness", "1").within(-1, kLargestKernel); }
Param shift() { return integer("shift", "0").within(0, 16); }
Param corner(const char* name) { return {name, Kind::kPoint, "none"}; }

/// An op that draws on its first operand with a pen.
Op stroke(const char* name, const char* summary, std::vector<Param> params) {
  params.insert(params.end(), {colour(), thickness(), line_type(), shift()});
  return Op(name, summary).with(std::move(params));
}

}  // namespace

std::vector<Op> drawing_ops() {
  static const EnumSet fonts{
      {TAPIBENCH_ENUM(FONT_HERSHEY_SIMPLEX), TAPIBENCH_ENUM(FONT_HERSHEY_PLAIN),
       TAPIBENCH_ENUM(FONT_HERSHEY_DUPLEX), TAPIBENCH_ENUM(FONT_HERSHEY_COMPLEX),
       TAPIBENCH_ENUM(FONT_HERSHEY_TRIPLEX), TAPIBENCH_ENUM(FONT_HERSHEY_COMPLEX_SMALL),
       TAPIBENCH_ENUM(FONT_HERSHEY_SCRIPT_SIMPLEX), TAPIBENCH_ENUM(FONT_HERSHEY_SCRIPT_COMPLEX)},
      {TAPIBENCH_ENUM(FONT_ITALIC)}};
  const Param offset("offset", Kind::kPoint, "[0, 0]");
  std::vector<Op> ops = {
      Op("drawContours", "Draws contours on a buffer; a thickness of -1 fills them.")
          .with({integer("contourIdx", "-1").within(-1), colour(), thickness(), line_type(),
                 integer("maxLevel", "2147483647").within(0), offset})
          .accepting("contours", {Holds::kContours})
          .optional("hierarchy")
          .is(TAPIBENCH_FUNCTION(
              void, drawContours,
              (InputOutputArray image, InputArrayOfArrays contours, int contourIdx, const Scalar& color,
               int thickness, int lineType, InputArray hierarchy, int maxLevel, Point offset))),
      Op("fillPoly", "Fills polygons on a buffer.")
          .with({colour(), line_type(), shift(), offset})
          .accepting("pts", {Holds::kContours})
          .is(TAPIBENCH_FUNCTION(void, fillPoly,
                                 (InputOutputArray img, InputArrayOfArrays pts, const Scalar& color,
                                  int lineType, int shift, Point offset))),
      Op("fillConvexPoly", "Fills one convex polygon on a buffer.")
          .with({colour(), line_type(), shift()})
          .accepting("points", {Holds::kContours})
          .is(TAPIBENCH_FUNCTION(
              void, fillConvexPoly,
              (InputOutputArray img, InputArray points, const Scalar& color, int lineType, int shift))),
      stroke("polylines", "Draws polygons on a buffer.", {flag("isClosed", "")})
          .accepting("pts", {Holds::kContours})
          .is(TAPIBENCH_FUNCTION(void, polylines,
                                 (InputOutputArray img, InputArrayOfArrays pts, bool isClosed,
                                  const Scalar& color, int thickness, int lineType, int shift))),
      stroke("rectangle", "Draws on a buffer from pt1 to pt2, or rec, or each of a detector's rects.",
             {corner("pt1"), corner("pt2"), {"rec", Kind::kRect, "none"}})
          .is(TAPIBENCH_FUNCTION(void, rectangle,
                                 (InputOutputArray img, Point pt1, Point pt2, const Scalar& color,
                                  int thickness, int lineType, int shift)))
          .is(TAPIBENCH_FUNCTION(
              void, rectangle,
              (InputOutputArray img, Rect rec, const Scalar& color, int thickness, int lineType, int shift)))
          .is(TAPIBENCH_HELPER(void, draw_rectangles,
                               (InputOutputArray img, const std::vector<Rect>& rects, const Scalar& color,
                                int thickness, int lineType, int shift))),
      stroke("line", "Draws on a buffer from pt1 to pt2, or each of HoughLinesP's lines.",
             {corner("pt1"), corner("pt2")})
          .is(TAPIBENCH_FUNCTION(void, line,
                                 (InputOutputArray img, Point pt1, Point pt2, const Scalar& color,
                                  int thickness, int lineType, int shift)))
          .is(TAPIBENCH_HELPER(void, draw_lines,
                               (InputOutputArray img, InputArray lines, const Scalar& color, int thickness,
                                int lineType, int shift))),
      stroke("circle", "Draws on a buffer around center, or around each of a list's centres.",
             {corner("center"), integer("radius").within(0, kLargestSide).in_pixels()})
          .is(TAPIBENCH_FUNCTION(void, circle,
                                 (InputOutputArray img, Point center, int radius, const Scalar& color,
                                  int thickness, int lineType, int shift)))
          .is(TAPIBENCH_HELPER(void, draw_circles,
                               (InputOutputArray img, InputArray centres, int radius, const Scalar& color,
                                int thickness, int lineType, int shift))),
      stroke("ellipse", "Draws an ellipse, or an arc of one, on a buffer.",
             {{"center", Kind::kPoint},
              extent("axes", "").in_pixels(),
              real("angle", "0"),
              real("startAngle", "0").within(-3600, 3600),
              real("endAngle", "360").within(-3600, 3600)})
          .is(TAPIBENCH_FUNCTION(
              void, ellipse,
              (InputOutputArray img, Point center, Size axes, double angle, double startAngle,
               double endAngle, const Scalar& color, int thickness, int lineType, int shift))),
      Op("putText", "Writes on a buffer.")
          .with({{"text", Kind::kText},
                 {"org", Kind::kPoint},
                 {"fontFace", fonts, "FONT_HERSHEY_SIMPLEX"},
                 real("fontScale", "1").within(-100, 100),
                 colour(),
                 thickness().within(1, 100),
                 line_type(),
                 flag("bottomLeftOrigin")})
          .is(TAPIBENCH_FUNCTION(
              void, putText,
              (InputOutputArray img, const String& text, Point org, int fontFace, double fontScale,
               Scalar color, int thickness, int lineType, bool bottomLeftOrigin))),
  };
  for (Op& op : ops) op.accepting("img", {Holds::kImage}).accepting("image", {Holds::kImage});
  return ops;
}

}  // namespace tapibench::ops
