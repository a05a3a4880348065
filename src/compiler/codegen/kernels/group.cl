// What the work-items of a group do together. With ONE_ITEM there is only one, which is fastest on a CPU.
#if ONE_ITEM
#define EACH_ITEM(item, count) for (int item = 0; item < (count); ++item)
#define wait_for_group()
#define add_in_group(place, value) (*(place) += (value))
uint least_in_group(volatile __local uint* place, uint value) {
  const uint before = *place;
  *place = min(before, value);
  return before;
}
#else
#define EACH_ITEM(item, count) for (int item = get_local_id(0); item < (count); item += get_local_size(0))
#define wait_for_group() barrier(CLK_LOCAL_MEM_FENCE)
#define add_in_group atomic_add
#define least_in_group atomic_min
#endif
