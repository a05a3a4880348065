// Follows OpenCV's buffers through the stages, and gives each write a new value.
#include "harness/translate/case_graph.hpp"

#include "compiler/infer.hpp"
#include "harness/translate/numbers.hpp"
#include "pipeline/ops/call.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "runtime/program.hpp"

namespace tapibench::translate {

namespace {

using namespace compiler;

/// Whether OpenCV's call on Mat takes a ROI's border from its parent.
bool reads_parent(const ops::Op& op) {
  if (contains({"pyrDown", "pyrUp", "buildPyramid"}, op.name)) return false;
  return op.find("borderType") >= 0 || contains({"goodFeaturesToTrack", "CLAHE"}, op.name);
}

bool is_as_seen(const Shape& shape, const spec::Shape& seen) {
  return shape.size.typical() == cv::Size(seen.cols, seen.rows) && shape.type == seen.type;
}

class Translator {
 public:
  Translator(const spec::Case& pipeline, const spec::Shapes& shapes, const Form& form)
      : case_(pipeline),
        shapes_(shapes),
        form_(form),
        graph_(result_.graph),
        places_(pipeline.buffers.size()) {}

  CaseGraph run() {
    for (const spec::Sizing::Side& side :
         form_.any_size ? case_.sizing->sides : std::vector<spec::Sizing::Side>{})
      add_side(side);
    for (int input = 0; input < static_cast<int>(case_.inputs.size()); ++input) add_input(input);
    note_buffers();
    std::map<int, int> states;  // By buffer: the value that a frame starts with.
    for (size_t stage = 0; stage < case_.stages.size(); ++stage) {
      if (stage == case_.first_timed_stage()) states = open_states();
      add_stage(stage);
      note_buffers();
    }
    for (const auto& [buffer, before] : states) graph_.states.push_back({before, view_of(buffer).value});
    for (const int buffer : case_.outputs) graph_.outputs.push_back(view_of(buffer));
    return std::move(result_);
  }

 private:
  /// A buffer is a rectangle of an allocation, which its views share.
  struct Place {
    int allocation = -1;
    Box box;
  };
  struct Allocation {
    int value = 0;
    bool has_views = false;
  };

  View view_of(int buffer) const {
    const Place& place = places_[buffer];
    return place.allocation < 0 ? View{} : View{allocations_[place.allocation].value, place.box};
  }
  void allocate(int buffer, const View& view) {
    places_[buffer] = {static_cast<int>(allocations_.size()), view.box};
    allocations_.push_back({view.value, !graph_.is_whole(view)});
  }
  void note_buffers() {
    std::vector<View>& views = result_.buffers_after.emplace_back();
    for (int buffer = 0; buffer < static_cast<int>(places_.size()); ++buffer)
      views.push_back(view_of(buffer));
  }
  int add_value(Value value, bool is_one_number = false) {
    graph_.values.push_back(std::move(value));
    result_.is_one_number.push_back(is_one_number);
    return static_cast<int>(graph_.values.size()) - 1;
  }
  int next_value() const { return static_cast<int>(graph_.values.size()); }

  // Sizes and numbers.

  Expr geometry(int value, runtime::Geometry which, Varies varies, int typical) const {
    const double least = which == runtime::kLeftInParent || which == runtime::kTopInParent ? 0 : 1;
    return graph_.pool->number({value, which}, Type::kInt, {least, runtime::kLargestSide}, varies, typical);
  }
  Expr own_side(int input, bool is_height) const {
    const spec::Shape& shape = shapes_.inputs[input];
    return geometry(input, is_height ? runtime::kRows : runtime::kCols, Varies::kWithSize,
                    is_height ? shape.rows : shape.cols);
  }
  void add_side(const spec::Sizing::Side& side) {
    const std::optional<spec::PixelFormat>& format = case_.inputs[side.input].format;
    const bool has_chroma_rows =
        side.is_height && format && format->camera == spec::PixelFormat::Camera::kNv12;
    const Expr length = own_side(side.input, side.is_height);
    sides_.push_back(has_chroma_rows ? length / 3 * 2 : length);
  }

  /// One of the numbers of an argument, or of a stage's result, as a double.
  Expr number_in(int value, int element) const {
    const spec::Input* const input =
        static_cast<size_t>(value) < case_.inputs.size() ? &case_.inputs[value] : nullptr;
    const double first = input != nullptr ? input->numbers[element] : 0;
    if (input != nullptr && !form_.any_size && input->fixed_elements.count(element) != 0)
      return float64(first);
    const std::set<spec::ArgumentType> whole_types = {spec::ArgumentType::kInt, spec::ArgumentType::kPoint,
                                                      spec::ArgumentType::kRect};
    const Type type =
        input != nullptr && whole_types.count(*input->argument) != 0 ? Type::kInt : Type::kDouble;
    const Varies varies = graph_.values[value].is_steady ? Varies::kWithSize : Varies::kWithCall;
    return to_double(graph_.pool->number({value, element}, type, Range::all(type), varies, first));
  }
  int count_in(int value) const { return graph_.values[value].shape.size.typical().width; }
  Expr channel_in(int value, int channel, bool is_for_all) const {
    if (is_for_all) return number_in(value, 0);
    return channel < count_in(value) ? number_in(value, channel) : float64(0);
  }

  Expr expression(const ops::Formula& formula) const {
    return expression_of(formula, [&](const ops::Term& term) {
      if (term.does == ops::Term::Does::kSide) return to_double(sides_[term.element]);
      const int value = view_of(term.buffer).value;
      if (term.does == ops::Term::Does::kChannel)
        return channel_in(value, term.element, count_in(value) == 1);
      return number_in(value, std::max(term.element, 0));
    });
  }

  // Inputs.

  Extent size_of_input(int input) const {
    const spec::Shape& shape = shapes_.inputs[input];
    if (!form_.any_size || shape.cols == 0 || case_.sizing->inputs[input].empty())
      return {shape.cols, shape.rows};
    const auto side = [&](bool is_height) {
      const auto is_it = [&](const spec::Sizing::Side& one) {
        return one.input == input && one.is_height == is_height;
      };
      if (std::any_of(case_.sizing->sides.begin(), case_.sizing->sides.end(), is_it))
        return own_side(input, is_height);
      return clamp(whole(expression(case_.sizing->inputs[input][is_height ? 1 : 0])), 1,
                   runtime::kLargestSide);
    };
    return {side(false), side(true)};
  }

  void add_input(int index) {
    const spec::Input& input = case_.inputs[index];
    const spec::Buffer& buffer = case_.buffers[index];
    const spec::Shape& shape = shapes_.inputs[index];
    add_value({input.name, {size_of_input(index), shape.type, buffer.holds}},
              input.argument && buffer.writer->one_number);
    graph_.inputs.push_back(index);
    Value& value = graph_.values.back();
    value.is_steady = !input.is_given_each_call() && !input.state && input.frames == 1;
    Box box(value.shape.size);
    if (form_.rois.count(index) != 0) {
      value.parent = form_.rois.size() == 1 ? Value::Parent::kAlways : Value::Parent::kMaybe;
      value.shape.size = {geometry(index, runtime::kParentCols, Varies::kWithCall, shape.cols),
                          geometry(index, runtime::kParentRows, Varies::kWithCall, shape.rows)};
      box.x = geometry(index, runtime::kLeftInParent, Varies::kWithCall, 0);
      box.y = geometry(index, runtime::kTopInParent, Varies::kWithCall, 0);
    }
    allocate(index, {index, box});
    if (input.argument == spec::ArgumentType::kMatrix) {
      for (int i = 0; i < shape.cols * shape.rows; ++i) value.elements.push_back(number_in(index, i));
    } else if (input.is_written_out() && input.source == spec::Input::Source::kValues && !input.state) {
      cv::Mat& content = constants_[index];
      cv::Mat(input.numbers)
          .reshape(CV_MAT_CN(shape.type), shape.rows)
          .convertTo(content, CV_MAT_DEPTH(shape.type));
      for (const double number : cv::Mat_<double>(content.channels() == 1 ? content : cv::Mat()))
        value.elements.push_back(float64(number));
    }
  }

  /// Those that a frame changes, by buffer.
  std::map<int, int> open_states() {
    std::map<int, int> states;
    for (size_t i = case_.first_timed_stage(); i < case_.stages.size(); ++i) {
      for (const int buffer :
           case_.stages[i].op->yields == ops::Yields::kView ? std::vector<int>{} : case_.stages[i].results) {
        const int root = case_.buffers[buffer].root;
        if (case_.buffers[root].input < 0 || !case_.inputs[root].state) continue;
        graph_.values[states[root] = view_of(root).value].is_steady = false;
      }
    }
    return states;
  }

  // Stages.

  Argument argument_of(const ops::Value& value, const ops::Param* param) const {
    Argument argument;
    if (value.buffer >= 0) argument.image = view_of(value.buffer);
    if (value.buffer >= 0 && !argument.is_image()) return argument;
    if (value.buffer >= 0) {
      const int id = argument.image.value;
      const Value& held = graph_.values[id];
      if (held.shape.holds == ops::Holds::kScalars) {
        argument.image = {};
        for (int channel = 0; channel < 4; ++channel)
          argument.numbers.push_back(channel_in(id, channel, result_.is_one_number[id]));
      } else if (param != nullptr && !param->is_on_device() && graph_.is_whole(argument.image)) {
        argument = {argument.image, held.elements, held.shape.size.typical().height,
                    CV_MAT_DEPTH(held.shape.type)};
      }
      return argument;
    }
    for (size_t i = 0; i < value.numbers.size(); ++i)
      argument.numbers.push_back(value.formulas.empty() ? float64(value.numbers[i])
                                                        : expression(value.formulas[i]));
    if (param == nullptr || !param->is_array() || value.is_none()) return argument;
    argument.rows = value.rows;
    argument.depth = ops::literal(*param, value).depth();
    for (Expr& number : argument.numbers)
      number = argument.depth == CV_32F ? to_double(to_float(number)) : number;
    return argument;
  }

  void add_reads(const spec::Stage& stage, Call& call, CaseGraph::Stage& wiring) const {
    // What a result starts from is no input of the call.
    std::vector<int> reads = stage.reads();
    reads.erase(reads.begin(),
                reads.begin() + static_cast<std::ptrdiff_t>(stage.reads_results ? stage.results.size() : 0));
    for (size_t i = 0; i < stage.values.size(); ++i) {
      const int buffer = stage.values[i].buffer;
      if (buffer < 0 || stage.op->params[i].is_on_device() || constants_.count(buffer) == 0 ||
          view_of(buffer).value != buffer)
        continue;
      wiring.constants[buffer] = constants_.at(buffer);
      reads.erase(std::find(reads.begin(), reads.end(), buffer));
    }
    for (const int buffer : reads) {
      if (view_of(buffer).value < 0 || std::count(wiring.reads.begin(), wiring.reads.end(), buffer) > 0)
        continue;
      wiring.reads.push_back(buffer);
      call.inputs.push_back(
          {view_of(buffer), form_.rois.count(case_.buffers[buffer].root) != 0 && !reads_parent(*stage.op)});
    }
  }

  /// Whether anything can tell a new buffer from the old one, overwritten.
  bool overwriting_matters(const spec::Stage& stage, int buffer) const {
    const View old = view_of(buffer);
    return old.value >= 0 && !is_on_host(graph_.values[old.value].shape.holds) &&
           (stage.reads_results || allocations_[places_[buffer].allocation].has_views);
  }

  /// A shape that only the trial on Mat has shown. Where the call's sizes vary, so may its result's.
  Value value_as_seen(const spec::Stage& stage, const Call& call, int buffer, const spec::Shape& seen) const {
    const ops::Holds holds = case_.buffers[buffer].holds;
    Value value{"", {{seen.cols, seen.rows}, seen.type, holds}};
    if (is_on_host(holds) || value.shape.is_open()) return value;
    if (overwriting_matters(stage, buffer) && is_as_seen(view_of(buffer).shape_in(graph_.values), seen))
      return {"", view_of(buffer).shape_in(graph_.values)};
    bool varies = std::any_of(call.inputs.begin(), call.inputs.end(),
                              [](const Call::Input& input) { return !input.view.box.size.is_constant(); });
    for (const Argument& parameter : call.parameters) {
      for (const Expr& number : parameter.numbers)
        varies = varies || (form_.any_size && !number.is_constant());
    }
    if (!varies) return value;
    value.is_measured = true;
    value.shape.size = {geometry(next_value(), runtime::kCols, Varies::kWithSize, seen.cols),
                        geometry(next_value(), runtime::kRows, Varies::kWithSize, seen.rows)};
    return value;
  }

  /// OpenCV keeps a buffer that has the right size and type, and else makes another. Where sizes vary, it is
  /// taken to do as it does at the case's own.
  bool overwrites(const spec::Stage& stage, int buffer, const Shape& shape, Call& call) const {
    if (!overwriting_matters(stage, buffer) || shape.is_open()) return false;
    const Shape old = view_of(buffer).shape_in(graph_.values);
    const Expr fits = equal(old.size, shape.size) & truth(old.type == shape.type);
    const std::string need =
        "the stage " + stage.name + " needs its result and '" + case_.buffers[buffer].name + "' to be ";
    if (!fits.is_constant())
      call.requirements.push_back(fits.typical() != 0 ? Requirement{fits, need + "of one size"}
                                                      : Requirement{!fits, need + "of two sizes"});
    return fits.typical() != 0;
  }

  /// Under a mask, a stage keeps some of its destination. If that is an output which nothing has written yet,
  /// it is the caller's own image, unless the pipeline says that the stage always gets a new one.
  View callers_output(const spec::Stage& stage, int buffer, const Shape& shape) {
    const auto output = std::find(case_.outputs.begin(), case_.outputs.end(), buffer);
    if (!form_.takes_earlier_outputs || !stage.reads_results || stage.once ||
        contains(stage.fresh_on, lanes::kMat) || output == case_.outputs.end() ||
        view_of(buffer).value >= 0 || shape.is_open() || is_on_host(shape.holds))
      return {};
    result_.earlier_outputs[static_cast<int>(output - case_.outputs.begin())] =
        static_cast<int>(graph_.inputs.size());
    graph_.inputs.push_back(add_value({case_.buffers[buffer].name, {{}, shape.type}}));
    return graph_.whole(graph_.inputs.back());
  }

  void add_result(const spec::Stage& stage, size_t index, Value value, Call& call) {
    const int buffer = stage.results[index];
    const View old = view_of(buffer);
    const Shape shape = value.shape;
    const bool is_overwritten = overwrites(stage, buffer, shape, call);
    if (is_overwritten) value = {"", graph_.values[old.value].shape};
    const bool is_in_view = is_overwritten && !graph_.is_whole(old);
    value.name = case_.buffers[is_in_view ? case_.buffers[buffer].root : buffer].name;
    value.is_steady = stage.once;
    const int id = add_value(std::move(value), stage.op->one_number);
    Call::Result& result = call.results[index];
    result.view = is_overwritten ? View{id, old.box} : graph_.whole(id);
    result.earlier = is_overwritten || (shape.is_open() && stage.reads_results)
                         ? old
                         : callers_output(stage, buffer, shape);
    if (is_overwritten) {
      allocations_[places_[buffer].allocation].value = id;
    } else {
      allocate(buffer, result.view);
    }
  }

  void add_view(const spec::Stage& stage, const Box& part, Call& call) {
    const Place parent = places_[stage.operands[0].buffer];
    places_[stage.results[0]] = {parent.allocation, parent.box.part(part)};
    allocations_[parent.allocation].has_views = true;
    call.results[0] = {view_of(stage.results[0])};
  }

  /// The trial has the last word, since another OpenCV may take or give other things than the rules know of.
  Inference inference_for(const Call& call, const std::vector<spec::Shape>& seen) const {
    Inference inference = infer(graph_, call);
    for (size_t i = 0; i < inference.shapes.size(); ++i) {
      if (seen.at(i).cols > 0 && !is_as_seen(inference.shapes[i], seen[i]))
        return {Inference::Verdict::kUnknown, "this OpenCV's shape of the result"};
    }
    return inference;
  }

  void add_stage(size_t index) {
    const spec::Stage stage = form_.any_size ? spec::stage_at_any_size(case_, index) : case_.stages[index];
    Call call{stage.name, stage.op};
    for (const ops::Value& operand : stage.operands) call.operands.push_back(argument_of(operand, nullptr));
    for (size_t i = 0; i < stage.values.size(); ++i)
      call.parameters.push_back(argument_of(stage.values[i], &stage.op->params[i]));
    add_reads(stage, call, result_.stages.emplace_back());
    for (const int buffer : stage.results) call.results.push_back({{}, view_of(buffer)});
    call.keeps_earlier = stage.reads_results;
    call.has_spare_results = stage.spare_results;
    call.is_setup = stage.once;
    call.object = stage.object;

    const std::vector<spec::Shape>& seen = shapes_.results[index];
    const Inference inference = inference_for(call, seen);
    call.requirements = inference.requirements;
    call.why_no_rule = inference.why;
    if (inference.view) add_view(stage, *inference.view, call);
    for (size_t i = 0; !inference.view && i < stage.results.size(); ++i) {
      const bool is_inferred = i < inference.shapes.size();
      add_result(stage, i,
                 is_inferred ? Value{"", inference.shapes[i]}
                             : value_as_seen(stage, call, stage.results[i], seen[i]),
                 call);
    }
    graph_.calls.push_back(std::move(call));
  }

  const spec::Case& case_;
  const spec::Shapes& shapes_;
  const Form& form_;
  CaseGraph result_;
  Graph& graph_;
  std::vector<Expr> sides_;    ///< As in the Sizing.
  std::vector<Place> places_;  ///< By buffer.
  std::vector<Allocation> allocations_;
  std::map<int, cv::Mat> constants_;  ///< By input: those that the pipeline writes out.
};

}  // namespace

CaseGraph graph_of(const spec::Case& pipeline, const spec::Shapes& shapes, const Form& form) {
  return Translator(pipeline, shapes, form).run();
}

std::set<int> inputs_that_may_be_rois(const spec::Case& pipeline) {
  std::set<int> inputs;
  for (int input = 0; input < static_cast<int>(pipeline.inputs.size()); ++input) {
    if (pipeline.inputs[input].is_given_each_call() && !pipeline.inputs[input].argument) inputs.insert(input);
  }
  // What the set-up changes or views is kept, and is no longer the caller's.
  for (size_t stage = 0; stage < pipeline.first_timed_stage(); ++stage) {
    for (const int buffer : pipeline.stages[stage].results) inputs.erase(pipeline.buffers[buffer].root);
  }
  return inputs;
}

}  // namespace tapibench::translate
