// transform, which multiplies each pixel by a matrix.
#include <cfloat>

#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

namespace {

void infer_transformed(Inferrer& s) {
  const Extent size = s.matrix_size("m");
  cover(size.is_constant() && !size.width.is(0), "a matrix whose size varies");
  s.require(inside(size.width - s.channels(), 2),
            "an m with a column for each channel, and perhaps one more");
  s.give(s.size(), s.depth(), size.typical().height);
}

/// The matrix in floats, with a last column of offsets.
class Mixture {
 public:
  Mixture(Matrix matrix, int channels) : matrix_(std::move(matrix)), channels_(channels) {}

  Expr weight(int row, int column) const {
    return column < matrix_.size.width ? to_float(matrix_(row, column)) : 0.F;
  }
  Expr offset(int row) const { return weight(row, channels_); }

  /// OpenCV then leaves the other channels out, whatever they hold.
  Expr is_diagonal() const {
    return truth(matrix_.size.height == channels_) & holds_for_all([&](int row, int column) {
             return truth(row == column || column == channels_) | (abs(weight(row, column)) <= FLT_EPSILON);
           });
  }

  /// OpenCV mixes three bytes in fixed point, if the weights fit its 16 and 32 bits.
  Expr fits_fixed_point() const {
    constexpr float kShortLimit = 1 << (15 - kBits);
    constexpr float kIntLimit = 1 << (23 - kBits);  // A byte times this fits 31 bits.
    return truth(channels_ == 3 && matrix_.size.height == 3) & !is_diagonal() &
           holds_for_all([&](int row, int column) {
             return abs(weight(row, column)) < (column < kShortColumns ? kShortLimit : kIntLimit);
           });
  }
  /// Its vector code and its scalar code round the offsets at different steps.
  Expr rounds_offsets_alike() const {
    return holds_for_all([&](int row, int) {
      return equal(fixed(offset(row) + 0.5F), fixed(offset(row)) + (1 << (kBits - 1)));
    });
  }

  Expr in_fixed_point(const Pixel& pixel, int row) const {
    Expr sum = fixed(offset(row));
    for (int c = 0; c < channels_; ++c)
      sum = sum + pixel[c] * saturate(fixed(weight(row, c)), c < kShortColumns ? CV_16S : CV_32S);
    return descale(sum, kBits);
  }

  Expr in_floats(const Pixel& pixel, int row) const {
    Expr sum = offset(row);
    for (int c = channels_ - 1; c >= 0; --c) sum = fma(to_float(pixel[c]), weight(row, c), sum);
    if (is_diagonal().is(0)) return sum;
    return select(is_diagonal(), fma(to_float(pixel[row]), weight(row, row), offset(row)), sum);
  }

 private:
  static constexpr int kBits = 10;
  static constexpr int kShortColumns = 2;  ///< OpenCV holds the first weights of a row in 16 bits.
  static Expr fixed(const Expr& number) { return make(Opcode::kRound, number * real(1 << kBits)); }

  Expr holds_for_all(const std::function<Expr(int row, int column)>& test) const {
    Expr holds = truth(true);
    for (int row = 0; row < matrix_.size.height; ++row) {
      for (int column = 0; column <= channels_; ++column) holds = holds & test(row, column);
    }
    return holds;
  }

  Matrix matrix_;
  int channels_;
};

void transform_pixels(CallBuilder& s) {
  const Mixture mixture(s.matrix("m"), s.channels(s.image()));
  const Expr is_fixed = truth(s.result_depth() == CV_8U) & mixture.fits_fixed_point();
  s.exact = (is_fixed & mixture.rounds_offsets_alike()).is(1) && !s.has_varying_numbers;
  s.give_each([&](const Expr& x, const Expr& y, int row) {
    const Pixel pixel = s.at(s.image(), x, y);
    const Expr of_floats = saturate(mixture.in_floats(pixel, row), s.result_depth());
    return is_fixed.is(0) ? of_floats : select(is_fixed, mixture.in_fixed_point(pixel, row), of_floats);
  });
}

}  // namespace

Rules transform_rules() { return {{"transform", {infer_transformed, transform_pixels}}}; }

}  // namespace tapibench::compiler
