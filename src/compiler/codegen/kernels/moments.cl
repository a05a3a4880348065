// The spatial moments up to the third order, exactly. Within a tile of TILE pixels a side they fit 32 bits.
// They are then moved to the image's origin as numbers of DIGITS digits, each of DIGIT_BITS. A work-group
// takes GROUP_TILES tiles, and writes one row with the sum of each moment's digits.
#define MOMENTS 10
#define ITEM_ROWS (ONE_ITEM ? TILE : 4)

// In the order of cv::Moments.
int order_of(int moment) { return moment < 1 ? 0 : moment < 3 ? 1 : moment < 6 ? 2 : 3; }
int power_of_y(int moment) { return moment - order_of(moment) * (order_of(moment) + 1) / 2; }
int power_of_x(int moment) { return order_of(moment) - power_of_y(moment); }
// For an n of at most 3.
int binomial(int n, int k) { return k == 0 || k == n ? 1 : n; }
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
      multiply_and_add(across, left, binomial(m, i), term);
    }
    multiply_and_add(moved, top, binomial(n, j), across);
  }
}

// Adds the sums of p x^i y^j over ITEM_ROWS of a tile, from its row `first` on. The image has `width` and
// `height` from the tile's corner on.
#if ONE_ITEM
// Sixteen columns are added up side by side, and are weighed by x only at the end.
void add_rows(__global const uchar* corner, int step, int width, int height, int first, uint* own) {
  for (int start = 0; start < min(width, TILE); start += 16) {
    uint16 of_y[4] = {0, 0, 0, 0};
    for (uint y = first; (int)y < min(first + ITEM_ROWS, height); ++y) {
      union {
        uchar16 all;
        uchar each[16];
      } levels;
      load_16_bytes(corner + y * step + start, width - start, levels.each);
      const uint16 row = convert_uint16(levels.all);
      of_y[0] += row;
      of_y[1] += row * y;
      of_y[2] += row * (y * y);
      of_y[3] += row * (y * y * y);
    }
    const uint16 x = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + (uint)start;
    const uint16 of_x[4] = {1, x, x * x, x * x * x};
    for (int moment = 0; moment < MOMENTS; ++moment) {
      const uint16 terms = of_x[power_of_x(moment)] * of_y[power_of_y(moment)];
      const uint4 sums = terms.lo.lo + terms.lo.hi + terms.hi.lo + terms.hi.hi;
      own[moment] += sums.s0 + sums.s1 + sums.s2 + sums.s3;
    }
  }
}
#else
void add_rows(__global const uchar* corner, int step, int width, int height, int first, uint* own) {
  for (uint y = first; (int)y < min(first + ITEM_ROWS, height); ++y) {
    uint4 sums = make_uint4(0, 0, 0, 0);
    for (int start = 0; start < TILE; start += 16) {
      uchar levels[16];
      load_16_bytes(corner + y * step + start, width - start, levels);
      for (int i = 0; i < 16; ++i) {
        const uint x = start + i;
        sums += make_uint4(1, x, x * x, x * x * x) * (uint)levels[i];
      }
    }
    const uint of_x[4] = {sums.x, sums.y, sums.z, sums.w};
    const uint of_y[4] = {1, y, y * y, y * y * y};
    for (int moment = 0; moment < MOMENTS; ++moment)
      own[moment] += of_x[power_of_x(moment)] * of_y[power_of_y(moment)];
  }
}
#endif

__kernel void moments_of_tiles(SOURCE, __global uchar* partials, int step, int offset NUMBERS) {
  SHARED uint of_tiles[GROUP_TILES * MOMENTS];
  SHARED uint digits[MOMENTS * DIGITS];
  EACH_ITEM(item, GROUP_TILES * MOMENTS) of_tiles[item] = 0;
  EACH_ITEM(item, MOMENTS * DIGITS) digits[item] = 0;
  wait_for_group();
  const int tiles_across = (WIDTH + TILE - 1) / TILE;
  const int first_tile = (int)get_group_id(0) * GROUP_TILES;
  // Neighbouring work-items take neighbouring tiles, and each ITEM_ROWS of one.
  EACH_ITEM(item, GROUP_TILES * TILE / ITEM_ROWS) {
    const int tile = first_tile + item % GROUP_TILES;
    const int left = tile % tiles_across * TILE;
    const int top = tile / tiles_across * TILE;
    uint own[MOMENTS] = {0};
    if (top >= HEIGHT) continue;
    add_rows(SOURCE_ROW(top) + left, source_step, WIDTH - left, HEIGHT - top, item / GROUP_TILES * ITEM_ROWS,
             own);
    for (int moment = 0; moment < MOMENTS; ++moment)
      add_in_group(of_tiles + item % GROUP_TILES * MOMENTS + moment, own[moment]);
  }
  wait_for_group();
  EACH_ITEM(item, GROUP_TILES * MOMENTS) {
    const int tile = first_tile + item / MOMENTS;
    const int moment = item % MOMENTS;
    uint moved[DIGITS];
    move_moment(of_tiles + item / MOMENTS * MOMENTS, power_of_x(moment), power_of_y(moment),
                tile % tiles_across * TILE, tile / tiles_across * TILE, moved);
    for (int digit = 0; digit < DIGITS; ++digit) add_in_group(digits + moment * DIGITS + digit, moved[digit]);
  }
  wait_for_group();
  __global uint* const row = (__global uint*)(partials + offset + (int)get_group_id(0) * step);
  EACH_ITEM(item, COLUMNS) row[item] = item < MOMENTS * DIGITS ? digits[item] : 0;
}
