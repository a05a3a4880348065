#pragma once

#include <string>
#include <vector>

#include "pipeline/ops/param.hpp"
#include "pipeline/spec/case.hpp"
#include "pipeline/spec/number_text.hpp"

namespace tapibench::spec {

/// A node read as a typed value, however people write that type. A misfit is an InputError at the node.
class Field {
 public:
  /// `label` starts each message, as in "GaussianBlur: ksize".
  Field(const Node& node, std::string label) : node_(node), label_(std::move(label)) {}

  const Node& node() const { return node_; }
  [[noreturn]] void fail(const std::string& complaint) const { node_.fail(label_ + " " + complaint); }
  /// Fails with "must be `expected`, got ...".
  [[noreturn]] void mismatch(const std::string& expected) const;
  Field with(const Node& other) const { return {other, label_}; }

  std::string text() const;
  /// A name for a pipeline, stage or buffer.
  std::string name() const;
  bool boolean() const;
  double real() const;
  double real(double low, double high) const;
  int integer() const;
  int integer(int low, int high) const;
  /// A list, one number, or C++'s `Scalar(1, 2, 3)`.
  std::vector<double> numbers() const;
  /// Width and height, or x and y.
  std::vector<double> pair(bool one_number_will_do) const;
  /// Rows of equal length, or an `!!opencv-matrix`. A flat list is one row.
  ops::Value matrix() const;
  /// The position of the value among `choices`.
  size_t choice(const Names& choices) const;
  int enumeration(const ops::EnumSet& set) const;
  int depth() const;
  PixelFormat format() const;
  /// An `!!opencv-matrix`'s `dt`.
  int stored_type() const;
  /// "512MB", "1 GiB" or a number.
  uint64_t bytes() const;

  /// Requires a map whose keys are all among `known`.
  void require_map(const Names& known) const;

 private:
  ops::Value stored_matrix() const;

  const Node& node_;
  std::string label_;
};

/// Whether the node is a matrix as cv::FileStorage writes one.
bool is_stored_matrix(const Node& node);
/// Whether the node is a number or a list of numbers, as against a name.
bool looks_numeric(const Node& node);

/// The text of each number that a node writes, in order: in lists, in a size, or as the arguments of
/// `Point(x, y)`.
Names number_texts(const Node& node);

std::string enum_text(const ops::EnumSet& set, int value);
/// The rows of a literal, as a pipeline writes them.
Node matrix_node(const ops::Value& value);

}  // namespace tapibench::spec
