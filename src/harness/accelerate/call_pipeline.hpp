#pragma once

#include "pipeline/spec/case.hpp"
#include "watch/swap/exchange.hpp"

namespace tapibench::accelerate {

/// A program's call as a pipeline of one stage.
class CallPipeline {
 public:
  /// Of what is `wanted`, it frees what a pipeline can. Throws watch::Inexpressible.
  CallPipeline(const ops::Op& op, const Request& request, Freedom wanted);

  /// Throws InputError.
  spec::Case to_case() const;
  /// Whether it has arguments or takes any size, and so may be uncovered where its plain form is not.
  bool is_general() const { return freedom_.sizes || !arguments_.items.empty(); }
  const Freedom& freedom() const { return freedom_; }
  const std::vector<Answer::Output>& outputs() const { return outputs_; }
  /// Where an input or an argument of the case comes from.
  Answer::Input source_of(const std::string& input) const { return sources_.at(input); }

 private:
  void add_parameter(const ops::Param& param, size_t value);
  void add_operand(size_t value);
  void add_result(const std::string& name, size_t value);
  bool has_several_passes() const;
  bool is_scalar_operand(size_t value) const;
  spec::Node add_image(size_t value);
  spec::Node add_constant(size_t value);
  spec::Node add_argument(size_t value, const char* type, const spec::Node& sample, Answer::Input::As as);
  std::string name_of(size_t value) const;

  const ops::Op& op_;
  const Values& values_;
  Names parameters_;
  Freedom wanted_;
  Freedom freedom_;
  spec::Node sizes_ = spec::Node::map();
  spec::Node inputs_ = spec::Node::map();
  spec::Node arguments_ = spec::Node::map();
  spec::Node stage_;
  spec::Node operands_ = spec::Node::list();
  Names results_;
  std::map<std::string, Answer::Input> sources_;
  std::vector<Answer::Output> outputs_;
};

}  // namespace tapibench::accelerate
