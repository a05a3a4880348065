// CUDA C++ for the host's compiler, as far as the kernels use it. A block has one thread, which gives the
// same result as any other count.
#pragma once

#define __global__ __attribute__((visibility("default")))
#define __shared__ static thread_local
#define __syncthreads()

using size_t = decltype(sizeof 0);

struct Index {
  unsigned x;
};
static thread_local Index blockIdx;
constexpr Index threadIdx{0};
constexpr Index blockDim{1};

// They are aligned as CUDA's are, so that the sanitizer sees what a GPU would refuse.
#define DEFINE_VECTORS(T, name)                                      \
  struct alignas(2 * sizeof(T)) name##2 {                            \
    T x, y;                                                          \
  };                                                                 \
  struct name##3 {                                                   \
    T x, y, z;                                                       \
  };                                                                 \
  struct alignas(4 * sizeof(T)) name##4 {                            \
    T x, y, z, w;                                                    \
  };                                                                 \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
DEFINE_VECTORS(unsigned char, uchar)
DEFINE_VECTORS(unsigned short, ushort)
DEFINE_VECTORS(short, short)
DEFINE_VECTORS(int, int)
DEFINE_VECTORS(unsigned, uint)
DEFINE_VECTORS(float, float)

#define DEFINE_LIMITS(Result, A, B)                                     \
  inline Result min(A a, B b) { return (Result)a < (Result)b ? a : b; } \
  inline Result max(A a, B b) { return (Result)a > (Result)b ? a : b; }
DEFINE_LIMITS(int, int, int)
DEFINE_LIMITS(unsigned, unsigned, unsigned)
DEFINE_LIMITS(unsigned, int, unsigned)
DEFINE_LIMITS(unsigned, unsigned, int)
inline int abs(int a) { return a < 0 ? -a : a; }

#define DEFINE_MATHS(T, f)                                          \
  inline T fabs(T a) { return __builtin_fabs##f(a); }               \
  inline T sqrt(T a) { return __builtin_sqrt##f(a); }               \
  inline T floor(T a) { return __builtin_floor##f(a); }             \
  inline T rint(T a) { return __builtin_rint##f(a); }               \
  inline T fmin(T a, T b) { return __builtin_fmin##f(a, b); }       \
  inline T fmax(T a, T b) { return __builtin_fmax##f(a, b); }       \
  inline T pow(T a, T b) { return __builtin_pow##f(a, b); }         \
  inline T fma(T a, T b, T c) { return __builtin_fma##f(a, b, c); } \
  inline bool isfinite(T a) { return __builtin_isfinite(a); }
DEFINE_MATHS(float, f)
DEFINE_MATHS(double, )

inline int __double2int_rn(double a) {
  return a != a ? -2147483647 - 1 : (int)fmin(fmax(rint(a), -2147483648.0), 2147483647.0);
}
inline int __float2int_rn(float a) { return a != a ? 0 : __double2int_rn(a); }
inline float __int_as_float(int a) { return __builtin_bit_cast(float, a); }
inline int __float_as_int(float a) { return __builtin_bit_cast(int, a); }
inline int __clz(unsigned a) { return a == 0 ? 32 : __builtin_clz(a); }
inline long long clock64() {
  static long long ticks = 0;
  return ticks += 1000;
}

#define DEFINE_FETCH(name, T, result) \
  inline T name(T* place, T b) {      \
    const T a = *place;               \
    *place = result;                  \
    return a;                         \
  }
#define DEFINE_FETCHES(T)                     \
  DEFINE_FETCH(atomicAdd, T, (unsigned)a + b) \
  DEFINE_FETCH(atomicMin, T, min(a, b))       \
  DEFINE_FETCH(atomicOr, T, a | b)
DEFINE_FETCHES(int)
DEFINE_FETCHES(unsigned)

template <class T>
T next_argument(const char* arguments, size_t& place) {
  T value;
  place = (place + sizeof value - 1) / sizeof value * sizeof value + sizeof value;
  __builtin_memcpy(&value, arguments + place - sizeof value, sizeof value);
  return value;
}

// Braces take the arguments in their order.
struct Call {
  template <class... Parameters>
  Call(void (*kernel)(Parameters...), Parameters... arguments) {
    kernel(arguments...);
  }
};

// Returns the bytes of arguments that the kernel has taken.
template <class... Parameters>
size_t run_blocks(void (*kernel)(Parameters...), unsigned blocks, const char* arguments) {
  size_t place = 0;
  for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
    place = 0;
    Call{kernel, next_argument<Parameters>(arguments, place)...};
  }
  return place;
}
