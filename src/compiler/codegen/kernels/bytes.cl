// For kernels whose first input has bytes. They work on the part of it that starts at LEFT and TOP, and has
// WIDTH by HEIGHT pixels of CHANNELS.
#define SOURCE __global const uchar *source, int source_step, int source_offset
#define SOURCE_ROW(y) (source + source_offset + (TOP + (y)) * source_step + LEFT * CHANNELS)

// The first `count` of 16 bytes, and zeros for the rest. Where they are aligned, that is one load.
void load_16_bytes(__global const uchar* from, int count, uchar* bytes) {
  if (count >= 16 && ((size_t)from & 15) == 0) {
    const uint4 loaded = *(__global const uint4*)from;
    const uint words[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
    for (int i = 0; i < 16; ++i) bytes[i] = (uchar)(words[i / 4] >> (i % 4 * 8));
  } else {
    for (int i = 0; i < 16; ++i) bytes[i] = i < count ? from[i] : 0;
  }
}
