// cv::multiply of two 8-bit images of one pitch. One work-item for each 16 bytes. `dst` may be an input.

__kernel void multiply(__global const uint4* a, __global const uint4* b, __global uint4* dst, uint cells) {
  const uint cell = get_global_id(0);
  if (cell >= cells) return;
  const uint4 left = a[cell];
  const uint4 right = b[cell];
  const uint x[4] = {left.x, left.y, left.z, left.w};
  const uint y[4] = {right.x, right.y, right.z, right.w};
  int products[16];
  UNROLL for (int i = 0; i < 16; ++i) products[i] = min(BYTE_OF(x, i) * BYTE_OF(y, i), 255);
  dst[cell] = pack_cell(products);
}
