// cv::blur on 8UC1, by running sums: along each row, then down each column. A pixel's cost is bounded,
// whatever the box.
//
//   -D BOX_WIDTH, BOX_HEIGHT, ANCHOR_X, ANCHOR_Y
//   -D SUM=ushort for a box up to 257 wide, else uint
//   -D BIAS=d -D FACTOR=s   an area up to 256 gives ((sum + d) s) >> 23
//   -D SCALE=f              a larger one gives sum f, rounded to even

#pragma OPENCL FP_CONTRACT OFF

#define JOIN(a, b) a##b
#define VECTOR(type, n) JOIN(type, n)

// Pixels `first` to `first` + 15 of a row, as bytes `skew` onward of `words`, where `skew` is `first`
// modulo 16. It has no branch, so that two such loads overlap; a run that leaves the image is mended
// afterwards.
static void load_run(__global const uchar* row, int first, int skew, int width, uint words[8]) {
  const int last_cell = (width - 1) >> 4;
  const uint4 low = ((__global const uint4*)row)[clamp(first >> 4, 0, last_cell)];
  const uint4 high = skew != 0 ? ((__global const uint4*)row)[clamp((first >> 4) + 1, 0, last_cell)] : low;
  const uint all[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
  UNROLL for (int j = 0; j < 8; ++j) words[j] = all[j];
}

// Gives it the border. Pixels that are left of every box count as 0.
static void mend_run(__global const uchar* row, int first, int skew, int width, uint words[8]) {
  if (first >= 0 && first + 16 <= width) return;
  UNROLL for (int j = 0; j < 8; ++j) words[j] = 0;
  UNROLL for (int i = 0; i < 16; ++i) {
    const uint value = pixel_at(row, first + i, width);
    words[(skew + i) >> 2] |= (first + i >= -ANCHOR_X ? value : 0) << ((skew + i) & 3) * 8;
  }
}

// One work-group for each row. A box's sum is the last one's, plus the pixel that enters and less the one
// that leaves, so the sums are a prefix scan of those differences. `shared` holds two ints for each
// work-item.
__kernel void box_rows(__global const uchar* restrict src, __global SUM* restrict sums, __local int* shared,
                       int width) {
  enum { kEnters = BOX_WIDTH - 1 - ANCHOR_X, kLeaves = -1 - ANCHOR_X };
  const int id = get_local_id(0);
  const int size = get_local_size(0);
  const uint row = get_group_id(0) * ((width + 15) & ~15);
  int carry = 0;
  for (int start = -((BOX_WIDTH + 14) & ~15); start < width; start += 16 * size) {
    const int x = start + 16 * id;
    int steps[16];
    int total = 0;
    if (x < width) {
      uint entering[8];
      uint leaving[8];
      load_run(src + row, x + kEnters, kEnters & 15, width, entering);
      load_run(src + row, x + kLeaves, kLeaves & 15, width, leaving);
      mend_run(src + row, x + kEnters, kEnters & 15, width, entering);
      mend_run(src + row, x + kLeaves, kLeaves & 15, width, leaving);
      UNROLL for (int i = 0; i < 16; ++i) steps[i] = total +=
          BYTE_OF(entering, (kEnters & 15) + i) - BYTE_OF(leaving, (kLeaves & 15) + i);
    }

    int side = 0;
    int scanned = total;
    for (int reach = 1; reach < size; reach *= 4, side = size - side) {
      shared[side + id] = scanned;
      barrier(CLK_LOCAL_MEM_FENCE);
      UNROLL for (int k = 1; k < 4; ++k) scanned += id >= k * reach ? shared[side + id - k * reach] : 0;
    }
    if (x >= 0 && x < width) {
      // As whole words, since a vector of shorts may be stored a few bytes at a time.
      __global uint4* out = (__global uint4*)(sums + row + x);
      const uint before = carry + scanned - total;
      UNROLL for (int j = 0; j < sizeof(SUM); ++j) {
        uint words[4];
        UNROLL for (int k = 0; k < 4; ++k) {
          const int i = (4 * j + k) * 4 / sizeof(SUM);
          words[k] =
              sizeof(SUM) == 4 ? steps[i] + before : (uint)steps[i | 1] * 65536 + steps[i] + before * 65537;
        }
        out[j] = (uint4)(words[0], words[1], words[2], words[3]);
      }
    }
    if (id == size - 1) shared[side] = scanned;
    barrier(CLK_LOCAL_MEM_FENCE);
    carry += shared[side];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

static int4 row_sums(__global const VECTOR(SUM, 4) * column, int y, int height, uint stride) {
  const int4 sums = convert_int4(column[fold(y, height) * stride]);
  return counts(y, height) ? sums : (int4)(0);
}

// One work-item for each four columns of `rows` rows. Let `rows` grow with the box, so that starting a sum
// stays a fixed part of the work. From `exact_from` on, OpenCV rounds in double precision, not in float:
// limits[v] is the least sum that gives v there, and has 257 entries.
__kernel void box_columns(__global const VECTOR(SUM, 4) * restrict sums, __global uchar4* restrict dst,
                          __global const int* restrict limits, int exact_from, int rows, int width,
                          int height) {
  const uint stride = ((width + 15) & ~15) / 4;
  const uint quad = (uint)get_global_id(0) % stride;
  const int top = (uint)get_global_id(0) / stride * rows;
  if (top >= height || quad * 4 >= width) return;
  sums += quad;

  int4 total = 0;
  _Pragma("unroll 10") for (int k = 0; k < BOX_HEIGHT - 1; ++k) total +=
      row_sums(sums, top + k - ANCHOR_Y, height, stride);
  for (int first = top; first < min(top + rows, height); first += 8) {
    int4 entering[8];
    int4 leaving[8];
    UNROLL for (int j = 0; j < 8; ++j) {
      entering[j] = row_sums(sums, first + j + BOX_HEIGHT - 1 - ANCHOR_Y, height, stride);
      leaving[j] = row_sums(sums, first + j - ANCHOR_Y, height, stride);
    }
    UNROLL for (int j = 0; j < 8; ++j) {
      total += entering[j];
#ifdef SCALE
      // Adding 1.5 x 2^23 rounds a float to a whole number, which is then its low bits.
      int4 mean = as_int4(convert_float4(total) * SCALE + 12582912.0f) & 255;
      if (quad * 4 >= exact_from) {
        const int4 low = (int4)(limits[mean.x], limits[mean.y], limits[mean.z], limits[mean.w]);
        const int4 high =
            (int4)(limits[mean.x + 1], limits[mean.y + 1], limits[mean.z + 1], limits[mean.w + 1]);
        mean += (total < low) - (total >= high);  // A true comparison of vectors is -1.
      }
#else
      const int4 mean = as_int4((as_uint4(total) + BIAS) * FACTOR >> 23);
#endif
      if (first + j < height) dst[(first + j) * stride + quad] = convert_uchar4(mean);
      total -= leaving[j];
    }
  }
}
