// A summed-area table in 32 bits, which wrap as OpenCV's do. Each column of elements is added up first, in
// bands of BAND_ROWS, and then each row. The table has a row and a column of zeros before those of the
// source.
#define ARGUMENTS SOURCE, __global uint *band_sums, __global uchar *table, int step, int offset NUMBERS
#define ELEMENTS (WIDTH * CHANNELS)
#define TABLE_ROW(y) ((__global uint*)(table + offset + (y)*step))
#define GROUPS_ACROSS ((ELEMENTS + ITEMS - 1) / ITEMS)
// Each of the first two kernels has a work-item for each column of each band.
#define EACH_COLUMN(column)                                                         \
  for (int column = (int)get_group_id(0) % GROUPS_ACROSS * ITEMS + get_local_id(0); \
       column < min(((int)get_group_id(0) % GROUPS_ACROSS + 1) * ITEMS, ELEMENTS);  \
       column += get_local_size(0))

#if ONE_ITEM
// One pass is fastest on a CPU, so this is its only launch.
__kernel void integral_whole(ARGUMENTS) {
  for (int element = 0; element < ELEMENTS + CHANNELS; ++element) TABLE_ROW(0)[element] = 0;
  for (int y = 0; y < HEIGHT; ++y) {
    __global const uchar* const pixels = SOURCE_ROW(y);
    __global const uint* const above = TABLE_ROW(y) + CHANNELS;
    __global uint* const row = TABLE_ROW(y + 1);
    for (int channel = 0; channel < CHANNELS; ++channel) {
      uint sum = row[channel] = 0;
      for (int element = channel; element < ELEMENTS; element += CHANNELS) {
        sum += pixels[element];
        row[CHANNELS + element] = above[element] + sum;
      }
    }
  }
}
#else
__kernel void integral_bands(ARGUMENTS) {
  const int band = (int)get_group_id(0) / GROUPS_ACROSS;
  EACH_COLUMN(column) {
    uint sum = 0;
    for (int y = band * BAND_ROWS; y < min((band + 1) * BAND_ROWS, HEIGHT); ++y) sum += SOURCE_ROW(y)[column];
    band_sums[band * ELEMENTS + column] = sum;
  }
}

__kernel void integral_columns(ARGUMENTS) {
  const int band = (int)get_group_id(0) / GROUPS_ACROSS;
  EACH_COLUMN(column) {
    uint sum = 0;
    if (band == 0) TABLE_ROW(0)[CHANNELS + column] = 0;
    for (int above = 0; above < band; ++above) sum += band_sums[above * ELEMENTS + column];
    for (int y = band * BAND_ROWS; y < min((band + 1) * BAND_ROWS, HEIGHT); ++y) {
      sum += SOURCE_ROW(y)[column];
      TABLE_ROW(y + 1)[CHANNELS + column] = sum;
    }
  }
}

// A work-group takes one channel of one row, as 16 parts of 16 runs.
__kernel void integral_rows(ARGUMENTS) {
  SHARED uint of_runs[256];
  SHARED uint of_parts[16];
  __global uint* const row = TABLE_ROW((int)get_group_id(0) / CHANNELS) + (int)get_group_id(0) % CHANNELS;
  const int length = (WIDTH + 255) / 256;
  EACH_ITEM(run, 256) {
    uint sum = 0;
    for (int x = run * length; x < min((run + 1) * length, WIDTH); ++x) sum += row[(x + 1) * CHANNELS];
    of_runs[run] = sum;
  }
  wait_for_group();
  EACH_ITEM(part, 16) {
    uint sum = 0;
    for (int run = 16 * part; run < 16 * part + 16; ++run) sum += of_runs[run];
    of_parts[part] = sum;
  }
  wait_for_group();
  EACH_ITEM(run, 256) {
    uint sum = 0;
    for (int part = 0; part < run / 16; ++part) sum += of_parts[part];
    for (int before = run / 16 * 16; before < run; ++before) sum += of_runs[before];
    if (run == 0) row[0] = 0;
    for (int x = run * length; x < min((run + 1) * length, WIDTH); ++x) {
      sum += row[(x + 1) * CHANNELS];
      row[(x + 1) * CHANNELS] = sum;
    }
  }
}
#endif
