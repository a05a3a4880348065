// Otsu's level, as cv::threshold finds it. The work-group first finds the best level in parallel, with each
// number as the sum of two floats. Only if OpenCV's rounding could make it pick another does one work-item
// repeat OpenCV's own steps in doubles. FUSED says whether those fuse products with sums. WRITES_LEVEL says
// whether the output shows the level itself, and not only which pixels are above it.

float2 pair_of(float a, float b) {
  const float sum = a + b;
  const float from_b = sum - a;
  return make_float2(sum, (a - (sum - from_b)) + (b - from_b));
}
float2 pair_plus(float2 a, float2 b) {
  const float2 sum = pair_of(a.x, b.x);
  return pair_of(sum.x, sum.y + (a.y + b.y));
}
float2 pair_times(float2 a, float2 b) {
  const float product = a.x * b.x;
  return pair_of(product, (a.x * b.y + a.y * b.x) - LESS_PRODUCT(, product, a.x, b.x));
}
float2 pair_over(float2 a, float2 b) {
  const float rough = a.x / b.x;
  return pair_of(rough, pair_plus(a, pair_times(b, make_float2(-rough, 0.0f))).x / b.x);
}
// In units of 2^16, so that no product overflows.
float2 pair_from(uint upper, uint lower) {
  return pair_of(convert_float_rte(upper + (lower >> 16)), convert_float_rte(lower & 0xFFFFu) * 0x1p-16f);
}

// OpenCV passes over a level that leaves less than 2^-23 of the pixels on one side.
uint too_few(int pixels) { return pixels >> 23; }

// The variance between the pixels up to `bin` and the others, on some scale; and how many the smaller class
// has.
float2 variance_at(__local const int* own, int pixels, int bin, uint* smaller_class) {
  uint dark = 0;
  uint2 dark_moment = make_uint2(0, 0);
  uint2 moment = make_uint2(0, 0);
  for (uint level = 0; level < BINS; ++level) {
    const uint count = own[level];
    moment += make_uint2(count >> 16, count & 0xFFFFu) * level;
    dark += level <= bin ? count : 0;
    if (level == bin) dark_moment = moment;
  }
  const uint light = pixels - dark;
  const float2 gap = pair_plus(pair_times(pair_from(moment.x, moment.y), pair_from(0, dark)),
                               -pair_times(pair_from(dark_moment.x, dark_moment.y), pair_from(0, pixels)));
  const float2 variance =
      pair_over(pair_times(gap, gap), pair_times(pair_from(0, dark), pair_from(0, light)));
  *smaller_class = min(dark, light);
  return *smaller_class > too_few(pixels) ? variance : make_float2(0.0f, 0.0f);
}

float pair_excess(float2 a, float2 b) { return (a.x - b.x) + (a.y - b.y); }

// How far OpenCV's variance may be from the true one. Its means are off by up to 1e-11 over the smaller
// class's share, after 256 rounded steps, and are at least 1 apart.
float rounding_margin(float2 variance, uint smaller_class, int pixels) {
  return variance.x * (1e-10f * pixels / max(smaller_class, 1u));
}

Double multiply_add(Double a, Double b, Double c) {
  return FUSED ? double_fma(a, b, c) : double_plus(double_times(a, b), c);
}

// What lasts through all the levels. Emulated doubles would take more registers than a small GPU has.
typedef struct {
  Double scale;
  Double least_share;
  Double most_share;
  Double mean;
  Double greatest;
} Lasting;

int level_in_doubles(__local const int* own, int pixels, volatile __local Lasting* lasting) {
  const Double one = double_of(1);
  lasting->scale = double_over(one, double_of(pixels));
  lasting->least_share = double_over(one, double_of(1 << 23));
  lasting->most_share = double_plus(one, double_negated(lasting->least_share));
  Double mean = double_of(0);
  for (int level = 0; level < BINS; ++level) mean = double_fma(double_of(level), double_of(own[level]), mean);
  lasting->mean = double_times(mean, lasting->scale);
  Double dark_share = double_of(0);
  Double dark_mean = double_of(0);
  lasting->greatest = double_of(0);
  int best = 0;
  for (int level = 0; level < BINS; ++level) {
    const Double share = double_times(double_of(own[level]), lasting->scale);
    dark_mean = double_times(dark_mean, dark_share);
    dark_share = double_plus(dark_share, share);
    const Double light_share = double_plus(one, double_negated(dark_share));
    if (double_less(dark_share, lasting->least_share) || double_less(lasting->most_share, dark_share) ||
        double_less(lasting->most_share, light_share))
      continue;
    dark_mean = double_over(multiply_add(double_of(level), share, dark_mean), dark_share);
    const Double light_mean =
        double_over(multiply_add(double_negated(dark_share), dark_mean, lasting->mean), light_share);
    const Double gap = double_plus(dark_mean, double_negated(light_mean));
    const Double variance = double_times(double_times(double_times(dark_share, light_share), gap), gap);
    if (!double_less(lasting->greatest, variance)) continue;
    lasting->greatest = variance;
    best = level;
  }
  return best;
}

__kernel void histogram_otsu(ARGUMENTS) {
  SHARED int own[BINS];
  SHARED float2 variances[BINS];
  SHARED uint smaller_classes[BINS];
  SHARED Lasting lasting;
  SHARED int best;
  SHARED int is_in_doubt;
  take_counts(counts, own);
  EACH_BIN(bin) {
    uint smaller_class;
    variances[bin] = variance_at(own, PIXELS, bin, &smaller_class);
    smaller_classes[bin] = smaller_class;
  }
  wait_for_group();
  if (get_local_id(0) == 0) {
    int first_greatest = 0;
    float2 greatest = make_float2(0.0f, 0.0f);
    for (int level = 0; level < BINS; ++level) {
      const float2 variance = variances[level];
      const bool greater = pair_excess(variance, greatest) > 0.0f;
      first_greatest = greater ? level : first_greatest;
      greatest = greater ? variance : greatest;
    }
    best = first_greatest;
    is_in_doubt = 0;
  }
  wait_for_group();
  EACH_BIN(bin) {
    // A level that no pixel has parts them as the one before it does.
    const bool is_other = bin != best && (own[bin] > 0 || WRITES_LEVEL);
    const bool is_close = pair_excess(variances[best], variances[bin]) <
                          rounding_margin(variances[best], smaller_classes[best], PIXELS) +
                              rounding_margin(variances[bin], smaller_classes[bin], PIXELS);
    // The pixels of a level that OpenCV passes over are missing from its means.
    const bool is_passed_over = smaller_classes[bin] > 0 && smaller_classes[bin] <= too_few(PIXELS);
    if ((is_other && is_close) || is_passed_over) atomic_or(&is_in_doubt, 1);
  }
  wait_for_group();
  if (get_local_id(0) == 0)
    result[0] = (uchar)(is_in_doubt != 0 ? level_in_doubles(own, PIXELS, &lasting) : best);
}
