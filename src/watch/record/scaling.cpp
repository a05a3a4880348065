#include "watch/record/scaling.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "watch/record/literals.hpp"

namespace tapibench::watch {

namespace {

bool is_given_its_size(const StageCall& call) {
  for (size_t i = 0; i < call.op->params.size(); ++i) {
    const std::vector<double>& size = call.uses[call.param_at(i)].value.numbers;
    if (sets_output_size(*call.op, call.op->params[i]) && !size.empty() && size[0] > 0) return true;
  }
  return call.op->name == "getRectSubPix";
}

/// Whether a result of another size than its operand's is a multiple of that.
bool keeps_proportions(const ops::Op& op) {
  return contains({"resize", "pyrDown", "pyrUp", "buildPyramid", "cvtColor", "cvtColorTwoPlane", "repeat"},
                  op.name);
}

}  // namespace

bool sets_output_size(const ops::Op& op, const ops::Param& param) {
  // A network takes one size, whatever the camera's is.
  return param.kind == ops::Kind::kSize && op.yields != ops::Yields::kBlob &&
         contains({"dsize", "size", "dstsize"}, param.name);
}

Scaling::Scaling(const SeriesTrace& trace, const Frame& start, cv::Size frame) : frame_(frame) {
  const Flow& flow = *trace.flow;
  const auto use_in = [&](size_t slot) -> const Use& { return flow.call_at(slot).uses[flow.use_at(slot)]; };
  // What is learnt of one image spreads to others, in either direction, until no more are reached.
  size_t reached = 0;
  do {
    reached = growths_.size();
    for (const StageCall& call : flow.calls()) spread(call);
    for (const StageCall& call : trace.primers) spread(call);
    for (const auto& maker : trace.makers) spread(maker.second);
    for (size_t slot = 0; slot < flow.slot_count(); ++slot) {
      equate(use_in(slot), start.slots[slot]);
      if (flow[slot].source == SlotFacts::Source::kState) equate(use_in(slot), use_in(flow[slot].from));
    }
  } while (growths_.size() > reached);
}

Growth Scaling::growth_of(const Use& image) const {
  if (!image.is_there() || !image.value.is_image()) return Growth::kFixed;
  if (image.value.whole_size() == frame_) return Growth::kProportional;
  const auto known = growths_.find(image.identity);
  return known != growths_.end() ? known->second : Growth::kFixed;
}

void Scaling::equate(const Use& a, const Use& b) {
  const Growth growth = std::max(growth_of(a), growth_of(b));
  if (growth == Growth::kFixed || !a.value.is_picture() || !b.value.is_picture()) return;
  growths_.emplace(a.identity, growth);
  growths_.emplace(b.identity, growth);
  if (roundings_.count(a.identity) != 0) roundings_.emplace(b.identity, roundings_.at(a.identity));
  if (roundings_.count(b.identity) != 0) roundings_.emplace(a.identity, roundings_.at(b.identity));
}

void Scaling::spread(const StageCall& call) {
  const Use& source = call.picture();
  const bool is_given = is_given_its_size(call);
  for (size_t index = 0; index < call.uses.size(); ++index) {
    const Use& use = call.uses[index];
    const bool is_output = index >= call.before_at(0);
    if (!use.is_there() || !use.value.is_picture() || (is_output && is_given)) continue;
    if (use.value.rect().size() == source.value.rect().size()) {
      equate(use, source);  // So a canvas also grows with what is copied into a view of it.
    } else if (is_output && growth_of(source) != Growth::kFixed) {
      growths_.emplace(use.identity, keeps_proportions(*call.op) ? growth_of(source) : Growth::kOther);
      roundings_.emplace(use.identity, call.op->name == "resize" ? "round" : "ceil");
    }
  }
  for (size_t result = 0; result < call.results; ++result) {
    if (call.uses[call.before_at(result)].is_there())
      equate(call.uses[call.before_at(result)], call.uses[call.result_at(result)]);
  }
}

spec::Node Scaling::spell(const Use& image, cv::Size size) const {
  if (size == frame_) return spec::Node::of("$size");
  const char* const rounding =
      roundings_.count(image.identity) != 0 ? roundings_.at(image.identity) : "floor";
  const auto side = [&](int own, int of_frame, const char* name) {
    return own == of_frame ? name : fmt::format("{}({}*{}/{})", rounding, own, name, of_frame);
  };
  return spec::Node::of(
      Names{side(size.width, frame_.width, "$size.w"), side(size.height, frame_.height, "$size.h")});
}

spec::Node Scaling::places(bool can_scale) const {
  spec::Node node = spec::Node::map();
  node.set("from", size_node(frame_));
  node.set("to", spec::Node::of("$size"));
  if (!can_scale) node.set("scale", spec::Node::boolean(false));
  return node;
}

}  // namespace tapibench::watch
