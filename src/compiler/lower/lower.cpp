// Gives each of the graph's values a func: by its call's rule, or as the result of OpenCV's own call.
#include "compiler/lower/lower.hpp"

#include <numeric>

#include "compiler/graph/walk.hpp"
#include "compiler/lower/order.hpp"
#include "compiler/lower/probing.hpp"

namespace tapibench::compiler {

namespace {

using Sharing = runtime::Transfer::Way;

template <class Visit>
void for_each_number(Call& call, const Visit& visit) {
  for (std::vector<Argument>* arguments : {&call.operands, &call.parameters}) {
    for (Argument& argument : *arguments)
      std::for_each(argument.numbers.begin(), argument.numbers.end(), visit);
  }
}

/// Outside the mask, a result keeps its old content, or is 0 if it is new.
void apply_mask(CallBuilder& builder, const Image& mask) {
  const Image computed = builder.results.back();
  builder.results.clear();
  builder.give_each([&](const Expr& x, const Expr& y, int channel) {
    const Expr old = builder.destination() ? builder.at(*builder.destination(), x, y, channel)
                                           : saturate(0, builder.result_depth());
    return select(equal(builder.at(mask, x, y, channel % builder.channels(mask)), 0), old,
                  builder.at(computed, x, y, channel));
  });
}

class Lowerer {
 public:
  Lowerer(const Graph& graph, const Options& options) : graph_(graph), options_(options) {
    ir_.graph = &graph;
    ir_.reference = graph.reference;
    ir_.pool = graph.pool;
    ir_.func_of_value.assign(graph.values.size(), -1);
    ir_.func_of_source = ir_.func_of_value;
    ir_.setup_calls = static_cast<int>(std::count_if(graph.calls.begin(), graph.calls.end(),
                                                     [](const Call& call) { return call.is_setup; }));
  }

  Ir run() {
    for (const int input : graph_.inputs) add_input(input);
    std::vector<int> order(graph_.calls.size());
    std::iota(order.begin(), order.end(), 0);
    if (options_.fuses) order = order_for_fusion(graph_, options_.calls);
    for (const int index : order) {
      if (static_cast<int>(ir_.calls.size()) == ir_.setup_calls) end_setup();
      add_call(index);
    }
    for (size_t i = 0; i < graph_.states.size(); ++i) close_state(graph_.states[i], ir_.states[i]);
    add_outputs();
    return std::move(ir_);
  }

 private:
  /// How far the IR had come, so that a rule's attempt can be taken back.
  struct Mark {
    size_t funcs;
    size_t sources;
    std::map<int, int> for_kernels;
  };
  Mark mark() const { return {ir_.funcs.size(), ir_.func_of_source.size(), for_kernels_}; }
  void go_back_to(const Mark& earlier) {
    ir_.funcs.resize(earlier.funcs);
    ir_.func_of_source.resize(earlier.sources);
    for_kernels_ = earlier.for_kernels;
  }

  int place() const { return static_cast<int>(ir_.calls.size()) - 1; }
  Builder builder() { return {ir_, place()}; }
  Image image_of(const View& view) const {
    return {view.value < 0 ? -1 : ir_.func_of_value[view.value], view.box};
  }

  void bind(int value, int func) {
    ir_.func_of_value[value] = ir_.func_of_source[value] = func;
    ir_.funcs[func].name = graph_.values[value].name;
  }

  int declare(int id, std::vector<int> inputs = {}) {
    const Value& value = graph_.values[id];
    const int func =
        builder().declare("", Func::Kind::kGiven, value.shape.size, value.shape.type, inputs).func;
    ir_.funcs[func].holds = value.shape.holds;
    ir_.funcs[func].is_measured = value.is_measured;
    bind(id, func);
    return func;
  }

  void add_input(int value) {
    const int func = declare(value);
    const Value::Parent parent = graph_.values[value].parent;
    if (parent != Value::Parent::kNo) ir_.parents[func] = {parent == Value::Parent::kAlways};
  }

  // Where a width is not known in advance, kernels need rows that are padded, and OpenCV rows that are not.

  Image shared(const Image& source, const Shape& shape, Sharing way, bool is_for_calls) {
    const Image image =
        builder().declare(ir_[source.func].name, Func::Kind::kShared, shape.size, shape.type, {source.func});
    Func& func = ir_.funcs[image.func];
    func.source = source;
    func.sharing = way;
    func.is_for_calls = is_for_calls;
    return image;
  }
  Image shared(const Image& source, Sharing way, bool is_for_calls) {
    return shared(source, {source.size(), ir_[source.func].type}, way, is_for_calls);
  }
  bool needs_padded_copy(int func) const {
    return ir_[func].is_for_calls && !ir_[func].size.width.is_constant();
  }

  Image for_kernels(const View& view) {
    const int func = image_of(view).func;
    cover(func >= 0, "an operand that nothing has made");
    if (!needs_padded_copy(func)) return {func, view.box};
    if (for_kernels_.count(func) == 0)
      for_kernels_[func] = shared(ir_.whole(func), Sharing::kShare, false).func;
    return {for_kernels_[func], view.box};
  }

  Image for_opencv(const Call::Input& input) {
    const Image image = image_of(input.view);
    if (image.func < 0) return image;
    if (input.is_isolated && !ir_.is_whole(image)) return shared(image, Sharing::kShare, true);
    builder().read_beyond(image, runtime::kLargestSide);
    if (ir_[image.func].is_for_calls || ir_[image.func].size.width.is_constant()) return image;
    return {shared(ir_.whole(image.func), Sharing::kShare, true).func, image.box};
  }

  /// What a result starts from. One that a caller brings may have any shape, and counts as zeros unless it
  /// fits.
  Image earlier_content(const Call::Result& result) {
    const Image earlier = image_of(result.earlier);
    const Value& value = graph_.values[result.view.value];
    const bool is_callers = earlier.func >= 0 && ir_[earlier.func].is_open();
    if (!is_callers || value.shape.is_open() || value.is_measured) return earlier;
    return shared(earlier, value.shape, Sharing::kShareOrZeros, false);
  }

  void add_call(int index) {
    const Call& call = graph_.calls[index];
    ir_.calls.push_back({index, {}, call.requirements});
    if (call.only_makes_view()) {
      ir_.calls.back().facts.exact = true;
      ir_.calls.back().results = {image_of(call.results[0].view)};
      return;
    }
    const Mark start = mark();
    try {
      if (!call.why_no_rule.empty()) throw Uncovered{call.why_no_rule};
      cover(std::count(options_.calls.begin(), options_.calls.end(), index) == 0,
            "a kernel that this device would not take");
      if (generate(with_numbers_on_device(call))) return;
      go_back_to(start);
      generate(call);
    } catch (const Uncovered& uncovered) {
      go_back_to(start);
      ir_.calls.back().facts.uncovered = uncovered.what;
      leave_to_opencv(call);
    }
  }

  /// The same call, reading what earlier reductions have left on the device in the place of the host's
  /// copies.
  Call with_numbers_on_device(Call call) {
    const auto on_device = [&](const Expr& value) -> std::optional<Expr> {
      if (!value.has(Opcode::kNumber)) return std::nullopt;
      const Number number = value.node().as<Number>();
      const auto found = numbers_on_device_.find({number.source, number.element});
      return found == numbers_on_device_.end() ? value : found->second;
    };
    Copier copy(*ir_.pool, on_device, true);
    for_each_number(call, [&](Expr& number) { number = copy(number); });
    return call;
  }

  CallBuilder lowered_by_rule(const Call& call, size_t variant) {
    std::vector<Shape> shapes;
    for (const Call::Result& result : call.results) shapes.push_back(result.view.shape_in(graph_.values));
    const Rule& rule = rule_for(call.op->name);
    if (shapes[0].holds == ops::Holds::kImage && !rule.checks_own_result)
      cover_shape(shapes[0], rule.takes_words);
    CallBuilder builder(ir_, place(), options_.has_doubles, call, shapes,
                        [this](const View& view) { return for_kernels(view); });
    for (size_t i = 0; i < call.results.size(); ++i) {
      const Call::Result& result = call.results[i];
      if (result.earlier.value < 0) continue;
      const bool is_callers = graph_.values[result.earlier.value].shape.is_open();
      builder.overwritten[i] = is_callers ? earlier_content(result) : for_kernels(result.earlier);
    }
    Call numbers = call;
    for_each_number(numbers,
                    [&](const Expr& number) { builder.has_varying_numbers |= !number.is_constant(); });
    builder.prefers_exact = options_.prefers_exact && builder.has_doubles();
    builder.traits = options_.traits;
    builder.variant = variant;
    rule.lower(builder);
    cover(call.has_spare_results || builder.results.size() == call.results.size(), "its second output");
    return builder;
  }

  /// Returns false if the kernels would need doubles that the device lacks.
  bool generate(const Call& call) {
    // The first variant shows whether the rule takes this call at all, and how many variants it has.
    const Mark start = mark();
    std::optional<CallBuilder> builder(lowered_by_rule(call, 0));
    Fit fit = fit_to_opencv(rule_for(call.op->name), *builder);
    if (fit.variant != 0) {
      go_back_to(start);
      builder.emplace(lowered_by_rule(call, fit.variant));
    }
    if (builder->uses_doubles() && !options_.has_doubles) return false;
    if (const auto mask = call.keeps_earlier ? builder->mask() : std::nullopt) apply_mask(*builder, *mask);
    LoweredCall& lowered = ir_.calls.back();
    lowered.facts = builder->facts();
    lowered.facts.probes = std::move(fit.probes);
    if (!options_.traits.has_fma && !lowered.facts.exact) builder->split_fmas();
    for (size_t i = 0; i < builder->results.size(); ++i) {
      const Call::Result& result = call.results[i];
      const Image& made = builder->results[i];
      lowered.results.push_back(
          graph_.is_whole(result.view) ? made : builder->paste(for_kernels(result.earlier), made));
      bind(result.view.value, lowered.results.back().func);
    }
    offer_numbers(call, *builder);
    return true;
  }

  /// Later calls may take a reduction's numbers on the device, unless the host waits for them anyway.
  void offer_numbers(const Call& call, const CallBuilder& builder) {
    if (!options_.fuses || call.is_setup) return;
    for (const auto& [which, number] : builder.numbers_on_device) {
      const int value = call.results[which.first].view.value;
      const auto is_it = [&](const View& output) { return output.value == value; };
      if (std::none_of(graph_.outputs.begin(), graph_.outputs.end(), is_it))
        numbers_on_device_[{value, which.second}] = number;
    }
  }

  void leave_to_opencv(const Call& call) {
    LoweredCall& lowered = ir_.calls.back();
    std::vector<int> inputs;
    for (const Call::Input& input : call.inputs)
      inputs.push_back(lowered.reads.emplace_back(for_opencv(input)).func);
    for (int i = 0; i < static_cast<int>(call.results.size()); ++i) {
      const Call::Result& result = call.results[i];
      const bool is_on_device = !is_on_host(graph_.values[result.view.value].shape.holds);
      if (!graph_.is_whole(result.view)) {
        lowered.starts[i] = ir_.whole(image_of(result.earlier).func);
      } else if (call.keeps_earlier && is_on_device) {
        lowered.starts[i] = earlier_content(result);
      }
    }
    for (const auto& start : lowered.starts) inputs.push_back(start.second.func);
    inputs.erase(std::remove(inputs.begin(), inputs.end(), -1), inputs.end());
    const int made_by = builder().declare(call.name, Func::Kind::kCall, {}, 0, inputs).func;
    for (const Call::Result& result : call.results) {
      lowered.results.push_back({declare(result.view.value, {made_by}), result.view.box});
      ir_.funcs.back().is_for_calls = true;
    }
    // Each of these may have a size or a place that follows from numbers.
    for (const auto* images : {&lowered.reads, &lowered.results}) {
      for (const Image& image : *images) {
        for (const int func : ir_.number_funcs(image.box.numbers())) {
          if (func < made_by) ir_.funcs[made_by].inputs.push_back(func);
        }
      }
    }
  }

  /// A state's two funcs swap their storage after each frame, so both must have one layout.
  int for_state(int value) {
    const int func = ir_.func_of_value[value];
    return needs_padded_copy(func) ? shared(ir_.whole(func), Sharing::kCopy, false).func : func;
  }

  void end_setup() {
    for_kernels_.clear();  // What they share may be gone after the first frame.
    for (const Graph::State& state : graph_.states) {
      const int before = ir_.func_of_value[state.before] = for_state(state.before);
      ir_.states.push_back({state.before, before});
      // From the second frame on, it holds whatever the last one left, and not what the set-up did.
      Func& func = ir_.funcs[before];
      func.ranges.assign(func.channels(), range_of_depth(func.depth()));
    }
  }

  void close_state(const Graph::State& state, Ir::State& lowered) {
    lowered.after = for_state(state.after);
    const Expr keeps_size = equal(ir_[lowered.before].size, ir_[lowered.after].size);
    if (keeps_size.is_constant()) return;
    ir_.calls.back().requirements.push_back(
        {keeps_size, "the state '" + graph_.values[state.before].name + "' would change its size"});
  }

  /// In a fused program each output image is all of a func that each frame makes, and no other output's or
  /// state's. A caller's image can then take its place.
  void add_outputs() {
    std::set<int> taken;
    for (const Ir::State& state : ir_.states) taken.insert(state.after);
    for (const View& view : graph_.outputs) {
      Image image = image_of(view);
      const bool needs_copy =
          options_.fuses && image.func >= 0 && can_copy(view) &&
          (ir_.is_in_setup(image.func) || !ir_.is_whole(image) || !taken.insert(image.func).second);
      if (needs_copy) {
        Builder copier = builder();
        const Image source = for_kernels(view);
        image = copier.define(graph_.values[view.value].name, source.size(), copier.depth(source),
                              [&](const Expr& x, const Expr& y) { return copier.at(source, x, y); });
      }
      ir_.outputs.push_back(image);
    }
  }

  bool can_copy(const View& view) const {
    try {
      cover_shape(graph_.values[view.value].shape, true);
      return true;
    } catch (const Uncovered&) {
      return false;
    }
  }

  const Graph& graph_;
  const Options& options_;
  Ir ir_;
  std::map<int, int> for_kernels_;  ///< By a func that kernels cannot address: one that they can.
  std::map<std::pair<int, int>, Expr> numbers_on_device_;  ///< By value and element.
};

}  // namespace

Ir lower(const Graph& graph, const Options& options) { return Lowerer(graph, options).run(); }

}  // namespace tapibench::compiler
