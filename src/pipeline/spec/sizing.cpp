// The pipeline's parameters are substituted once more, with a marked number for each side. The marks then
// show which texts follow the size, and those are parsed as formulas.
#include "pipeline/spec/sizing.hpp"

#include <opencv2/imgproc.hpp>

#include "pipeline/ops/call.hpp"
#include "pipeline/spec/params.hpp"
#include "pipeline/spec/places.hpp"

namespace tapibench::spec {

namespace {

using Does = ops::Term::Does;
using Formulas = std::vector<ops::Formula>;

bool follows_size(const Node& node) {
  return has_side(node.text) || std::any_of(node.items.begin(), node.items.end(), follows_size);
}

/// A side's number tells its parameter, and which half of that it is.
using SideName = std::pair<size_t, size_t>;

/// The pipeline, with the sides in `sides` marked by their places there. With `adds_all`, every parameter
/// that is a number or a size is first added.
Node with_marked_sides(const Node& root, Node values, std::vector<SideName>& sides, bool adds_all) {
  for (size_t param = 0; param < values.items.size(); ++param) {
    Names texts = number_texts(values.items[param]);
    const auto is_number = [](const std::string& text) { return arithmetic(text).has_value(); };
    if (texts.empty() || texts.size() > 2 || !std::all_of(texts.begin(), texts.end(), is_number)) continue;
    bool is_marked = false;
    for (size_t half = 0; half < texts.size(); ++half) {
      if (adds_all) sides.emplace_back(param, half);
      const auto found = std::find(sides.begin(), sides.end(), SideName(param, half));
      if (found == sides.end()) continue;
      texts[half] = side_text(static_cast<int>(found - sides.begin()), *arithmetic(texts[half]));
      is_marked = true;
    }
    if (!is_marked) continue;
    values.items[param].type = Node::Type::kScalar;
    values.items[param].items.clear();
    values.items[param].text = join(texts, "x");
  }
  return Substitution(values).apply(root);
}

/// An input's width and height, where its node gives them.
Formulas picture_size(const Node& input) {
  const Node* const size = input.find("size");
  Formulas sides;
  for (const std::string& text : size != nullptr ? number_texts(*size) : Names{})
    sides.push_back(parse_formula(text, nullptr).value());
  if (sides.size() == 1) sides.push_back(sides[0]);
  return sides;
}

class SizingReader {
 public:
  SizingReader(const Node& root, const Node& values, const Case& pipeline) : case_(pipeline) {
    std::vector<SideName> all;
    std::vector<SideName> leading;
    const Node inputs = *with_marked_sides(root, values, all, true).find("inputs");
    for (size_t input = 0; input < inputs.items.size(); ++input) {
      const Formulas size =
          case_.inputs[input].is_given_each_call() ? picture_size(inputs.items[input]) : Formulas{};
      for (size_t axis = 0; axis < size.size(); ++axis) {
        const bool is_bare = size[axis].size() == 1 && size[axis][0].does == Does::kSide;
        if (!is_bare || std::count(leading.begin(), leading.end(), all[size[axis][0].element]) > 0) continue;
        leading.push_back(all[size[axis][0].element]);
        sizing_.sides.push_back({static_cast<int>(input), axis == 1});
      }
    }
    root_ = with_marked_sides(root, values, leading, false);
  }

  Sizing read() {
    sizing_.inputs.resize(case_.inputs.size());
    const Node& inputs = *root_.find("inputs");
    for (size_t input = 0; input < inputs.items.size(); ++input) read_input(inputs.items[input], input);
    if (sizing_.sides.empty())
      root_.fail("with --any-size, the pipeline needs an input that each call is given");
    const Node& stages = *root_.find("stages");
    for (size_t i = 0; i < stages.items.size(); ++i) {
      // The case has the set-up first, and its resolved form the order in which the stages are written.
      const std::string& name = case_.resolved.find("stages")->items[i].find("name")->text;
      const auto is_it = [&](const Stage& stage) { return stage.name == name; };
      const auto stage = std::find_if(case_.stages.begin(), case_.stages.end(), is_it);
      read_stage(stages.items[i], *stage, {static_cast<int>(stage - case_.stages.begin())});
    }
    return sizing_;
  }

 private:
  void read_input(const Node& node, size_t index) {
    const Input& input = case_.inputs[index];
    const Node* const size = node.find("size");
    for (size_t i = 0; i < node.items.size(); ++i) {
      const bool may_follow = &node.items[i] == size && input.source != Input::Source::kValues;
      if (!may_follow && follows_size(node.items[i]))
        node.keys[i].fail("input " + input.name + ": with --any-size, its `" + node.keys[i].text +
                          "` cannot follow the size");
    }
    if (size == nullptr || !follows_size(*size)) {
      if (!input.is_given_each_call()) return;
      throw InputError(input.where,
                       "input " + input.name +
                           ": with --any-size, a parameter must give its size, as in `size: $size`. If it "
                           "is the same in every call, make it `resident`");
    }
    Formulas& sides = sizing_.inputs[index] = picture_size(node);
    const bool has_chroma_rows = input.format && input.format->camera == PixelFormat::Camera::kNv12;
    if (has_chroma_rows) sides[1] = ops::combined(Does::kMultiply, sides[1], ops::constant_formula(1.5));
  }

  /// Formulas for a value's numbers. Where it has some already, those say which buffer each name reads.
  static Formulas formulas_of(const Field& field, const ops::Value& value, bool is_scalar) {
    Names texts = number_texts(field.node());
    const bool is_for_all =
        texts.size() == 1 && field.node().is_scalar() && !call_arguments(field.node().text);
    if (is_for_all || is_scalar) texts.resize(value.numbers.size(), is_for_all ? texts[0] : "0");
    Formulas formulas;
    for (size_t i = 0; i < texts.size(); ++i) {
      ops::Formula reads = i < value.formulas.size() ? value.formulas[i] : ops::Formula{};
      const NameReader next_read = [&](const std::string& /*name*/) -> std::optional<ops::Term> {
        const auto read =
            std::find_if(reads.begin(), reads.end(), [](const ops::Term& term) { return term.buffer >= 0; });
        return read == reads.end() ? std::nullopt : std::optional(std::exchange(*read, {}));
      };
      const std::optional<ops::Formula> formula = parse_formula(texts[i], next_read);
      if (!formula) refuse(field);
      formulas.push_back(*formula);
    }
    return formulas;
  }

  [[noreturn]] static void refuse(const Field& field) {
    field.fail("follows the size of an input, but with --any-size it must be the same at every size");
  }

  void add(const Field& field, const ops::Value& value, Sizing::Numbers numbers) {
    if (numbers.formulas.size() != value.numbers.size()) refuse(field);
    for (size_t i = 0; value.formulas.empty() && i < value.numbers.size(); ++i) {
      if (ops::evaluate(numbers.formulas[i], nullptr) != value.numbers[i]) refuse(field);
    }
    sizing_.numbers.push_back(std::move(numbers));
  }

  void read_operand(const Field& field, const Stage& stage, const std::optional<PlaceScale>& scale,
                    Sizing::Numbers place) {
    const ops::Value& value = stage.operands.at(place.index);
    const bool is_polygon = value.buffer < 0 && !stage.op->takes_scalars;
    if (!follows_size(field.node()) && !(is_polygon && scale)) return;
    const Formulas written = formulas_of(field, is_polygon ? ops::Value{} : value, !is_polygon);
    place.formulas = is_polygon ? Formulas{} : written;
    // Each corner has its polygon's number after it.
    for (size_t i = 0; is_polygon && i + 1 < written.size() && place.formulas.size() < value.numbers.size();
         i += 2)
      place.formulas.insert(
          place.formulas.end(),
          {written[i], written[i + 1], ops::constant_formula(value.numbers[place.formulas.size() + 2])});
    if (is_polygon && scale) scale->scale_polygons(place.formulas);
    add(field, value, place);
  }

  void read_param(const Field& field, const Stage& stage, const std::optional<PlaceScale>& scale,
                  Sizing::Numbers place) {
    using ops::Kind;
    const ops::Param& param = stage.op->params[place.index];
    const ops::Value& value = stage.values[place.index];
    const bool is_scaled = scale && param.is_in_pixels && !value.numbers.empty() && value.formulas.empty();
    if (!follows_size(field.node()) && !is_scaled) return;
    const std::set<Kind> numeric = {Kind::kInt,          Kind::kReal,  Kind::kSize,   Kind::kPoint,
                                    Kind::kPlace,        Kind::kRect,  Kind::kScalar, Kind::kTransform,
                                    Kind::kKernelValues, Kind::kMatrix};
    if (param.sets_work() || numeric.count(param.kind) == 0) refuse(field);
    place.formulas = formulas_of(field, value, param.kind == Kind::kScalar);
    if (is_scaled && param.is_array()) {
      const int flags = ops::Call(*stage.op, stage.values).integer("flags");
      scale->scale_transform(place.formulas, (flags & cv::WARP_INVERSE_MAP) != 0);
    } else if (is_scaled) {
      scale->scale(param.kind, place.formulas);
    }
    add(field, value, place);
  }

  void read_stage(const Node& node, const Stage& stage, Sizing::Numbers place) {
    std::optional<PlaceScale> scale;
    if (const Node* const places = node.find("places"); places != nullptr && follows_size(*places)) {
      const Field field(*places, stage.name + ": places");
      if (!scale.emplace(field).can_scale()) refuse(field);
    } else if (places != nullptr && follows_size(node)) {
      scale.emplace(Field(*places, stage.name + ": places"));
    }
    const auto at = [&](bool is_operand, size_t index) {
      return Sizing::Numbers{place.stage, place.is_of_same_as, is_operand, static_cast<int>(index)};
    };
    for (size_t i = 0; i < node.items.size(); ++i) {
      const std::string& key = node.keys[i].text;
      const Field field(node.items[i], stage.name + ": " + key);
      const auto is_key = [&](const std::string& name) { return same_name(name, key); };
      const auto is_param = [&](const ops::Param& param) { return is_key(param.name); };
      const size_t param =
          std::find_if(stage.op->params.begin(), stage.op->params.end(), is_param) - stage.op->params.begin();
      const size_t operand = std::find_if(stage.op->operands.begin(), stage.op->operands.end(), is_key) -
                             stage.op->operands.begin();
      if (param < stage.values.size()) {
        read_param(field, stage, scale, at(false, param));
      } else if (operand < stage.operands.size()) {
        read_operand(field, stage, scale, at(true, operand));
      } else if (is_key("in")) {
        const std::vector<Node> operands = field.node().each();
        for (size_t k = 0; k < std::min(operands.size(), stage.operands.size()); ++k)
          read_operand(field.with(operands[k]), stage, scale, at(true, k));
      } else if (is_key("same_as")) {
        read_stage(field.node(), *stage.same_as, {place.stage, true});
      } else if (!is_key("places") && follows_size(field.node())) {
        refuse(field);
      }
    }
  }

  const Case& case_;
  Node root_;
  Sizing sizing_;
};

}  // namespace

Sizing read_sizing(const Node& root, const Node& values, const Case& pipeline) {
  return SizingReader(root, values, pipeline).read();
}

Stage stage_at_any_size(const Case& pipeline, size_t index) {
  Stage stage = pipeline.stages[index];
  if (!pipeline.sizing) return stage;
  Stage same_as = stage.on_mat();
  for (const Sizing::Numbers& numbers : pipeline.sizing->numbers) {
    if (static_cast<size_t>(numbers.stage) != index) continue;
    Stage& owner = numbers.is_of_same_as ? same_as : stage;
    (numbers.is_operand ? owner.operands : owner.values)[numbers.index].formulas = numbers.formulas;
  }
  if (stage.same_as) stage.same_as = std::make_shared<const Stage>(std::move(same_as));
  return stage;
}

}  // namespace tapibench::spec
