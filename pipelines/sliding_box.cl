// The box filter as GPU samples usually write it: a window that slides along each row, and then along each
// column, with one work-item to a line. A pixel costs the same whatever the box, but there are only as many
// work-items as lines, and along the rows each reads memory far from its neighbours'. The image is 8UC1, with
// OpenCV's default border.

int mirrored(int i, int count) {
  if (i >= 0 && i < count) return i;
  const int period = max(2 * count - 2, 1);
  const int place = (int)abs(i) % period;
  return min(place, period - place);
}

void slide(__global const uchar* src, int src_stride, __global uchar* dst, int dst_stride, int count,
           int size) {
  const int radius = size / 2;
  int sum = 0;
  for (int i = -radius; i < radius; ++i) sum += src[mirrored(i, count) * src_stride];
  for (int i = 0; i < count; ++i) {
    sum += src[mirrored(i + radius, count) * src_stride];
    dst[i * dst_stride] = (sum + radius) / size;
    sum -= src[mirrored(i - radius, count) * src_stride];
  }
}

__kernel void slide_rows(__global const uchar* src, int src_step, int src_offset, __global uchar* dst,
                         int dst_step, int dst_offset, int rows, int cols, int size) {
  const int y = get_global_id(0);
  if (y < rows) slide(src + src_offset + y * src_step, 1, dst + dst_offset + y * dst_step, 1, cols, size);
}

__kernel void slide_columns(__global const uchar* src, int src_step, int src_offset, __global uchar* dst,
                            int dst_step, int dst_offset, int rows, int cols, int size) {
  const int x = get_global_id(0);
  if (x < cols) slide(src + src_offset + x, src_step, dst + dst_offset + x, dst_step, rows, size);
}
