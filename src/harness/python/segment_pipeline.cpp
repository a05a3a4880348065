#include "harness/python/segment_pipeline.hpp"

#include <opencv2/core.hpp>

#include "pipeline/spec/load.hpp"
#include "watch/record/literals.hpp"

namespace tapibench::python {

namespace {

using spec::Node;

Node list_of_rows(const cv::Mat_<double>& matrix) {
  Node rows = Node::list();
  for (int y = 0; y < matrix.rows; ++y)
    rows.items.push_back(Node::of(std::vector<double>(matrix[y], matrix[y] + matrix.cols)));
  return rows;
}

Node written_out(const cv::Mat& content) {
  cv::Mat doubles;
  content.reshape(1).convertTo(doubles, CV_64F);
  Node input = Node::map();
  input.set("values", list_of_rows(doubles));
  input.set("type", Node::of(ops::type_name(content.type())));
  return input;
}

class PipelineWriter {
 public:
  void add(const Segment& segment, std::vector<cv::Mat>::const_iterator& contents) {
    const SegmentGraph known = graph_of(segment, false);
    names_.clear();
    for (size_t input = 0; input < segment.inputs.size(); ++input)
      add_input(known.views[input].shape_in(known.graph.values), *contents++);
    for (size_t stage = 0; stage < segment.stages.size(); ++stage)
      add_stage(segment.stages[stage], known.graph.calls[stage]);
    for (const int output : segment.outputs) outputs.push_back(names_[output]);
  }

  Node inputs = Node::map();
  Node stages = Node::list();
  Names outputs;

 private:
  std::string new_name(const std::string& kind) {
    const int count = ++counts_[kind];
    return count == 1 ? kind : kind + "_" + std::to_string(count);
  }

  void add_input(const compiler::Shape& shape, const cv::Mat& content) {
    names_.push_back(new_name(content.empty() ? "image" : "table"));
    Node& input = inputs.set(names_.back(), content.empty() ? Node::map() : written_out(content));
    if (!content.empty()) return;
    input.set("generate", Node::of("scene"));
    input.set("size", watch::size_node(shape.size.typical()));
    input.set("type", Node::of(ops::type_name(shape.type)));
  }

  static std::vector<double> numbers_in(const compiler::Argument& argument) {
    std::vector<double> numbers;
    for (const compiler::Expr& number : argument.numbers) numbers.push_back(number.typical());
    return numbers;
  }

  void set_parameter(Node& stage, const Segment::Stage& given, const compiler::Call& call, size_t index) {
    const ops::Param& param = call.op->params[index];
    const compiler::Argument& argument = call.parameters[index];
    watch::Value value;
    value.numbers = numbers_in(argument);
    if (argument.is_image()) {
      stage.set(param.name, Node::of(names_[given.parameters.at(param.name).value.value()]));
    } else if (param.is_array() && !argument.is_none()) {
      cv::Mat matrix;
      cv::Mat(value.numbers).reshape(1, argument.rows).convertTo(matrix, argument.depth);
      const std::optional<Node> literal = watch::literal_matrix(matrix, param.kind);
      const Node& written = stage.set(param.name, literal ? *literal : Node::of(new_name("matrix")));
      if (!literal) inputs.set(written.text, written_out(matrix));
    } else if (const std::optional<Node> literal = watch::literal_param(*call.op, param, value)) {
      stage.set(param.name, *literal);
    }
  }

  void add_stage(const Segment::Stage& given, const compiler::Call& call) {
    Node stage = watch::stage_of(call.op->name);
    Node operands = Node::list();
    for (size_t i = 0; i < call.operands.size(); ++i) {
      const std::optional<int>& value = given.operands[i].value;
      operands.items.push_back(value ? Node::of(names_[*value]) : Node::of(numbers_in(call.operands[i])));
    }
    if (!operands.items.empty()) stage.set("in", operands.items.size() == 1 ? operands.items[0] : operands);
    for (size_t i = 0; i < call.parameters.size(); ++i) set_parameter(stage, given, call, i);
    Names results;
    for (int i = 0; i < given.results; ++i) results.push_back(new_name(call.op->name));
    // A pipeline changes a buffer in place, and later stages may read what was there before.
    if (given.earlier) stages.items.push_back(watch::copy_stage(names_[*given.earlier], results[0]));
    stage.set("out", results.size() == 1 ? Node::of(results[0]) : Node::of(results));
    names_.insert(names_.end(), results.begin(), results.end());
    stages.items.push_back(std::move(stage));
  }

  Names names_;  ///< Of the values of the segment at hand.
  std::map<std::string, int> counts_;
};

}  // namespace

std::string pipeline_text(const std::string& name, const std::string& description,
                          const std::vector<Segment>& segments, const std::vector<cv::Mat>& contents) {
  PipelineWriter writer;
  auto content = contents.begin();
  for (const Segment& segment : segments) writer.add(segment, content);
  Node pipeline = Node::map();
  pipeline.set("name", watch::literal_text(name));
  pipeline.set("description", watch::literal_text(description));
  pipeline.set("inputs", writer.inputs);
  pipeline.set("stages", writer.stages);
  pipeline.set("outputs", Node::of(writer.outputs));
  return to_yaml(pipeline);
}

}  // namespace tapibench::python
