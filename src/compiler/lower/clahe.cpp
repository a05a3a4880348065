// CLAHE: codegen/kernels/clahe.cl makes a table for each tile, and a generated kernel blends the four around
// a pixel.
#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

namespace {

void infer_clahe(Inferrer& s) {
  s.require(s.type() == CV_8UC1 || s.type() == CV_16UC1, "an 8UC1 or a 16UC1 image");
  s.give_like();
}

/// Unless both sides are whole tiles, OpenCV extends both: one that was whole grows by a pixel for each tile.
Extent tile_size(const Extent& image, cv::Size grid) {
  const Expr extra = select(equal((image.width % grid.width) | (image.height % grid.height), 0), 0, 1);
  return {image.width / grid.width + extra, image.height / grid.height + extra};
}

/// A row of 256 levels for each tile.
Image tables_of_tiles(CallBuilder& s, cv::Size grid, const Extent& tile) {
  constexpr int kLevels = 256;
  constexpr int kStripRows = 16;
  // The extension takes what a view's parent has.
  const Image src = s.image();
  const Extent room = s.func(src).size - Extent(src.box.x, src.box.y);
  const Extent taken(min(tile.width * grid.width, room.width), min(tile.height * grid.height, room.height));
  s.read_beyond(src, std::max(grid.width, grid.height));

  const Expr clip = s.call.number("clipLimit");
  cover(clip.is_uniform(), "a clipLimit that only the device has");
  const Expr limit = max(whole(floor(clip * to_double(tile.area()) / float64(kLevels))), 1);
  const Expr strips = pieces(tile.height, kStripRows);
  LibraryCall library = reading_bytes(s, src.crop(Box(taken)), "clahe.cl",
                                      {{"TILES_ACROSS", grid.width},
                                       {"TILE_WIDTH", tile.width},
                                       {"TILE_HEIGHT", tile.height},
                                       {"STRIPS", strips},
                                       {"STRIP_ROWS", kStripRows},
                                       {"LIMIT", select(clip > float64(0), limit, INT_MAX)},
                                       {"SCALE_BITS", bits_of(real(kLevels - 1) / to_float(tile.area()))}});
  library.launches = {{"clahe_count", strips * grid.area()}, {"clahe_tables", grid.area()}};
  const Image counts = s.declare("counts", Func::Kind::kGiven, {kLevels, strips * grid.area()}, CV_32SC1);
  return s.from_library("tables", {kLevels, grid.area()}, CV_8UC1, {src.func, counts.func}, library);
}

/// The two tiles whose centres a column or a row lies between.
struct Neighbours {
  Expr first;
  Expr second;
  Expr share;  ///< Of the second.

  Neighbours(const Expr& index, const Expr& tile_side, int tiles) {
    const Expr place = to_float(index) * (1.F / to_float(tile_side)) - 0.5F;
    const Expr before = make(Opcode::kRound, floor(place));
    first = clamp(before, 0, tiles - 1);
    second = clamp(before + 1, 0, tiles - 1);
    share = place - floor(place);
  }
  Expr blend(const std::function<Expr(const Expr& tile)>& at) const {
    return at(first) * (1.F - share) + at(second) * share;
  }
};

void clahe(CallBuilder& s) {
  constexpr int kMostTiles = 1 << 14;
  const cv::Size grid = s.call.size("tileGridSize");
  cover(s.result_depth() == CV_8U, "CLAHE on 16 bits");
  cover(grid.area() <= kMostTiles, "over 16384 tiles");
  const Extent tile = tile_size(s.size(), grid);
  const Image tables = tables_of_tiles(s, grid, tile);
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr level = s.at(s.image(), x, y, c);
    return Neighbours(y, tile.height, grid.height).blend([&](const Expr& row) {
      return Neighbours(x, tile.width, grid.width).blend([&](const Expr& column) {
        return to_float(s.at(tables, level, row * grid.width + column, 0));
      });
    });
  });
}

}  // namespace

Rules clahe_rules() { return {{"CLAHE", whole_image_rule(infer_clahe, clahe)}}; }

}  // namespace tapibench::compiler
