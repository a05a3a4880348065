// One work-group combines the INPUT_ROWS rows of a reduction's partial results, of COLUMNS each, into one
// row. With ADDS they are floats to add, and else integers of which to keep the least.
__kernel void combine_partials(__global const uchar* partials, __global uchar* totals, int2 place) {
  const int id = get_local_id(0);
#if ADDS
  __local float room[256];
  for (int column = 0; column < COLUMNS; ++column) {
    float sum = 0.0f;
    for (int row = id; row < INPUT_ROWS; row += get_local_size(0))
      sum += ((__global const float*)partials)[row * COLUMNS + column];
    sum = group_sum(room, sum);
    if (id == 0) ((__global float*)totals)[column] = sum;
  }
#else
  __local int least[COLUMNS];
  for (int column = id; column < COLUMNS; column += get_local_size(0)) least[column] = INT_MAX;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = id; i < INPUT_ROWS * COLUMNS; i += get_local_size(0))
    atomic_min(least + i % COLUMNS, ((__global const int*)partials)[i]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int column = id; column < COLUMNS; column += get_local_size(0))
    ((__global int*)totals)[column] = least[column];
#endif
}
