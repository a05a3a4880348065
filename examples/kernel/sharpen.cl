// Sharpens an 8UC1 image, as filter2D does with a cross of -amount around 1 + 4 amount, and replicated
// borders.
__kernel void sharpen(__global const uchar* src, int src_step, int src_offset, __global uchar* dst,
                      int dst_step, int dst_offset, int rows, int cols, float amount) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  if (x >= cols || y >= rows) return;
  __global const uchar* row = src + src_offset + y * src_step;
  const int around = row[max(x - 1, 0)] + row[min(x + 1, cols - 1)] + row[x - (y > 0 ? src_step : 0)] +
                     row[x + (y < rows - 1 ? src_step : 0)];
  dst[dst_offset + y * dst_step + x] = convert_uchar_sat_rte(row[x] + amount * (4 * row[x] - around));
}
