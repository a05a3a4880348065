// What the other files share: put this before any of them.
//
// An image is 8-bit, and its rows are `pitch` bytes apart, with room for a whole number of 16-pixel cells.
// Kernels may read and write that padding, and never depend on it. The device must be little-endian.
//
//   -D BORDER=n   OpenCV's number: 0 constant (zero), 1 replicate, 2 reflect, 4 reflect_101 (the default)
//   -D FAR        needed if a filter reaches further outside the image than the image is long
//   -D HALO=n     the pixels that load_cells gives on each side, up to 4

#ifndef BORDER
#define BORDER 4
#endif
#ifndef HALO
#define HALO 0
#endif

#define UNROLL _Pragma("unroll")
// Byte `i` of an array of words. With a constant `i`, the array stays in registers.
#define BYTE_OF(words, i) ((int)(((words)[(i) >> 2] >> (((i)&3) * 8)) & 255u))

// The index inside [0, n) that stands for `i`. For a constant border it is a safe one, whose value is unused.
static int fold(int i, int n) {
#if BORDER == 2 || BORDER == 4
  const int repeat = BORDER == 2;
  i = max(i, -i - repeat);
#ifdef FAR
  i %= max(2 * (n - 1 + repeat), 1);
#endif
  i = i >= n ? 2 * n - 2 + repeat - i : i;
#endif
  return clamp(i, 0, n - 1);
}

static bool counts(int i, int n) { return BORDER != 0 || (uint)i < (uint)n; }

static uint pixel_at(__global const uchar* row, int x, int width) {
  return counts(x, width) ? row[fold(x, width)] : 0;
}

// Pixels x - 4 to x + 19 of `count` rows from `top` down, four to a word. Those within HALO of the image's
// sides follow the border. All rows are loaded before any is mended, so that the loads overlap.
static inline __attribute__((always_inline)) void load_cells(__global const uchar* src, int x, int top,
                                                             int count, int width, int height,
                                                             uint words[][6]) {
  const uint pitch = (width + 15) & ~15;
  UNROLL for (int j = 0; j < count; ++j) {
    __global const uchar* row = src + fold(top + j, height) * pitch;
    const uint4 cell = *(__global const uint4*)(row + x);
    words[j][0] = HALO > 0 && x > 0 ? *(__global const uint*)(row + x - 4) : 0;
    words[j][1] = cell.x;
    words[j][2] = cell.y;
    words[j][3] = cell.z;
    words[j][4] = cell.w;
    words[j][5] = HALO > 0 && x + 16 < width ? *(__global const uint*)(row + x + 16) : 0;
  }
  if (x == 0) {
    UNROLL for (int k = 1; k <= HALO; ++k) {
      UNROLL for (int j = 0; j < count; ++j) words[j][0] |=
          pixel_at(src + fold(top + j, height) * pitch, -k, width) << (32 - 8 * k);
    }
  }
  if (x + 16 + HALO > width) {
    UNROLL for (int k = 0; k < HALO; ++k) {
      const int place = width + k - x + 4;
      const uint mask = 255u << ((place & 3) * 8);
      UNROLL for (int j = 0; j < count; ++j) {
        const uint value = pixel_at(src + fold(top + j, height) * pitch, width + k, width) * 0x01010101u;
        UNROLL for (int i = 1; i < 6; ++i) words[j][i] ^=
            (words[j][i] ^ value) & (place >> 2 == i ? mask : 0u);
      }
    }
  }
}

// Sixteen values from 0 to 255, as one cell.
static uint4 pack_cell(const int v[16]) {
  uint words[4];
  UNROLL for (int j = 0; j < 4; ++j) {
    words[j] = ((uint)v[4 * j + 3] * 256 + v[4 * j + 2]) * 65536 + (v[4 * j + 1] * 256 + v[4 * j]);
  }
  return (uint4)(words[0], words[1], words[2], words[3]);
}
