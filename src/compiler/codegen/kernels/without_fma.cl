// As with_fma.cl, for a device that has no such instruction; Rusticl then cannot even link a call of fma.
// Halves of 12 bits have exact products, which give the error of the whole one, as Dekker showed.
#define UPPER(N, a) as_float##N(as_uint##N(a) & 0xFFFFF000u)
#define LOWER(N, a) ((a)-UPPER(N, a))
#define LESS_PRODUCT(N, c, a, b)                                                            \
  (((c) - (a) * (b)) - (UPPER(N, a) * UPPER(N, b) - (a) * (b) + UPPER(N, a) * LOWER(N, b) + \
                        LOWER(N, a) * UPPER(N, b) + LOWER(N, a) * LOWER(N, b)))
