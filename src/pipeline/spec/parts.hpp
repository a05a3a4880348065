#pragma once

// The readers of a pipeline's parts. Each also writes its part of the resolved spec.

#include <map>
#include <string>

#include "pipeline/spec/case.hpp"
#include "pipeline/spec/field.hpp"

namespace tapibench::spec {

/// How buffers reach the device. It is set at the top of a pipeline, and again on any input.
struct Placement {
  Usage usage = Usage::kDefault;
  Upload upload = Upload::kCopyTo;

  /// Takes what `map` says of these, and writes both to `resolved`.
  void read(const Node& map, Node& resolved);
};

/// The buffers that names stand for at one point of a pipeline. Names ignore letter case.
class Scope {
 public:
  /// Relative paths start at `folder`.
  Scope(Case& pipeline, Usage usage, std::string folder)
      : case_(pipeline), usage_(usage), folder_(std::move(folder)) {}

  /// The absolute path of a file that the pipeline names.
  std::string path_of(std::string written) const;

  /// -1 if there is no such buffer.
  int find(const std::string& name) const;
  int require(const Field& field) const;
  /// Makes a buffer, and gives it the name.
  int add(const std::string& name, Buffer::Holds holds);
  /// The same, where `name` in other letter case stays another buffer's.
  int add_beside(const std::string& name, Buffer::Holds holds);
  void alias(const std::string& name, int buffer) { names_.emplace(lower(name), buffer); }
  Buffer& operator[](int index) const { return case_.buffers[index]; }

 private:
  Case& case_;
  Usage usage_;
  std::string folder_;
  std::map<std::string, int> names_;  ///< In lower case.
  std::map<std::string, int> exact_names_;
};

/// Adds an input and its buffer to the case.
Node read_input(const Node& key, const Node& node, Placement placement, Scope& scope, Case& pipeline);
/// Adds an argument to the case, as an input and its buffer.
Node read_argument(const Node& key, const Node& node, Scope& scope, Case& pipeline);
/// Adds a stage and its buffers to the case.
Node read_stage(const Node& node, const std::string& name, Scope& scope, Case& pipeline);
/// The op that a stage names.
const ops::Op& read_op(const Node& stage);
inline bool is_copy(const Stage& stage) { return stage.op->name == "copyTo" || stage.op->name == "clone"; }
/// Reads one parameter, and gives its resolved spelling in `resolved`.
ops::Value read_param(const ops::Param& param, const Field& field, const Scope& scope, Node& resolved);
/// A value in which a formula reads what an earlier stage has computed; nothing if it is not one.
std::optional<ops::Value> read_computed(const ops::Param& param, const Field& field, const Scope& scope,
                                        Node& resolved);
/// Polygons that are written out: one list of [X, Y], or a list of those.
ops::Value read_polygons(const Field& field, Node& resolved);
Node polygons_node(const ops::Value& polygons);
/// A kernel stage's `args`.
ops::Value read_kernel_values(const Field& field, const Scope& scope, Node& resolved);
/// Loads a kernel stage's source, fills in its defaults, and holds its arguments against the kernel's.
void complete_own_kernel(const Node& node, const Scope& scope, Stage& stage, Node& resolved);

/// The buffers that no later stage reads, among those that still have their name in `scope`.
std::vector<int> unread_buffers(const Case& pipeline, const Scope& scope);
/// Refuses what no stage may do with an argument, or with a view that one moves.
void check_arguments(Case& pipeline, bool any_size);
/// Moves set-up stages to the front, and works out which buffers each iteration uploads and overwrites.
void trace_dataflow(Case& pipeline);

/// Reads a pipeline in which no parameter is left to substitute.
Case read_case(const Node& root, const std::string& default_name, const std::string& folder, bool any_size);

}  // namespace tapibench::spec
