// cv::Canny on 8UC1 with an aperture of 3. Build with -D BORDER=1 -D HALO=2, and launch the three in order.
//
// Hysteresis is a union-find, so an edge of any length takes the same three launches, and no work-item waits
// for another. Its nodes are the runs of candidate pixels in each cell: a cell has at most eight, and node 8
// (cell + 1) + i is the one that starts at its pixel 2 i or 2 i + 1. Node 0 stands for every strong pixel. A
// parent is always less than its child, so a run is an edge exactly if its root is 0.
//
//   -D ROWS=n          rows for each work-item of canny_thin
//   -D L2              the thresholds are squared, and so is the magnitude
//   -D COHERENT_LOADS  a volatile load sees other work-groups' atomics, which OpenCL 1.2 does not promise

#define STRONG 0u

static bool is_peak(int dx, int dy, int above[18], int here[18], int below[18], int i) {
  const int ax = abs(dx);
  const int tangent = ax * 13573;  // tan 22.5 degrees, in 15 bits
  const int rise = (int)abs(dy) << 15;
  const bool same_signs = (dx ^ dy) >= 0;
  const int diagonal = same_signs ? max(above[i - 1], below[i + 1]) : max(above[i + 1], below[i - 1]);
  const int horizontal = max(here[i - 1], here[i + 1] - 1);
  const int vertical = max(above[i], below[i] - 1);
  return here[i] > (rise < tangent ? horizontal : rise > tangent + (ax << 16) ? vertical : diagonal);
}

// Each run of a cell starts as its own root, or as strong.
static uint8 first_parents(uint cell, uint candidates, uint strong) {
  UNROLL for (int reach = 1; reach < 16; reach *= 2) {  // Spreads `strong` to the start of its run.
    strong |= (strong >> reach) & candidates;
    candidates &= candidates >> reach;
  }
  const uint8 slot = (uint8)(0, 1, 2, 3, 4, 5, 6, 7);
  return select(8 * (cell + 1) + slot, (uint8)(STRONG), (((uint8)(strong) >> (2 * slot)) & 3) != 0);
}

// Finds the pixels that are above `low` and peak across the gradient. One work-item for each cell of ROWS
// rows.
__kernel void canny_thin(__global const uchar* restrict src, __global ushort* restrict candidates,
                         __global uint8* restrict parents, int low, int high, int width, int height) {
  const uint cells = (width + 15) / 16;
  const int x = (uint)get_global_id(0) % cells * 16;
  const int top = (uint)get_global_id(0) / cells * ROWS;
  if (top >= height) return;

  uint words[ROWS + 4][6];
  load_cells(src, x, top - 2, ROWS + 4, width, height, words);

  // These start one row above and one pixel to the left.
  int dx[ROWS + 2][18];
  int dy[ROWS + 2][18];
  int magnitude[ROWS + 2][18];
  UNROLL for (int j = 0; j < ROWS + 2; ++j) {
    int smooth[20];
    int slope[20];
    UNROLL for (int i = 0; i < 20; ++i) {
      smooth[i] = BYTE_OF(words[j], i + 2) + 2 * BYTE_OF(words[j + 1], i + 2) + BYTE_OF(words[j + 2], i + 2);
      slope[i] = BYTE_OF(words[j + 2], i + 2) - BYTE_OF(words[j], i + 2);
    }
    const uint inside = (uint)(top + j - 1) < (uint)height ? width : 0;
    UNROLL for (int i = 0; i < 18; ++i) {
      dx[j][i] = smooth[i + 2] - smooth[i];
      dy[j][i] = slope[i] + 2 * slope[i + 1] + slope[i + 2];
#ifdef L2
      const int size = dx[j][i] * dx[j][i] + dy[j][i] * dy[j][i];
#else
      const int size = abs(dx[j][i]) + abs(dy[j][i]);
#endif
      magnitude[j][i] = (uint)(x + i - 1) < inside ? size : 0;
    }
    if (j < 2 || top + j - 2 >= height) continue;
    uint weak = 0;
    uint strong = 0;
    UNROLL for (int i = 1; i <= 16; ++i) {
      const bool peak =
          is_peak(dx[j - 1][i], dy[j - 1][i], magnitude[j - 2], magnitude[j - 1], magnitude[j], i);
      weak |= (peak & (magnitude[j - 1][i] > low)) ? 1u << (i - 1) : 0;
      strong |= magnitude[j - 1][i] > high ? 1u << (i - 1) : 0;
    }
    const uint cell = (top + j - 2) * cells + x / 16;
    candidates[cell] = weak;
    parents[cell + 1] = first_parents(cell, weak, strong & weak);
  }
}

static uint parent_of(volatile __global uint* parents, uint node) {
#ifdef COHERENT_LOADS
  return parents[node];
#else
  return atomic_or(parents + node, 0u);
#endif
}

// It halves the path as it goes, so that all the work-items on a long edge shorten it for each other.
static uint root_of(volatile __global uint* parents, uint node) {
  uint parent = node == STRONG ? node : parent_of(parents, node);
  while (parent != node && parent != STRONG) {
    const uint next = parent_of(parents, parent);
    if (next != parent) atomic_min(parents + node, next);
    node = parent;
    parent = next;
  }
  return parent;
}

static void unite(volatile __global uint* parents, uint a, uint b) {
  while (true) {
    a = root_of(parents, a);
    b = root_of(parents, b);
    const uint child = max(a, b);
    // The exchange fails only if another work-item has linked that root, so some work-item always gets on.
    if (a == b || atomic_cmpxchg(parents + child, child, min(a, b)) == child) return;
  }
}

// The node of the run that holds the one pixel in `pixel`.
static uint node_of(uint cell, uint candidates, uint pixel) {
  const uint start = 32 - clz(~candidates & (pixel - 1));
  return 8 * (cell + 1) + start / 2;
}

// Joins each run to those that touch it from above and from the left. One work-item for each cell.
__kernel void canny_link(__global const ushort* restrict candidates, __global uint* parents, int width,
                         int height) {
  const uint cells = (width + 15) / 16;
  const uint cell = get_global_id(0);
  if (cell >= cells * height) return;
  const uint column = cell % cells;
  const uint own = candidates[cell];
  const uint left = column > 0 ? candidates[cell - 1] : 0;
  const uint above = cell >= cells ? candidates[cell - cells] : 0;
  const uint above_left = cell >= cells && column > 0 ? candidates[cell - cells - 1] : 0;
  const uint above_right = cell >= cells && column + 1 < cells ? candidates[cell - cells + 1] : 0;

  // Two runs touch first where one of them starts, so each pair has one bit in these. The row above is
  // shifted up by one.
  const uint over = above_left >> 15 | above << 1 | (above_right & 1) << 17;
  const uint starts = own & ~(own << 1);
  uint up_left = starts & over;
  uint straight = starts & (over >> 1) & ~over;
  uint up_right = own & (over >> 2) & ~(over >> 1);
  uint sideways = own & left >> 15;
  while (up_left | straight | up_right | sideways) {
    const uint pending = up_left ? up_left : straight ? straight : up_right ? up_right : sideways;
    const uint pixel = pending & -pending;
    const uint there = up_left ? pixel : straight ? pixel << 1 : up_right ? pixel << 2 : 0;
    const uint other = there == 0    ? node_of(cell - 1, left, 1u << 15)
                       : there == 1  ? node_of(cell - cells - 1, above_left, 1u << 15)
                       : there >> 17 ? node_of(cell - cells + 1, above_right, 1)
                                     : node_of(cell - cells, above, there >> 1);
    if (up_left) {
      up_left ^= pixel;
    } else if (straight) {
      straight ^= pixel;
    } else if (up_right) {
      up_right ^= pixel;
    } else {
      sideways = 0;
    }
    unite(parents, node_of(cell, own, pixel), other);
  }
}

// Draws the runs whose root is strong. One work-item for each cell.
__kernel void canny_draw(__global const ushort* restrict candidates, __global uint* parents,
                         __global uint4* restrict dst, uint count) {
  const uint cell = get_global_id(0);
  if (cell >= count) return;
  const uint own = candidates[cell];
  uint edges = 0;
  for (uint rest = own; rest != 0;) {
    const uint pixel = rest & -rest;
    const uint run = rest & ~(rest + pixel);
    edges |= root_of(parents, node_of(cell, own, pixel)) == STRONG ? run : 0;
    rest ^= run;
  }
  // The first product moves each of four bits to the bottom of its own byte.
  dst[cell] = ((((uint4)(edges) >> (uint4)(0, 4, 8, 12)) & 15u) * 0x00204081u & 0x01010101u) * 255u;
}
