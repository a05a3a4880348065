#include "harness/tune/remedies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::tune {
namespace {

using spec::Node;

struct Proposals {
  const Draft& draft;
  const spec::Case& pipeline;
  const result::Lane& mat;
  const result::Lane& umat;
  Goal goal;
  std::vector<Remedy> remedies;

  /// The timed stages that are still meant for the device.
  std::vector<const spec::Stage*> stages() const {
    std::vector<const spec::Stage*> timed;
    for (const spec::Stage& stage : pipeline.stages) {
      if (!stage.once && !stage.on_cpu) timed.push_back(&stage);
    }
    return timed;
  }
};

auto setting(Names stages, const char* key, const std::string& value) {
  return [stages = std::move(stages), key, value](Node& root) {
    for (const std::string& stage : stages)
      root.find("stages")->items[position_of(root, stage)].set(key, Node::of(value));
  };
}

auto placing(const char* key, const std::string& value) {
  return [key, value](Node& root) {
    root.set(key, Node::of(value));
    for (Node& input : root.find("inputs")->items) input.erase(key);
  };
}

void isolate_borders(Proposals& p) {
  for (const spec::Stage* stage : p.stages()) {
    const int source = stage->operands[0].buffer;
    const Node& resolved =
        p.pipeline.resolved.find("stages")->items[position_of(p.pipeline.resolved, stage->name)];
    const Node* border = resolved.find("borderType");
    if (border == nullptr || border->text.find("ISOLATED") != std::string::npos ||
        p.pipeline.buffers[source].root != source)
      continue;
    const result::Stage& seen = *p.umat.stage(stage->name);
    if (!seen.hides_transfer() && seen.ran_on != result::RanOn::kUnknown) continue;
    p.remedies.push_back(
        {"Isolate the border of " + stage->name,
         fmt::format("cv::{}(..., cv::{} | cv::BORDER_ISOLATED);", stage->op->name, border->text),
         setting({stage->name}, "borderType", border->text + "|BORDER_ISOLATED")});
  }
}

void take_nearby_calls(Proposals& p) {
  for (const spec::Stage* stage : p.stages()) {
    for (const result::NearbyCall& call :
         p.umat.stage(stage->name)->nearby.value_or(result::Nearby{}).on_device) {
      if (!call.same_output || call.parameter == result::kInputType || call.parameter == result::kInputSize)
        continue;
      const std::string value = plain_text(call.value);
      p.remedies.push_back({fmt::format("Give {} a {} of {}", stage->name, call.parameter, value),
                            fmt::format("cv::{}(..., /*{}=*/{});", stage->op->name, call.parameter, value),
                            [name = stage->name, key = call.parameter, value](Node& root) {
                              root.find("stages")->items[position_of(root, name)].set(
                                  key, spec::parse_yaml(value, key));
                            }});
    }
  }
}

void rewrite_fallbacks(Proposals& p) {
  for (Remedy& remedy : rewrites_for(p.draft)) p.remedies.push_back(std::move(remedy));
}

void mean_through_sum(Proposals& p) {
  for (const spec::Stage* stage : p.stages()) {
    if (stage->op->name != "mean" || !stage->values[0].is_none()) continue;
    p.remedies.push_back({"Take " + stage->name + " through sum",
                          "cv::sum(src) / double(src.total());  // Check your brightest frame: on 8U the "
                          "device adds in 32 bits.",
                          setting({stage->name}, "op", "meanBySum")});
  }
}

void reuse_buffers(Proposals& p) {
  for (const spec::Stage* stage : p.stages()) {
    if (!contains(stage->fresh_on, lanes::kUMat)) continue;
    p.remedies.push_back(
        {"Reuse the output of " + stage->name,
         fmt::format("cv::{}(..., dst);  // With a dst that lives across frames, not a returned UMat.",
                     stage->op->name),
         setting({stage->name}, "alloc", "reuse")});
  }
}

void pool_buffers(Proposals& p) {
  double largest = 0;
  for (const result::Stage& stage : p.umat.stages) {
    constexpr double kUnobservedBytes = 128 << 20;
    if (!stage.once) largest = std::max(largest, stage.allocated_bytes.value_or(kUnobservedBytes));
  }
  if (largest == 0) return;
  // The pool holds no buffer over an eighth of its limit.
  const double mebibytes = std::exp2(std::ceil(std::log2(std::max(8 * largest / (1 << 20), 16.0))));
  if (mebibytes * (1 << 20) <= static_cast<double>(p.pipeline.buffer_pool_bytes.value_or(0))) return;
  p.remedies.push_back(
      {fmt::format("Keep temporaries in a buffer pool of {:.0f} MiB", mebibytes),
       fmt::format("export OPENCV_OPENCL_BUFFERPOOL_LIMIT={0:.0f}MB "
                   "OPENCV_OPENCL_HOST_PTR_BUFFERPOOL_LIMIT={0:.0f}MB",
                   mebibytes),
       [=](Node& root) { root.set("buffer_pool", Node::of(fmt::format("{:.0f}MiB", mebibytes))); }});
}

/// Gives the stage a new output, which takes the old name's place from there on.
void rename_output(Node& root, const std::string& stage, const std::string& from, const std::string& to) {
  const auto rename = [&](Node* node) {
    if (node != nullptr && same_name(node->text, from)) *node = Node::of(to);
    for (size_t i = 0; node != nullptr && i < node->items.size(); ++i) {
      if (same_name(node->items[i].text, from)) node->items[i] = Node::of(to);
    }
  };
  std::vector<Node>& stages = root.find("stages")->items;
  const size_t first = position_of(root, stage);
  for (size_t i = first; i < stages.size(); ++i) {
    rename(stages[i].find("out"));
    for (const std::string& key : ops::find_op(stages[i].find("op")->text)->buffer_keys())
      rename(i > first ? stages[i].find(key) : nullptr);
  }
  rename(root.find("outputs"));
}

void leave_place(Proposals& p) {
  for (const spec::Stage* stage : p.stages()) {
    if (!p.pipeline.in_place(*stage, lanes::kUMat) || stage->reads_results || stage->results.size() != 1)
      continue;
    const std::string from = p.pipeline.buffers[stage->results[0]].name;
    std::string to = stage->name + "_out";
    const auto taken = [&](const spec::Buffer& buffer) { return same_name(buffer.name, to); };
    while (std::any_of(p.pipeline.buffers.begin(), p.pipeline.buffers.end(), taken)) to += "_";
    p.remedies.push_back(
        {"Run " + stage->name + " out of place",
         fmt::format("cv::{}({}, {}, ...);  // Both live across frames.", stage->op->name, from, to),
         [from, to, name = stage->name](Node& root) { rename_output(root, name, from, to); }});
  }
}

void change_memory(Proposals& p) {
  const bool borrows = std::any_of(p.pipeline.inputs.begin(), p.pipeline.inputs.end(),
                                   [](const spec::Input& in) { return in.upload == spec::Upload::kGetUMat; });
  if (borrows)
    p.remedies.push_back({"Upload with copyTo", "mat.copyTo(umat);  // Into a UMat that lives across frames.",
                          placing("upload", "copyTo")});
  if (!borrows && p.goal == Goal::kEndToEnd)
    p.remedies.push_back(
        {"Upload with getUMat", "cv::UMat umat = mat.getUMat(cv::ACCESS_RW);", placing("upload", "getUMat")});
  for (const auto& [usage, flag] :
       {std::pair("default", "DEFAULT"), std::pair("device", "ALLOCATE_DEVICE_MEMORY"),
        std::pair("host", "ALLOCATE_HOST_MEMORY"), std::pair("shared", "ALLOCATE_SHARED_MEMORY")}) {
    if (p.pipeline.resolved.find("usage")->text == usage) continue;
    p.remedies.push_back({fmt::format("Use {} memory", usage),
                          fmt::format("cv::UMat buffer(cv::USAGE_{});  // For every buffer.", flag),
                          placing("usage", usage)});
  }
}

void leave_on_cpu(Proposals& p) {
  Names all;
  // A cure is kept at any cost, so the narrowest is tried first.
  std::vector<Names> choices;
  for (const spec::Stage* stage : p.stages()) {
    if (p.umat.stage(stage->name)->mismatched() && !contains(stage->allow, "mismatch"))
      choices.push_back({stage->name});
  }
  choices.emplace_back();  // Then the runs of stages at which Mat is faster, since a run pays one transfer.
  for (const spec::Stage* stage : p.stages()) {
    const result::Stage& there = *p.umat.stage(stage->name);
    const result::Stage* here = p.mat.stage(stage->name);  // Mat has not run a rewrite's parts.
    all.push_back(stage->name);
    if (there.on_cpu() ||
        (here != nullptr && here->time && there.time && here->time->median_ms < there.time->median_ms)) {
      choices.back().push_back(stage->name);
    } else if (!choices.back().empty()) {
      choices.emplace_back();
    }
  }
  // A stage at either end may shrink what is transferred, or save the transfer altogether.
  if (p.goal == Goal::kEndToEnd && !all.empty())
    choices.insert(choices.end(), {all, {all.front()}, {all.back()}});
  for (const Names& stages : choices) {
    if (stages.empty()) continue;
    p.remedies.push_back(
        {"Leave " + join(stages, ", ") + " on the CPU",
         "Call it on cv::Mat, with umat.copyTo(mat) before and mat.copyTo(umat) after as needed.",
         setting(stages, "run_on", "cpu")});
  }
}

}  // namespace

size_t position_of(const Node& root, const std::string& stage) {
  const std::vector<Node>& stages = root.find("stages")->items;
  return std::find_if(stages.begin(), stages.end(),
                      [&](const Node& node) { return node.find("name")->text == stage; }) -
         stages.begin();
}

std::vector<Remedy> remedies_for(const Draft& draft, const result::Lane& mat, Goal goal) {
  Proposals proposals{draft, draft.pipeline, mat, *draft.measured.lane(lanes::kUMat), goal, {}};
  for (const auto propose : {take_nearby_calls, rewrite_fallbacks, isolate_borders, mean_through_sum,
                             reuse_buffers, pool_buffers, leave_place, change_memory, leave_on_cpu})
    propose(proposals);
  return proposals.remedies;
}

spec::Document spelled_out(const spec::Document& document, const spec::Case& pipeline) {
  spec::Document copy = document;
  std::vector<Node>& stages = copy.root.find("stages")->items;
  for (size_t i = 0; i < stages.size(); ++i) {
    const Node& resolved = pipeline.resolved.find("stages")->items[i];
    Node stage = Node::map();
    const ops::Op& op = *ops::find_op(resolved.find("op")->text);
    for (const char* key : {"name", "op", "in", "out"}) {
      if (resolved.find(key) != nullptr) stage.set(key, *resolved.find(key));
    }
    for (const ops::Param& param : op.params) {
      if (param.kind == ops::Kind::kFile) stage.set(param.name, *resolved.find(param.name));
    }
    for (const std::string& operand : op.operands) stages[i].erase(operand);
    for (size_t j = 0; j < stages[i].keys.size(); ++j) {
      if (stage.find(stages[i].keys[j].text) == nullptr)
        stage.set(stages[i].keys[j].text, stages[i].items[j]);
    }
    stages[i] = std::move(stage);
  }
  std::vector<Node>& inputs = copy.root.find("inputs")->items;
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (const char* key : {"file", "video", "raw"}) {
      const Node* paths = pipeline.resolved.find("inputs")->items[i].find(key);
      paths != nullptr ? void(inputs[i].set(key, *paths)) : inputs[i].erase(key);
    }
  }
  copy.root.set("name", Node::of(pipeline.name));
  copy.root.set("outputs", *pipeline.resolved.find("outputs"));
  return copy;
}

}  // namespace tapibench::tune
