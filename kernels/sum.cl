// The sum of an 8UC1 image, as one total for each work-group, which the host adds up in 64 bits.
// Launch enough groups that none gets over 2^24 pixels. Their size must be a power of two.

__kernel void sum_pixels(__global const uint4* src, __global uint* totals, __local uint* shared, int width,
                         uint cells) {
  const uint across = (width + 15) / 16;
  const uint stride = get_global_size(0);
  const uint step = stride % across;
  // The bytes of a row's last cell that are pixels.
  const int4 kept = clamp((int4)(width - 16 * (int)(across - 1)) - (int4)(0, 4, 8, 12), (int4)(0), (int4)(4));
  const uint4 last_mask = select((uint4)(~0u), ((uint4)(1) << as_uint4(kept * 8)) - 1u, kept < 4);

  uint total = 0;
  uint column = (uint)get_global_id(0) % across;
  _Pragma("unroll 4") for (uint cell = get_global_id(0); cell < cells; cell += stride) {
    const uint4 words = src[cell] & (column == across - 1 ? last_mask : (uint4)(~0u));
    const uint4 pairs = (words & 0x00FF00FFu) + ((words >> 8) & 0x00FF00FFu);
    const uint halves = pairs.x + pairs.y + pairs.z + pairs.w;
    total += (halves & 0xFFFFu) + (halves >> 16);
    column += step;
    column -= column >= across ? across : 0;
  }

  const uint id = get_local_id(0);
  shared[id] = total;
  for (uint reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < reach) shared[id] += shared[id + reach];
  }
  if (id == 0) totals[get_group_id(0)] = shared[0];
}
