// Correctly rounded double precision: the device's own, or else made of 32-bit integers. Building with
// -DEMULATE_DOUBLES takes the second on any device, to test it.
#if defined(cl_khr_fp64) && !defined(EMULATE_DOUBLES)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Double;
Double double_of(int whole) { return whole; }
Double double_negated(Double a) { return -a; }
Double double_fma(Double a, Double b, Double c) { return fma(a, b, c); }
Double double_plus(Double a, Double b) { return a + b; }
Double double_times(Double a, Double b) { return a * b; }
Double double_over(Double a, Double b) { return a / b; }
bool double_less(Double a, Double b) { return a < b; }
#else
// An unsigned integer of 128 bits, with its lowest word first.
typedef uint4 Wide;

Wide wide_plus(Wide a, Wide b) {
  Wide sum = a + b;
  const uint carry_x = sum.x < a.x;
  const uint carry_y = sum.y < a.y || (carry_x != 0 && sum.y == UINT_MAX);
  const uint carry_z = sum.z < a.z || (carry_y != 0 && sum.z == UINT_MAX);
  return sum + (Wide)(0, carry_x, carry_y, carry_z);
}
Wide wide_negated(Wide a) { return wide_plus(~a, (Wide)(1, 0, 0, 0)); }
bool wide_is_negative(Wide a) { return a.w >> 31 != 0; }
// Its count of bits, up to the highest that is set.
int wide_length(Wide a) {
  return a.w != 0 ? 128 - clz(a.w) : a.z != 0 ? 96 - clz(a.z) : a.y != 0 ? 64 - clz(a.y) : 32 - clz(a.x);
}
// Times 2^bits. If that drops any set bits, the lowest bit is set, so that a later rounding knows.
Wide wide_shifted(Wide a, int bits) {
  uint dropped = 0;
  for (; bits >= 32; bits -= 32) a = (Wide)(0, a.xyz);
  for (; bits <= -32; bits += 32) {
    dropped |= a.x;
    a = (Wide)(a.yzw, 0);
  }
  if (bits > 0) a = a << (uint)bits | (Wide)(0, a.xyz) >> (uint)(32 - bits);
  if (bits < 0) {
    dropped |= a.x << (32 + bits);
    a = a >> (uint)-bits | (Wide)(a.yzw, 0) << (uint)(32 + bits);
  }
  a.x |= dropped != 0;
  return a;
}

// digits * 2^exponent. `digits` is 0, or has 53 bits. There are no infinities, and the exponent has no
// limits.
typedef struct {
  uint2 digits;
  int exponent;
  int is_negative;
} Double;

// The nearest one, and from half-way the even one.
Double double_rounded(Wide digits, int exponent, int is_negative) {
  const int excess = wide_length(digits) - 55;
  digits = wide_shifted(digits, -excess);
  digits = wide_plus(digits, (Wide)(1 + (digits.x >> 2 & 1), 0, 0, 0));
  digits.x &= ~3u;
  const int spare = wide_length(digits) > 55 ? 3 : 2;
  const Double rounded = {wide_shifted(digits, -spare).xy, exponent + excess + spare, is_negative};
  return rounded;
}

// Of a number that is not negative.
Double double_of(int whole) { return double_rounded((Wide)(whole, 0, 0, 0), 0, 0); }
Double double_negated(Double a) {
  a.is_negative = !a.is_negative;
  return a;
}

Double double_fma(Double a, Double b, Double c) {
  const uint2 p = a.digits;
  const uint2 q = b.digits;
  if (p.y == 0 || q.y == 0) return c;
  Wide product = (Wide)(p.x * q.x, mul_hi(p.x, q.x), p.y * q.y, mul_hi(p.y, q.y));
  product = wide_plus(product, (Wide)(0, p.x * q.y, mul_hi(p.x, q.y), 0));
  product = wide_plus(product, (Wide)(0, p.y * q.x, mul_hi(p.y, q.x), 0));
  // The larger term gets 125 bits, which leaves room for a carry and a sign.
  const int product_exponent = a.exponent + b.exponent;
  const int product_top = product_exponent + wide_length(product);
  const int exponent = (c.digits.y == 0 ? product_top : max(product_top, c.exponent + 53)) - 125;
  const Wide addend =
      c.digits.y == 0 ? (Wide)(0) : wide_shifted((Wide)(c.digits, 0, 0), c.exponent - exponent);
  const int is_negative = a.is_negative != b.is_negative;
  const Wide sum = wide_plus(wide_shifted(product, product_exponent - exponent),
                             is_negative == c.is_negative ? addend : wide_negated(addend));
  return wide_is_negative(sum) ? double_rounded(wide_negated(sum), exponent, !is_negative)
                               : double_rounded(sum, exponent, is_negative);
}
Double double_plus(Double a, Double b) { return double_fma(a, double_of(1), b); }
Double double_times(Double a, Double b) { return double_fma(a, b, double_of(0)); }

// Long division, by a number that is not 0.
Double double_over(Double a, Double b) {
  const int places = 57;
  const Wide less_divisor = wide_negated((Wide)(b.digits, 0, 0));
  Wide rest = (Wide)(a.digits, 0, 0);
  Wide quotient = (Wide)(0);
  for (int place = 0; place < places; ++place) {
    const Wide reduced = wide_plus(rest, less_divisor);
    const bool fits = !wide_is_negative(reduced);
    quotient.x |= fits;
    quotient = wide_shifted(quotient, 1);
    rest = wide_shifted(fits ? reduced : rest, 1);
  }
  quotient.x |= wide_length(rest) != 0;
  return double_rounded(quotient, a.exponent - b.exponent - places, a.is_negative != b.is_negative);
}

bool double_less(Double a, Double b) {
  const Double difference = double_plus(a, double_negated(b));
  return difference.digits.y != 0 && difference.is_negative;
}
#endif
