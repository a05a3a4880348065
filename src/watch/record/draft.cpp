#include "watch/record/draft.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/spec/number_text.hpp"
#include "watch/record/literals.hpp"
#include "watch/record/source_line.hpp"

namespace tapibench::watch {

namespace {

using spec::Node;

Node one_or_all(const Node& list) {
  return list.items.size() == 1 && list.items[0].is_scalar() ? list.items[0] : list;
}

/// Whether it is only numbers, and names no argument or buffer.
bool is_written_out(const Node& node) {
  if (node.is_list()) return std::all_of(node.items.begin(), node.items.end(), is_written_out);
  return parse_number(node.text) || spec::size_text(node.text);
}

/// NumPy's slice knows no parent, so a filter does not look past its edge as it does in a view.
void isolate_border(const ops::Op& op, Node& stage) {
  const int index = op.find("borderType");
  if (index < 0 || op.params[index].names == nullptr || op.params[index].names->flags.empty()) return;
  const Node* given = stage.find("borderType");
  const std::string border = given != nullptr ? given->text : op.params[index].default_value;
  if (border.find("ISOLATED") == std::string::npos)
    stage.set("borderType", Node::of(border + "|BORDER_ISOLATED"));
}

}  // namespace

std::string Draft::unique(const std::string& name) {
  std::string made_name = name;
  for (int number = 2; contains(names_, lower(made_name)); ++number)
    made_name = fmt::format("{}_{}", name, number);
  names_.push_back(lower(made_name));
  return made_name;
}

std::string Draft::name_for(const StageCall& call, size_t use, const std::string& otherwise,
                            const std::string& prefix) {
  const Value& value = call.uses[use].value;
  const size_t argument = call.site == call.outer ? value.argument : Value::kReturned;
  const std::string name =
      value.is_item == 0 ? SourceLine(log.site(call.outer)).variable(argument, call.is_result(use)) : "";
  return unique(prefix + (name.empty() ? otherwise : name));
}

std::string Draft::name_for_result(const StageCall& call, size_t result, const std::string& prefix) {
  const ops::Op& op = *call.op;
  const std::string& own = op.results[result];
  const std::string otherwise =
      call.results > 1 && own != "dst" ? own : op.name.substr(op.name.rfind(':') + 1) + "_out";
  // Of the names that Python unpacks several results or numbers into, none is known to be this one's.
  const Site& site = log.site(call.outer);
  const bool is_unpacked =
      call.results > 1 || (call.gives_numbers(call.result_at(0)) && SourceLine(site).unpacks());
  return site.is_script && is_unpacked ? unique(prefix + otherwise)
                                       : name_for(call, call.result_at(result), otherwise, prefix);
}

std::string Draft::add_constant(const std::string& name, const Use& content) {
  made.inputs.push_back(
      {name, Recording::Input::Role::kConstant, 0, made.scaling.size_of(content), pixels(content.value)});
  return name;
}

std::string Draft::add_scratch(const std::string& name, const Use& like) {
  made.inputs.push_back({name, Recording::Input::Role::kConstant, 0, made.scaling.size_of(like),
                         cv::Mat::zeros(like.value.whole_size(), like.value.type)});
  return name;
}

std::optional<Node> Draft::literal(const StageCall& call, size_t use, const Value& value) const {
  const ops::Param* const param = call.param_of(use);
  if (!value.has_pixels()) {
    if (param == nullptr) return literal_scalar(value.numbers);
    const Node node = literal_param(*call.op, *param, value).value_or(Node());
    const Use& result = call.uses[call.result_at(0)];
    const bool follows =
        sets_output_size(*call.op, *param) && !node.is_null() && made.scaling.follows(result);
    return follows ? made.scaling.spell(result, result.value.rect().size()) : node;
  }
  if (call.takes_polygons(use)) return literal_polygons(pixels(value));
  if (param == nullptr || param->is_on_device()) return std::nullopt;
  return literal_matrix(pixels(value)(value.is_image() ? value.rect() : cv::Rect({}, value.whole_size())),
                        param->kind);
}

Node Draft::stage_for(const StageCall& call, const std::function<Node(size_t use)>& spell,
                      const std::function<Names()>& results) const {
  const ops::Op& op = *call.op;
  Node stage = stage_of(op.name);
  stage.set("in", {});
  Node in = Node::list();
  bool reads_slice = false;
  for (size_t use = 0; use < call.before_at(0); ++use) {
    const bool is_changed = static_cast<int>(use) == op.changed_operand();
    if (!call.uses[use].is_there() && !is_changed) continue;
    const Node node = is_changed ? Node() : spell(use);
    reads_slice = reads_slice || (call.uses[use].value.is_slice != 0 && call.uses[use].value.is_view());
    if (call.is_operand(use)) {
      in.items.push_back(node);
    } else if (!node.is_null()) {
      stage.set(call.param_of(use)->name, node);
    }
  }
  if (reads_slice) isolate_border(op, stage);
  const Names out = results();
  if (op.changed_operand() >= 0) in.items[op.changed_operand()] = Node::of(out[0]);
  stage.set("in", one_or_all(in));
  if (in.items.empty()) stage.erase("in");
  stage.set("out", one_or_all(Node::of(out)));
  scale_places(call, stage);
  if (const auto name = objects.find(call.object); op.has_history && name != objects.end())
    stage.set("object", Node::of(name->second));
  return stage;
}

void Draft::scale_places(const StageCall& call, Node& stage) const {
  bool has_places = false;
  bool has_transform = false;
  for (const ops::Param& param : call.op->params) {
    const Node* const node = param.is_in_pixels ? stage.find(param.name) : nullptr;
    if (node == nullptr || !is_written_out(*node)) continue;
    has_places = true;
    has_transform = has_transform || param.is_array();
  }
  for (size_t use = 0; call.is_operand(use); ++use)
    has_places = has_places || (call.takes_polygons(use) && stage.find("in")->items[use].is_list());
  const Growth source = made.scaling.growth_of(call.picture());
  const Growth output = has_transform ? made.scaling.growth_of(call.uses[call.result_at(0)]) : source;
  // These hold places too, in a form that cannot be scaled.
  const bool has_maps = call.op->name == "remap" || call.op->find("cameraMatrix") >= 0;
  if ((!has_places && !has_maps) || (source == Growth::kFixed && output == Growth::kFixed)) return;
  const bool can_scale = !has_maps && source != Growth::kOther && output != Growth::kOther;
  Node& places = stage.set("places", made.scaling.places(can_scale));
  if (can_scale && source != output)
    places.set("only", Node::of(source == Growth::kProportional ? "src" : "dst"));
}

}  // namespace tapibench::watch
