#include "watch/record/recording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "watch/record/draft.hpp"
#include "watch/record/literals.hpp"
#include "watch/record/source_line.hpp"

namespace tapibench::watch {

namespace {

using spec::ArgumentType;
using spec::Node;
using Role = Recording::Input::Role;
using Source = SlotFacts::Source;

/// Turns a flow's calls into stages, one by one. A content is known by the slot at which it enters the frame.
class Recorder {
 public:
  Recorder(const Log& log, const SeriesTrace& trace, const Frame& start)
      : draft_(log, trace),
        set_up_(draft_),
        trace_(trace),
        flow_(*trace.flow),
        start_(start),
        made_(draft_.made) {
    made_.uses_umat = std::any_of(trace.flow->calls().begin(), trace.flow->calls().end(),
                                  std::mem_fn(&StageCall::has_umat));
  }

  Recording finish() {
    find_last_reads();
    for (size_t slot = 0; slot < flow_.slot_count(); ++slot) {
      if (flow_[slot].source == Source::kInput) add_input(slot);
    }
    set_up_.share_objects(starts_with_program());
    for (size_t slot = 0; slot < flow_.slot_count(); ++slot) {
      if (flow_[slot].source == Source::kState) add_state(slot);
    }
    for (const SeriesTrace::Place& place : trace_.places) {
      const Site& site = draft_.log.site(place.outer);
      if (place.call) {
        add_stage(*place.call);
      } else if (!site.is_io) {
        made_.lines.push_back({"Left out: " + SourceLine(site).comment()});
      }
    }
    carry_states();
    for (const size_t slot : outputs_) {
      add_once(made_.outputs, holders_.at(slot));
    }
    return std::move(made_);
  }

 private:
  static constexpr size_t kAfterFrame = SIZE_MAX;

  /// Only from the program's first frame do the calls before it tell how things started.
  bool starts_with_program() const { return start_.number == 1; }

  Growth growth_at(size_t slot) const { return made_.scaling.growth_of(start_.slots[slot]); }

  void find_last_reads() {
    for (size_t slot = 0; slot < flow_.slot_count(); ++slot) {
      if (flow_[slot].source != Source::kNone) last_calls_[flow_.origin_of(slot)] = flow_.call_of(slot);
    }
    for (size_t slot = 0; slot < flow_.slot_count(); ++slot) {
      if (flow_[slot].source == Source::kState) last_calls_[flow_[slot].from] = kAfterFrame;
    }
    for (size_t slot = 0; slot < flow_.slot_count(); ++slot) {
      if (!flow_.is_result(slot) || !flow_[slot].first.is_there()) continue;
      if (last_calls_.count(slot) != 0 && !flow_[slot].is_read_outside) continue;
      outputs_.push_back(slot);
      last_calls_[slot] = kAfterFrame;
    }
  }

  bool is_needed_after(size_t origin, size_t call) const { return last_calls_.at(origin) > call; }

  void add_input(size_t slot) {
    const Value& value = flow_[slot].first.value;
    const ops::Param* const param = flow_.call_at(slot).param_of(flow_.use_at(slot));
    const bool is_matrix = param != nullptr &&
                           (param->kind == ops::Kind::kMatrix || param->kind == ops::Kind::kTransform) &&
                           !value.numbers.empty() && CV_MAT_CN(value.type) == 1 && !value.is_view();
    const std::string& name = holders_[slot] =
        draft_.name_for(flow_.call_at(slot), flow_.use_at(slot), param != nullptr ? param->name : "image");
    if (is_matrix) return made_.arguments.push_back({name, ArgumentType::kMatrix, slot});
    if (made_.inputs.empty()) made_.scaling = Scaling(trace_, start_, value.whole_size());
    made_.inputs.push_back({name, Role::kEachFrame, slot, made_.scaling.size_of(start_.slots[slot])});
    set_up_.add_input(start_.slots[slot].identity, name);
  }

  void add_state(size_t slot) {
    const Use& first = start_.slots[slot];
    const Value& like = flow_[slot].first.value;
    const StageCall& call = flow_.call_at(slot);
    const std::string& name = holders_[slot] = states_[slot] =
        draft_.name_for(call, flow_.use_at(slot), "previous");
    const bool follows_input = first.is_there() && starts_with_program() && set_up_.follows_input(first);
    made_.inputs.push_back({name, Role::kState, slot, made_.scaling.size_of(start_.slots[slot]),
                            first.is_there() && !follows_input
                                ? draft_.pixels(first.value)
                                : cv::Mat(cv::Mat::zeros(like.whole_size(), like.type))});
    if (!follows_input) return;
    // The copy into the state stands for the program's own, if it made one.
    const auto maker = trace_.makers.find(first.identity);
    const bool is_copy =
        maker != trace_.makers.end() && maker->second.op->name == "copyTo" && !maker->second.is_masked();
    Node copy =
        copy_stage(set_up_.make(call, flow_.use_at(slot), is_copy ? maker->second.uses[0] : first), name);
    copy.set("once", Node::boolean(true));
    made_.once.push_back({"The program starts this from its first frame", copy, call.site});
  }

  /// The buffer that has the slot's content, whole.
  const std::string& holder_of(size_t slot) {
    const size_t origin = flow_.origin_of(slot);
    if (holders_.count(origin) != 0) return holders_.at(origin);
    const StageCall& call = flow_.call_at(origin);
    const Use& content = start_.slots[origin];
    const ops::Param* const param = call.param_of(flow_.use_at(origin));
    if (!content.is_there()) throw Inexpressible("it takes an image that only some frames have");
    return holders_[origin] =
               starts_with_program() && set_up_.can_make(content)
                   ? set_up_.make(call, flow_.use_at(origin), content)
                   : draft_.add_constant(draft_.name_for(call, flow_.use_at(origin),
                                                         param != nullptr ? param->name : "image"),
                                         content);
  }

  /// The name under which a stage reads or writes this slot's part of a buffer.
  std::string part_of(const std::string& buffer, size_t slot) {
    const Value& value = flow_[slot].first.value;
    if (!value.is_view()) return buffer;
    const bool moves = flow_[slot].view_moves;
    const Node rect = moves ? Node::of(rect_argument(slot)) : rect_node(value.rect());
    const auto [view, is_new] = (moves ? moving_views_ : views_)[buffer].try_emplace(to_flow_yaml(rect));
    if (!is_new) return view->second;
    view->second = draft_.unique(buffer + "_part");
    Node stage = stage_of("roi");
    stage.set("in", Node::of(buffer));
    stage.set("rect", rect);
    stage.set("out", Node::of(view->second));
    const Growth growth = growth_at(slot);
    if (growth == Growth::kOther || (growth == Growth::kProportional && !moves))
      stage.set("places", made_.scaling.places(growth == Growth::kProportional));
    made_.lines.push_back({"", stage, flow_.call_at(slot).site});
    return view->second;
  }

  std::string rect_argument(size_t slot) {
    const bool follows_size = growth_at(slot) == Growth::kProportional;
    return add_argument("rect", {"", ArgumentType::kRect, slot, 0, true, follows_size});
  }

  /// Whether two arguments are equal in every frame.
  bool are_alike(const Recording::Argument& a, const Recording::Argument& b) const {
    if (a.type != b.type || a.element != b.element || a.is_rect_of_view != b.is_rect_of_view) return false;
    return a.is_rect_of_view ? flow_[a.slot].view_twin == flow_[b.slot].view_twin
                             : flow_[a.slot].twin == flow_[b.slot].twin;
  }

  std::string add_argument(const std::string& otherwise, Recording::Argument argument) {
    for (const Recording::Argument& known : made_.arguments) {
      if (are_alike(known, argument)) return known.name;
    }
    const StageCall& call = flow_.call_at(argument.slot);
    // An object's numbers are not on the line of its method.
    const ops::Param* const param = call.param_of(flow_.use_at(argument.slot));
    argument.name = argument.is_rect_of_view || (param != nullptr && param->is_fixed)
                        ? draft_.unique(otherwise)
                        : draft_.name_for(call, flow_.use_at(argument.slot), otherwise);
    return made_.arguments.emplace_back(std::move(argument)).name;
  }

  Node spell_numbers(size_t slot) {
    const SlotFacts& facts = flow_[slot];
    const StageCall& call = flow_.call_at(slot);
    const ops::Param* const param = call.param_of(flow_.use_at(slot));
    const bool may_link = param == nullptr || param->can_be_computed();
    const auto is_linked = [&](const SlotFacts::Number& number) { return may_link && !number.links.empty(); };
    const auto is_free = [&](const SlotFacts::Number& number) { return number.varies && !is_linked(number); };
    const std::string name = param != nullptr ? param->name : call.op->operands[flow_.use_at(slot)];
    const bool has_free = std::any_of(facts.numbers.begin(), facts.numbers.end(), is_free);
    if (!has_free && std::none_of(facts.numbers.begin(), facts.numbers.end(), is_linked))
      return draft_.literal(call, flow_.use_at(slot), facts.first.value).value();
    const std::map<ops::Kind, ArgumentType> types = {{ops::Kind::kInt, ArgumentType::kInt},
                                                     {ops::Kind::kReal, ArgumentType::kReal},
                                                     {ops::Kind::kPoint, ArgumentType::kPoint},
                                                     {ops::Kind::kRect, ArgumentType::kRect},
                                                     {ops::Kind::kScalar, ArgumentType::kScalar}};
    const ops::Kind kind = param != nullptr            ? param->kind
                           : facts.numbers.size() == 1 ? ops::Kind::kReal
                                                       : ops::Kind::kScalar;
    const bool follows_size =
        (kind == ops::Kind::kPoint || kind == ops::Kind::kRect) && made_.scaling.follows(call.picture());
    if (has_free && types.count(kind) != 0)
      return Node::of(add_argument(name, {"", types.at(kind), slot, 0, false, follows_size}));
    Node list = Node::list();
    for (size_t i = 0; i < facts.numbers.size(); ++i) {
      const SlotFacts::Number& number = facts.numbers[i];
      list.items.push_back(is_linked(number) ? Node::of(spell_link(number.links.front()))
                           : number.varies ? Node::of(add_argument(name, {"", ArgumentType::kReal, slot, i}))
                                           : Node::of(facts.first.value.numbers[i]));
    }
    return list.items.size() == 1 ? list.items[0] : list;
  }

  std::string spell_link(const SlotFacts::Link& link) {
    has_history_ = has_history_ || with_history_.count(link.slot) != 0;
    const Names& fields = flow_.call_at(link.slot).op->fields;
    const std::string number =
        holders_.at(link.slot) + "." +
        (link.element < fields.size() ? fields[link.element] : std::to_string(link.element));
    return link.is_floored ? "floor(" + number + ")" : number;
  }

  Node spell(size_t slot) {
    const SlotFacts& facts = flow_[slot];
    if (facts.first.is_numbers()) return spell_numbers(slot);
    const size_t origin = flow_.origin_of(slot);
    const StageCall& call = flow_.call_at(slot);
    const bool is_fixed = !facts.first.is_array() ||
                          (flow_[origin].source == Source::kConstant && !facts.view_moves) ||
                          (call.takes_polygons(flow_.use_at(slot)) && !flow_.is_result(origin));
    if (is_fixed) {
      if (const auto literal = draft_.literal(call, flow_.use_at(slot), start_.slots[slot].value))
        return *literal;
    }
    has_history_ = has_history_ || with_history_.count(origin) != 0;
    return Node::of(part_of(holder_of(slot), slot));
  }

  /// A stage is about to overwrite the buffer that has this content. If that is still needed, a copy takes
  /// over.
  std::string give_up(size_t slot, size_t call) {
    const size_t origin = flow_.origin_of(slot);
    const std::string buffer = holder_of(slot);
    has_history_ = has_history_ || with_history_.count(origin) != 0;
    if (!is_needed_after(origin, call)) return buffer;
    holders_[origin] = draft_.unique(buffer + "_before");
    made_.lines.push_back({"The program still has these pixels elsewhere",
                           copy_stage(buffer, holders_[origin]), flow_.calls()[call].site});
    return buffer;
  }

  /// The buffer that a result goes to: a new one, unless the program depends on its being an old one.
  std::string target_of(size_t index, size_t result) {
    const StageCall& call = flow_.calls()[index];
    const size_t slot = flow_.slot_of(index, call.result_at(result));
    const size_t before = flow_.slot_of(index, call.before_at(result));
    if (flow_[before].first.is_there()) return give_up(before, index);
    const Value& after = call.uses[call.result_at(result)].value;
    if (after.is_view()) throw Inexpressible("it writes to a view whose parent it has not shown");
    // A state, or an operand in place, is overwritten as in the program if nothing needs its content any
    // more.
    const auto can_reuse = [&](size_t other) {
      const Value& value = flow_.call_at(other).uses[flow_.use_at(other)].value;
      return after.is_image() && !call.output_was_empty && value.form == after.form &&
             value.storage == after.storage && value.whole_size() == after.whole_size() &&
             value.type == after.type && !call.op->replaces_result &&
             !is_needed_after(flow_.origin_of(other), index) &&
             views_.count(holder_of(other)) + moving_views_.count(holder_of(other)) == 0;
    };
    for (const auto& [state, name] : states_) {
      if (flow_[state].from == slot && holders_.at(state) == name && can_reuse(state) &&
          written_.count(name) == 0)
        return name;
    }
    for (size_t use = 0; call.is_operand(use); ++use) {
      const size_t operand = flow_.slot_of(index, use);
      if (flow_[operand].first.is_array() && can_reuse(operand)) return holder_of(operand);
    }
    const std::string name = draft_.name_for_result(call, result);
    return call.op->reads_result ? draft_.add_scratch(name, call.uses[call.result_at(result)]) : name;
  }

  /// Whether the program gives the call an empty output in every frame. Under a mask, that clears the other
  /// pixels.
  bool makes_its_output(const StageCall& call) const {
    return call.output_was_empty && (trace_.series.frames > 1 || call.is_masked()) &&
           call.uses[call.result_at(0)].value.is_image() && !call.op->replaces_result &&
           !call.op->reads_result;
  }

  void add_stage(size_t index) {
    const StageCall& call = flow_.calls()[index];
    has_history_ = call.op->has_history;
    std::string patch;
    const auto results = [&] {
      Names names;
      for (size_t i = 0; i < call.results; ++i) {
        const size_t slot = flow_.slot_of(index, call.result_at(i));
        const std::string buffer = target_of(index, i);
        written_.insert(holders_[slot] = buffer);
        if (has_history_) with_history_.insert(slot);
        if (flow_[slot].view_moves) patch = add_patch(buffer, slot);
        names.push_back(patch.empty() ? part_of(buffer, slot) : patch);
        // After a write, the views that move must be made again.
        if (moving_views_.count(buffer) != 0) moving_views_[buffer].clear();
      }
      return names;
    };
    try {
      Node stage = draft_.stage_for(
          call, [&](size_t use) { return spell(flow_.slot_of(index, use)); }, results);
      if (makes_its_output(call) && stage.find("op")->text != "clone") stage.set("alloc", Node::of("fresh"));
      if (made_.uses_umat && !call.has_umat && call.has_mat) stage.set("run_on", Node::of("cpu"));
      made_.lines.push_back(
          {SourceLine(draft_.log.site(call.outer)).comment(), stage, call.site, index, has_history_});
    } catch (const Inexpressible& error) {
      throw LeftOut(call.site, error.what());
    }
    if (!patch.empty()) add_paste(patch, index);
  }

  /// No stage writes to a view that moves. It writes a patch, which is then pasted into the parent.
  std::string add_patch(const std::string& parent, size_t slot) {
    const StageCall& call = flow_.call_at(slot);
    std::string patch = draft_.unique(parent + "_patch");
    if (call.depends_on_old_output() || call.op->reads_result) {
      const Node copy = copy_stage(part_of(parent, slot), patch);
      made_.lines.push_back({"", copy, call.site});
    }
    return patch;
  }

  void add_paste(const std::string& patch, size_t index) {
    const StageCall& call = flow_.calls()[index];
    const size_t slot = flow_.slot_of(index, call.result_at(0));
    const std::string rect = rect_argument(slot);
    Node stage = stage_of("paste");
    stage.set("in", Node::of(patch));
    stage.set("corner", Node::of(Names{rect + ".x", rect + ".y"}));
    stage.set("out", Node::of(holders_.at(slot)));
    made_.lines.back().call.reset();  // The program's result is the whole parent.
    made_.lines.push_back({"", stage, call.site, index, has_history_, true});
  }

  /// Adds the copies that make each state hold what the program hands to the next frame.
  void carry_states() {
    struct Move {
      std::string from;
      std::string to;
      size_t site;
    };
    std::vector<Move> moves;
    for (const auto& [slot, name] : states_) {
      const std::string& from = holder_of(flow_[slot].from);
      if (from != name) moves.push_back({from, name, flow_.call_at(slot).site});
    }
    const auto hand_on = [&](const Move& move) {
      made_.lines.push_back({"The program hands this to the next frame, perhaps without a copy",
                             copy_stage(move.from, move.to), move.site});
    };
    for (const size_t slot : outputs_) {
      const auto overwrites = [&](const Move& move) { return move.to == holders_.at(slot); };
      if (std::none_of(moves.begin(), moves.end(), overwrites)) continue;
      const Move rescue{holders_.at(slot), draft_.unique(holders_.at(slot) + "_out"),
                        flow_.call_at(slot).site};
      made_.lines.push_back({"", copy_stage(rescue.from, holders_[slot] = rescue.to), rescue.site});
    }
    // A state is overwritten only once it has been handed on.
    while (!moves.empty()) {
      const auto free = std::find_if(moves.begin(), moves.end(), [&](const Move& move) {
        return std::none_of(moves.begin(), moves.end(),
                            [&](const Move& other) { return other.from == move.to; });
      });
      if (free != moves.end()) {
        hand_on(*free);
        moves.erase(free);
        continue;
      }
      const Move spare{moves[0].from, draft_.unique(moves[0].from + "_old"),
                       moves[0].site};  // They form a ring.
      hand_on(spare);
      for (Move& move : moves) move.from = move.from == spare.from ? spare.to : move.from;
    }
  }

  Draft draft_;
  SetUp set_up_;
  const SeriesTrace& trace_;
  const Flow& flow_;
  const Frame& start_;
  Recording& made_;
  std::map<size_t, std::string> holders_;  ///< By content: the buffer that has it.
  std::map<size_t, size_t> last_calls_;    ///< By content: the last call that reads it, or kAfterFrame.
  std::map<size_t, std::string> states_;   ///< By slot.
  std::vector<size_t> outputs_;
  std::map<std::string, std::map<std::string, std::string>> views_;  ///< By buffer, and then by rect.
  std::map<std::string, std::map<std::string, std::string>> moving_views_;
  std::set<std::string> written_;
  std::set<size_t> with_history_;
  bool has_history_ = false;  ///< Of the stage that is being added.
};

}  // namespace

size_t Recording::stages() const {
  return once.size() +
         std::count_if(lines.begin(), lines.end(), [](const Line& line) { return !line.stage.is_null(); });
}

bool Recording::has_memory() const {
  return std::any_of(inputs.begin(), inputs.end(),
                     [](const Input& input) { return input.role == Role::kState; }) ||
         std::any_of(lines.begin(), lines.end(), std::mem_fn(&Line::has_history));
}

bool can_start_at(const SeriesTrace& trace, const Frame& frame) {
  for (size_t slot = 0; slot < frame.slots.size(); ++slot) {
    const Source source = (*trace.flow)[slot].source;
    const Use& use = frame.slots[slot];
    if (source == Source::kInput && !use.is_there()) return false;
    const bool is_given = source != Source::kNone && source != Source::kEarlier;
    if (is_given && use.is_there() && !use.value.is_kept()) return false;
  }
  return true;
}

Recording make_recording(const Log& log, const SeriesTrace& trace, const Frame& start) {
  return Recorder(log, trace, start).finish();
}

}  // namespace tapibench::watch
