#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <opencv2/imgproc.hpp>

#include "pipeline/ops/call.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "pipeline/spec/load.hpp"
#include "pipeline/spec/parts.hpp"
#include "pipeline/spec/places.hpp"

namespace tapibench::spec {
namespace {

using Holds = Buffer::Holds;
using ops::Yields;

Node one_or_list(Node list) { return list.items.size() == 1 ? Node(list.items.front()) : std::move(list); }

class StageReader {
 public:
  StageReader(const Node& node, Scope& scope, const Case& pipeline)
      : node_(node), op_(read_op(node)), scope_(scope), case_(pipeline) {}

  std::pair<Stage, Node> read(const std::string& name) {
    Names own_keys = {"name", "out", "tolerance", "allow", "alloc", "once", "run_on", "variant", "places"};
    if (op_.has_history) own_keys.emplace_back("object");
    if (op_.is_own_kernel) own_keys.emplace_back("same_as");
    stage_.name = name;
    resolved_.set("name", Node::of(name));
    read_call(own_keys);
    if (const auto places = field("places")) scale_places(*places);
    if (const auto object = field("object")) share_object(*object);
    std::optional<Stage> same_as = read_same_as();
    read_results();
    if (op_.function_for(stage_.operands.size(), stage_.results.size(), stage_.values) == nullptr &&
        op_.body == nullptr)
      fail("op", "these keys fit none of its forms. " + op_.summary);
    if (op_.is_own_kernel) complete_own_kernel(node_, scope_, stage_, resolved_);
    if (same_as) adopt(std::move(*same_as));
    read_tolerance();
    read_allow();
    read_alloc();
    if (const auto once = field("once")) stage_.once = once->boolean();
    if (stage_.once) resolved_.set("once", Node::boolean(true));
    if (const auto place = field("run_on")) stage_.on_cpu = place->choice({"device", "cpu"}) == 1;
    if (stage_.on_cpu && stage_.is_unchecked()) fail("run_on", "needs a `same_as` to run on the CPU");
    if (stage_.on_cpu) resolved_.set("run_on", Node::of("cpu"));
    if (op_.operands.empty()) stage_.on_cpu = true;
    if (const auto variant = field("variant"))
      resolved_.set("variant", Node::of(stage_.variant = variant->name()));
    return {std::move(stage_), std::move(resolved_)};
  }

 private:
  /// The op, its operands and its parameters.
  void read_call(const Names& other_keys) {
    Names known;
    for (const ops::Param& param : op_.params) {
      if (!param.is_constant) known.push_back(param.name);
    }
    if (!op_.operands.empty()) known.insert(known.end(), op_.operands.begin() + 1, op_.operands.end());
    known.emplace_back("op");
    if (!op_.operands.empty()) known.emplace_back("in");
    known.insert(known.end(), other_keys.begin(), other_keys.end());
    Field(node_, op_.name).require_map(known);
    stage_.op = &op_;
    stage_.where = node_.where();
    resolved_.set("op", Node::of(op_.name));
    if (!op_.operands.empty()) read_operands();
    if (!other_keys.empty()) resolved_.set("out", {});
    read_params();
  }

  /// The resolved stage has the scaled numbers, and no `places`.
  void scale_places(const Field& places) {
    const PlaceScale scale(places);
    bool has_places = places.node().find("scale") != nullptr;
    for (size_t i = 0; i < stage_.operands.size(); ++i) {
      ops::Value& polygons = stage_.operands[i];
      if (polygons.buffer >= 0 || op_.takes_scalars) continue;
      as_formulas(polygons.numbers, [&](auto& numbers) { scale.scale_polygons(numbers); });
      resolved_.find("in")->items[i] = polygons_node(polygons);
      has_places = true;
    }
    for (size_t i = 0; i < op_.params.size(); ++i) {
      const ops::Param& param = op_.params[i];
      ops::Value& value = stage_.values[i];
      if (!param.is_in_pixels || value.numbers.empty() || !value.formulas.empty()) continue;
      if (param.is_array()) {
        const int flags = ops::Call(op_, stage_.values).integer("flags");
        as_formulas(value.numbers, [&](auto& numbers) {
          scale.scale_transform(numbers, (flags & cv::WARP_INVERSE_MAP) != 0);
        });
      } else {
        as_formulas(value.numbers, [&](auto& numbers) { scale.scale(param.kind, numbers); });
      }
      resolved_.set(param.name, param.is_array() ? matrix_node(value) : spell_value(param, value.numbers));
      has_places = true;
    }
    if (!has_places)
      places.fail("has nothing to scale: this stage writes out no point, rect, polygon or transform");
  }

  void share_object(const Field& object) {
    stage_.object = lower(object.name());
    resolved_.set("object", Node::of(stage_.object));
    const auto first = std::find_if(case_.stages.begin(), case_.stages.end(),
                                    [&](const Stage& other) { return other.object == stage_.object; });
    if (first == case_.stages.end()) return;
    if (first->op != &op_)
      object.fail(fmt::format("names the {} of the stage {}", first->op->name, first->name));
  }

  /// It reads the kernel's inputs, unless it names its own, and writes the kernel's outputs.
  std::optional<Stage> read_same_as() {
    const auto given = field("same_as");
    if (!given) return std::nullopt;
    Node node = given->node();
    const ops::Op& op = read_op(node);
    if (op.is_own_kernel || op.yields == Yields::kView || op.operands.empty() ||
        holds_of(op.yields) != Holds::kImage)
      given->fail("must be an OpenCV call that makes an image from images");
    if (node.find("in") == nullptr) {
      Node in = node;
      in.type = Node::Type::kList;
      in.keys = in.items = {};
      for (const Node& item : resolved_.find("in")->each()) {
        if (in.items.size() == op.operands.size() || node.find(op.operands[in.items.size()]) != nullptr)
          break;
        in.items.push_back(item);
      }
      node.set("in", in);
    }
    StageReader reader(node, scope_, case_);
    reader.read_call({});
    resolved_.set("same_as", reader.resolved_);
    return std::move(reader.stage_);
  }

  void adopt(Stage same_as) {
    const ops::Op& op = *same_as.op;
    same_as.name = stage_.name;
    same_as.results = stage_.results;
    const size_t count = stage_.results.size();
    const auto is_image = [&] { return holds_of(op.yields_at(count - 1)) == Holds::kImage; };
    if (count < op.required_results || count > op.results.size() || !is_image())
      fail("same_as", fmt::format("{} writes [{}], which `out` must match", op.name, join(op.results, ", ")));
    const auto changed = static_cast<size_t>(op.changed_operand());
    if (changed < same_as.operands.size() && same_as.operands[changed].buffer != stage_.results[0])
      fail("same_as", op.name + " changes a buffer in place, so `out` must be that buffer");
    stage_.reads_results = same_as.reads_results;
    stage_.same_as = std::make_shared<const Stage>(std::move(same_as));
  }

  std::optional<Field> field(const std::string& key) const {
    const Node* found = node_.find(key);
    return found != nullptr ? std::optional(Field(*found, op_.name + ": " + key)) : std::nullopt;
  }
  [[noreturn]] void fail(const char* key, const std::string& message) const {
    (node_.find(key) != nullptr ? *node_.find(key) : node_).fail(op_.name + ": " + message);
  }

  /// The buffer that the op changes, if it is among the operands, as setTo's is; else -1.
  int changed_operand() const {
    const auto at = static_cast<size_t>(op_.changed_operand());
    return at < stage_.operands.size() ? stage_.operands[at].buffer : -1;
  }

  /// `in`, followed by the operands that are given under OpenCV's names for them. A null stands for the
  /// default.
  std::vector<Field> given_operands(std::deque<Node>& nodes) const {
    std::vector<Field> given;
    const auto in = field("in");
    for (Node& item : in ? in->node().each() : std::vector<Node>{Node()}) {
      if (in && item.is_null()) in->with(item).mismatch("a buffer's name");
      given.emplace_back(nodes.emplace_back(std::move(item)), op_.name + ": in");
    }
    for (size_t i = 1; i < op_.operands.size(); ++i) {
      const auto named = field(op_.operands[i]);
      if (!named) continue;
      if (given.size() > i) named->fail("is already given by `in`");
      if (given.size() < i) named->fail("needs " + op_.operands[given.size()] + " before it");
      if (named->node().is_null()) named->mismatch("a buffer's name");
      given.push_back(*named);
    }
    while (given.size() > op_.required_operands && is_none(given.back().node())) given.pop_back();
    return given;
  }

  /// Whether the stage that last wrote these scalars gave them a buffer of their own.
  bool is_one_scalar(int buffer) const {
    if (scope_[buffer].is_argument) return scope_[buffer].writer->fields.empty();
    const auto writer = std::find_if(case_.stages.rbegin(), case_.stages.rend(), [&](const Stage& stage) {
      return std::count(stage.results.begin(), stage.results.end(), buffer) > 0;
    });
    return writer->op->fields.empty() && writer->results.size() == writer->op->results.size();
  }

  bool accepts(size_t operand, Holds holds) const {
    const std::vector<Holds> kinds = op_.kinds_at(std::min(operand, op_.operands.size() - 1));
    return std::count(kinds.begin(), kinds.end(), holds) > 0;
  }

  /// What the stage before has made. One that only makes a matrix or maps is passed over.
  int default_operand() const {
    const auto out = field("out");
    if (out && op_.changed_operand() == 0) return scope_.require(*out);
    const auto before = std::find_if(case_.stages.rbegin(), case_.stages.rend(),
                                     [](const Stage& stage) { return !stage.operands.empty(); });
    if (before == case_.stages.rend()) return 0;
    const auto fitting = std::find_if(before->results.begin(), before->results.end(),
                                      [&](int buffer) { return accepts(0, scope_[buffer].holds); });
    return fitting != before->results.end() ? *fitting : before->results.front();
  }

  ops::Value read_operand(const Field& given, Node& spelled) const {
    const size_t index = stage_.operands.size();
    const ops::Param scalar("in", ops::Kind::kScalar);
    if (looks_numeric(given.node())) {
      if (accepts(index, Holds::kContours)) return read_polygons(given, spelled);
      if (!op_.takes_scalars)
        given.mismatch("a buffer's name; a literal goes under `inputs`, as {values: ...}");
      return read_param(scalar, given, scope_, spelled);
    }
    if (op_.takes_scalars && !given.node().is_null() && scope_.find(trim(given.node().text)) < 0) {
      if (auto computed = read_computed(scalar, given, scope_, spelled)) return *computed;
    }
    ops::Value operand;
    operand.buffer = given.node().is_null() ? default_operand() : scope_.require(given);
    const Buffer& buffer = scope_[operand.buffer];
    if (buffer.holds == Holds::kScalars ? !op_.takes_scalars : !accepts(index, buffer.holds)) {
      const std::string& wanted = name_of(op_.kinds_at(std::min(index, op_.operands.size() - 1))[0]);
      if (buffer.holds == Holds::kKeyPoints && accepts(index, Holds::kPoints))
        fail("in", "'" + buffer.name + "' holds key points; the op KeyPoint::convert gives their places");
      fail("in", fmt::format("'{0}' holds {1}, not {2}; name {2} with `in`", buffer.name,
                             name_of(buffer.holds), wanted));
    }
    if (buffer.holds == Holds::kScalars && !is_one_scalar(operand.buffer)) {
      fail("in", fmt::format("'{0}' holds several figures, not one for each channel, so it cannot be an "
                             "operand; one of them can, such as {0}.{1}",
                             buffer.name, buffer.writer->fields.empty() ? "0" : buffer.writer->fields[0]));
    }
    spelled = Node::of(buffer.name);
    return operand;
  }

  void read_operands() {
    Node spelled = Node::list();
    std::deque<Node> nodes;
    for (const Field& given : given_operands(nodes))
      stage_.operands.push_back(read_operand(given, spelled.items.emplace_back()));
    const size_t count = stage_.operands.size();
    if (count < op_.required_operands || count > op_.operands.size()) {
      fail("in", fmt::format("takes `in: [{}]`, got {}", join(op_.operands, ", "),
                             counted(static_cast<double>(count), "operand")));
    }
    const auto is_image = [&](const ops::Value& v) {
      return v.buffer >= 0 && scope_[v.buffer].holds != Holds::kScalars;
    };
    if (op_.takes_scalars && std::none_of(stage_.operands.begin(), stage_.operands.end(), is_image))
      fail("in", "one operand must be an image");
    resolved_.set("in", spelled.items[0].is_list() ? spelled : one_or_list(spelled));
  }

  /// Whether the node is one of the ways in which C++ and Python leave an argument out.
  bool is_none(const Node& node) const {
    const Names words = {"none", "mat()", "umat()", "noarray()", "morphologydefaultbordervalue()"};
    return contains(words, lower(without_namespace(trim(node.text)))) && scope_.find(node.text) < 0;
  }

  bool is_masked() const {
    const int mask = op_.find("mask");
    return mask >= 0 && !stage_.values[mask].is_none();
  }

  void read_params() {
    for (const ops::Param& param : op_.params) {
      const auto written = field(param.name);
      // A key with no value is more likely a slip, unless the parameter is one that can be empty.
      const bool can_be_empty = param.default_value == "none" || param.default_value == "0x0";
      const bool left_out = written && !param.required() &&
                            (is_none(written->node()) || (written->node().is_null() && can_be_empty));
      const auto given = left_out ? std::nullopt : written;
      if (!given && param.required()) node_.fail(fmt::format("{}: needs {}", op_.name, param.name));
      if (param.default_value == "none" && !given) {
        stage_.values.emplace_back();
        continue;
      }
      const Node default_node = given ? Node() : parse_yaml(param.default_value, op_.name);
      Node spelled;
      stage_.values.push_back(
          read_param(param, given ? *given : Field(default_node, param.name), scope_, spelled));
      if (!param.is_constant) resolved_.set(param.name, std::move(spelled));
      if (param.kind == ops::Kind::kFile) stage_.files.push_back(stage_.values.back().text);
    }
    const bool masked = is_masked() && holds_of(op_.yields) == Holds::kImage && !op_.masks_input;
    stage_.reads_results =
        op_.reads_result || masked ||
        (op_.starts_from_result != nullptr && op_.starts_from_result(ops::Call(op_, stage_.values)));
  }

  Names result_names() const {
    const auto out = field("out");
    if (!out) return {changed_operand() >= 0 ? scope_[changed_operand()].name : stage_.name};
    Names names;
    for (const Node& item : out->node().each()) {
      if (looks_numeric(item)) out->with(item).mismatch("a buffer's name");
      const std::string name = out->with(item).name();
      if (std::any_of(names.begin(), names.end(),
                      [&](const std::string& other) { return same_name(name, other); })) {
        out->with(item).fail("names '" + name + "' twice");
      }
      names.push_back(name);
    }
    if (names.empty() || names.size() > op_.results.size())
      out->mismatch("[" + join(op_.results, ", ") + "]");
    return names;
  }

  /// `buffer` is the one that has the next result's name, or -1.
  Holds holds_of_result(int buffer) const {
    const Holds made = holds_of(op_.yields_at(stage_.results.size()));
    if (is_on_host(made) || buffer < 0 || is_on_host(scope_[buffer].holds)) return made;
    // A state may carry points, and a copy goes into the buffer that is named.
    const bool is_state = scope_[buffer].input >= 0 && case_.inputs[scope_[buffer].input].state;
    return is_state || is_copy(stage_) ? scope_[buffer].holds : made;
  }

  void read_results() {
    Names names = result_names();
    if (looks_numeric(Node::of(names[0]))) fail("name", "a stage that is named by a number needs an `out`");
    stage_.spare_results = op_.yields == Yields::kPlanes && names.size() == 1;
    while (names.size() < op_.required_results) names.push_back(names[0] + "." + op_.results[names.size()]);
    const size_t listed = names.size();
    for (size_t i = 1; stage_.spare_results && i < op_.results.size(); ++i)
      names.push_back(fmt::format("{}.{}", names[0], i));
    for (const std::string& name : names) {
      int buffer = scope_.find(name);
      const Holds holds = holds_of_result(buffer);
      // The op LUT is not meant to write to a table named lut.
      const bool namesake = buffer >= 0 && !field("out") && !field("name") && scope_[buffer].name != name;
      if (namesake) {
        buffer = scope_.add_beside(name, holds);
      } else if (buffer < 0 || op_.yields == Yields::kView ||
                 (scope_[buffer].holds != holds && buffer != changed_operand())) {
        buffer = scope_.add(name, holds);
      }
      if (op_.yields == Yields::kView) scope_[buffer].root = scope_[stage_.operands[0].buffer].root;
      scope_[buffer].writer = &op_;
      stage_.results.push_back(buffer);
    }
    if (const int changed = changed_operand(); changed >= 0) {
      if (stage_.results[0] != changed) {
        fail("out", fmt::format("changes '{}' in place, so `out` must be that buffer or left out",
                                scope_[changed].name));
      }
      scope_.alias(stage_.name, changed);
    }
    Node spelled = Node::list();
    for (size_t i = 0; i < listed; ++i) spelled.items.push_back(Node::of(scope_[stage_.results[i]].name));
    resolved_.set("out", one_or_list(spelled));
  }

  void read_tolerance() {
    const auto tolerance = field("tolerance");
    if (!tolerance) return;
    tolerance->require_map({"max_abs_diff", "mismatch_fraction"});
    Node& spelled = resolved_.set("tolerance", Node::map());
    const auto read = [&](const char* key, double most, std::optional<double>& into) {
      if (const Node* node = tolerance->node().find(key)) {
        into = Field(*node, op_.name + ": " + key).real(0, most);
        spelled.set(key, Node::of(*into));
      }
    };
    read("max_abs_diff", std::numeric_limits<double>::infinity(), stage_.max_abs_diff);
    read("mismatch_fraction", 1, stage_.mismatch_fraction);
  }

  void read_allow() {
    const auto allow = field("allow");
    if (!allow) return;
    const Names faults = {"fallback", "mismatch"};
    for (const Node& item : allow->node().each()) {
      const std::string& fault = faults[allow->with(item).choice(faults)];
      add_once(stage_.allow, fault);
    }
    std::sort(stage_.allow.begin(), stage_.allow.end());
    resolved_.set("allow", Node::of(stage_.allow));
  }

  void read_alloc() {
    const auto alloc = field("alloc");
    if (alloc && alloc->node().is_map()) alloc->require_map(lanes::names());
    Node per_lane = Node::map();
    for (const std::string& lane : lanes::names()) {
      const Node* way = !alloc ? nullptr : alloc->node().is_map() ? alloc->node().find(lane) : &alloc->node();
      if (way == nullptr || alloc->with(*way).choice({"reuse", "fresh"}) == 0) continue;
      if (op_.reads_result) alloc->fail("cannot be fresh, since the op changes a buffer that exists");
      stage_.fresh_on.push_back(lane);
      per_lane.set(lane, Node::of("fresh"));
    }
    const bool all = std::all_of(lanes::names().begin(), lanes::names().end(), [&](const std::string& lane) {
      return contains(stage_.fresh_on, lane) || lanes::kind_of(lane).merges_stages ||
             lanes::kind_of(lane).is_peer();
    });
    resolved_.set("alloc", stage_.fresh_on.empty() ? Node::of("reuse") : all ? Node::of("fresh") : per_lane);
  }

  const Node& node_;
  const ops::Op& op_;
  Scope& scope_;
  const Case& case_;
  Stage stage_;
  Node resolved_ = Node::map();
};

}  // namespace

const ops::Op& read_op(const Node& stage) {
  if (!stage.is_map()) Field(stage, "a stage").mismatch("a map, such as {op: blur, ksize: 3x3}");
  const Node* node = stage.find("op");
  if (node == nullptr) stage.fail("this stage needs an `op`; `tapibench ops` lists them");
  const std::string name = without_namespace(Field(*node, "op").text());
  const ops::Op* op = ops::find_op(name);
  if (op == nullptr) {
    const std::string hint = suggest(name, ops::op_names());
    node->fail(
        fmt::format("unknown op '{}'{} `tapibench ops` lists them", node->text, hint.empty() ? ";" : hint));
  }
  return *op;
}

Node read_stage(const Node& node, const std::string& name, Scope& scope, Case& pipeline) {
  auto [stage, resolved] = StageReader(node, scope, pipeline).read(name);
  pipeline.stages.push_back(std::move(stage));
  return resolved;
}

}  // namespace tapibench::spec
