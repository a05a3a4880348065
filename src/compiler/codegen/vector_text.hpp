#pragma once

#include "compiler/codegen/lane_types.hpp"
#include "compiler/codegen/render.hpp"
#include "core/base/text.hpp"

namespace tapibench::compiler {

/// Writes the vectors of one kernel, with every conversion between the types of their lanes spelled out.
class VectorText {
 public:
  /// `text` writes the operands.
  VectorText(const KernelCode& code, const Dialect& dialect, const ExprText& text)
      : code_(code), dialect_(dialect), vectors_(dialect.vectors), text_(text) {}

  std::string type_of(const Expr& vector) const { return type_text(type_of_lanes(vector), vector.lanes()); }
  /// A node that gives a vector. A kUsually gives its usual side.
  std::string of_node(const Expr& vector);
  /// A vector or a scalar, in the type that `like` has.
  std::string as_type_of(const Expr& value, const Expr& like) const {
    return converted(value, type_of_lanes(like), like.lanes());
  }
  std::string of_lane(const Expr& vector, int lane) const;
  std::string of_store(const VectorStore& store);
  /// The lines that define the helpers which the text so far has used.
  const Names& definitions() const { return definitions_; }

 private:
  std::string type_text(LaneType type, int lanes) const;
  std::string converted(const std::string& text, LaneType from, LaneType to, int lanes) const;
  std::string converted(const Expr& value, LaneType to, int lanes) const;
  std::string of_lanes(LaneType type, const Names& lanes) const;
  std::string of_shuffle(const Expr& shuffle) const;
  std::string of_gather(const Expr& gather);
  std::string of_load(const Expr& load);
  std::string of_arithmetic(const Expr& vector, const LaneSignature& signature);
  /// The name of the helpers that move such a vector, which are then defined.
  std::string helpers_for(Element element, int lanes, int alignment, bool is_bounded);
  std::string loaded(const Load& load, int lanes, const std::string& address);

  const KernelCode& code_;
  const Dialect& dialect_;
  const Dialect::Vectors& vectors_;
  const ExprText& text_;
  Names definitions_;
};

}  // namespace tapibench::compiler
