// One work-group turns the counts of BINS bins, from PIXELS pixels, into a result that is COLUMNS wide. It
// leaves the counts at zero, for the next frame to add to.
#define ARGUMENTS __global int *counts, __global uchar *result, int2 place
#define EACH_BIN(bin) for (int bin = get_local_id(0); bin < BINS; bin += get_local_size(0))

__kernel void histogram_counts(ARGUMENTS) {
  EACH_BIN(bin) {
    ((__global float*)(result + place.y + bin / COLUMNS * place.x))[bin % COLUMNS] =
        convert_float_rte(counts[bin]);
    counts[bin] = 0;
  }
}

#if BINS == 256
void take_counts(__global int* counts, __local int* own) {
  EACH_BIN(bin) {
    own[bin] = counts[bin];
    counts[bin] = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// The table of cv::equalizeHist.
__kernel void histogram_equalise(ARGUMENTS) {
  __local int own[BINS];
  take_counts(counts, own);
  EACH_BIN(bin) {
    int darkest = 0;
    int up_to = 0;
    for (int level = 0; level < BINS; ++level) {
      darkest = darkest == 0 ? own[level] : darkest;
      up_to += level <= bin ? own[level] : 0;
    }
    const float scale = nearest_quotient(255.0f, convert_float_rte(PIXELS - darkest));
    result[bin] =
        darkest == PIXELS ? (uchar)bin : convert_uchar_sat_rte(convert_float_rte(up_to - darkest) * scale);
  }
}

// Otsu's best levels can differ in the eighth digit, so these work on the sum of two floats.
float2 pair_of(float a, float b) {
  const float sum = a + b;
  const float from_b = sum - a;
  return (float2)(sum, (a - (sum - from_b)) + (b - from_b));
}
float2 pair_plus(float2 a, float2 b) {
  const float2 sum = pair_of(a.x, b.x);
  return pair_of(sum.x, sum.y + (a.y + b.y));
}
float2 pair_times(float2 a, float2 b) {
  const float product = a.x * b.x;
  return pair_of(product, fma(a.x, b.x, -product) + (a.x * b.y + a.y * b.x));
}
float2 pair_over(float2 a, float2 b) {
  const float rough = a.x / b.x;
  return pair_of(rough, pair_plus(a, pair_times(b, (float2)(-rough, 0.0f))).x / b.x);
}
// In units of 2^16, so that no product overflows.
float2 pair_from(uint upper, uint lower) {
  return pair_of(convert_float_rte(upper + (lower >> 16)), convert_float_rte(lower & 0xFFFFu) * 0x1p-16f);
}

// The first level at which the variance between the two classes is greatest.
__kernel void histogram_otsu(ARGUMENTS) {
  __local int own[BINS];
  __local float2 variances[BINS];
  take_counts(counts, own);
  EACH_BIN(bin) {
    uint dark = 0;
    uint2 dark_moment = (uint2)(0, 0);
    uint2 moment = (uint2)(0, 0);
    for (uint level = 0; level < BINS; ++level) {
      const uint count = own[level];
      moment += (uint2)(count >> 16, count & 0xFFFFu) * level;
      dark += level <= bin ? count : 0;
      if (level == bin) dark_moment = moment;
    }
    const uint light = PIXELS - dark;
    const float2 gap = pair_plus(pair_times(pair_from(moment.x, moment.y), pair_from(0, dark)),
                                 -pair_times(pair_from(dark_moment.x, dark_moment.y), pair_from(0, PIXELS)));
    const float2 variance =
        pair_over(pair_times(gap, gap), pair_times(pair_from(0, dark), pair_from(0, light)));
    variances[bin] = min(dark, light) > (PIXELS >> 23) ? variance : (float2)(0.0f, 0.0f);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  int best = 0;
  float2 greatest = (float2)(0.0f, 0.0f);
  for (int level = 0; level < BINS; ++level) {
    const float2 variance = variances[level];
    const bool greater = (variance.x - greatest.x) + (variance.y - greatest.y) > 0.0f;
    best = greater ? level : best;
    greatest = greater ? variance : greatest;
  }
  result[0] = (uchar)best;
}
#endif
