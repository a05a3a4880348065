// Canny's hysteresis on an image of WIDTH x HEIGHT classes: 0, 1 for a weak candidate, and 3 for a strong one.
//
// It is a union-find, so an edge of any length takes the same three launches, and no work-item waits for another.
// A cell is 16 pixels of a row, and a node is one of its runs of candidates: node 8 c + i of a tile starts at
// pixel 2 i or 2 i + 1 of the tile's cell c. A parent is always less than its child, and node 0 stands for every
// strong pixel, so a run is an edge exactly if its root is 0. A tile's own nodes start at NODES (tile + 1).
//
// `masks` has a word for each cell: its candidates, and above them those that are already known to be edges.
#define CELLS ((WIDTH + 15) / 16)
#define MASKS_PITCH ((CELLS + 15) / 16 * 16)
#define TILES_ACROSS ((CELLS + TILE_CELLS - 1) / TILE_CELLS)
#define TILE_SIZE (TILE_CELLS * TILE_ROWS)
#define NODES (8 * TILE_SIZE)
#define STRONG 0u
#define ARGUMENTS                                                                                           \
  __global const uint4 *restrict classes, int classes_step, int classes_offset, __global uint *masks,       \
      int masks_step, int masks_offset, __global uint *parents, int parents_step, int parents_offset,       \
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

// Links the roots of two nodes. It halves their paths as it goes, so that the work-items on a long edge shorten it
// for each other. OpenCL 1.2 promises a fresh value only to an atomic read.
#define DEFINE_UNITE(name, space, first)                                          \
  uint name##_root(volatile space uint* parents, uint node) {                     \
    uint parent = node == STRONG ? node : atomic_or(parents + node - first, 0u);  \
    while (parent != node && parent != STRONG) {                                  \
      const uint next = atomic_or(parents + parent - first, 0u);                  \
      if (next != parent) atomic_min(parents + node - first, next);               \
      node = parent;                                                              \
      parent = next;                                                              \
    }                                                                             \
    return parent;                                                                \
  }                                                                               \
  void name(volatile space uint* parents, uint a, uint b) {                       \
    while (true) {                                                                \
      a = name##_root(parents, a);                                                \
      b = name##_root(parents, b);                                                \
      const uint child = max(a, b);                                               \
      if (a == b || atomic_cmpxchg(parents + child - first, child, min(a, b)) == child) return; \
    }                                                                             \
  }
DEFINE_UNITE(unite_in_tile, __local, 1)
DEFINE_UNITE(unite, __global, 0)

// Two runs first touch where one of them starts, so each pair has one bit in these. `over` is the row above,
// from one pixel to the left on. The bits are for a neighbour up and left, straight up, and up and right.
uint3 links_upward(uint own, uint over) {
  const uint starts = own & ~(own << 1);
  return (uint3)(starts & over, starts & (over >> 1) & ~over, own & (over >> 2) & ~(over >> 1));
}

// Takes one link out of `links`, and gives its pixel and the neighbour's bit in `over`.
uint2 next_link(uint3* links) {
  const uint3 all = *links;
  const uint pixel = lowest_pixel(all.x != 0 ? all.x : all.y != 0 ? all.y : all.z);
  const uint shift = all.x != 0 ? 0 : all.y != 0 ? 1 : 2;
  *links = all ^ (uint3)(shift == 0 ? pixel : 0, shift == 1 ? pixel : 0, shift == 2 ? pixel : 0);
  return (uint2)(pixel, pixel << shift);
}

// Joins the runs within each tile in local memory, where its nodes count from 1.
__kernel void hysteresis_label(ARGUMENTS) {
  __local uint own_parents[NODES];
  __local ushort candidates[TILE_SIZE];
  EACH_CELL(cell) {
    const int column = cell_column(cell);
    const int row = cell_row(cell);
    const bool inside = column < CELLS && row < HEIGHT;
    const uint4 bytes = classes[inside ? row * CELLS + column : 0];
    const uint own = inside ? low_bits(bytes) & ((1u << min(WIDTH - 16 * column, 16)) - 1) : 0;
    const uint strong = low_bits(bytes >> 1);
    candidates[cell] = own;
    for (uint rest = own; rest != 0; rest ^= lowest_run(rest)) {
      const uint node = 8 * cell + node_of(own, lowest_pixel(rest));
      own_parents[node] = (lowest_run(rest) & strong) != 0 ? STRONG : node + 1;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_CELL(cell) {
    const uint own = candidates[cell];
    const bool has_left = cell % TILE_CELLS > 0;
    const bool has_above = cell >= TILE_CELLS;
    const int up = cell - TILE_CELLS;
    const uint left = has_left ? candidates[cell - 1] : 0;
    const uint above_left = has_above && has_left ? candidates[up - 1] : 0;
    const uint above = has_above ? candidates[up] : 0;
    const uint above_right = has_above && (cell + 1) % TILE_CELLS > 0 ? candidates[up + 1] : 0;
    uint3 links = links_upward(own, above_left >> 15 | above << 1 | (above_right & 1) << 17);
    bool sideways = (own & left >> 15) != 0;
    while (sideways || (links.x | links.y | links.z) != 0) {
      const uint2 link = sideways ? (uint2)(1, 0) : next_link(&links);
      const uint other = sideways       ? 8 * (cell - 1) + node_of(left, 1u << 15)
                         : link.y == 1  ? 8 * (up - 1) + node_of(above_left, 1u << 15)
                         : link.y >> 17 ? 8 * (up + 1)
                                        : 8 * up + node_of(above, link.y >> 1);
      sideways = false;
      unite_in_tile(own_parents, 8 * cell + node_of(own, link.x) + 1, other + 1);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint first = NODES * (get_group_id(0) + 1);
  EACH_CELL(cell) {
    const uint own = candidates[cell];
    uint known = 0;
    for (uint rest = own; rest != 0; rest ^= lowest_run(rest)) {
      const uint node = 8 * cell + node_of(own, lowest_pixel(rest));
      uint root = own_parents[node];
      while (root != STRONG && own_parents[root - 1] != root) root = own_parents[root - 1];
      parents[first + node] = root == STRONG ? STRONG : first + root - 1;
      known |= root == STRONG ? lowest_run(rest) : 0;
    }
    if (cell_column(cell) < CELLS && cell_row(cell) < HEIGHT) masks[cell_row(cell) * MASKS_PITCH + cell_column(cell)] = own | known << 16;
  }
}

// The node of the candidate at (x, y), whose cell has `mask`.
uint node_at(int x, int y, uint mask) {
  const int column = x / 16;
  const uint tile = y / TILE_ROWS * TILES_ACROSS + column / TILE_CELLS;
  const uint node = NODES * (tile + 1) + 8 * (y % TILE_ROWS * TILE_CELLS + column % TILE_CELLS) + node_of(mask, 1u << x % 16);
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
    if (touching != 0) unite(parents, node, (touching & 2) != 0 ? others[1] : (touching & 1) != 0 ? others[0] : others[2]);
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
      for (uint parent = parents[node]; parent != node; parent = node == STRONG ? STRONG : parents[node]) node = parent;
      drawn |= node == STRONG ? lowest_run(rest) : 0;
    }
    __global uchar* const out = edges + offset + row * step + 16 * column;
#if ALIGNMENT == 16
    // The first product moves each of four bits to the bottom of its own byte.
    *(__global uint4*)out = ((((uint4)(drawn) >> (uint4)(0, 4, 8, 12)) & 15u) * 0x00204081u & 0x01010101u) * 255u;
#else
    for (int i = 0; i < min(WIDTH - 16 * column, 16); ++i) out[i] = (drawn >> i & 1) * 255;
#endif
  }
}
