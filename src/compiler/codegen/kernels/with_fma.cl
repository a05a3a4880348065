// c - a b with one rounding, where c is close to that product. N is the count of lanes, or nothing.
#define LESS_PRODUCT(N, c, a, b) fma(-(a), b, c)
