#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <limits>

#include "parts.hpp"
#include "tapibench/lanes/registry.hpp"

namespace tapibench::spec {
namespace {

using Holds = Buffer::Holds;
using ops::Yields;

Holds holds_of(Yields yields) {
  if (yields == Yields::kScalars || yields == Yields::kExtremes) return Holds::kScalars;
  return yields == Yields::kPoints ? Holds::kPoints : Holds::kImage;
}

Node one_or_list(Node list) { return list.items.size() == 1 ? Node(list.items.front()) : std::move(list); }

class StageReader {
 public:
  StageReader(const Node& node, Scope& scope, const Case& pipeline)
      : node_(node), op_(read_op(node)), scope_(scope), case_(pipeline) {}

  std::pair<Stage, Node> read(const std::string& name) {
    Names known;
    for (const ops::Param& param : op_.params) known.push_back(param.name);
    known.insert(known.end(), op_.operands.begin() + 1, op_.operands.end());
    known.insert(known.end(),
                 {"op", "name", "in", "out", "tolerance", "allow", "alloc", "once", "run_on", "variant"});
    Field(node_, op_.name).require_map(known);

    stage_.name = name;
    stage_.op = &op_;
    stage_.where = node_.where();
    resolved_.set("name", Node::of(name));
    resolved_.set("op", Node::of(op_.name));
    read_operands();
    resolved_.set("out", {});
    read_params();
    read_results();
    read_tolerance();
    read_allow();
    read_alloc();
    if (const auto once = field("once")) stage_.once = once->boolean();
    if (stage_.once) resolved_.set("once", Node::boolean(true));
    if (const auto place = field("run_on")) stage_.on_cpu = place->choice({"device", "cpu"}) == 1;
    if (stage_.on_cpu) resolved_.set("run_on", Node::of("cpu"));
    if (const auto variant = field("variant"))
      resolved_.set("variant", Node::of(stage_.variant = variant->name()));
    return {std::move(stage_), std::move(resolved_)};
  }

 private:
  std::optional<Field> field(const std::string& key) const {
    const Node* found = node_.find(key);
    return found != nullptr ? std::optional(Field(*found, op_.name + ": " + key)) : std::nullopt;
  }
  [[noreturn]] void fail(const char* key, const std::string& message) const {
    (node_.find(key) != nullptr ? *node_.find(key) : node_).fail(op_.name + ": " + message);
  }

  /// The buffer that the op changes, if it is among the operands, as setTo's is; else -1.
  int changed_operand() const {
    const size_t at = std::find(op_.operands.begin(), op_.operands.end(), "dst") - op_.operands.begin();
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
    const auto writer = std::find_if(case_.stages.rbegin(), case_.stages.rend(), [&](const Stage& stage) {
      return std::count(stage.results.begin(), stage.results.end(), buffer) > 0;
    });
    return writer->op->yields == Yields::kScalars && writer->results.size() == writer->op->results.size();
  }

  int default_operand() const {
    const auto out = field("out");
    if (out && op_.operands.front() == "dst") return scope_.require(*out);
    return case_.stages.empty() ? 0 : case_.stages.back().results.front();
  }

  void read_operands() {
    Node spelled = Node::list();
    std::deque<Node> nodes;
    for (const Field& given : given_operands(nodes)) {
      ops::Value operand;
      if (looks_numeric(given.node())) {
        if (!op_.takes_scalars)
          given.mismatch("a buffer's name; a literal goes under `inputs`, as {values: ...}");
        operand = read_param({"in", ops::Kind::kScalar}, given, scope_, spelled.items.emplace_back());
      } else {
        operand.buffer = given.node().is_null() ? default_operand() : scope_.require(given);
        const Buffer& buffer = scope_[operand.buffer];
        if (buffer.holds == Holds::kScalars && !op_.takes_scalars) {
          fail("in", fmt::format("'{}' holds numbers, not an image; name an image with `in`", buffer.name));
        }
        if (buffer.holds == Holds::kScalars && !is_one_scalar(operand.buffer)) {
          fail("in", fmt::format(
                         "'{}' holds several figures, not one for each channel, so it cannot be an operand; "
                         "meanStdDev's can, with `out: [mean, stddev]`",
                         buffer.name));
        }
        spelled.items.push_back(Node::of(buffer.name));
      }
      stage_.operands.push_back(std::move(operand));
    }
    const size_t count = stage_.operands.size();
    if (count < op_.required_operands || count > op_.operands.size()) {
      fail("in", fmt::format("takes `in: [{}]`, got {}", join(op_.operands, ", "),
                             counted(static_cast<double>(count), "operand")));
    }
    const auto is_image = [&](const ops::Value& v) {
      return v.buffer >= 0 && scope_[v.buffer].holds != Holds::kScalars;
    };
    if (std::none_of(stage_.operands.begin(), stage_.operands.end(), is_image))
      fail("in", "one operand must be an image");
    resolved_.set("in", one_or_list(spelled));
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
      resolved_.set(param.name, std::move(spelled));
    }
    const bool masked = is_masked() && holds_of(op_.yields) == Holds::kImage && !op_.masks_input;
    stage_.reads_results = op_.reads_result || masked;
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

  void read_results() {
    Names names = result_names();
    const size_t listed = names.size();
    if (looks_numeric(Node::of(names[0]))) fail("name", "a stage that is named by a number needs an `out`");
    stage_.spare_results = op_.yields == Yields::kPlanes && listed == 1;
    for (size_t i = 1; stage_.spare_results && i < op_.results.size(); ++i)
      names.push_back(fmt::format("{}.{}", names[0], i));
    for (const std::string& name : names) {
      int buffer = scope_.find(name);
      // The op LUT is not meant to write to a table named lut.
      const bool namesake = buffer >= 0 && !field("out") && !field("name") && scope_[buffer].name != name;
      if (namesake) {
        buffer = scope_.add_beside(name, holds_of(op_.yields));
      } else if (buffer < 0 || op_.yields == Yields::kView || scope_[buffer].holds != holds_of(op_.yields)) {
        buffer = scope_.add(name, holds_of(op_.yields));
      }
      if (op_.yields == Yields::kView) scope_[buffer].root = scope_[stage_.operands[0].buffer].root;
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
      if (!contains(stage_.allow, fault)) stage_.allow.push_back(fault);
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
      return contains(stage_.fresh_on, lane) || lanes::kind_of(lane).merges_stages;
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
