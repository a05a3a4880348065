#include "compiler/lower/scalar_tails.hpp"

#include <climits>
#include <cmath>

#include "compiler/lower/probing.hpp"

namespace tapibench::compiler {

namespace {

// A vector loop's step is how many elements it takes at a time. These two stand for a run without a tail, and
// for one that is all tail.
constexpr int kNoTail = 1;
constexpr int kAllTail = INT_MAX;

/// A run is a row, or the whole of images that have no gaps between their rows.
Expr is_in_tail(const CallBuilder& s, int step, const ResultElement& element) {
  if (step == kNoTail || step == kAllTail) return truth(step == kAllTail);
  const auto has_gaps = [&](const Image& image) { return image.width() < s.func(image).size.width; };
  Expr by_rows = s.destination() ? has_gaps(*s.destination()) : truth(false);
  for (size_t i = 0; i < s.declared.operands.size(); ++i) {
    if (s.is_image(i)) by_rows = by_rows | has_gaps(s.image(i));
  }

  const Expr row = s.size().width * s.result_channels();
  const Expr run = select(by_rows, row, row * s.size().height);
  const Expr in_row = element.x * s.result_channels() + element.channel;
  return element.y * select(by_rows, 0, row) + in_row >= run - run % step;
}

/// A row that leaves another tail for each step up to 64, with one value in every image.
Probe tail_probe(const CallBuilder& s, double value) {
  constexpr int kLength = 127;
  Probe probe = bare_probe(s);
  probe.is_whole = true;
  for (size_t i = 0; i < s.declared.operands.size(); ++i) {
    if (s.is_image(i))
      probe.operands[i] = {cv::Mat(1, kLength, s.func(s.image(i)).type, cv::Scalar::all(value))};
  }
  return probe;
}

/// What the tail makes of a product over INT_MAX: its low 16 bits, or else 0.
struct Overflow {
  int step;
  bool keeps_low_bits;
};
constexpr std::array<Overflow, 9> kOverflows = {{{kNoTail, false},
                                                 {kAllTail, false},  // OpenCV 5.0.
                                                 {16, true},         // OpenCV 4 on AVX2.
                                                 {4, true},          // OpenCV 4 on NEON.
                                                 {8, true},
                                                 {32, true},
                                                 {16, false},
                                                 {8, false},
                                                 {32, false}}};

constexpr std::array<int, 5> kComparisonSteps = {kAllTail, kNoTail, 16, 32, 64};

}  // namespace

Expr product_of_16_bits(CallBuilder& s, const Expr& a, const Expr& b, const ResultElement& element) {
  s.exact = true;  // A float holds any product that does not saturate.
  const Overflow& overflow = s.choose(kOverflows);
  const Expr saturated = saturate(min(to_float(a) * to_float(b), 65535.F), CV_16U);
  const Expr product = a * b;
  return select(is_in_tail(s, overflow.step, element) & (product < 0),
                overflow.keeps_low_bits ? product & 0xFFFF : 0, saturated);
}

std::vector<Probe> product_probes(const CallBuilder& s) {
  constexpr double kTooLargeToSquare = 60000;
  std::vector<Probe> probes = default_probes(s);
  if (s.variants > 1 && s.result_depth() == CV_16U && !s.tabulated_operand)
    probes.push_back(tail_probe(s, kTooLargeToSquare));
  return probes;
}

Expr floats_differ(CallBuilder& s, const Expr& a, const Expr& b, const ResultElement& element) {
  return select(is_in_tail(s, s.choose(kComparisonSteps), element), !equal(a, b), (a < b) | (a > b));
}

std::vector<Probe> comparison_probes(const CallBuilder& s) {
  return s.variants > 1 ? std::vector{tail_probe(s, std::nan(""))} : std::vector<Probe>{};
}

}  // namespace tapibench::compiler
