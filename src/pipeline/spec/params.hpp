#pragma once

#include <map>
#include <set>
#include <string>

#include "core/base/plain.hpp"
#include "pipeline/spec/node.hpp"

namespace tapibench::spec {

/// One spelling for each value, so that a case's id does not depend on how the value was typed.
Plain plain_value(const Node& node);
/// The parameter that `text` stands for, if it is one and nothing else.
std::optional<std::string> sole_parameter(const std::string& text);

/// Gives a pipeline's `$name`s their values.
class Substitution {
 public:
  /// `values` is a map of parameters, which must outlive this.
  explicit Substitution(const Node& values) : values_(values) {}

  /// A copy of a pipeline with its parameters replaced, less `params` and `sweep`.
  Node apply(const Node& root);
  /// The parameters that `apply` met, by the names that they were declared with.
  const std::map<std::string, Plain>& used() const { return used_; }
  /// Those of them whose values follow from other parameters.
  const std::set<std::string>& derived() const { return derived_; }
  /// How many values `apply` produced.
  size_t size() const { return size_; }

 private:
  void expand(Node& node);
  void expand_text(Node& node);
  Node look_up(const Node& place, const std::string& name);
  void charge(const Node& node, const Node& place);

  const Node& values_;
  std::map<std::string, Plain> used_;
  std::set<std::string> derived_;
  Names open_;  ///< The parameters whose values are being expanded, outermost first.
  size_t size_ = 0;
  size_t bytes_ = 0;
};

}  // namespace tapibench::spec
