// The rule for resize, with its nearest, linear and area modes.
#include <opencv2/imgproc.hpp>

#include "compiler/lower/interpolation.hpp"
#include "compiler/lower/probing.hpp"
#include "compiler/lower/resizing.hpp"

namespace tapibench::compiler {

namespace {

bool is_by_factors(const Parameters& call) {
  return call.extent("dsize").width.is(0) || call.extent("dsize").height.is(0);
}

void infer_resized(Inferrer& s) {
  if (s.call.integer("interpolation") == cv::INTER_NEAREST_EXACT) {
    // OpenCV holds its places in 16.16 bits, and reads outside any larger image.
    const Expr fits = max(s.size().width, s.size().height) <= SHRT_MAX;
    cover(!fits.is(0), "INTER_NEAREST_EXACT of a side over 32767");
    s.require(fits, "a source with no side over 32767");
  }
  const auto scaled = [&](int axis) {
    return whole(to_double(s.size().along(axis)) * s.call.number(axis == kX ? "fx" : "fy"));
  };
  s.give(is_by_factors(s.call) ? Extent(scaled(kX), scaled(kY)) : s.call.extent("dsize"), s.depth(),
         s.channels());
}

Resizing resizing_of(const CallBuilder& s) {
  if (!is_by_factors(s.call)) return Resizing::to_size(s.image(), s.size());
  return Resizing::by_factors(s.image(), s.size(), s.call.number("fx"), s.call.number("fy"));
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
  const Expr place = to_float(axis.place_of(i));
  const Expr source = whole(floor(by_area ? to_double(i) * axis.step() : place));
  Expr share = by_area ? max(to_float(to_double(i + 1) - to_double(source + 1) * axis.growth), 0.F) : place;
  share = share - floor(share);
  if (is_across) share = select((source < 0) | (source >= axis.from - 1), 0.F, share);
  const auto entry = [&](const Expr& weight) {
    return fixed_point ? clamp(whole(weight * real(kFixedOne)), 0, kFixedOne) : bits_of(weight);
  };
  return {axis.bounded(source), axis.bounded(source + 1), entry(1.F - share), entry(share)};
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
  // Bytes add up exactly, and their mean is then one product.
  if (is_whole && is_same(overhang, Extent()) && s.result_depth() == CV_8U) s.exact = true;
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
  return s.from_library("cells", s.size(), CV_32FC(s.result_channels()), inputs,
                        {{"area.cl"},
                         {{"DEPTH", s.result_depth()},
                          {"CHANNELS", s.result_channels()},
                          {"LEFT", src.box.x},
                          {"TOP", src.box.y},
                          {"WIDTH", s.size().width},
                          {"PIXELS", select(shrinks, s.size().area(), 0)}},
                         {{"area_sums", select(shrinks, pieces(s.size().area(), kGroupSize), 1), kGroupSize}},
                         3,
                         true});
}

void resize_area_by_any_steps(CallBuilder& s, const Resizing& resizing, const Expr& shrinks) {
  const ResizeAxes& axes = resizing.axes;
  const Expr is_whole = axes[kX].is_whole() & axes[kY].is_whole();
  const Image sums = sums_of_any_cells(s, axes, shrinks, is_whole);
  const Expr scale = select(is_whole, 1.F / to_float(axes[kX].whole_step() * axes[kY].whole_step()), 1.F);
  const Expr rounds_halves_up =
      resizing.halves() & truth(s.result_depth() != CV_32F && s.result_channels() != 2);
  s.give([&](const Expr& x, const Expr& y) {
    const Pixel grown = linear_sample(s, resizing, true, x, y);
    return each_channel(s.result_channels(), [&](int c) {
      const Expr mean = s.at(sums, x, y, c) * scale;
      const Expr shrunk = select(rounds_halves_up, floor(mean + 0.5F), mean);
      return select(shrinks, saturate(shrunk, s.result_depth()), saturate(grown[c], s.result_depth()));
    });
  });
}

void resize(CallBuilder& s) {
  const Resizing resizing = resizing_of(s);
  const ResizeAxes& axes = resizing.axes;
  const int how = s.call.integer("interpolation");
  if (equal(s.image().size(), s.size()).is(1)) return s.give(s.image());
  if (how == cv::INTER_NEAREST) return resize_nearest(s, axes);
  if (how == cv::INTER_NEAREST_EXACT) return resize_nearest_exact(s, resizing);
  if (how == cv::INTER_CUBIC || how == cv::INTER_LANCZOS4) return resize_by_taps(s, resizing, taps_of(how));
  // OpenCV takes the usual way with floats, and where it halves both sides of any image but one of two
  // channels.
  const bool is_usual = s.result_depth() == CV_32F || (resizing.halves().is(1) && s.result_channels() != 2);
  if (how == cv::INTER_LINEAR_EXACT && !is_usual) return resize_linear_exact(s, resizing);
  cover(how == cv::INTER_LINEAR || how == cv::INTER_LINEAR_EXACT || how == cv::INTER_AREA,
        "this interpolation");
  const bool by_area = how == cv::INTER_AREA;
  const Expr shrinks = truth(by_area) & (axes[kX].step() >= float64(1)) & (axes[kY].step() >= float64(1));
  const bool has_known_steps = axes[kX].growth.is_constant() && axes[kY].growth.is_constant();
  if (has_known_steps && (shrinks | resizing.halves()).is(1)) return resize_area(s, axes);
  if (!shrinks.is(0)) return resize_area_by_any_steps(s, resizing, shrinks);
  s.exact = s.result_depth() == CV_8U;  // Its floats only place the samples, as OpenCV's do.
  s.give([&](const Expr& x, const Expr& y) { return linear_sample(s, resizing, by_area, x, y); });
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
  const ResizeAxes axes = resizing_of(s).axes;
  const auto [from_width, to_width] =
      shortened(axes[kX], cvCeil(kLength / std::max(axes[kX].step().typical(), 1.0)));
  const auto [from_height, to_height] = shortened(axes[kY], kRows);
  Probe probe = bare_probe(s);
  give_noise(probe, s, 0, {from_width, from_height});
  if (!is_by_factors(s.call)) set_parameter(probe, s, "dsize", {1.0 * to_width, 1.0 * to_height});
  if (s.variants == 1) return {probe};
  // The variants of INTER_NEAREST_EXACT differ where a place falls between two pixels, as all do in halving.
  Probe halving = bare_probe(s);
  give_noise(halving, s, 0, {4 * kRows, 2 * kRows});
  set_parameter(halving, s, "dsize", {2.0 * kRows, 1.0 * kRows});
  return {probe, halving};
}

}  // namespace

Resizing Resizing::to_size(const Image& src, const Extent& size) {
  const auto axis = [](const Expr& from, const Expr& to) {
    return ResizeAxis{from, to, to_double(to) / to_double(from)};
  };
  return {src, {axis(src.width(), size.width), axis(src.height(), size.height)}};
}

Resizing Resizing::by_factors(const Image& src, const Extent& size, const Expr& fx, const Expr& fy) {
  // OpenCV copies an image that keeps its size, as a small one does with factors that round to 1.
  const Expr copies = equal(whole(fx), 1) & equal(whole(fy), 1) & equal(src.size(), size);
  return {src,
          {{{src.width(), size.width, select(copies, float64(1), fx)},
            {src.height(), size.height, select(copies, float64(1), fy)}}},
          true};
}

Pixel linear_sample(Builder& builder, const Resizing& resizing, bool by_area, const Expr& x, const Expr& y) {
  const Image& src = resizing.src;
  const ResizeAxes& axes = resizing.axes;
  const bool bytes = builder.depth(src) == CV_8U;
  const auto taps = [&](int axis, const Expr& index) {
    return builder.tabulated(axes[axis].to, index, [&](const Expr& i) {
      return linear_taps(axes[axis], i, by_area, axis == kX, bytes);
    });
  };
  const Pixel column = taps(kX, x);
  const Pixel row = taps(kY, y);
  // Where it halves both sides, OpenCV takes each cell's mean instead. That is the same, but for two channels
  // and for a cell that the edge cuts short, where a half goes to the even number.
  const Expr is_cut_short = (x * 2 + 1 >= axes[kX].from) | (y * 2 + 1 >= axes[kY].from);
  const Expr rounds_to_even = resizing.halves() & (truth(builder.channels(src) == 2) |
                                                   (resizing.is_by_factors ? is_cut_short : truth(false)));
  // Written so, the two columns are seen to be neighbours. Where the table's differs, its weight is 0.
  const Expr next_column = bytes ? min(column[0] + 1, axes[kX].from - 1) : column[1];
  return each_channel(builder.channels(src), [&](int c) {
    const auto line = [&](int j) {
      const Expr left = builder.at(src, column[0], row[j], c);
      const Expr right = builder.at(src, next_column, row[j], c);
      if (bytes) return (((left * column[2] + right * column[3]) >> 4) * row[2 + j]) >> 16;
      return (to_float(left) * float_of_bits(column[2]) + to_float(right) * float_of_bits(column[3])) *
             float_of_bits(row[2 + j]);
    };
    const Expr sum = line(0) + line(1);
    return bytes ? ((sum + select(rounds_to_even, ((sum >> 2) & 1) + 1, 2)) >> 2) & 255 : sum;
  });
}

Rules resize_rules() { return {{"resize", {infer_resized, resize, resize_probes}}}; }

}  // namespace tapibench::compiler
