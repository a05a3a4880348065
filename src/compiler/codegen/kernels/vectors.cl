// A vector of N elements of type T, at an address that is a multiple of A. With no N, it is one element.
#define DEFINE_ALIGNED(T, N, A) \
  typedef struct __attribute__((packed, aligned(A))) { T##N lanes; } T##N##_at##A;

// Such a vector at an index in a row, which it may overhang. A load repeats the row's ends.
#define DEFINE_BOUNDED(T, N, A)                                                                    \
  T##N load_##T##N##_at##A(__global const uchar* start, int index, int length) {                   \
    __global const T* const row = (__global const T*)start;                                        \
    if (index >= 0 && index <= length - N) return ((__global const T##N##_at##A*)(row + index))->lanes; \
    union { T##N all; T each[N]; } lanes;                                                          \
    _Pragma("unroll 1") for (int i = 0; i < N; ++i) lanes.each[i] = row[clamp(index + i, 0, length - 1)]; \
    return lanes.all;                                                                              \
  }                                                                                                \
  void store_##T##N##_at##A(__global uchar* start, int index, int length, T##N vector) {           \
    __global T* const row = (__global T*)start;                                                    \
    if (index <= length - N) {                                                                     \
      ((__global T##N##_at##A*)(row + index))->lanes = vector;                                     \
    } else {                                                                                       \
      union { T##N all; T each[N]; } lanes;                                                        \
      lanes.all = vector;                                                                          \
      _Pragma("unroll 1") for (int i = 0; i < length - index; ++i) row[index + i] = lanes.each[i]; \
    }                                                                                              \
  }

// As rounding.cl, for vectors of N floats.
#define DEFINE_ROUNDING(N)                                                  \
  float##N nearest_quotient##N(float##N a, float##N b) {                    \
    const float##N rough = a / b;                                           \
    const float##N better = rough + fma(-rough, b, a) / b;                  \
    return ((fabs(better) <= FLT_MAX) & (rough != 0.0f)) ? better : rough;  \
  }                                                                         \
  float##N nearest_root##N(float##N a) {                                    \
    const float##N rough = sqrt(a);                                         \
    const float##N better = rough + fma(-rough, rough, a) / (rough + rough); \
    return fabs(better) <= FLT_MAX ? better : rough;                        \
  }
