#pragma once

#include <functional>
#include <opencv2/core.hpp>

#include "compiler/graph/ir.hpp"
#include "compiler/lower/parameters.hpp"

namespace tapibench::compiler {

/// OpenCV's border type, with or without BORDER_ISOLATED, and the value of a constant one.
struct Border {
  int type = cv::BORDER_REPLICATE | cv::BORDER_ISOLATED;
  Scalar value;

  int mode() const { return type & ~cv::BORDER_ISOLATED; }
  bool is_isolated() const { return (type & cv::BORDER_ISOLATED) != 0; }
};

/// Adds one call's funcs to the IR.
class Builder {
 public:
  using Body = std::function<Pixel(const Expr& x, const Expr& y)>;
  using ChannelBody = std::function<Expr(const Expr& x, const Expr& y, int channel)>;
  /// For a depth: the smallest that holds the values.
  static constexpr int kAnyDepth = -1;

  /// `place` is the call's in Ir::calls.
  Builder(Ir& ir, int place, bool has_doubles = false) : ir_(ir), place_(place), has_doubles_(has_doubles) {}

  const Reference& reference() const { return ir_.reference; }
  bool has_doubles() const { return has_doubles_; }
  const Func& func(const Image& image) const { return ir_[image.func]; }
  Func& edit(const Image& image) { return ir_.funcs[image.func]; }
  int depth(const Image& image) const { return func(image).depth(); }
  int channels(const Image& image) const { return func(image).channels(); }
  Image parent_of(const Image& image) const { return ir_.whole(image.func); }
  /// Whether it is all of its func, in every call.
  bool is_whole(const Image& image) const { return ir_.is_whole(image); }
  /// Whether OpenCV would take it for a ROI.
  Expr is_roi(const Image& image) const;

  /// The body's values are saturated to `depth`.
  Image define(const std::string& name, const Extent& size, int depth, const Body& body);
  /// The same, for a body that gives one channel at a time, of as many as `like` has.
  Image define_each(const std::string& name, const Extent& size, int depth, const Image& like,
                    const ChannelBody& body);
  /// An image of `size` that is planes of `plane_height`, one below the other. The body gives the channels of
  /// each plane in turn, so that they share their work.
  Image define_stack(const Extent& size, int type, const Expr& plane_height, const Body& body);
  Image reduce(const std::string& name, Func::Kind kind, const Extent& size, const Body& body);
  /// A func that no generated kernel computes. It can hold any value of its type.
  Image declare(const std::string& name, Func::Kind kind, const Extent& size, int type,
                std::vector<int> inputs = {});
  /// What kernels of codegen/kernels/ make of `inputs`.
  Image from_library(const std::string& name, const Extent& size, int type, std::vector<int> inputs,
                     LibraryCall library);
  Image table(const cv::Mat& content);
  /// Integers that the host computes, again whenever the numbers that they follow from change.
  Image host_table(const Extent& size, const Body& body);
  /// A row of `length` entries, of integers: a constant table if they are known, and else one from the host.
  Image table_of(int length, const std::function<Expr(const Expr&)>& entry);
  /// Has the host wait for a small image, and gives `count` numbers of it, as doubles.
  Pixel read_back(const Image& image, runtime::ReadBack::Way way, int count, bool is_steady = false);

  // These are for use within a body.
  Expr at(const Image& image, const Expr& x, const Expr& y, int channel) const;
  Pixel at(const Image& image, const Expr& x, const Expr& y) const;
  /// Combines `count` pixels along an axis, from (x, y) on and `stride` apart.
  Expr window(Opcode code, const Image& image, const Expr& x, const Expr& y, int channel, int count, int axis,
              int stride = 1) const;
  /// Each column's entry at `index`. A column that is a simple function of the index needs no table.
  Pixel look_up(const std::vector<std::vector<int>>& columns, const Expr& index);
  /// `entry` at `index`, which is below `length`. An entry is integers that may take doubles to compute. So
  /// it is a table, unless it changes with every call and the device has doubles to compute it in place.
  Pixel tabulated(const Expr& length, const Expr& index, const std::function<Pixel(const Expr&)>& entry);
  /// The same over a whole image. That table is large, so doubles are used wherever the device has them.
  Pixel mapped(const Extent& size, const Expr& x, const Expr& y, const Body& entry);

  /// As OpenCV's filters: unless the border is isolated, a view takes what its parent has, and then the
  /// parent's border.
  Image pad(const Image& image, const Extent& before, const Extent& after, const Border& border);
  /// As cv::copyMakeBorder: a view first grows into its parent, and the border is then made from that much
  /// alone.
  Image pad_as_copy(const Image& image, const Extent& before, const Extent& after, const Border& border);
  /// Notes that pixels are read up to `margin` beyond a view.
  void read_beyond(const Image& image, double margin);
  /// `whole`'s func, with `part` in the place of its rectangle.
  Image paste(const Image& whole, const Image& part);

 protected:
  const Ir& ir() const { return ir_; }

 private:
  Image add(Func func);
  Func trace(const std::string& name, const Extent& size, const Body& body);
  Expr coordinate(int axis, const Expr& size) const;
  /// If the image lies in a caller's parent image, or in one made from it: that input's func.
  std::optional<int> parent_input_of(const Image& image) const;

  Ir& ir_;
  int place_;
  bool has_doubles_;
};

Pixel each_channel(int channels, const std::function<Expr(int)>& value);

}  // namespace tapibench::compiler
