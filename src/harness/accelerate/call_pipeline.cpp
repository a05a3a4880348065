#include "harness/accelerate/call_pipeline.hpp"

#include <opencv2/core.hpp>

#include "pipeline/spec/load.hpp"
#include "watch/record/literals.hpp"

namespace tapibench::accelerate {

namespace {

using As = Answer::Input::As;
using Form = Value::Form;
using spec::Node;
using watch::Inexpressible;

std::string buffer_name(size_t value) { return "value" + std::to_string(value); }

Node rows_of(const Value& matrix) {
  const std::vector<double> numbers = matrix.numbers();
  Node rows = Node::list();
  for (auto row = numbers.begin(); row != numbers.end(); row += matrix.cols)
    rows.items.push_back(Node::of(std::vector<double>(row, row + matrix.cols)));
  return rows;
}

/// Null for a kind that no argument gives.
const char* argument_type_of(ops::Kind kind) {
  static const std::map<ops::Kind, const char*> types = {{ops::Kind::kInt, "int"},
                                                         {ops::Kind::kReal, "real"},
                                                         {ops::Kind::kScalar, "scalar"},
                                                         {ops::Kind::kPoint, "point"}};
  return types.count(kind) != 0 ? types.at(kind) : nullptr;
}

Node one_or_list(const std::vector<double>& numbers) {
  return numbers.size() == 1 ? Node::of(numbers[0]) : Node::of(numbers);
}

}  // namespace

CallPipeline::CallPipeline(const ops::Op& op, const Request& request, Freedom wanted)
    : op_(op),
      values_(request.values),
      parameters_(split(request.parameters, ' ')),
      wanted_(wanted),
      stage_(watch::stage_of(op.name)) {
  freedom_.sizes = wanted.sizes;
  if (op.replaces_result) throw Inexpressible("a call that makes its output anew");
  bool has_missing_operand = false;
  for (size_t i = 0; i < values_.size(); ++i) {
    const Value& value = values_[i];
    const std::string name = name_of(i);
    if (name == "added") {  // A later OpenCV's hint, whose default is 0.
      if (value.form != Form::kNumbers || value.numbers() != std::vector<double>{0})
        throw Inexpressible("a parameter that OpenCV has added");
    } else if (op.find(name) >= 0) {
      add_parameter(op.params[op.find(name)], i);
    } else if (value.form == Form::kNone) {
      has_missing_operand = has_missing_operand || !value.is_written;
    } else if (value.is_written) {
      add_result(name, i);
    } else if (value.is_image() && !has_missing_operand) {
      add_operand(i);
    } else {
      throw Inexpressible("this overload");
    }
  }
  if (op.returned.empty()) return;
  results_.emplace_back("numbers");
  outputs_.emplace_back();
}

std::string CallPipeline::name_of(size_t value) const { return parameters_.at(values_[value].argument); }

void CallPipeline::add_parameter(const ops::Param& param, size_t value) {
  const Value& given = values_[value];
  if (given.form == Form::kNone) return;
  if (param.is_on_device()) {
    stage_.set(param.name, add_image(value));
  } else if (given.is_image()) {
    if (given.is_picture() || CV_MAT_CN(*given.type) > 1)
      throw Inexpressible("a " + param.name + " that is large, a UMat, or of several channels");
    const bool is_argument = wanted_.has_content(value) && param.kind == ops::Kind::kTransform;
    stage_.set(param.name, is_argument ? add_argument(value, "matrix", rows_of(given), As::kMatrix)
                                       : add_constant(value));
  } else if (wanted_.has_content(value) && param.can_be_argument() &&
             argument_type_of(param.kind) != nullptr) {
    stage_.set(param.name,
               add_argument(value, argument_type_of(param.kind), one_or_list(given.numbers()), As::kNumbers));
  } else {
    watch::Value logged;
    logged.numbers = given.numbers();
    if (const auto literal = watch::literal_param(op_, param, logged)) stage_.set(param.name, *literal);
  }
}

/// OpenCV takes up to four numbers for a Scalar, unless the other operands are as small.
bool CallPipeline::is_scalar_operand(size_t value) const {
  const Value& given = values_[value];
  if (!op_.takes_scalars || given.is_picture() || given.content.size() > kNumbersOfScalar) return false;
  return std::any_of(values_.begin(), values_.end(), [&](const Value& other) {
    return other.is_image() && other.is_read &&
           (other.is_picture() || other.content.size() > kNumbersOfScalar);
  });
}

void CallPipeline::add_operand(size_t value) {
  const Value& given = values_[value];
  if (op_.takes_scalars && given.form == Form::kUMat && given.cols == 1 &&
      given.rows <= static_cast<int>(kNumbersOfScalar))
    throw Inexpressible("a Scalar that is a UMat, as Python's bindings make it");
  if (!is_scalar_operand(value)) return operands_.items.push_back(add_image(value));
  // In arithmetic, the depth of a Scalar decides that of the work. Bounds are only compared.
  const int depth = CV_MAT_DEPTH(*given.type);
  if (depth != CV_64F && (op_.name != "inRange" || ops::is_float(depth)))
    throw Inexpressible("a Scalar of other numbers than doubles");
  const std::vector<double> numbers = given.numbers();
  operands_.items.push_back(
      wanted_.has_content(value)
          ? add_argument(value, numbers.size() == 1 ? "real" : "scalar", one_or_list(numbers), As::kNumbers)
          : watch::literal_scalar(numbers));
}

/// OpenCV's later passes read the output, and its parent around it.
bool CallPipeline::has_several_passes() const {
  if (op_.name == "morphologyEx") return true;
  for (size_t i = 0; i < values_.size(); ++i) {
    if (name_of(i) == "iterations" && values_[i].numbers().at(0) > 1) return true;
  }
  return false;
}

void CallPipeline::add_result(const std::string& name, size_t value) {
  const Value& given = values_[value];
  if (given.form == Form::kPointer) return;
  if (!given.is_image()) {
    if (op_.yields != ops::Yields::kPlanes || !values_[0].type) throw Inexpressible("this list of outputs");
    for (int plane = 0; plane < CV_MAT_CN(*values_[0].type); ++plane) {
      outputs_.push_back({value, results_.size()});
      results_.push_back("plane" + std::to_string(plane));
    }
    return;
  }
  if (given.is_roi && has_several_passes())
    throw Inexpressible("morphology of several passes into a part of an image");
  if (index_of(op_.results, name) != results_.size()) throw Inexpressible("these outputs without the others");
  if (holds_of(op_.yields_at(results_.size())) != ops::Holds::kImage)
    throw Inexpressible("numbers that are given as an array");
  if (contains(op_.operands, name)) add_image(value);  // It is changed in place.
  results_.push_back(buffer_name(value));
  outputs_.push_back({value});
}

Node CallPipeline::add_image(size_t value) {
  const Value& image = values_[value];
  if (!image.is_image() || !image.type || image.rows == 0) throw Inexpressible("an image that is empty");
  Node size = watch::size_node({image.cols, image.rows});
  if (freedom_.sizes) {
    const std::string name = "size" + std::to_string(image.sized_like.value_or(value));
    sizes_.set(name, size);
    size = Node::of("$" + name);
  }
  Node& input = inputs_.set(buffer_name(value), Node::map());
  input.set("generate", Node::of("noise"));
  input.set("size", size);
  input.set("type", Node::of(ops::type_name(*image.type)));
  freedom_.add_content(value);
  sources_[buffer_name(value)] = {As::kImage, value};
  return Node::of(buffer_name(value));
}

Node CallPipeline::add_constant(size_t value) {
  Node& input = inputs_.set(buffer_name(value), Node::map());
  input.set("values", rows_of(values_[value]));
  input.set("type", Node::of(ops::type_name(*values_[value].type)));
  sources_[buffer_name(value)] = {As::kConstant, value};
  return Node::of(buffer_name(value));
}

Node CallPipeline::add_argument(size_t value, const char* type, const Node& sample, As as) {
  Node& argument = arguments_.set(buffer_name(value), Node::map());
  argument.set("type", Node::of(type));
  argument.set("values", Node::list()).items.push_back(sample);
  freedom_.add_content(value);
  sources_[buffer_name(value)] = {as, value};
  return Node::of(buffer_name(value));
}

spec::Case CallPipeline::to_case() const {
  Node stage = stage_;
  stage.set("in", operands_);
  stage.set("out", Node::of(results_));
  Node pipeline = Node::map();
  if (!sizes_.items.empty()) pipeline.set("params", sizes_);
  pipeline.set("inputs", inputs_);
  if (!arguments_.items.empty()) pipeline.set("arguments", arguments_);
  pipeline.set("stages", Node::list()).items.push_back(stage);
  pipeline.set("outputs", Node::of(results_));
  return spec::expand(spec::parse_document(to_json(pipeline), "call.json"), freedom_.sizes).at(0);
}

}  // namespace tapibench::accelerate
