// The weighted sum of the source pixels that each pixel of a resize by area covers, added in OpenCV's order.
// The source is the part of an image from LEFT and TOP on, of DEPTH and CHANNELS. The result is WIDTH across
// and has PIXELS, which is 0 in a call that does not shrink.
#if DEPTH == 0
typedef uchar Element;
#elif DEPTH == 2
typedef ushort Element;
#elif DEPTH == 3
typedef short Element;
#else
typedef float Element;
#endif

// What a column or a row of the result covers.
typedef struct {
  int first;
  int last;
  float first_weight;
  float middle_weight;
  float last_weight;
} Cell;

float weight_in(Cell cell, int source) {
  if (source == cell.first) return cell.first_weight;
  return source == cell.last ? cell.last_weight : cell.middle_weight;
}

__kernel void area_sums(__global const uchar* source, int source_step, int source_offset,
                        __global const Cell* columns, __global const Cell* rows, __global uchar* sums,
                        int step, int offset NUMBERS) {
  EACH_ITEM(item, 256) {
    const int pixel = (int)get_group_id(0) * 256 + item;
    if (pixel >= PIXELS) continue;
    const Cell column = columns[pixel % WIDTH];
    const Cell row = rows[pixel / WIDTH];
    float total[CHANNELS];
    for (int c = 0; c < CHANNELS; ++c) total[c] = 0.0f;
    for (int y = row.first; y <= row.last; ++y) {
      __global const Element* const line =
          (__global const Element*)(source + source_offset + (TOP + y) * source_step) + LEFT * CHANNELS;
      for (int c = 0; c < CHANNELS; ++c) {
        float sum = 0.0f;
        for (int x = column.first; x <= column.last; ++x)
          sum += line[x * CHANNELS + c] * weight_in(column, x);
        total[c] += sum * weight_in(row, y);
      }
    }
    __global float* const result = (__global float*)(sums + offset + pixel / WIDTH * step);
    for (int c = 0; c < CHANNELS; ++c) result[pixel % WIDTH * CHANNELS + c] = total[c];
  }
}
