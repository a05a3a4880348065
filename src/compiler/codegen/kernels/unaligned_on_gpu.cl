// Reads and writes a vector of N elements of type T, at an address that is only a multiple of A.
#define DEFINE_UNALIGNED(T, N, A)                                                                         \
  T##N read_##T##N##_at##A(__global const uchar* place) { return vload##N(0, (__global const T*)place); } \
  void write_##T##N##_at##A(__global uchar* place, T##N vector) { vstore##N(vector, 0, (__global T*)place); }
#define KEEP_ROLLED
