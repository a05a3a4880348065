// What the hand-written kernels spell otherwise than OpenCL C does, so that CUDA can read them too.
#define SHARED __local
#define make_int2 (int2)
#define make_uint2 (uint2)
#define make_uint3 (uint3)
#define make_uint4 (uint4)
#define make_float2 (float2)
