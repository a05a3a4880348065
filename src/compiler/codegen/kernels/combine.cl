// One work-group combines the INPUT_ROWS rows of a reduction's partial results, of COLUMNS each, into one
// row. With ADDS it adds them, and else keeps the least. With FLOATS they are floats, and else integers. A
// sum of integers has 64 bits: its lower word, and then its upper.
__kernel void combine_partials(__global const uchar* partials, __global uchar* totals, int step,
                               int offset NUMBERS) {
#if FLOATS
  const int id = get_local_id(0);
  SHARED float room[256];
  for (int column = 0; column < COLUMNS; ++column) {
    float sum = 0.0f;
    EACH_ITEM(row, INPUT_ROWS) sum += ((__global const float*)partials)[row * COLUMNS + column];
    room[id] = sum;
    for (int gap = get_local_size(0) / 2; gap > 0; gap /= 2) {
      wait_for_group();
      if (id < gap) room[id] += room[id + gap];
    }
    if (id == 0) ((__global float*)totals)[column] = room[0];
    wait_for_group();
  }
#elif ADDS
  SHARED uint words[2 * COLUMNS];
  EACH_ITEM(i, 2 * COLUMNS) words[i] = 0;
  wait_for_group();
  for (int column = 0; column < COLUMNS; ++column) {
    uint lower = 0;
    uint upper = 0;
    EACH_ITEM(row, INPUT_ROWS) {
      const int term = ((__global const int*)partials)[row * COLUMNS + column];
      lower += term;
      upper += (term >> 31) + (lower < (uint)term ? 1 : 0);
    }
    const uint earlier = atomic_add(words + 2 * column, lower);
    atomic_add(words + 2 * column + 1, upper + (earlier + lower < lower ? 1 : 0));
  }
  wait_for_group();
  EACH_ITEM(i, 2 * COLUMNS) ((__global uint*)totals)[i] = words[i];
#else
  SHARED int least[COLUMNS];
  EACH_ITEM(column, COLUMNS) least[column] = INT_MAX;
  wait_for_group();
  EACH_ITEM(i, INPUT_ROWS * COLUMNS) atomic_min(least + i % COLUMNS, ((__global const int*)partials)[i]);
  wait_for_group();
  EACH_ITEM(column, COLUMNS) ((__global int*)totals)[column] = least[column];
#endif
}
