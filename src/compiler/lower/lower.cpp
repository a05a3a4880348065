#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <set>

#include "compiler/compiler.hpp"
#include "compiler/lower/probing.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::compiler {

// Follows OpenCV's buffers through the stages, and gives each write a new func.

namespace {

const Rules& all_rules() {
  static const Rules rules = [] {
    Rules all;
    for (const auto family : {pointwise_rules, colour_rules, geometry_rules, warp_rules, resize_rules,
                              filter_rules, rank_rules, canny_rules, reduction_rules, histogram_rules})
      all.merge(family());
    return all;
  }();
  return rules;
}

void cover_shape(cv::Size size, int type) {
  cover(!size.empty(), "an image whose size depends on the pixels");
  cover((size.width + 64.0) * size.height * CV_ELEM_SIZE(type) < INT_MAX, "an image of 2 GB or more");
  const int depth = CV_MAT_DEPTH(type);
  if ((depth != CV_8U && depth != CV_16U && depth != CV_16S && depth != CV_32F) || CV_MAT_CN(type) > 4)
    throw Uncovered{"the type " + ops::type_name(type)};
}

class Lowerer {
 public:
  Lowerer(const spec::Case& pipeline, const Shapes& shapes)
      : case_(pipeline), shapes_(shapes), places_(pipeline.buffers.size()) {
    ir_.pipeline = &pipeline;
    Builder builder(ir_, -1);
    for (size_t i = 0; i < pipeline.inputs.size(); ++i) {
      const Shape& shape = shapes.inputs[i];
      allocate(static_cast<int>(i), builder.declare(pipeline.inputs[i].name, Func::Kind::kGiven,
                                                    {shape.cols, shape.rows}, shape.type));
      const spec::Input& input = pipeline.inputs[i];
      ir_.funcs[i].holds = pipeline.buffers[i].holds;
      if (input.source == spec::Input::Source::kValues && !input.state && !input.argument)
        cv::Mat(input.numbers)
            .reshape(CV_MAT_CN(shape.type), shape.rows)
            .convertTo(constants_[static_cast<int>(i)], CV_MAT_DEPTH(shape.type));
    }
  }

  Ir run(const std::vector<int>& calls, bool own_outputs) {
    std::map<int, int> states;
    for (int stage = 0; stage < static_cast<int>(case_.stages.size()); ++stage) {
      if (stage == static_cast<int>(case_.first_timed_stage())) states = open_states();
      if (own_outputs) add_earlier_outputs(stage);
      add_stage(stage, std::count(calls.begin(), calls.end(), stage) > 0);
    }
    for (const auto& [buffer, func] : states) {
      if (value_of(buffer).func != func) ir_.states.emplace_back(func, value_of(buffer).func);
    }
    add_outputs(own_outputs);
    return std::move(ir_);
  }

 private:
  /// A buffer is a rectangle of an allocation, which its views share.
  struct Place {
    int allocation = -1;
    cv::Rect rect;
  };

  Image value_of(int buffer) const {
    const Place& place = places_[buffer];
    return place.allocation < 0 ? Image{} : Image{allocations_[place.allocation].func, place.rect};
  }

  void allocate(int buffer, const Image& image) {
    places_[buffer] = {static_cast<int>(allocations_.size()), image.rect};
    allocations_.push_back({image.func, {buffer}});
  }

  /// What a result overwrites. OpenCV keeps a buffer that has the right size and type, and else makes
  /// another.
  std::optional<Image> destination(int buffer, const Shape& shape) const {
    const Image old = value_of(buffer);
    if (old.func < 0 || is_on_host(ir_[old.func].holds) || shape.cols == 0) return std::nullopt;
    return Shape{old.rect.width, old.rect.height, ir_[old.func].type} == shape ? std::optional(old)
                                                                               : std::nullopt;
  }

  void write(int buffer, const Image& image, bool overwrites, LoweredStage& stage) {
    if (!overwrites) allocate(buffer, image);
    const int index = places_[buffer].allocation;
    allocations_[index].func = image.func;
    ir_.funcs[image.func].name = case_.buffers[ir_.is_view(image) ? case_.buffers[buffer].root : buffer].name;
    for (const int sharer : allocations_[index].buffers) {
      if (places_[sharer].allocation == index) stage.bindings[sharer] = value_of(sharer);
    }
    constants_.erase(case_.buffers[buffer].root);
  }

  /// From the second iteration on, a state holds whatever the last one left, and not what the set-up did.
  std::map<int, int> open_states() {
    std::map<int, int> states;
    for (int buffer = 0; buffer < static_cast<int>(case_.inputs.size()); ++buffer) {
      if (!case_.inputs[buffer].state) continue;
      Func& func = ir_.funcs[states[buffer] = value_of(buffer).func];
      func.ranges.assign(func.channels(), range_of_depth(func.depth()));
    }
    return states;
  }

  /// Under a mask, a stage keeps some of its destination. If that is an output which nothing has written yet,
  /// it is the caller's own image, unless the pipeline says that the stage always gets a new one.
  void add_earlier_outputs(int index) {
    const spec::Stage& stage = case_.stages[index];
    if (!stage.reads_results || stage.once || contains(stage.fresh_on, lanes::kMat)) return;
    for (size_t i = 0; i < stage.results.size(); ++i) {
      const int buffer = stage.results[i];
      const Shape& shape = shapes_.results[index][i];
      const auto output = std::find(case_.outputs.begin(), case_.outputs.end(), buffer);
      if (output == case_.outputs.end() || value_of(buffer).func >= 0 || shape.cols == 0 ||
          is_on_host(case_.buffers[buffer].holds))
        continue;
      Builder builder(ir_, index);
      const Image earlier = builder.declare(case_.buffers[buffer].name, Func::Kind::kGiven,
                                            {shape.cols, shape.rows}, shape.type);
      builder.edit(earlier).table = cv::Mat::zeros(earlier.size(), shape.type);
      allocate(buffer, earlier);
      ir_.earlier_outputs[static_cast<int>(output - case_.outputs.begin())] = earlier.func;
    }
  }

  void add_stage(int index, bool as_call) {
    const spec::Stage& stage = case_.stages[index];
    LoweredStage& lowered = ir_.stages.emplace_back();
    const int first_func = ir_.size();
    if (stage.op->yields == ops::Yields::kView && !stage.moves_view() &&
        !value_of(stage.operands[0].buffer).rect.empty())
      return add_view(stage, lowered);
    try {
      cover(!as_call, "a kernel that this device would not take");
      generate(index, lowered);
    } catch (const Uncovered& uncovered) {
      ir_.funcs.resize(first_func);
      lowered.facts.uncovered = uncovered.what;
      add_call(index, lowered);
    }
  }

  void add_view(const spec::Stage& stage, LoweredStage& lowered) {
    const ops::Call call(*stage.op, stage.values);
    const int view = stage.results[0];
    const Place& parent = places_[stage.operands[0].buffer];
    places_[view] = {parent.allocation,
                     cv::Rect(call.point("rect") + parent.rect.tl(), call.size("rect", 2))};
    allocations_[parent.allocation].buffers.push_back(view);
    lowered.bindings[view] = value_of(view);
    lowered.facts.exact = true;
  }

  void gather_operands(StageBuilder& builder) const {
    const spec::Stage& stage = builder.declared;
    const int mask = stage.op->find("mask");
    std::vector<ops::Value> images = stage.operands;
    if (mask >= 0) images.push_back(stage.values[mask]);
    for (const ops::Value& value : images) {
      if (value.buffer < 0) continue;
      const Image image = builder.buffers[value.buffer] = value_of(value.buffer);
      cover(case_.buffers[value.buffer].holds == spec::Buffer::Holds::kImage && image.func >= 0,
            "an operand that an earlier stage computes on the host");
      cover_shape(image.size(), ir_[image.func].type);
    }
    for (const int buffer : stage.reads()) {
      if (constants_.count(buffer) != 0) builder.constants[buffer] = constants_.at(buffer);
    }
  }

  void generate(int index, LoweredStage& lowered) {
    const spec::Stage& stage = case_.stages[index];
    for (const int buffer : stage.reads()) {
      cover(!case_.buffers[buffer].is_argument, "a value that an argument gives");
      cover(moving_views_.count(buffer) == 0, "a view that an argument moves");
    }
    if (!has_rule(stage.op->name)) throw Uncovered{"the op " + stage.op->name};
    const Rule& rule = all_rules().at(stage.op->name);
    cover(!stage.has_formulas(), "a parameter that an earlier stage computes");
    StageBuilder builder(ir_, index, stage, shapes_.results[index]);
    const bool images = case_.buffers[stage.results[0]].holds == spec::Buffer::Holds::kImage;
    if (images) cover_shape(builder.size(), builder.shapes[0].type);
    gather_operands(builder);
    builder.destination = destination(stage.results[0], builder.shapes[0]);
    // The first variant shows whether the rule takes this stage at all, and how many variants it has.
    const int first_func = ir_.size();
    rule.lower(builder);
    cover(stage.spare_results || builder.results.size() == stage.results.size(), "its second output");
    Fit fit = fit_to_opencv(rule, builder);
    if (fit.variant != builder.variant) {
      ir_.funcs.resize(first_func);
      builder.results.clear();
      builder.exact.reset();
      builder.variant = fit.variant;
      rule.lower(builder);
    }
    if (const auto mask = stage.reads_results ? builder.mask() : std::nullopt) apply_mask(builder, *mask);

    lowered.facts = builder.facts();
    lowered.facts.probes = std::move(fit.probes);
    for (size_t i = 0; i < builder.results.size(); ++i) {
      const auto old = destination(stage.results[i], builder.shapes[i]);
      const Image& result = builder.results[i];
      write(stage.results[i], old && ir_.is_view(*old) ? builder.paste(*old, result) : result,
            old.has_value(), lowered);
    }
  }

  /// Outside the mask, a result keeps its old content, or is 0 if it is new.
  static void apply_mask(StageBuilder& builder, const Image& mask) {
    const Image computed = builder.results.back();
    builder.results.clear();
    builder.give_each([&](const Expr& x, const Expr& y, int channel) {
      const Expr old = builder.destination ? builder.at(*builder.destination, x, y, channel)
                                           : saturate(0, builder.result_depth());
      return select(equal(builder.at(mask, x, y, channel % builder.channels(mask)), 0), old,
                    builder.at(computed, x, y, channel));
    });
  }

  void add_call(int index, LoweredStage& lowered) {
    const spec::Stage& stage = case_.stages[index];
    Builder builder(ir_, index);
    std::vector<int> inputs;
    std::vector<int> reads = stage.reads();
    for (size_t i = 0; i < stage.values.size(); ++i) {
      const int buffer = stage.values[i].buffer;
      if (stage.op->params[i].is_on_device() || constants_.count(buffer) == 0) continue;
      lowered.constants[buffer] = constants_.at(buffer);
      reads.erase(std::find(reads.begin(), reads.end(), buffer));
    }
    for (const int buffer : reads) {
      if (value_of(buffer).func >= 0) inputs.push_back((lowered.reads[buffer] = value_of(buffer)).func);
    }
    const int call = builder.declare(stage.name, Func::Kind::kCall, {}, 0, inputs).func;
    for (size_t i = 0; i < stage.results.size(); ++i) {
      const int buffer = stage.results[i];
      // A view that moves is a header on its parent's image, and has no storage to be given a shape.
      if (stage.op->yields == ops::Yields::kView &&
          (stage.moves_view() || moving_views_.count(stage.operands[0].buffer) != 0))
        moving_views_.insert(buffer);
      const Shape& seen = shapes_.results[index][i];
      const Shape shape = moving_views_.count(buffer) != 0 ? Shape{0, 0, seen.type} : seen;
      const auto old = destination(buffer, shape);
      const bool in_view = old && ir_.is_view(*old);
      Image result = builder.declare("", Func::Kind::kGiven,
                                     in_view ? ir_[old->func].size : cv::Size(shape.cols, shape.rows),
                                     shape.type, {call});
      builder.edit(result).holds = case_.buffers[buffer].holds;
      if (in_view) result.rect = old->rect;
      const int kept = old || shape.cols == 0 ? value_of(buffer).func : -1;
      if (in_view || (stage.reads_results && !is_on_host(case_.buffers[buffer].holds)))
        lowered.keeps[result.func] = kept;
      if (in_view) ir_.funcs[call].inputs.push_back(kept);
      lowered.results.push_back(result);
      write(buffer, result, old.has_value(), lowered);
    }
  }

  void add_outputs(bool own_outputs) {
    Builder builder(ir_, static_cast<int>(case_.stages.size()) - 1);
    std::set<int> taken;
    for (const auto& state : ir_.states) taken.insert(state.second);
    for (const int buffer : case_.outputs) {
      Image image = value_of(buffer);
      if (own_outputs && image.func >= 0 && !image.rect.empty() && !is_on_host(ir_[image.func].holds)) {
        const bool is_fresh = ir_[image.func].stage >= static_cast<int>(case_.first_timed_stage());
        if ((!is_fresh || ir_.is_view(image) || !taken.insert(image.func).second) && can_copy(image)) {
          const Image shared = image;
          image = builder.define(case_.buffers[buffer].name, shared.size(), builder.depth(shared),
                                 [&](const Expr& x, const Expr& y) { return builder.at(shared, x, y); });
        }
      }
      ir_.outputs.push_back(image);
    }
  }

  bool can_copy(const Image& image) const {
    try {
      cover_shape(ir_[image.func].size, ir_[image.func].type);
      return true;
    } catch (const Uncovered&) {
      return false;
    }
  }

  struct Allocation {
    int func;
    std::vector<int> buffers;  ///< All that have ever been in it.
  };

  const spec::Case& case_;
  const Shapes& shapes_;
  Ir ir_;
  std::vector<Place> places_;
  std::vector<Allocation> allocations_;
  std::map<int, cv::Mat> constants_;
  std::set<int> moving_views_;
};

}  // namespace

bool has_rule(const std::string& op) { return all_rules().count(op) != 0; }

Ir lower(const spec::Case& pipeline, const Shapes& shapes, const std::vector<int>& calls, bool own_outputs) {
  return Lowerer(pipeline, shapes).run(calls, own_outputs);
}

}  // namespace tapibench::compiler
