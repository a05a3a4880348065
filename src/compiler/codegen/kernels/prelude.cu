// Every rounding is spelled out, so this is compiled with -fmad=false.
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
#define INT_MIN (-2147483647 - 1)
#define make_uchar (uchar)
#define make_ushort (ushort)
#define make_short (short)
#define make_int (int)
#define make_float (float)
#define LANE_0(vector) (vector).x
#define LANE_1(vector) (vector).y
#define LANE_2(vector) (vector).z
#define LANE_3(vector) (vector).w

// They saturate, and give 0 for NaN.
inline int nearest_int(float a) { return __float2int_rn(a); }
inline int nearest_int(double a) { return a == a ? __double2int_rn(a) : 0; }
