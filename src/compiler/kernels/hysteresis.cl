// Canny's hysteresis on an image of WIDTH x HEIGHT classes: 0, 1 for a weak candidate, and 3 for a strong
// one.
//
// It is a union-find, so an edge of any length takes the same three launches, and no work-item waits for
// another. A cell is 16 pixels of a row, and a node is one of its runs of candidates: node 8 c + i of a tile
// starts at pixel 2 i or 2 i + 1 of the tile's cell c. A parent is always less than its child, and node 0
// stands for every strong pixel, so a run is an edge exactly if its root is 0. A tile's own nodes start at
// NODES (tile + 1).
//
// `masks` has a word for each cell: its candidates, and above them those that are already known to be edges.
#define CELLS ((WIDTH + 15) / 16)
#define MASKS_PITCH ((CELLS + 15) / 16 * 16)
#define TILES_ACROSS ((CELLS + TILE_CELLS - 1) / TILE_CELLS)
#define TILE_SIZE (TILE_CELLS * TILE_ROWS)
#define NODES (8 * TILE_SIZE)
#define STRONG 0u
#define ARGUMENTS                                                                                     \
  __global const uint4 *restrict classes, int classes_step, int classes_offset, __global uint *masks, \
      int masks_step, int masks_offset, __global uint *parents, int parents_step, int parents_offset, \
      __global uchar *restrict edges, int step, int offset
#define EACH_CELL(cell) for (int cell = get_local_id(0); cell < TILE_SIZE; cell += get_local_size(0))

int cell_column(int cell) { return (int)get_group_id(0) % TILES_ACROSS * TILE_CELLS + cell % TILE_CELLS; }
int cell_row(int cell) { return (int)get_group_id(0) / TILES_ACROSS * TILE_ROWS + cell / TILE_CELLS; }

// The lowest bit of each of 16 bytes. The product gathers a word's four in its top byte.
uint low_bits(uint4 bytes) {
  const uint4 nibbles = (bytes & 0x01010101u) * 0x01020408u >> 24;
  return nibbles.x | nibbles.y << 4 | nibbles.z << 8 | nibbles.w << 12;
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
#define DEFINE_UNITE(name, space, first)                    \
  void name(volatile space uint* parents, uint a, uint b) { \
    while (a != b) {                                        \
      const uint child = max(a, b);                         \
      b = min(a, b);                                        \
      a = atomic_min(parents + (child - first), b);         \
      if (a == child) return;                               \
    }                                                       \
  }
DEFINE_UNITE(unite_in_tile, __local, 1)
DEFINE_UNITE(unite, __global, 0)

// Two runs first touch where one of them starts, so each pair has one bit in these. `over` is the row above,
// from one pixel to the left on. The bits are for a neighbour up and left, straight up, and up and right.
uint3 links_upward(uint own, uint over) {
  const uint starts = own & ~(own << 1);
  return (uint3)(starts & over, starts & (over >> 1) & ~over, own & (over >> 2) & ~(over >> 1));
}

// The masks of a cell's three neighbours in the row above, within its tile.
uint3 cells_above(__local const uint* cells, int cell) {
  const int up = cell - TILE_CELLS;
  return (uint3)(up >= 0 && cell % TILE_CELLS > 0 ? cells[up - 1] : 0, up >= 0 ? cells[up] : 0,
                 up >= 0 && (cell + 1) % TILE_CELLS > 0 ? cells[up + 1] : 0);
}
uint row_over(uint3 above) { return (above.x >> 15 & 1) | (above.y & 0xFFFFu) << 1 | (above.z & 1) << 17; }

// The node, within the tile, of one bit of `over`.
uint node_above(uint3 above, int cell, uint bit) {
  const int side = bit == 1 ? -1 : (int)(bit >> 17);
  const uint node = node_of(side < 0 ? above.x : above.y, side < 0 ? 1u << 15 : bit >> 1);
  return 8 * (cell - TILE_CELLS + side) + (side > 0 ? 0 : node) + 1;
}

// Joins the runs within each tile in local memory, where its nodes count from 1.
__kernel void hysteresis_label(ARGUMENTS) {
  __local uint own_parents[NODES];
  __local uint cells[TILE_SIZE];
  __local uint2 other_links[TILE_SIZE];
  EACH_CELL(cell) {
    const int column = cell_column(cell);
    const int row = cell_row(cell);
    const bool inside = column < CELLS && row < HEIGHT;
    const uint4 bytes = classes[inside ? row * CELLS + column : 0];
    const uint own = inside ? low_bits(bytes) & ((1u << min(WIDTH - 16 * column, 16)) - 1) : 0;
    cells[cell] = own | runs_with(own, low_bits(bytes >> 1) & own) << 16;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  // A weak run's first link needs no atomic: it is the parent that the run starts with.
  EACH_CELL(cell) {
    const uint own = cells[cell] & 0xFFFFu;
    const uint strong = cells[cell] >> 16;
    const uint3 above = cells_above(cells, cell);
    const uint strong_over = row_over(above >> 16);
    uint3 links = links_upward(own, row_over(above)) &
                  ~(strong & (uint3)(strong_over, strong_over >> 1, strong_over >> 2));
    for (uint rest = own; rest != 0;) {
      const uint run = lowest_run(rest);
      const uint node = 8 * cell + (31 - clz(lowest_pixel(rest))) / 2;
      const uint3 mine = links & run & ~strong;
      const uint right = (mine.x | mine.y) != 0 ? 0 : lowest_pixel(mine.z);
      const uint bit = mine.x | mine.y << 1 | right << 2;
      own_parents[node] = (run & strong) != 0 ? STRONG : bit != 0 ? node_above(above, cell, bit) : node + 1;
      links ^= (uint3)(mine.x, mine.y, right);
      rest ^= run;
    }
    const uint left = cell % TILE_CELLS > 0 ? cells[cell - 1] : 0;
    const uint sideways = own & left >> 15 & ~(strong & left >> 31) & 1;
    other_links[cell] = (uint2)(links.x | links.y << 16, links.z | sideways << 16);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_CELL(cell) {
    const uint3 above = cells_above(cells, cell);
    for (uint2 links = other_links[cell]; (links.x | links.y) != 0;) {
      const uint taken = lowest_pixel(links.x != 0 ? links.x : links.y);
      const uint way = (links.x != 0 ? 0 : 2) + (taken >> 16 != 0 ? 1 : 0);
      const uint pixel = (taken | taken >> 16) & 0xFFFFu;
      links ^= way < 2 ? (uint2)(taken, 0) : (uint2)(0, taken);
      const uint other = way == 3 ? 8 * (cell - 1) + node_of(cells[cell - 1], 1u << 15) + 1
                                  : node_above(above, cell, pixel << way);
      unite_in_tile(own_parents, 8 * cell + node_of(cells[cell], pixel) + 1, other);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint first = NODES * (get_group_id(0) + 1);
  EACH_CELL(cell) {
    uint mask = cells[cell];
    for (uint rest = mask & 0xFFFFu & ~(mask >> 16); rest != 0; rest ^= lowest_run(rest)) {
      const uint node = 8 * cell + (31 - clz(lowest_pixel(rest))) / 2;
      uint root = node + 1;
      for (uint parent = own_parents[node]; parent != root;
           parent = own_parents[max(root, 1u) - 1] * min(root, 1u))
        root = parent;
      if (root != STRONG) parents[first + node] = first + root - 1;
      mask |= root == STRONG ? lowest_run(rest) << 16 : 0;
    }
    if (cell_column(cell) < CELLS && cell_row(cell) < HEIGHT)
      masks[cell_row(cell) * MASKS_PITCH + cell_column(cell)] = mask;
  }
}

// The node of the candidate at (x, y), whose cell has `mask`.
uint node_at(int x, int y, uint mask) {
  const int column = x / 16;
  const uint tile = y / TILE_ROWS * TILES_ACROSS + column / TILE_CELLS;
  const uint node = NODES * (tile + 1) + 8 * (y % TILE_ROWS * TILE_CELLS + column % TILE_CELLS) +
                    node_of(mask, 1u << x % 16);
  return (mask >> (16 + x % 16) & 1) != 0 ? STRONG : node;
}

// Joins runs across the top and the left side of each tile. A work-item takes one pixel there, and its three
// neighbours beyond that side.
__kernel void hysteresis_link(ARGUMENTS) {
  for (int i = get_local_id(0); i < 16 * TILE_CELLS + TILE_ROWS; i += get_local_size(0)) {
    const bool on_top = i < 16 * TILE_CELLS;
    const int x = 16 * cell_column(0) + (on_top ? i : 0);
    const int y = cell_row(0) + (on_top ? 0 : i - 16 * TILE_CELLS);
    if (x >= WIDTH || y >= HEIGHT) continue;
    const uint own = masks[y * MASKS_PITCH + x / 16];
    uint others[3];
    uint touching = 0;
    for (int k = 0; k < 3; ++k) {
      const int other_x = on_top ? x + k - 1 : x - 1;
      const int other_y = on_top ? y - 1 : y + k - 1;
      const bool inside = other_x >= 0 && other_x < WIDTH && other_y >= 0 && other_y < HEIGHT;
      const uint mask = inside ? masks[other_y * MASKS_PITCH + other_x / 16] : 0;
      others[k] = node_at(max(other_x, 0), max(other_y, 0), mask);
      touching |= (mask >> (other_x & 15) & own >> (x & 15) & 1) << k;
    }
    // The middle neighbour touches the other two, so it will do for all.
    const uint node = node_at(x, y, own);
    if (touching != 0)
      unite(parents, node, (touching & 2) != 0 ? others[1] : (touching & 1) != 0 ? others[0] : others[2]);
    if (touching == 5) unite(parents, node, others[2]);
  }
}

// Draws the runs whose root is strong.
__kernel void hysteresis_draw(ARGUMENTS) {
  EACH_CELL(cell) {
    const int column = cell_column(cell);
    const int row = cell_row(cell);
    if (column >= CELLS || row >= HEIGHT) continue;
    const uint mask = masks[row * MASKS_PITCH + column];
    uint drawn = mask >> 16;
    for (uint rest = mask & 0xFFFFu & ~drawn; rest != 0; rest ^= lowest_run(rest)) {
      uint node = NODES * (get_group_id(0) + 1) + 8 * cell + node_of(mask, lowest_pixel(rest));
      for (uint parent = parents[node]; parent != node; parent = node == STRONG ? STRONG : parents[node])
        node = parent;
      drawn |= node == STRONG ? lowest_run(rest) : 0;
    }
    __global uchar* const out = edges + offset + row * step + 16 * column;
#if ALIGNMENT == 16
    // The first product moves each of four bits to the bottom of its own byte.
    *(__global uint4*)out =
        ((((uint4)(drawn) >> (uint4)(0, 4, 8, 12)) & 15u) * 0x00204081u & 0x01010101u) * 255u;
#else
    for (int i = 0; i < min(WIDTH - 16 * column, 16); ++i) out[i] = (drawn >> i & 1) * 255;
#endif
  }
}
