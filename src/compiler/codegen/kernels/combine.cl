// One work-group combines the INPUT_ROWS rows of a reduction's partial results, of COLUMNS each, into one
// row. With ADDS it adds them, and else keeps the least. With FLOATS they are floats, and else integers. A
// sum of integers has 64 bits: its lower word, and then its upper.
__kernel void combine_partials(__global const uchar* partials, __global uchar* totals, int step,
                               int offset NUMBERS) {
  const int id = get_local_id(0);
#if FLOATS
  __local float room[256];
  for (int column = 0; column < COLUMNS; ++column) {
    float sum = 0.0f;
    for (int row = id; row < INPUT_ROWS; row += get_local_size(0))
      sum += ((__global const float*)partials)[row * COLUMNS + column];
    room[id] = sum;
    for (int gap = get_local_size(0) / 2; gap > 0; gap /= 2) {
      wait_for_group();
      if (id < gap) room[id] += room[id + gap];
    }
    if (id == 0) ((__global float*)totals)[column] = room[0];
    wait_for_group();
  }
#elif ADDS
  __local uint words[2 * COLUMNS];
  for (int i = id; i < 2 * COLUMNS; i += get_local_size(0)) words[i] = 0;
  wait_for_group();
  for (int column = 0; column < COLUMNS; ++column) {
    uint lower = 0;
    uint upper = 0;
    for (int row = id; row < INPUT_ROWS; row += get_local_size(0)) {
      const int term = ((__global const int*)partials)[row * COLUMNS + column];
      lower += term;
      upper += (term >> 31) + (lower < (uint)term ? 1 : 0);
    }
    const uint earlier = atomic_add(words + 2 * column, lower);
    atomic_add(words + 2 * column + 1, upper + (earlier + lower < lower ? 1 : 0));
  }
  wait_for_group();
  for (int i = id; i < 2 * COLUMNS; i += get_local_size(0)) ((__global uint*)totals)[i] = words[i];
#else
  __local int least[COLUMNS];
  for (int column = id; column < COLUMNS; column += get_local_size(0)) least[column] = INT_MAX;
  wait_for_group();
  for (int i = id; i < INPUT_ROWS * COLUMNS; i += get_local_size(0))
    atomic_min(least + i % COLUMNS, ((__global const int*)partials)[i]);
  wait_for_group();
  for (int column = id; column < COLUMNS; column += get_local_size(0))
    ((__global int*)totals)[column] = least[column];
#endif
}
