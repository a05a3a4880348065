// The least that a kernel can do, and the least that it can do with its bytes.

__kernel void nothing(__global uint4* unused) {}

__kernel void copy_cells(__global const uint4* src, __global uint4* dst, uint cells) {
  if (get_global_id(0) < cells) dst[get_global_id(0)] = src[get_global_id(0)];
}
