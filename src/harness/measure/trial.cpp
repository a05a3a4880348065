#include "harness/measure/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <opencv2/core.hpp>
#include <sstream>

#include "core/base/units.hpp"
#include "harness/measure/diagnose.hpp"
#include "pipeline/ops/call.hpp"
#include "pipeline/spec/allocation_guard.hpp"
#include "pipeline/spec/digest.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "pipeline/spec/limits.hpp"

namespace tapibench::measure {
namespace {

/// The helpers throw as OpenCV does, since exported headers hold them too.
bool is_our_own(const cv::Exception& error) { return error.file.find("tapibench/ops/") != std::string::npos; }

/// Taken before the stage runs, since a call in place may change an image's shape and then fail.
Contents contents_read(const spec::Stage& stage, lanes::Inspector& lane) {
  Contents contents;
  for (const int buffer : stage.reads()) contents[buffer] = lane.fetch(buffer);
  return contents;
}

std::string explain(const std::exception& error, const spec::Case& pipeline, const spec::Stage& stage,
                    const Contents& images) {
  Names parts;
  for (const auto& [buffer, image] : images) {
    if (is_on_host(pipeline.buffers[buffer].holds) ||
        (image.empty() && stage.results[0] == buffer && !stage.op->reads_result))
      continue;
    parts.push_back(fmt::format("'{}' is {}", pipeline.buffers[buffer].name,
                                image.empty() ? "empty" : ops::shape_of(image)));
  }
  const auto* opencv = dynamic_cast<const cv::Exception*>(&error);
  const bool refused = opencv != nullptr && opencv->code != cv::Error::StsNoMem && !is_our_own(*opencv);
  const std::optional<std::string> need =
      refused ? diagnose({pipeline, stage.on_mat(), images}) : std::nullopt;
  return (stage.same_as ? "same_as " + stage.same_as->op->name + ": " : "") + need.value_or(describe(error)) +
         (parts.empty() ? "" : " (here " + join(parts, ", ") + ")");
}

/// The allocator leaves room above the limit for OpenCV's own borders and for NV12's extra rows, so outputs
/// are checked here. One that is no larger than an input may be such an NV12 frame.
std::optional<std::string> oversized_output(const spec::Case& pipeline, const spec::Stage& stage,
                                            const Contents& images, lanes::Inspector& lane) {
  double most = spec::limits::kPixels;
  for (const auto& entry : images) most = std::max(most, static_cast<double>(entry.second.total()));
  for (const int buffer : stage.results) {
    const cv::Mat output = lane.fetch(buffer);
    if (output.dims > 2) return "a buffer holds a histogram of one or two dimensions, not more";
    if (static_cast<double>(output.total()) > most)
      return fmt::format("'{}' is {}, over the limit of {:.0f} pixels", pipeline.buffers[buffer].name,
                         ops::shape_of(output), spec::limits::kPixels);
  }
  return std::nullopt;
}

std::optional<std::string> unlike_kernel(const spec::Stage& stage, const Contents& images,
                                         lanes::Inspector& lane) {
  if (!stage.same_as) return std::nullopt;
  const ops::Call call(*stage.op, stage.values);
  const cv::Mat& like = images.at(stage.values[stage.op->find("like")].buffer);
  const cv::Size size = call.size("size").empty() ? like.size() : call.size("size");
  const int type = call.integer("type") < 0 ? like.type() : call.integer("type");
  for (const int buffer : stage.results) {
    const cv::Mat output = lane.fetch(buffer);
    if (output.size() != size || output.type() != type)
      return fmt::format("its output would be {}x{} {}, but same_as gives {}; set `like`, `size` or `type`",
                         size.width, size.height, ops::type_name(type), ops::shape_of(output));
  }
  return std::nullopt;
}

/// A shape that is seen to change, or that may with the pixels, is left open.
void note_shape(bool may_vary, const cv::Mat& content, bool is_first, spec::Shape& shape) {
  const spec::Shape seen{content.cols, content.rows, content.type()};
  const bool settled = !may_vary && (is_first || seen == shape);
  shape = settled ? seen : spec::Shape{0, 0, seen.type};
}

/// If a state changes its shape, so may anything that follows from it, in this iteration or the next.
void open_what_follows(const spec::Case& pipeline, std::vector<bool> is_open, spec::Shapes& shapes) {
  for (size_t pass = 0;
       pass <= pipeline.inputs.size() && std::count(is_open.begin(), is_open.end(), true) > 0; ++pass) {
    for (size_t i = 0; i < pipeline.stages.size(); ++i) {
      const spec::Stage& stage = pipeline.stages[i];
      const auto any_open = [&](const std::vector<int>& buffers) {
        return std::any_of(buffers.begin(), buffers.end(), [&](int buffer) { return is_open[buffer]; });
      };
      if (!any_open(stage.results) && (stage.op->reads_result || !any_open(stage.reads()))) continue;
      for (spec::Shape& shape : shapes.results[i]) shape = {0, 0, shape.type};
      for (const int buffer : stage.results) {
        is_open[buffer] = true;
        if (pipeline.buffers[buffer].input >= 0 && pipeline.inputs[buffer].state)
          shapes.inputs[buffer] = {0, 0, shapes.inputs[buffer].type};
      }
    }
  }
}

Fingerprint fingerprint(const spec::Buffer& buffer, const cv::Mat& content) {
  if (buffer.holds == spec::Buffer::Holds::kScalars && cv::checkRange(content))
    return {"", {content.begin<double>(), content.end<double>()}};
  spec::Digest digest;
  digest.add(content.clone());
  return {digest.text(), {}};
}

}  // namespace

std::string describe(const std::exception& error) {
  const auto* opencv = dynamic_cast<const cv::Exception*>(&error);
  if (opencv == nullptr) return error.what();
  if (is_our_own(*opencv)) return trim(opencv->err);
  std::istringstream lines(opencv->err);
  Names parts;
  for (std::string line; std::getline(lines, line);) {
    strip_prefix(line, ">");
    if (!trim(line).empty()) parts.push_back(trim(line));
  }
  const std::string text = join(parts, " ");
  return opencv->code == cv::Error::StsAssert ? "OpenCV requires " + text : "OpenCV: " + text;
}

std::optional<Refusal> load_modules(const spec::Case& pipeline) {
  for (size_t i = 0; i < pipeline.stages.size(); ++i) {
    try {
      ops::runnable(*pipeline.stages[i].on_mat().op);
    } catch (const std::runtime_error& error) {
      return Refusal{static_cast<int>(i), error.what()};
    }
  }
  return std::nullopt;
}

std::optional<Refusal> try_pipeline(const spec::Case& pipeline, const lanes::Source& source,
                                    uint64_t most_bytes, Progress& progress, Report& report) {
  if (auto refusal = load_modules(pipeline)) return refusal;
  const spec::AllocationGuard guard(most_bytes);
  const auto lane = lanes::make_lane(lanes::kMat, pipeline, source);
  spec::Shapes shapes;
  shapes.results.resize(pipeline.stages.size());
  std::vector<bool> varies(pipeline.buffers.size());  // Whether its size may depend on the pixels.
  const auto run = [&](size_t from, size_t to) -> std::optional<Refusal> {
    for (size_t i = from; i < to; ++i) {
      progress.at_stage(static_cast<int>(i));
      const Contents images = contents_read(pipeline.stages[i], *lane);
      try {
        lane->run(i);
      } catch (const std::exception& error) {
        return Refusal{static_cast<int>(i), explain(error, pipeline, pipeline.stages[i], images)};
      }
      if (const auto excess = oversized_output(pipeline, pipeline.stages[i], images, *lane))
        return Refusal{static_cast<int>(i), *excess};
      if (const auto unlike = unlike_kernel(pipeline.stages[i], images, *lane))
        return Refusal{static_cast<int>(i), *unlike};
      const std::vector<int>& results = pipeline.stages[i].results;
      const std::vector<ops::Value>& operands = pipeline.stages[i].operands;
      const bool follows_list = !pipeline.stages[i].op->reads_result &&
                                std::any_of(operands.begin(), operands.end(), [&](const ops::Value& v) {
                                  return v.buffer >= 0 && varies[v.buffer];
                                });
      const bool is_first = shapes.results[i].empty();
      shapes.results[i].resize(results.size());
      for (size_t k = 0; k < results.size(); ++k) {
        const ops::Holds holds = pipeline.buffers[results[k]].holds;
        varies[results[k]] = holds_of(pipeline.stages[i].op->yields_at(k)) >= ops::Holds::kPoints ||
                             (holds == ops::Holds::kImage && follows_list);
        note_shape(varies[results[k]], lane->fetch(results[k]), is_first, shapes.results[i][k]);
      }
      const uint64_t bytes = lane->footprint().needed_bytes;
      if (bytes > most_bytes) {
        return Refusal{
            static_cast<int>(i),
            fmt::format(
                "the buffers up to here take {}, and this machine's free memory has room for {} in each lane",
                format_bytes(static_cast<double>(bytes)), format_bytes(static_cast<double>(most_bytes)))};
      }
    }
    return std::nullopt;
  };
  lane->reset();
  std::optional<Refusal> refusal = run(0, pipeline.first_timed_stage());
  lane->end_setup();
  for (const spec::Frames& input : source.inputs)
    shapes.inputs.push_back({input.cols, input.rows, input.type});
  std::map<int, spec::Shape> states;
  for (int i = 0; i < static_cast<int>(pipeline.inputs.size()); ++i) {
    if (pipeline.inputs[i].state) note_shape(false, lane->fetch(i), true, states[i]);
  }
  // The second iteration meets the state that the first has left.
  for (int i = 0; !refusal && i < (pipeline.varies() ? 2 : 1); ++i) {
    lane->prepare(lanes::Lane::Start::kOnHost);
    refusal = run(pipeline.first_timed_stage(), pipeline.stages.size());
  }
  std::vector<bool> is_open(pipeline.buffers.size());
  for (auto& [buffer, shape] : states) {
    note_shape(varies[buffer], lane->fetch(buffer), false, shape);
    if (shape.cols == 0) shapes.inputs[buffer] = shape;
    is_open[buffer] = shape.cols == 0;
  }
  open_what_follows(pipeline, is_open, shapes);
  report.shapes = std::move(shapes);
  for (const int buffer : refusal ? std::vector<int>{} : pipeline.lasting_buffers())
    report.outputs.push_back(fingerprint(pipeline.buffers[buffer], lane->fetch(buffer)));
  return refusal;
}

}  // namespace tapibench::measure
