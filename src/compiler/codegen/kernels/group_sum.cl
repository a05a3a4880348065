// The sum of one value from each work-item. `room` has a float for each, and their number is a power of two.
float group_sum(__local float* room, float value) {
  const int id = get_local_id(0);
  room[id] = value;
  for (int gap = get_local_size(0) / 2; gap > 0; gap /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < gap) room[id] += room[id + gap];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const float sum = room[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return sum;
}
