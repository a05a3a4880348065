// As unaligned_on_gpu.cl. PoCL's vload and vstore take a vector apart. With no N, it is one element.
#define DEFINE_UNALIGNED(T, N, A)                                 \
  typedef struct __attribute__((packed, aligned(A))) {            \
    T##N lanes;                                                   \
  } T##N##_at##A;                                                 \
  T##N read_##T##N##_at##A(__global const uchar* place) {         \
    return ((__global const T##N##_at##A*)place)->lanes;          \
  }                                                               \
  void write_##T##N##_at##A(__global uchar* place, T##N vector) { \
    ((__global T##N##_at##A*)place)->lanes = vector;              \
  }
#define KEEP_ROLLED _Pragma("unroll 1")
