// OpenCL lets a quotient and a root be a few steps off. One correction makes them the nearest floats.
float nearest_quotient(float a, float b) {
  const float rough = a / b;
  const float better = rough + LESS_PRODUCT(, a, rough, b) / b;
  return isfinite(better) && rough != 0.0f ? better : rough;
}

float nearest_root(float a) {
  const float rough = sqrt(a);
  const float better = rough + LESS_PRODUCT(, a, rough, rough) / (rough + rough);
  return isfinite(better) ? better : rough;
}
