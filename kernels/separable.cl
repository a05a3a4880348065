// A separable filter with integer weights on 8UC1, which is what cv::GaussianBlur and cv::Sobel are.
// Nothing is rounded between the passes.
//
//   -D SHIFT=n    the result is the sum over 2^n, rounded: 16 for a Gaussian's weights, 0 for Sobel's
//   -D WIDE       the output is 16S, not 8U

static int finish(int sum) {
  const int value = (sum + ((1 << SHIFT) >> 1)) >> SHIFT;
#ifdef WIDE
  return clamp(value, -32768, 32767);
#else
  return SHIFT > 0 ? value : clamp(value, 0, 255);
#endif
}

#ifdef ACROSS
// Up to nine taps each way, in one pass that stays in registers. One work-item for each cell of ROWS rows.
//
//   -D ACROSS=a,b,c   -D DOWN=a,b,c   the weights;   -D HALO=n   -D REACH=n   their radii;   -D ROWS=n
__kernel void filter_small(__global const uchar* restrict src, __global uchar* restrict dst, int width,
                           int height) {
  const int across[] = {ACROSS};
  const int down[] = {DOWN};
  const uint cells = (width + 15) / 16;
  const uint pitch = cells * 16;
  const int x = (uint)get_global_id(0) % cells * 16;
  const int top = (uint)get_global_id(0) / cells * ROWS;
  if (top >= height) return;

  uint words[ROWS + 2 * REACH][6];
  load_cells(src, x, top - REACH, ROWS + 2 * REACH, width, height, words);

  int rows[ROWS + 2 * REACH][16];
  UNROLL for (int j = 0; j < ROWS + 2 * REACH; ++j) {
    UNROLL for (int i = 0; i < 16; ++i) {
      int sum = 0;
      UNROLL for (int k = 0; k <= 2 * HALO; ++k) sum += across[k] * BYTE_OF(words[j], 4 + i + k - HALO);
      rows[j][i] = counts(top + j - REACH, height) ? sum : 0;
    }
    const int y = top + j - 2 * REACH;
    if (j < 2 * REACH || y >= height) continue;
    int out[16];
    UNROLL for (int i = 0; i < 16; ++i) {
      int sum = 0;
      UNROLL for (int k = 0; k <= 2 * REACH; ++k) sum += down[k] * rows[j - 2 * REACH + k][i];
      out[i] = finish(sum);
    }
#ifdef WIDE
    ((__global short16*)dst)[(y * pitch + x) / 16] = convert_short16(vload16(0, out));
#else
    *(__global uint4*)(dst + (y * pitch + x)) = pack_cell(out);
#endif
  }
}

#else
// Any number of taps, in two passes through an image of ints. One work-item for each pixel of the pitch.

__kernel void filter_rows(__global const uchar* src, __global int* rows, __global const int* weights,
                          int taps, int width, int height) {
  const uint pitch = (width + 15) & ~15;
  const uint at = get_global_id(0);
  const int x = at % pitch;
  if (at / pitch >= height || x >= width) return;
  int sum = 0;
  for (int k = 0; k < taps; ++k) sum += weights[k] * (int)pixel_at(src + (at - x), x + k - taps / 2, width);
  rows[at] = sum;
}

__kernel void filter_columns(__global const int* rows, __global uchar* dst, __global const int* weights,
                             int taps, int width, int height) {
  const uint pitch = (width + 15) & ~15;
  const uint at = get_global_id(0);
  const int x = at % pitch;
  const int y = at / pitch;
  if (y >= height || x >= width) return;
  int sum = 0;
  for (int k = 0; k < taps; ++k) {
    const int row = y + k - taps / 2;
    sum += counts(row, height) ? weights[k] * rows[fold(row, height) * pitch + x] : 0;
  }
  dst[at] = finish(sum);
}
#endif
