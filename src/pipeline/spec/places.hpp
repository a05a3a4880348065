#pragma once

#include "pipeline/spec/field.hpp"

namespace tapibench::spec {

/// The key `places`: it takes what was written for pictures of one size to pictures of another. It works on
/// formulas, since either size may follow an input's.
class PlaceScale {
 public:
  using Formulas = std::vector<ops::Formula>;

  /// Reads {from, to, scale, only}. With `scale: false`, it refuses two sizes that differ.
  explicit PlaceScale(const Field& field);

  bool can_scale() const { return can_scale_; }
  /// Scales a point, a rect, a size or a length. Whole numbers are rounded down, so a rect stays inside its
  /// picture.
  void scale(ops::Kind kind, Formulas& numbers) const;
  /// Of corners as x, y and a polygon's number.
  void scale_polygons(Formulas& numbers) const;
  /// Of a 2x3 or a 3x3 matrix. With `is_inverse` it leads from the output to the source.
  void scale_transform(Formulas& numbers, bool is_inverse) const;

 private:
  /// `axis` is 0 for x, and 1 for y.
  ops::Formula scaled(const ops::Formula& number, size_t axis) const;

  Field field_;
  Formulas from_;
  Formulas to_;
  bool can_scale_ = true;
  bool scales_source_ = true;
  bool scales_output_ = true;
};

/// Lets `change` work on plain numbers.
void as_formulas(std::vector<double>& numbers, const std::function<void(PlaceScale::Formulas&)>& change);

}  // namespace tapibench::spec
