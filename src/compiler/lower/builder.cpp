#include "compiler/lower/builder.hpp"

#include <algorithm>

#include "compiler/graph/walk.hpp"
#include "compiler/lower/inferrer.hpp"

namespace tapibench::compiler {

namespace {

int smallest_depth(const Pixel& pixel) {
  for (const int depth : {CV_8U, CV_16U, CV_16S, CV_32S}) {
    const Range range = range_of_depth(depth);
    const auto fits = [&](const Expr& value) {
      return !value.is_float() && value.range().within(range.low, range.high);
    };
    if (std::all_of(pixel.begin(), pixel.end(), fits)) return depth;
  }
  return CV_32F;
}

bool is_linear(const std::vector<int>& column) {
  for (size_t i = 2; i < column.size(); ++i) {
    if (int64_t{column[i]} - column[i - 1] != int64_t{column[1]} - column[0]) return false;
  }
  return true;
}

/// The column as a formula of its index, if it has one. Enlarging by a power of two gives a column that rises
/// by 1 every so many entries.
std::optional<Expr> formula_for(const std::vector<int>& column, const Expr& index) {
  constexpr int kMostHalvings = 3;
  if (is_linear(column)) return index * (column.size() > 1 ? Expr(column[1]) - column[0] : 0) + column[0];
  for (int bits = 1; bits <= kMostHalvings; ++bits) {
    for (int shift = -(1 << bits); shift <= 1 << bits; ++shift) {
      const auto at = [&](const Expr& i) {
        return clamp((i + shift) >> bits, column.front(), column.back());
      };
      size_t fitting = 0;
      while (fitting < column.size() && at(static_cast<int>(fitting)).is(column[fitting])) ++fitting;
      if (fitting == column.size()) return at(index);
    }
  }
  return std::nullopt;
}

/// How often a table's content would change. It is kWithPixel if that follows from numbers on the device.
Varies variation_of_table(const std::vector<Expr>& roots) {
  Varies most = Varies::kNever;
  for (const Expr& value : nodes_under(roots)) {
    if (value.has(Opcode::kNumber) || value.has(Opcode::kRead)) most = std::max(most, value.varies());
  }
  return most;
}

/// One axis of a padded image.
struct PaddedAxis {
  Expr start;  ///< Of the padded image, within the one whose border it takes.
  Expr size;   ///< Of that one.
  int before;  ///< With `after`, at most how far it reaches outside that.
  int after;

  PaddedAxis(const Expr& first, const Expr& length, const Expr& inner_size, const Expr& wanted_before,
             const Expr& wanted_after)
      : start(first),
        size(inner_size),
        before(static_cast<int>(std::clamp(-first.range().low, 0.0, wanted_before.range().high))),
        after(static_cast<int>(
            std::clamp((first + length - inner_size).range().high, 0.0, wanted_after.range().high))) {}

  bool stays_inside() const { return before == 0 && after == 0; }
  Expr is_inside(const Expr& index) const {
    return (before > 0 ? index >= 0 : truth(true)) & (after > 0 ? index < size : truth(true));
  }
  Expr folded(const Expr& index, int border) const {
    if (stays_inside()) return index;
    if (index.is_uniform()) return fold(index, size, border);
    return index.pool()->add(
        {Opcode::kFold, Type::kInt, Fold{border, before, after}, {0, size.range().high - 1}}, {index, size});
  }
};

}  // namespace

Pixel each_channel(int channels, const std::function<Expr(int)>& value) {
  Pixel pixel;
  for (int channel = 0; channel < channels; ++channel) pixel.push_back(value(channel));
  return pixel;
}

Image Builder::add(Func func) {
  if (func.is_generated() || func.kind == Func::Kind::kTable) cover_bytes(func.size, func.pixel_bytes());
  func.call = place_;
  ir_.funcs.push_back(std::move(func));
  return ir_.whole(ir_.size() - 1);
}

Expr Builder::coordinate(int axis, const Expr& size) const {
  return ir_.pool->variable(axis, {0, size.range().high - 1});
}

Func Builder::trace(const std::string& name, const Extent& size, const Body& body) {
  Func func{name, Func::Kind::kPixels};
  func.size = size;
  func.pixel = body(coordinate(kX, size.width), coordinate(kY, size.height));
  for (const Expr& value : nodes_under(func.pixel)) {
    const Read* const read = std::get_if<Read>(&value.node().detail);
    if (read != nullptr && std::count(func.inputs.begin(), func.inputs.end(), read->func) == 0)
      func.inputs.push_back(read->func);
  }
  return func;
}

Image Builder::define(const std::string& name, const Extent& size, int depth, const Body& body) {
  Func func = trace(name, size, [&](const Expr& x, const Expr& y) {
    Pixel pixel = body(x, y);
    if (depth == kAnyDepth) depth = smallest_depth(pixel);
    for (Expr& value : pixel) value = saturate(value, depth);
    return pixel;
  });
  func.type = CV_MAKETYPE(depth, static_cast<int>(func.pixel.size()));
  for (const Expr& value : func.pixel) func.ranges.push_back(value.range());
  return add(std::move(func));
}

Image Builder::define_each(const std::string& name, const Extent& size, int depth, const Image& like,
                           const ChannelBody& body) {
  return define(name, size, depth, [&](const Expr& x, const Expr& y) {
    return each_channel(channels(like), [&](int channel) { return body(x, y, channel); });
  });
}

Image Builder::define_stack(const Extent& size, int type, const Expr& plane_height, const Body& body) {
  const Image planes = define("stack", {size.width, plane_height}, CV_MAT_DEPTH(type), body);
  cover_bytes(size, CV_ELEM_SIZE(type));
  Func& func = edit(planes);
  func.planes = func.channels() / CV_MAT_CN(type);
  func.plane_height = plane_height;
  func.size = size;
  func.type = type;
  func.ranges.assign(func.channels(), range_of_depth(func.depth()));
  return parent_of(planes);
}

Image Builder::reduce(const std::string& name, Func::Kind kind, const Extent& size, const Body& body) {
  Func func = trace(name, size, body);
  func.kind = kind;
  func.type = func.pixel[0].is_float() ? CV_32FC1 : CV_32SC1;
  return add(std::move(func));
}

Image Builder::declare(const std::string& name, Func::Kind kind, const Extent& size, int type,
                       std::vector<int> inputs) {
  Func func{name, kind};
  func.size = size;
  func.type = type;
  func.ranges.assign(func.channels(), range_of_depth(func.depth()));
  func.inputs = std::move(inputs);
  return add(std::move(func));
}

Image Builder::from_library(const std::string& name, const Extent& size, int type, std::vector<int> inputs,
                            LibraryCall library) {
  const Image made = declare(name, Func::Kind::kLibrary, size, type, std::move(inputs));
  edit(made).library = std::move(library);
  return made;
}

Image Builder::table(const cv::Mat& content) {
  const Image image = declare("table", Func::Kind::kGiven, content.size(), content.type());
  Func& func = edit(image);
  func.table = content;
  for (int channel = 0; channel < content.channels() && cv::checkRange(content); ++channel) {
    cv::Mat plane;
    cv::extractChannel(content, plane, channel);
    cv::minMaxLoc(plane, &func.ranges[channel].low, &func.ranges[channel].high);
  }
  return image;
}

Image Builder::host_table(const Extent& size, const Body& body) {
  Func func = trace("table", size, body);
  if (func.pixel.size() == 3) func.pixel.emplace_back(0);  // Four entries are one aligned load.
  func.kind = Func::Kind::kTable;
  func.type = CV_32SC(static_cast<int>(func.pixel.size()));
  for (const Expr& value : func.pixel) func.ranges.push_back(value.range());
  return add(std::move(func));
}

Image Builder::table_of(int length, const std::function<Expr(const Expr&)>& entry) {
  const Varies varies = variation_of_table({entry(coordinate(kX, length))});
  const Body body = [&](const Expr& x, const Expr&) { return Pixel{entry(x)}; };
  if (varies == Varies::kWithPixel) return define("table", {length, 1}, CV_32S, body);
  if (varies != Varies::kNever) return host_table({length, 1}, body);
  cv::Mat_<int> entries(1, length);
  for (int i = 0; i < length; ++i) entries(i) = static_cast<int>(entry(i).constant());
  return table(entries);
}

Pixel Builder::read_back(const Image& image, runtime::ReadBack::Way way, int count, bool is_steady) {
  const Image numbers = declare("numbers", Func::Kind::kReadBack, {count, 1}, CV_64FC1, {image.func});
  Func& func = edit(numbers);
  func.holds = ops::Holds::kScalars;
  func.source = image;
  func.reading = way;
  func.is_read_once = is_steady;
  const int source = static_cast<int>(ir_.func_of_source.size());
  ir_.func_of_source.push_back(numbers.func);
  return each_channel(count, [&](int element) {
    return ir_.pool->number({source, element}, Type::kDouble, Range::all(Type::kDouble),
                            is_steady ? Varies::kWithSize : Varies::kWithCall, 0);
  });
}

Expr Builder::at(const Image& image, const Expr& x, const Expr& y, int channel) const {
  const Type type = depth(image) == CV_32F ? Type::kFloat : Type::kInt;
  return ir_.pool->add({Opcode::kRead, type, Read{image.func, channel}, func(image).ranges[channel]},
                       {x + image.box.x, y + image.box.y});
}

Pixel Builder::at(const Image& image, const Expr& x, const Expr& y) const {
  return each_channel(channels(image), [&](int channel) { return at(image, x, y, channel); });
}

Expr Builder::window(Opcode code, const Image& image, const Expr& x, const Expr& y, int channel, int count,
                     int axis, int stride) const {
  const Expr first = at(image, x, y, channel);
  if (count == 1) return first;
  Range range = first.range();
  if (code == Opcode::kAdd)
    range = first.is_float() ? Range::all(Type::kFloat) : Range{range.low * count, range.high * count};
  return ir_.pool->add(
      {Opcode::kWindow, first.type(), Read{image.func, channel, code, count, axis, stride}, range},
      {x + image.box.x, y + image.box.y});
}

Pixel Builder::look_up(const std::vector<std::vector<int>>& columns, const Expr& index) {
  Pixel values;
  std::vector<cv::Mat> planes;
  std::vector<size_t> stored;
  for (const std::vector<int>& column : columns) {
    const std::optional<Expr> formula = formula_for(column, index);
    if (!formula) {
      stored.push_back(values.size());
      planes.push_back(cv::Mat(column).reshape(1, 1));
    }
    values.push_back(formula.value_or(0));
  }
  if (stored.empty()) return values;
  if (planes.size() == 3) planes.push_back(planes.back());  // Four entries are one aligned load.
  cv::Mat content;
  cv::merge(planes, content);
  if (cv::checkRange(content, true, nullptr, SHRT_MIN, SHRT_MAX)) content.convertTo(content, CV_16S);
  const Image entries = table(content);
  for (size_t i = 0; i < stored.size(); ++i) values[stored[i]] = at(entries, index, 0, static_cast<int>(i));
  return values;
}

Pixel Builder::tabulated(const Expr& length, const Expr& index,
                         const std::function<Pixel(const Expr&)>& entry) {
  const Pixel traced = entry(coordinate(kX, length));
  const Varies varies = std::max(variation_of_table(traced), length.varies());
  if (varies == Varies::kWithPixel || (varies == Varies::kWithCall && has_doubles_)) return entry(index);
  if (varies != Varies::kNever) {
    const Image entries = host_table({length, 1}, [&](const Expr& x, const Expr&) { return entry(x); });
    return each_channel(static_cast<int>(traced.size()),
                        [&](int column) { return at(entries, index, 0, column); });
  }
  std::vector<std::vector<int>> columns(traced.size());
  for (int i = 0; i < length.constant(); ++i) {
    const Pixel values = entry(i);
    for (size_t column = 0; column < columns.size(); ++column)
      columns[column].push_back(static_cast<int>(values[column].constant()));
  }
  return look_up(columns, index);
}

Pixel Builder::mapped(const Extent& size, const Expr& x, const Expr& y, const Body& entry) {
  return has_doubles_ ? entry(x, y) : at(host_table(size, entry), x, y);
}

std::optional<int> Builder::parent_input_of(const Image& image) const {
  // Each parent's size is numbers of its own, which only what is made from all of it shares.
  for (const auto& parent : ir_.parents) {
    if (is_same(ir_[parent.first].size, func(image).size)) return parent.first;
  }
  return std::nullopt;
}

Expr Builder::is_roi(const Image& image) const {
  if (is_whole(image)) return truth(false);
  const std::optional<int> input = parent_input_of(image);
  return input && ir_.parents.at(*input).is_always_larger ? truth(true)
                                                          : !equal(image.size(), func(image).size);
}

void Builder::read_beyond(const Image& image, double margin) {
  const std::optional<int> input = parent_input_of(image);
  if (!input || is_whole(image)) return;
  int& widest = ir_.parents.at(*input).margin;
  widest = std::max(widest, static_cast<int>(std::min<double>(margin, runtime::kLargestSide)));
}

Image Builder::pad(const Image& image, const Extent& before, const Extent& after, const Border& border) {
  const Image inner = border.is_isolated() ? image : parent_of(image);
  for (const Expr& side : {before.width, before.height, after.width, after.height}) {
    if (!border.is_isolated()) read_beyond(image, side.range().high);
  }
  const Box wanted(image.box.x - inner.box.x - before.width, image.box.y - inner.box.y - before.height,
                   image.size() + before + after);
  const PaddedAxis across(wanted.x, wanted.size.width, inner.width(), before.width, after.width);
  const PaddedAxis down(wanted.y, wanted.size.height, inner.height(), before.height, after.height);
  if (across.stays_inside() && down.stays_inside()) return inner.crop(wanted);
  const Image padded =
      define_each("border", wanted.size, depth(image), image, [&](const Expr& x, const Expr& y, int channel) {
        const Expr column = x + across.start;
        const Expr row = y + down.start;
        if (border.mode() != cv::BORDER_CONSTANT)
          return at(inner, across.folded(column, border.mode()), down.folded(row, border.mode()), channel);

        return select(across.is_inside(column) & down.is_inside(row), at(inner, column, row, channel),
                      saturate(border.value[channel], depth(image)));
      });
  edit(padded).is_border = true;
  return padded;
}

Image Builder::pad_as_copy(const Image& image, const Extent& before, const Extent& after,
                           const Border& border) {
  const Border isolated{border.type | cv::BORDER_ISOLATED, border.value};
  if (border.is_isolated() || is_whole(image)) return pad(image, before, after, isolated);
  for (const Expr& side : {before.width, before.height, after.width, after.height})
    read_beyond(image, side.range().high);
  const Extent room_after = func(image).size - image.size() - Extent(image.box.x, image.box.y);
  const Extent taken_before(min(before.width, image.box.x), min(before.height, image.box.y));
  const Extent taken_after(clamp(room_after.width, 0, after.width),
                           clamp(room_after.height, 0, after.height));
  const Image grown =
      image.crop({-taken_before.width, -taken_before.height, image.size() + taken_before + taken_after});
  return pad(grown, before - taken_before, after - taken_after, isolated);
}

Image Builder::paste(const Image& whole, const Image& part) {
  const Box& box = whole.box;
  const Image pasted = define_each(
      "pasted", func(whole).size, depth(whole), whole, [&](const Expr& x, const Expr& y, int channel) {
        return select(inside(x - box.x, box.size.width) & inside(y - box.y, box.size.height),
                      at(part, x - box.x, y - box.y, channel), at(parent_of(whole), x, y, channel));
      });
  return {pasted.func, box};
}

}  // namespace tapibench::compiler
