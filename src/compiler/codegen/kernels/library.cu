// As much of OpenCL C as the hand-written kernels use on a GPU.
#define __kernel extern "C" __global__
#define __global
#define __local
#define SHARED __shared__
#define restrict __restrict__
#define cl_khr_fp64 1
#define INT_MAX 2147483647
#define get_group_id(axis) blockIdx.x
#define get_local_id(axis) threadIdx.x
#define get_local_size(axis) blockDim.x
#define barrier(fence) __syncthreads()
#define as_float __int_as_float
#define convert_float_rte (float)

inline int clamp(int a, int least, int most) { return min(max(a, least), most); }
inline uint clz(uint a) { return __clz(a); }
inline uchar convert_uchar_sat_rte(float a) { return clamp(nearest_int(a), 0, 255); }

#define DEFINE_ATOMIC(name, own_name)                         \
  template <class Whole, class Value>                         \
  Whole name(volatile Whole* place, Value value) {            \
    return own_name(const_cast<Whole*>(place), (Whole)value); \
  }
DEFINE_ATOMIC(atomic_add, atomicAdd)
DEFINE_ATOMIC(atomic_min, atomicMin)
DEFINE_ATOMIC(atomic_or, atomicOr)

inline float2 operator-(float2 a) { return make_float2(-a.x, -a.y); }

// Lane by lane, and with a number that stands for every lane.
#define DEFINE_OPERATOR(OP)                                                                             \
  inline uint2 operator OP(uint2 a, uint2 b) { return make_uint2(a.x OP b.x, a.y OP b.y); }             \
  inline uint3 operator OP(uint3 a, uint3 b) { return make_uint3(a.x OP b.x, a.y OP b.y, a.z OP b.z); } \
  inline uint4 operator OP(uint4 a, uint4 b) {                                                          \
    return make_uint4(a.x OP b.x, a.y OP b.y, a.z OP b.z, a.w OP b.w);                                  \
  }                                                                                                     \
  inline uint2 operator OP(uint2 a, uint b) { return a OP make_uint2(b, b); }                           \
  inline uint3 operator OP(uint3 a, uint b) { return a OP make_uint3(b, b, b); }                        \
  inline uint4 operator OP(uint4 a, uint b) { return a OP make_uint4(b, b, b, b); }
DEFINE_OPERATOR(+)
DEFINE_OPERATOR(*)
DEFINE_OPERATOR(&)
DEFINE_OPERATOR(|)
DEFINE_OPERATOR(^)
DEFINE_OPERATOR(<<)
DEFINE_OPERATOR(>>)
inline uint3 operator~(uint3 a) { return a ^ ~0u; }
inline void operator+=(uint2& a, uint2 b) { a = a + b; }
inline void operator+=(uint4& a, uint4 b) { a = a + b; }
inline void operator&=(uint3& a, uint3 b) { a = a & b; }
inline void operator^=(uint2& a, uint2 b) { a = a ^ b; }
