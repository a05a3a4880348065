// Canny's hysteresis on an image of WIDTH x HEIGHT classes: 0, 1 for a weak candidate, and 3 for a strong
// one.
//
// It is a union-find, so an edge of any length takes the same three launches, and no work-item waits for
// another. A cell is 16 columns of two rows. Candidates in neighbouring columns of it always touch, so a node
// is a run of its columns that have one: node 8 c + i of a tile starts at column 2 i or 2 i + 1 of the tile's
// cell c. A parent is always less than its child, and node 0 stands for every strong pixel, so a run is an
// edge exactly if its root is 0. A tile's own nodes start at NODES (tile + 1).
//
// A cell's mask is two words. The first has its upper row's candidates, and above them its lower row's. The
// second has the columns with either, and above them those that are already known to be edges. Its
// `roots` give each of its other nodes' root within the tile, in 16 bits. Only those roots have `parents`.
//
// The macros for sizes use `size`, which holds WIDTH and HEIGHT and which each function that needs them is
// given.
#define CELLS ((size.x + 15) / 16)
#define STRIPS ((size.y + 1) / 2)
#define MASKS_PITCH ((CELLS + 15) / 16 * 16)
#define TILES_ACROSS ((CELLS + TILE_CELLS - 1) / TILE_CELLS)
#define TILE_SIZE (TILE_CELLS * TILE_STRIPS)
#define NODES (8 * TILE_SIZE)
#define STRONG 0u
#define ARGUMENTS                                                                       \
  __global const uint4 *restrict classes, __global uint2 *masks, __global uint4 *roots, \
      __global uint *parents, __global uchar *restrict edges, int step, int offset NUMBERS
#define EACH_CELL(cell) EACH_ITEM(cell, TILE_SIZE)

int cell_column(int2 size, int cell) {
  return (int)get_group_id(0) % TILES_ACROSS * TILE_CELLS + cell % TILE_CELLS;
}
int cell_strip(int2 size, int cell) {
  return (int)get_group_id(0) / TILES_ACROSS * TILE_STRIPS + cell / TILE_CELLS;
}

// The candidates among 16 pixels of a row, and above them the strong ones.
uint row_mask(int2 size, __global const uint4* classes, int column, int y) {
  const bool inside = column < CELLS && y < size.y;
  const uint4 bytes = classes[inside ? y * CELLS + column : 0];
  // Each product gathers the lowest bits of a word's bytes in its top byte.
  const uint4 weak = (bytes & 0x01010101u) * 0x01020408u >> 24;
  const uint4 strong = (bytes & 0x02020202u) * 0x00810204u >> 24;
  const uint4 both = weak | strong << 16;
  const uint wanted = inside ? ((1u << min(size.x - 16 * column, 16)) - 1) * 0x10001u : 0;
  return (both.x | both.y << 4 | both.z << 8 | both.w << 12) & wanted;
}

uint lowest_pixel(uint pixels) { return pixels & -pixels; }
// The run that starts at the lowest of `pixels`.
uint lowest_run(uint pixels) { return pixels & ~(pixels + lowest_pixel(pixels)); }
// Which of a cell's nodes holds the one pixel in `pixel`.
uint node_of(uint candidates, uint pixel) { return (32 - clz(~candidates & (pixel - 1) & 0xFFFFu)) / 2; }

// The whole of each run that has a pixel in `seeds`.
uint runs_with(uint candidates, uint seeds) {
  uint runs = (((seeds + candidates) ^ candidates) | seeds) & candidates;  // From each seed to its run's end.
  for (int gap = 1; gap < 16; gap *= 2) {
    runs |= runs >> gap & candidates;
    candidates &= candidates >> gap;
  }
  return runs;
}

// Hangs the greater node under the lesser. If it had a parent already, that one is joined in its turn. Only
// atomics touch the parents, since OpenCL 1.2 promises a fresh value to nothing else.
#define DEFINE_UNITE(name, space, least, first)             \
  void name(volatile space uint* parents, uint a, uint b) { \
    while (a != b) {                                        \
      const uint child = max(a, b);                         \
      b = min(a, b);                                        \
      a = least(parents + (child - first), b);              \
      if (a == child) return;                               \
    }                                                       \
  }
DEFINE_UNITE(unite_in_tile, __local, least_in_group, 1)
DEFINE_UNITE(unite, __global, atomic_min, 0)

// Two rows' runs first touch where one of them starts, so each pair has one bit in these. `over` is the row
// above, from one pixel to the left on. The bits are for a neighbour up and left, straight up, and up and
// right.
uint3 links_upward(uint own, uint over) {
  const uint starts = own & ~(own << 1);
  return make_uint3(starts & over, starts & (over >> 1) & ~over, own & (over >> 2) & ~(over >> 1));
}

// One word of the masks of a cell's three neighbours above, within its tile.
uint3 words_above(__local const uint* words, int cell) {
  const int up = cell - TILE_CELLS;
  return make_uint3(up >= 0 && cell % TILE_CELLS > 0 ? words[up - 1] : 0, up >= 0 ? words[up] : 0,
                    up >= 0 && (cell + 1) % TILE_CELLS > 0 ? words[up + 1] : 0);
}
// Their upper halves, as `over`.
uint row_over(uint3 above) { return above.x >> 31 | above.y >> 16 << 1 | (above.z & 0x10000u) << 1; }

// The node, within the tile, of one bit of `over`.
uint node_above(uint3 above, int cell, uint bit) {
  const int side = bit == 1 ? -1 : (int)(bit >> 17);
  const uint node = node_of(side < 0 ? above.x : above.y, side < 0 ? 1u << 15 : bit >> 1);
  return 8 * (cell - TILE_CELLS + side) + (side > 0 ? 0 : node) + 1;
}

// Joins the runs within each tile in local memory, where its nodes count from 1.
__kernel void hysteresis_label(ARGUMENTS) {
  const int2 size = make_int2(WIDTH, HEIGHT);
  SHARED uint own_parents[NODES];
  SHARED uint rows[TILE_SIZE];
  SHARED uint runs[TILE_SIZE];
  SHARED uint2 other_links[TILE_SIZE];
  EACH_CELL(cell) {
    const uint upper = row_mask(size, classes, cell_column(size, cell), 2 * cell_strip(size, cell));
    const uint lower = row_mask(size, classes, cell_column(size, cell), 2 * cell_strip(size, cell) + 1);
    const uint own = (upper | lower) & 0xFFFFu;
    rows[cell] = (upper & 0xFFFFu) | lower << 16;
    runs[cell] = own | runs_with(own, (upper | lower) >> 16) << 16;
  }
  wait_for_group();
  // A weak run's first link needs no atomic: it is the parent that the run starts with.
  EACH_CELL(cell) {
    const uint own = runs[cell] & 0xFFFFu;
    const uint strong = runs[cell] >> 16;
    const uint3 above = words_above(runs, cell);
    const uint strong_over = row_over(above);
    uint3 links = links_upward(rows[cell] & 0xFFFFu, row_over(words_above(rows, cell))) &
                  ~(make_uint3(strong_over, strong_over >> 1, strong_over >> 2) & strong);
    const uint linked = (links.x | links.y | links.z) & ~strong;
    uint firsts = 0;
    for (uint rest = own; rest != 0;) {
      const uint run = lowest_run(rest);
      const uint node = 8 * cell + (31 - clz(lowest_pixel(rest))) / 2;
      const uint pixel = lowest_pixel(linked & run);
      const uint bit = (pixel & links.x) != 0 ? pixel : (pixel & links.y) != 0 ? pixel << 1 : pixel << 2;
      own_parents[node] = (run & strong) != 0 ? STRONG : bit != 0 ? node_above(above, cell, bit) : node + 1;
      firsts |= pixel;
      rest ^= run;
    }
    links &= ~make_uint3(firsts, firsts, firsts & ~(links.x | links.y));
    const uint left = cell % TILE_CELLS > 0 ? runs[cell - 1] : 0;
    const uint sideways = own & left >> 15 & ~(strong & left >> 31) & 1;
    other_links[cell] = make_uint2(links.x | links.y << 16, links.z | sideways << 16);
  }
  wait_for_group();
  EACH_CELL(cell) {
    const uint3 above = words_above(runs, cell);
    for (uint2 links = other_links[cell]; (links.x | links.y) != 0;) {
      const uint taken = lowest_pixel(links.x != 0 ? links.x : links.y);
      const uint way = (links.x != 0 ? 0 : 2) + (taken >> 16 != 0 ? 1 : 0);
      const uint pixel = (taken | taken >> 16) & 0xFFFFu;
      links ^= way < 2 ? make_uint2(taken, 0) : make_uint2(0, taken);
      const uint other = way == 3 ? 8 * (cell - 1) + node_of(runs[cell - 1], 1u << 15) + 1
                                  : node_above(above, cell, pixel << way);
      unite_in_tile(own_parents, 8 * cell + node_of(runs[cell], pixel) + 1, other);
    }
  }
  wait_for_group();
  const uint first = NODES * (get_group_id(0) + 1);
  EACH_CELL(cell) {
    if (cell_column(size, cell) >= CELLS || cell_strip(size, cell) >= STRIPS) continue;
    const int index = cell_strip(size, cell) * MASKS_PITCH + cell_column(size, cell);
    uint mask = runs[cell];
    for (uint rest = mask & 0xFFFFu & ~(mask >> 16); rest != 0; rest ^= lowest_run(rest)) {
      const uint node = 8 * cell + (31 - clz(lowest_pixel(rest))) / 2;
      uint root = node + 1;
      for (uint parent = own_parents[node]; parent != root;
           parent = own_parents[max(root, 1u) - 1] * min(root, 1u))
        root = parent;
      ((__global ushort*)(roots + index))[node % 8] = root - 1;
      if (root == node + 1) parents[first + node] = first + node;
      mask |= root == STRONG ? lowest_run(rest) << 16 : 0;
    }
    masks[index] = make_uint2(rows[cell], mask);
  }
}

// The root within its tile of one of a cell's weak nodes.
uint tile_root(uint4 roots, uint tile, uint node) {
  const uint pair = node < 4 ? (node < 2 ? roots.x : roots.y) : (node < 6 ? roots.z : roots.w);
  return NODES * (tile + 1) + (pair >> node % 2 * 16 & 0xFFFFu);
}

#define NO_NODE 0xFFFFFFFFu

// The node of the pixel at (x, y), which need not be a candidate or in the image.
uint node_at(int2 size, __global const uint2* masks, __global const uint4* roots, int x, int y) {
  const bool inside = (uint)x < (uint)size.x && (uint)y < (uint)size.y;
  const uint column = (uint)x / 16;
  const uint strip = (uint)y / 2;
  const uint pixel = 1u << (x & 15);
  const uint index = inside ? strip * MASKS_PITCH + column : 0;
  const uint2 mask = masks[index];
  const uint node = tile_root(roots[index], strip / TILE_STRIPS * TILES_ACROSS + column / TILE_CELLS,
                              node_of(mask.y, pixel));
  return !inside || (mask.x >> 16 * (y & 1) & pixel) == 0 ? NO_NODE
         : (mask.y >> 16 & pixel) != 0                    ? STRONG
                                                          : node;
}

// Joins runs across the top and the left side of each tile. A work-item takes one pixel there, and its three
// neighbours beyond that side.
__kernel void hysteresis_link(ARGUMENTS) {
  const int2 size = make_int2(WIDTH, HEIGHT);
  for (int i = get_local_id(0); i < 16 * TILE_CELLS + 2 * TILE_STRIPS; i += get_local_size(0)) {
    const bool on_top = i < 16 * TILE_CELLS;
    const int x = 16 * cell_column(size, 0) + (on_top ? i : 0);
    const int y = 2 * cell_strip(size, 0) + (on_top ? 0 : i - 16 * TILE_CELLS);
    const uint node = node_at(size, masks, roots, x, y);
    const uint before = node_at(size, masks, roots, x - 1, y - 1);
    const uint middle = node_at(size, masks, roots, on_top ? x : x - 1, on_top ? y - 1 : y);
    const uint after = node_at(size, masks, roots, on_top ? x + 1 : x - 1, on_top ? y - 1 : y + 1);
    // The middle neighbour touches the other two, so it will do for all.
    const uint one = middle != NO_NODE ? middle : min(before, after);
    const uint another = middle != NO_NODE ? NO_NODE : max(before, after);
    if (node != NO_NODE && one != NO_NODE) unite(parents, node, one);
    if (node != NO_NODE && another != NO_NODE) unite(parents, node, another);
  }
}

void draw_row(__global uchar* out, int pixels, uint drawn) {
#if ALIGNMENT == 16
  // The first product moves each of four bits to the bottom of its own byte.
  *(__global uint4*)out =
      (((make_uint4(drawn, drawn, drawn, drawn) >> make_uint4(0, 4, 8, 12)) & 15u) * 0x00204081u &
       0x01010101u) *
      255u;
#else
  for (int i = 0; i < pixels; ++i) out[i] = (drawn >> i & 1) * 255;
#endif
}

// Draws the runs whose root is strong.
__kernel void hysteresis_draw(ARGUMENTS) {
  const int2 size = make_int2(WIDTH, HEIGHT);
  EACH_CELL(cell) {
    const int column = cell_column(size, cell);
    const int strip = cell_strip(size, cell);
    if (column >= CELLS || strip >= STRIPS) continue;
    const uint2 mask = masks[strip * MASKS_PITCH + column];
    const uint4 own_roots = roots[strip * MASKS_PITCH + column];
    uint drawn = mask.y >> 16;
    for (uint rest = mask.y & 0xFFFFu & ~drawn; rest != 0; rest ^= lowest_run(rest)) {
      uint node = tile_root(own_roots, get_group_id(0), node_of(mask.y, lowest_pixel(rest)));
      for (uint parent = parents[node]; parent != node; parent = node == STRONG ? STRONG : parents[node])
        node = parent;
      drawn |= node == STRONG ? lowest_run(rest) : 0;
    }
    __global uchar* const out = edges + offset + 2 * strip * step + 16 * column;
    const int pixels = min(size.x - 16 * column, 16);
    draw_row(out, pixels, drawn & mask.x);
    if (2 * strip + 1 < size.y) draw_row(out + step, pixels, drawn & mask.x >> 16);
  }
}
