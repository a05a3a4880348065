#pragma once

// The funcs' values in one turn of a strip.

#include "compiler/strips/image_access.hpp"

namespace tapibench::compiler::strips {

/// The variables that say which turn it is.
struct Turn {
  Expr block;  ///< It starts at this many blocks' widths.
  Expr row;
  Expr number;  ///< Of a sliding strip's turns, from 0 on.
};

/// A variable that a sliding strip hands from one turn to the next. It starts as zeros.
struct Carried {
  Expr variable;
  Expr next;
  /// If it is a running sum, so many turns pass before it is whole.
  int turns_to_fill = 0;
};

/// Thrown once a strip has more nodes than it may, or a longer warm-up.
struct TooLong {};

/// Computes every func where it is read, as vectors. Neighbouring pixels share their work in two ways. Along
/// a row, a func is computed for a few whole vectors, of which its readers take shuffles. Down the image, its
/// rows are carried from turn to turn.
class StripValues {
 public:
  StripValues(KernelContext& kernel, Vectors& vectors, const Turn& turn, int most_nodes);

  Expr at(int func, int channel, const Place& place) { return value_at({func, channel}, place); }
  /// Each comes after those that its next value is made of.
  const std::vector<Carried>& carried() const { return carried_; }

 private:
  /// A func's channel. With a count over 1, it is that many of its pixels along a row, combined.
  using Source = Read;
  using Key = std::vector<int>;
  /// One func at one place.
  struct Context {
    int func = 0;
    Place place;
    std::unordered_map<int, VectorValue> values;
  };
  /// The blocks in which a border remaps a coordinate, each with how it lies there.
  using EdgeBlocks = std::vector<std::pair<int, VectorValue>>;

  Key key_of(const Source& source, const Place& place) const;
  Expr value_at(const Source& source, const Place& place);
  Expr from_whole_vectors(const Source& source, const Place& place, Span span);
  Expr kept_or_computed(const Source& source, const Place& place);
  Expr computed(const Source& source, const Place& place);
  /// What `work` gives with no help from earlier turns.
  Expr without_carrying(const std::function<Expr()>& work);
  bool is_same_in_every_turn(const VectorValue& x) const;

  VectorValue evaluate(Context& context, const Expr& value);
  VectorValue compute(Context& context, const Expr& value);
  std::optional<Expr> saturated_float(Context& context, const Expr& value);
  Expr read(Context& context, const Expr& reader);
  std::optional<EdgeBlocks> edge_blocks_of(const Context& context, const Expr& coordinate,
                                           const InnerCoordinate& inner);
  std::optional<VectorValue> remapped_in_block(const Context& context, const Expr& coordinate,
                                               const VectorValue& inner, int block);
  Expr in_block(const Expr& value, int block) const;

  Expr window(const Read& run, Type type, const Place& place);
  Expr tap(const Read& run, const Place& place, int index);
  Expr by_halves(const Read& run, const Place& place, int first, int count);
  Expr by_doubling(const Read& run, const Place& place);
  Expr running_sum(const Read& run, const Place& place);

  KernelContext& kernel_;
  Vectors& vectors_;
  Turn turn_;
  int most_nodes_;
  Spans spans_;
  ImageAccess images_;
  bool may_carry_ = true;
  std::map<Key, Context> contexts_;
  std::map<Key, Expr> values_;
  std::map<Key, Expr> running_sums_;
  std::vector<Carried> carried_;
};

}  // namespace tapibench::compiler::strips
