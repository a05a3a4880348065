#pragma once

#include <limits>

#include "watch/record/versions.hpp"

namespace tapibench::watch {

/// Stands among a call's numbers for one whose pointer was null.
constexpr double kNotAskedFor = std::numeric_limits<double>::lowest();

/// Something that a call read or wrote.
struct Use {
  Value value;
  Version version;  ///< Of an image.
  /// Two uses have the same if they are of one version of an image, or are equal numbers or lists; else they
  /// differ.
  uint64_t identity = 0;

  bool is_there() const { return identity != 0; }
  bool is_numbers() const { return is_there() && value.form == Value::Form::kNumbers; }
  bool is_array() const { return is_there() && value.has_pixels(); }
};

/// What an object was made with, and has been given since: values by their parameters' names.
using Settings = std::map<std::string, Value>;

struct Object {
  uint64_t number = 0;  ///< They are counted from 1, as they are made.
  Settings settings;
};
/// By their addresses.
using Objects = std::map<uint64_t, Object>;

/// One call, in the terms of its op's declaration. Every call of an op has its uses in the same places: the
/// operands, the parameters, what the results held before, and the results.
struct StageCall {
  /// Throws Inexpressible. The uses of images have no versions yet.
  StageCall(const Log& log, const LoggedCall& logged, const Objects& objects);

  const ops::Op* op;
  size_t site;
  size_t outer;
  std::vector<Use> uses;
  uint64_t object = 0;  ///< The number of the object whose method it is, if that is known.
  size_t results = 0;
  bool output_was_empty = false;
  bool has_mat = false;
  bool has_umat = false;
  bool launched_kernel = false;

  size_t param_at(size_t param) const { return op->operands.size() + param; }
  size_t before_at(size_t result) const { return param_at(op->params.size()) + result; }
  size_t result_at(size_t result) const { return before_at(op->results.size()) + result; }
  bool is_operand(size_t use) const { return use < param_at(0); }
  bool is_result(size_t use) const { return use >= result_at(0); }
  /// Null unless the use is a parameter's.
  const ops::Param* param_of(size_t use) const {
    return !is_operand(use) && use < before_at(0) ? &op->params[use - param_at(0)] : nullptr;
  }
  bool takes_polygons(size_t use) const {
    return is_operand(use) && op->kinds_at(use) == std::vector{ops::Holds::kContours};
  }
  bool gives_numbers(size_t use) const {
    return is_result(use) && holds_of(op->yields_at(use - result_at(0))) == ops::Holds::kScalars;
  }
  bool is_masked() const;
  /// Whether it keeps some of what a result held, even if it is given all of that.
  bool depends_on_old_output() const;
  /// The image in which its points and rects lie: its first operand, or the one that it draws on.
  const Use& picture() const { return uses[op->changed_operand() == 0 ? result_at(0) : 0]; }

 private:
  void sort_values(const Names& names, const std::vector<Value>& values);
  void add_results(const std::string& name, const std::vector<Value>& before,
                   const std::vector<Value>& after);
  void take_defaults_of_factory();
  void put(size_t first, const Names& names, const std::string& name, const Value& value);
  void turn_scalars_to_numbers();
  bool keeps_old_pixels(size_t result) const;
};

/// The identity of a use that is no image.
uint64_t identity_by_value(const Value& value);

}  // namespace tapibench::watch
