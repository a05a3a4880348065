// cv::cvtColor to grey. One work-item for each cell; both images have no more padding than their cells need.
//
//   -D CHANNELS=3 or 4   -D BLUE=0 for BGR, or 2 for RGB

__kernel void to_gray(__global const uint4* src, __global uint4* dst, uint cells) {
  const uint cell = get_global_id(0);
  if (cell >= cells) return;
  uint words[4 * CHANNELS];
  UNROLL for (int j = 0; j < CHANNELS; ++j) {
    const uint4 part = src[cell * CHANNELS + j];
    words[4 * j] = part.x;
    words[4 * j + 1] = part.y;
    words[4 * j + 2] = part.z;
    words[4 * j + 3] = part.w;
  }
  int gray[16];
  UNROLL for (int i = 0; i < 16; ++i) {
    const int at = i * CHANNELS;
    gray[i] = (3735 * BYTE_OF(words, at + BLUE) + 19235 * BYTE_OF(words, at + 1) +
               9798 * BYTE_OF(words, at + 2 - BLUE) + 16384) >>
              15;
  }
  dst[cell] = pack_cell(gray);
}
