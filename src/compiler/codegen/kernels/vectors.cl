// A vector at an index in a row, which it may overhang. A load repeats the row's ends.
#define DEFINE_BOUNDED(T, N, A)                                                                            \
  T##N load_##T##N##_at##A(__global const uchar* start, int index, int length) {                           \
    if (index >= 0 && index <= length - N) return read_##T##N##_at##A(start + index * (int)sizeof(T));     \
    union {                                                                                                \
      T##N all;                                                                                            \
      T each[N];                                                                                           \
    } lanes;                                                                                               \
    KEEP_ROLLED for (int i = 0; i < N; ++i) lanes.each[i] =                                                \
        ((__global const T*)start)[clamp(index + i, 0, length - 1)];                                       \
    return lanes.all;                                                                                      \
  }                                                                                                        \
  void store_##T##N##_at##A(__global uchar* start, int index, int length, T##N vector) {                   \
    if (index <= length - N) {                                                                             \
      write_##T##N##_at##A(start + index * (int)sizeof(T), vector);                                        \
    } else {                                                                                               \
      union {                                                                                              \
        T##N all;                                                                                          \
        T each[N];                                                                                         \
      } lanes;                                                                                             \
      lanes.all = vector;                                                                                  \
      KEEP_ROLLED for (int i = 0; i < length - index; ++i)((__global T*)start)[index + i] = lanes.each[i]; \
    }                                                                                                      \
  }

// As rounding.cl, for vectors of N floats.
#define DEFINE_ROUNDING(N)                                                              \
  float##N nearest_quotient##N(float##N a, float##N b) {                                \
    const float##N rough = a / b;                                                       \
    const float##N better = rough + LESS_PRODUCT(N, a, rough, b) / b;                   \
    return ((fabs(better) <= FLT_MAX) & (rough != 0.0f)) ? better : rough;              \
  }                                                                                     \
  float##N nearest_root##N(float##N a) {                                                \
    const float##N rough = sqrt(a);                                                     \
    const float##N better = rough + LESS_PRODUCT(N, a, rough, rough) / (rough + rough); \
    return fabs(better) <= FLT_MAX ? better : rough;                                    \
  }
