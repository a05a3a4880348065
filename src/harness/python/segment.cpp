#include "harness/python/segment.hpp"

#include "compiler/infer.hpp"
#include "compiler/lower/parameters.hpp"
#include "harness/python/channel.hpp"
#include "pipeline/spec/load.hpp"
#include "runtime/program.hpp"

namespace tapibench::python {

const Names& names_of(Number::Term::Of /*of*/) {
  static const Names names = {"variable", "cols", "rows"};
  return names;
}
const Names& names_of(Segment::Variable::Kind /*kind*/) {
  static const Names names = {"side", "place", "setting", "whole", "real"};
  return names;
}
TAPIBENCH_FIELDS(Number::Term, of, index, factor)
TAPIBENCH_FIELDS(Number, bits, terms)
TAPIBENCH_FIELDS(Segment::Variable, kind, bits)
TAPIBENCH_FIELDS(Segment::Input, cols, rows, type)
TAPIBENCH_FIELDS(Segment::Argument, value, numbers, rows, type)
TAPIBENCH_FIELDS(Segment::Stage, op, operands, parameters, words, results, earlier, is_of_cv2, has_gaps)
TAPIBENCH_FIELDS(Segment, variables, inputs, stages, outputs)

namespace {

using namespace compiler;

class SegmentTranslator {
 public:
  SegmentTranslator(const Segment& segment, bool has_variables)
      : segment_(segment), has_variables_(has_variables), graph_(result_.graph), views_(result_.views) {}

  SegmentGraph run() {
    const int count = std::max<int>(static_cast<int>(segment_.variables.size()), 1);
    graph_.inputs.push_back(add_value("numbers", {{count, 1}, CV_64FC1, ops::Holds::kScalars}));
    for (const Segment::Input& input : segment_.inputs) {
      const Extent size(whole(expression(input.cols)), whole(expression(input.rows)));
      graph_.inputs.push_back(add_value("input", {size, type_named(input.type)}));
      views_.push_back(graph_.whole(graph_.inputs.back()));
    }
    for (const Segment::Stage& stage : segment_.stages) add_call(stage);
    for (const int output : segment_.outputs) graph_.outputs.push_back(views_.at(output));
    return std::move(result_);
  }

 private:
  int add_value(const std::string& name, const Shape& shape) {
    graph_.values.push_back({name + std::to_string(graph_.values.size()), shape});
    return static_cast<int>(graph_.values.size()) - 1;
  }

  Expr variable(int index) const {
    using Kind = Segment::Variable::Kind;
    const Segment::Variable& given = segment_.variables.at(index);
    const double now = double_of(given.bits);
    if (!has_variables_) return float64(now);
    const Type type = given.kind == Kind::kSetting || given.kind == Kind::kReal ? Type::kDouble : Type::kInt;
    const Range range = given.kind > Kind::kPlace
                            ? Range::all(type)
                            : Range{given.kind == Kind::kSide ? 1.0 : 0.0, runtime::kLargestSide};
    const Varies varies = given.kind <= Kind::kSetting ? Varies::kWithSize : Varies::kWithCall;
    return to_double(graph_.pool->number({graph_.inputs[0], index}, type, range, varies, now));
  }

  Expr expression(const python::Number& number) const {
    using Of = python::Number::Term::Of;
    std::optional<Expr> sum;
    for (const python::Number::Term& term : number.terms) {
      const Expr value =
          term.of == Of::kVariable
              ? variable(term.index)
              : to_double(views_.at(term.index).box.size.along(term.of == Of::kCols ? kX : kY));
      sum = sum ? *sum + value * float64(term.factor) : value * float64(term.factor);
    }
    const Expr constant = float64(double_of(number.bits));
    return !sum ? constant : constant.is(0) ? *sum : *sum + constant;
  }

  Argument argument_of(const Segment::Argument& given) const {
    Argument argument{given.value ? views_.at(*given.value) : View{}, {}, given.rows};
    for (const python::Number& number : given.numbers) argument.numbers.push_back(expression(number));
    if (!given.type.empty()) argument.depth = CV_MAT_DEPTH(type_named(given.type));
    return argument;
  }

  Argument parameter_of(const Segment::Stage& stage, const ops::Param& param) const {
    if (stage.parameters.count(param.name) != 0) return argument_of(stage.parameters.at(param.name));
    const std::string word =
        stage.words.count(param.name) != 0 ? stage.words.at(param.name) : param.default_value;
    if (word.empty()) throw Uncovered{"a call without its " + param.name};
    Argument argument;
    for (const double number : spec::parse_value(param, word).numbers)
      argument.numbers.push_back(float64(number));
    return argument;
  }

  void add_call(const Segment::Stage& stage) {
    const ops::Op& op = *ops::find_op(stage.op);
    Call call{op.name, &op};
    for (const Segment::Argument& operand : stage.operands) call.operands.push_back(argument_of(operand));
    for (const ops::Param& param : op.params) call.parameters.push_back(parameter_of(stage, param));
    cover(!stage.is_of_cv2 || (call.operands.size() <= op.operands.size() &&
                               static_cast<size_t>(stage.results) <= op.results.size()),
          "this overload");
    for (const std::vector<Argument>* arguments : {&call.operands, &call.parameters}) {
      for (const Argument& argument : *arguments) {
        if (argument.is_image()) call.inputs.push_back({argument.image});
      }
    }
    call.results.resize(stage.results);
    if (stage.earlier) call.results[0].earlier = views_.at(*stage.earlier);
    const bool is_masked = op.find("mask") >= 0 && !call.parameters[op.find("mask")].is_none();
    call.keeps_earlier =
        op.reads_result || (is_masked && !op.masks_input && holds_of(op.yields) == ops::Holds::kImage);

    const Inference inference = infer(graph_, call);
    if (inference.verdict != Inference::Verdict::kKnown) throw Uncovered{inference.why};
    cover(inference.shapes.size() >= call.results.size(), "these outputs");
    call.requirements = inference.requirements;
    for (size_t i = 0; i < call.results.size(); ++i) {
      const View& source = call.operands.empty() ? View{} : call.operands[0].image;
      views_.push_back(inference.view ? View{source.value, source.box.part(*inference.view)}
                                      : graph_.whole(add_value(op.name, inference.shapes[i])));
      call.results[i].view = views_.back();
    }
    graph_.calls.push_back(std::move(call));
  }

  const Segment& segment_;
  bool has_variables_;
  SegmentGraph result_;
  Graph& graph_;
  std::vector<View>& views_;
};

}  // namespace

Segment decode_segment(const codec::Json& json) {
  Segment segment;
  try {
    codec::decode(json, segment);
  } catch (const codec::Misfit& misfit) {
    throw std::runtime_error("the segment's " + misfit.path + " is not " + misfit.expected);
  }
  return segment;
}

double double_of(uint64_t bits) { return runtime::same_bits<double>(bits); }

SegmentGraph graph_of(const Segment& segment, bool has_variables) {
  return SegmentTranslator(segment, has_variables).run();
}

}  // namespace tapibench::python
