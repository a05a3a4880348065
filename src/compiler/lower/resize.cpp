// OpenCV places a resize's samples in double precision, so each column's and each row's are tabulated.
#include <cfloat>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/probing.hpp"

namespace tapibench::compiler {

namespace {

struct ResizeAxis {
  Expr from;
  Expr to;
  Expr growth;  ///< A double, as is the step.

  Expr step() const { return float64(1) / growth; }
  Expr whole_step() const { return make(Opcode::kRound, step()); }
  Expr is_whole() const { return abs(step() - to_double(whole_step())) < float64(DBL_EPSILON); }
  Expr halves() const { return is_whole() & equal(whole_step(), 2); }
  Expr bounded(const Expr& source) const { return clamp(source, 0, from - 1); }
};

/// Across, and down.
using ResizeAxes = std::array<ResizeAxis, 2>;

bool is_by_factors(const Parameters& call) {
  return call.extent("dsize").width.is(0) || call.extent("dsize").height.is(0);
}

void infer_resized(Inferrer& s) {
  const auto scaled = [&](int axis) {
    return whole(to_double(s.size().along(axis)) * s.call.number(axis == kX ? "fx" : "fy"));
  };
  s.give(is_by_factors(s.call) ? Extent(scaled(kX), scaled(kY)) : s.call.extent("dsize"), s.depth(),
         s.channels());
}

ResizeAxes axes_of(const CallBuilder& s) {
  const Extent from = s.image().size();
  const auto axis = [&](int along) -> ResizeAxis {
    const Expr& to = s.size().along(along);
    if (!is_by_factors(s.call)) return {from.along(along), to, to_double(to) / to_double(from.along(along))};
    // OpenCV copies an image that keeps its size, as a small one does with factors that round to 1.
    const Expr are_near_one = equal(whole(s.call.number("fx")), 1) & equal(whole(s.call.number("fy")), 1);
    const Expr factor = s.call.number(along == kX ? "fx" : "fy");
    return {from.along(along), to, select(are_near_one & equal(from, s.size()), float64(1), factor)};
  };
  return {axis(kX), axis(kY)};
}

void resize_nearest(CallBuilder& s, const ResizeAxes& axes) {
  const auto nearest = [&](const ResizeAxis& axis, const Expr& index) {
    return s.tabulated(axis.to, index, [&](const Expr& i) {
      return Pixel{axis.bounded(whole(floor(to_double(i) * axis.step())))};
    })[0];
  };
  s.give([&](const Expr& x, const Expr& y) {
    return s.at(s.image(), nearest(axes[kX], x), nearest(axes[kY], y));
  });
}

/// Two sources and their weights. At the sides a column takes one pixel whole, but a row keeps its weights.
Pixel linear_taps(const ResizeAxis& axis, const Expr& i, bool by_area, bool is_across, bool fixed_point) {
  constexpr int kFixedOne = 2048;
  const Expr place = to_float((to_double(i) + float64(0.5)) * axis.step() - float64(0.5));
  const Expr source = whole(floor(by_area ? to_double(i) * axis.step() : place));
  Expr share = by_area ? max(to_float(to_double(i + 1) - to_double(source + 1) * axis.growth), 0.F) : place;
  share = share - floor(share);
  if (is_across) share = select((source < 0) | (source >= axis.from - 1), 0.F, share);
  const auto entry = [&](const Expr& weight) {
    return fixed_point ? clamp(whole(weight * real(kFixedOne)), 0, kFixedOne) : bits_of(weight);
  };
  return {axis.bounded(source), axis.bounded(source + 1), entry(1.F - share), entry(share)};
}

Pixel linear_sample(CallBuilder& s, const ResizeAxes& axes, bool by_area, const Expr& x, const Expr& y) {
  const bool bytes = s.result_depth() == CV_8U;
  const auto taps = [&](int axis, const Expr& index) {
    return s.tabulated(axes[axis].to, index,
                       [&](const Expr& i) { return linear_taps(axes[axis], i, by_area, axis == kX, bytes); });
  };
  const Pixel column = taps(kX, x);
  const Pixel row = taps(kY, y);
  // Where it halves both sides, OpenCV takes each cell's mean instead. That is the same, but for two channels
  // and for a cell that the edge cuts short, where a half goes to the even number.
  const Expr is_cut_short = (x * 2 + 1 >= axes[kX].from) | (y * 2 + 1 >= axes[kY].from);
  const Expr rounds_to_even =
      axes[kX].halves() & axes[kY].halves() &
      (truth(s.result_channels() == 2) | (is_by_factors(s.call) ? is_cut_short : truth(false)));
  return each_channel(s.result_channels(), [&](int c) {
    const auto line = [&](int j) {
      const Expr left = s.at(s.image(), column[0], row[j], c);
      const Expr right = s.at(s.image(), column[1], row[j], c);
      if (bytes) return (((left * column[2] + right * column[3]) >> 4) * row[2 + j]) >> 16;
      return (to_float(left) * float_of_bits(column[2]) + to_float(right) * float_of_bits(column[3])) *
             float_of_bits(row[2 + j]);
    };
    const Expr sum = line(0) + line(1);
    return bytes ? ((sum + select(rounds_to_even, ((sum >> 2) & 1) + 1, 2)) >> 2) & 255 : sum;
  });
}

/// The source pixels that one pixel of the result covers, along one axis.
struct Cell {
  Expr start;
  Expr end;
  Expr first;

  Cell(const ResizeAxis& axis, const Expr& i)
      : start(to_double(i) * axis.step()),
        end(min(start + axis.step(), to_double(axis.from))),
        first(axis.bounded(whole(floor(start)))) {}

  Expr share_of(const Expr& source) const {
    constexpr double kNegligible = 1e-3;
    const Expr overlap = min(end, to_double(source + 1)) - max(start, to_double(source));
    return select(overlap > float64(kNegligible), to_float(overlap / (end - start)), 0.F);
  }
};

Expr weighted_cell(const ResizeAxis& axis, const Pixel& taps,
                   const std::function<Expr(const Expr& source)>& at) {
  Expr sum = 0.F;
  for (size_t k = 1; k < taps.size(); ++k) {
    const Expr source = min(taps[0] + static_cast<int>(k - 1), axis.from - 1);
    if (!taps[k].is(0)) sum = sum + to_float(at(source)) * float_of_bits(taps[k]);
  }
  return sum;
}

/// Adds up cells along one axis, whose step is a constant: as they are if all steps are whole, and else
/// weighted.
Image area_pass(CallBuilder& s, const Image& src, const ResizeAxes& axes, int along, bool is_whole) {
  const ResizeAxis& axis = axes[along];
  const Extent size(axes[kX].to, along == kX ? src.height() : axes[kY].to);
  const auto count = static_cast<int>(axis.whole_step().constant());
  const auto first_and_shares = [&](const Expr& i) {
    const Cell cell(axis, i);
    Pixel taps = {cell.first};
    for (int k = 0; k <= std::ceil(axis.step().constant()); ++k)
      taps.push_back(bits_of(cell.share_of(cell.first + k)));
    return taps;
  };
  return s.define(
      along == kX ? "rows" : "cells", size, Builder::kAnyDepth, [&](const Expr& x, const Expr& y) {
        const Pixel taps = is_whole ? Pixel{} : s.tabulated(axis.to, along == kX ? x : y, first_and_shares);
        return each_channel(s.channels(src), [&](int c) {
          if (is_whole)
            return s.window(Opcode::kAdd, src, along == kX ? x * count : x, along == kX ? y : y * count, c,
                            count, along);
          return weighted_cell(axis, taps, [&](const Expr& source) {
            return along == kX ? s.at(src, source, y, c) : s.at(src, x, source, c);
          });
        });
      });
}

/// For constant steps.
void resize_area(CallBuilder& s, const ResizeAxes& axes) {
  constexpr double kLargestStep = 128;
  const auto& [across, down] = axes;
  cover(std::max(across.step().constant(), down.step().constant()) <= kLargestStep,
        "shrinking by area over 128 times");
  const bool is_whole = (across.is_whole() & down.is_whole()).is(1);
  const Extent cell(across.whole_step(), down.whole_step());
  // Whole cells may overhang the last column and row. Those take the mean of the pixels that they have.
  const auto overhang_of = [&](const ResizeAxis& axis) {
    const Expr exact = max(axis.to * axis.whole_step() - axis.from, 0);
    return !is_whole ? 0 : exact.is_constant() ? exact : axis.whole_step();
  };
  const Extent overhang(overhang_of(across), overhang_of(down));
  const Image src = s.pad(s.image(), {}, overhang, {cv::BORDER_CONSTANT | cv::BORDER_ISOLATED});
  const Image sums = area_pass(s, area_pass(s, src, axes, kX, is_whole), axes, kY, is_whole);
  const bool in_integers =
      (across.halves() & down.halves()).is(1) && s.result_depth() != CV_32F && s.result_channels() != 2;
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr sum = s.at(sums, x, y, c);
    if (!is_whole) return sum;
    const Expr mean = in_integers ? (sum + 2) >> 2 : to_float(sum) * (1.F / to_float(cell.area()));
    if (is_same(overhang, Extent())) return mean;
    const Expr count =
        min(axes[kX].from - x * cell.width, cell.width) * min(axes[kY].from - y * cell.height, cell.height);
    return select(count < cell.area(), to_float(sum) / to_float(count), to_float(mean));
  });
}

/// For steps that vary, so that a cell's pixels take a loop: the sums of codegen/kernels/area.cl.
Image sums_of_any_cells(CallBuilder& s, const ResizeAxes& axes, const Expr& shrinks, const Expr& is_whole) {
  constexpr int kGroupSize = 256;
  const auto cells_along = [&](const ResizeAxis& axis) {
    return s.host_table({axis.to, 1}, [&](const Expr& i, const Expr&) {
      const Cell cell(axis, i);
      const Expr last = axis.bounded(whole(ceil(cell.end)) - 1);
      const auto weight = [&](const Expr& source) {
        return bits_of(select(is_whole, 1.F, cell.share_of(source)));
      };
      return Pixel{cell.first, last, weight(cell.first), weight(cell.first + 1), weight(last)};
    });
  };
  const Image src = s.image();
  const std::vector<int> inputs = {src.func, cells_along(axes[kX]).func, cells_along(axes[kY]).func};
  const Image sums = s.declare("cells", Func::Kind::kLibrary, s.size(), CV_32FC(s.result_channels()), inputs);
  s.edit(sums).library = {
      {"area.cl"},
      {{"DEPTH", s.result_depth()},
       {"CHANNELS", s.result_channels()},
       {"LEFT", src.box.x},
       {"TOP", src.box.y},
       {"WIDTH", s.size().width},
       {"PIXELS", select(shrinks, s.size().area(), 0)}},
      {{"area_sums", select(shrinks, pieces(s.size().area(), kGroupSize), 1), kGroupSize}},
      3,
      true};
  return sums;
}

void resize_area_by_any_steps(CallBuilder& s, const ResizeAxes& axes, const Expr& shrinks) {
  const Expr is_whole = axes[kX].is_whole() & axes[kY].is_whole();
  const Image sums = sums_of_any_cells(s, axes, shrinks, is_whole);
  const Expr scale = select(is_whole, 1.F / to_float(axes[kX].whole_step() * axes[kY].whole_step()), 1.F);
  const Expr rounds_halves_up =
      axes[kX].halves() & axes[kY].halves() & truth(s.result_depth() != CV_32F && s.result_channels() != 2);
  s.give([&](const Expr& x, const Expr& y) {
    const Pixel grown = linear_sample(s, axes, true, x, y);
    return each_channel(s.result_channels(), [&](int c) {
      const Expr mean = s.at(sums, x, y, c) * scale;
      const Expr shrunk = select(rounds_halves_up, floor(mean + 0.5F), mean);
      return select(shrinks, saturate(shrunk, s.result_depth()), saturate(grown[c], s.result_depth()));
    });
  });
}

void resize(CallBuilder& s) {
  const ResizeAxes axes = axes_of(s);
  const int how = s.call.integer("interpolation");
  if (equal(s.image().size(), s.size()).is(1)) return s.give(s.image());
  if (how == cv::INTER_NEAREST) return resize_nearest(s, axes);
  cover(how == cv::INTER_LINEAR || how == cv::INTER_AREA,
        "interpolation other than nearest, linear and area");
  const bool by_area = how == cv::INTER_AREA;
  const Expr shrinks = truth(by_area) & (axes[kX].step() >= float64(1)) & (axes[kY].step() >= float64(1));
  const bool has_known_steps = axes[kX].growth.is_constant() && axes[kY].growth.is_constant();
  if (has_known_steps && (shrinks | (axes[kX].halves() & axes[kY].halves())).is(1))
    return resize_area(s, axes);
  if (!shrinks.is(0)) return resize_area_by_any_steps(s, axes, shrinks);
  s.exact = s.result_depth() == CV_8U;  // Its floats only place the samples, as OpenCV's do.
  s.give([&](const Expr& x, const Expr& y) { return linear_sample(s, axes, by_area, x, y); });
}

/// The lengths of a shorter axis with about the same step, and a whole one only if that is, since OpenCV
/// picks its code by it.
std::pair<int, int> shortened(const ResizeAxis& axis, int most_to) {
  if (axis.to.typical() <= most_to)
    return {static_cast<int>(axis.from.typical()), static_cast<int>(axis.to.typical())};
  int from = cvCeil(most_to * axis.step().typical());
  if (axis.is_whole().typical() == 0 && from % most_to == 0) ++from;
  return {from, most_to};
}

/// A few long rows. Libraries that place their samples in other precisions differ more the further right they
/// are.
std::vector<Probe> resize_probes(const CallBuilder& s) {
  constexpr int kLength = 1000;
  constexpr int kRows = 4;
  const ResizeAxes axes = axes_of(s);
  const auto [from_width, to_width] =
      shortened(axes[kX], cvCeil(kLength / std::max(axes[kX].step().typical(), 1.0)));
  const auto [from_height, to_height] = shortened(axes[kY], kRows);
  Probe probe = bare_probe(s);
  give_noise(probe, s, 0, {from_width, from_height});
  if (!is_by_factors(s.call)) set_parameter(probe, s, "dsize", {1.0 * to_width, 1.0 * to_height});
  return {probe};
}

}  // namespace

Rules resize_rules() { return {{"resize", {infer_resized, resize, resize_probes}}}; }

}  // namespace tapibench::compiler
