// The spatial moments up to the third order, exactly. Within a tile of TILE pixels a side they fit 32 bits.
// They are then moved to the image's origin as numbers of DIGITS digits, each of DIGIT_BITS. A work-group
// takes GROUP_TILES tiles, and writes one row with the sum of each moment's digits.
#define MOMENTS 10
__constant int kPowerOfX[MOMENTS] = {0, 1, 0, 2, 1, 0, 3, 2, 1, 0};
__constant int kPowerOfY[MOMENTS] = {0, 0, 1, 0, 1, 2, 0, 1, 2, 3};
__constant int kBinomials[4][4] = {{1, 0, 0, 0}, {1, 1, 0, 0}, {1, 2, 1, 0}, {1, 3, 3, 1}};

int moment_of_powers(int of_x, int of_y) { return (of_x + of_y) * (of_x + of_y + 1) / 2 + of_y; }

// number = number * factor + times * term. The factor has at most 20 bits.
void multiply_and_add(uint* number, uint factor, uint times, const uint* term) {
  uint carry = 0;
  for (int digit = 0; digit < DIGITS; ++digit) {
    carry += number[digit] * factor + times * term[digit];
    number[digit] = carry & ((1 << DIGIT_BITS) - 1);
    carry >>= DIGIT_BITS;
  }
}

// The sum over a tile of p (left + x)^m (top + y)^n, from those of p x^i y^j, by Horner's rule along both
// axes.
void move_moment(__local const uint* of_tile, int m, int n, int left, int top, uint* moved) {
  for (int digit = 0; digit < DIGITS; ++digit) moved[digit] = 0;
  for (int j = 0; j <= n; ++j) {
    uint across[DIGITS] = {0};
    for (int i = 0; i <= m; ++i) {
      uint rest = of_tile[moment_of_powers(i, j)];
      uint term[DIGITS];
      for (int digit = 0; digit < DIGITS; ++digit, rest >>= DIGIT_BITS)
        term[digit] = rest & ((1 << DIGIT_BITS) - 1);
      multiply_and_add(across, left, kBinomials[m][i], term);
    }
    multiply_and_add(moved, top, kBinomials[n][j], across);
  }
}

// The sums of p x^i over `count` pixels of a tile's row.
uint4 sums_of_row(__global const uchar* row, int count) {
  uint4 sums = 0;
  for (int start = 0; start < TILE; start += 16) {
    uchar levels[16];
    load_16_bytes(row + start, count - start, levels);
    for (int i = 0; i < 16; ++i) {
      const uint x = start + i;
      sums += (uint)levels[i] * (uint4)(1, x, x * x, x * x * x);
    }
  }
  return sums;
}

__kernel void moments_of_tiles(SOURCE, __global uchar* partials, int step, int offset NUMBERS) {
  __local uint of_tiles[GROUP_TILES * MOMENTS];
  __local uint digits[MOMENTS * DIGITS];
  EACH_ITEM(item, GROUP_TILES * MOMENTS) of_tiles[item] = 0;
  EACH_ITEM(item, MOMENTS * DIGITS) digits[item] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const int tiles_across = (WIDTH + TILE - 1) / TILE;
  const int first_tile = (int)get_group_id(0) * GROUP_TILES;
  // Neighbouring work-items take neighbouring tiles, and each ITEM_ROWS of one.
  EACH_ITEM(item, GROUP_TILES * TILE / ITEM_ROWS) {
    const int tile = first_tile + item % GROUP_TILES;
    const int left = tile % tiles_across * TILE;
    const int top = tile / tiles_across * TILE;
    uint own[MOMENTS] = {0};
    for (int i = 0; i < ITEM_ROWS; ++i) {
      const uint y = item / GROUP_TILES * ITEM_ROWS + i;
      if (top + (int)y >= HEIGHT) break;
      const uint4 sums = sums_of_row(SOURCE_ROW(top + (int)y) + left, WIDTH - left);
      const uint of_x[4] = {sums.s0, sums.s1, sums.s2, sums.s3};
      const uint of_y[4] = {1, y, y * y, y * y * y};
      for (int moment = 0; moment < MOMENTS; ++moment)
        own[moment] += of_x[kPowerOfX[moment]] * of_y[kPowerOfY[moment]];
    }
    for (int moment = 0; moment < MOMENTS; ++moment)
      atomic_add(of_tiles + item % GROUP_TILES * MOMENTS + moment, own[moment]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_ITEM(item, GROUP_TILES * MOMENTS) {
    const int tile = first_tile + item / MOMENTS;
    const int moment = item % MOMENTS;
    uint moved[DIGITS];
    move_moment(of_tiles + item / MOMENTS * MOMENTS, kPowerOfX[moment], kPowerOfY[moment],
                tile % tiles_across * TILE, tile / tiles_across * TILE, moved);
    for (int digit = 0; digit < DIGITS; ++digit) atomic_add(digits + moment * DIGITS + digit, moved[digit]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  __global uint* const row = (__global uint*)(partials + offset + (int)get_group_id(0) * step);
  EACH_ITEM(item, COLUMNS) row[item] = item < MOMENTS * DIGITS ? digits[item] : 0;
}
