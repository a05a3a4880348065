// One work-group turns the counts of BINS bins, from PIXELS pixels, into a result that is COLUMNS wide. It
// leaves the counts at zero, for the next frame to add to.
#define ARGUMENTS __global int *counts, __global uchar *result, int step, int offset NUMBERS
#define EACH_BIN(bin) EACH_ITEM(bin, BINS)

__kernel void histogram_counts(ARGUMENTS) {
  EACH_BIN(bin) {
    ((__global float*)(result + offset + bin / COLUMNS * step))[bin % COLUMNS] =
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
  wait_for_group();
}

// The table of cv::equalizeHist.
__kernel void histogram_equalise(ARGUMENTS) {
  SHARED int own[BINS];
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
#endif
