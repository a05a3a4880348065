#include "trial.hpp"

#include <fmt/format.h>

#include <opencv2/core.hpp>
#include <sstream>

#include "diagnose.hpp"
#include "tapibench/base/units.hpp"
#include "tapibench/ops/call.hpp"
#include "tapibench/spec/allocation_guard.hpp"
#include "tapibench/spec/digest.hpp"
#include "tapibench/spec/limits.hpp"

namespace tapibench::measure {
namespace {

/// Taken before the stage runs, since a call in place may change an image's shape and then fail.
Images images_read(const spec::Case& pipeline, const spec::Stage& stage, lanes::Lane& lane) {
  Images images;
  for (const int buffer : stage.reads()) {
    if (pipeline.buffers[buffer].holds != spec::Buffer::Holds::kScalars) images[buffer] = lane.fetch(buffer);
  }
  return images;
}

std::string explain(const std::exception& error, const spec::Case& pipeline, const spec::Stage& stage,
                    const Images& images) {
  Names parts;
  for (const auto& [buffer, image] : images) {
    if (image.empty() && stage.results[0] == buffer && !stage.op->reads_result) continue;
    parts.push_back(fmt::format("'{}' is {}", pipeline.buffers[buffer].name,
                                image.empty() ? "empty" : ops::shape_of(image)));
  }
  const auto* opencv = dynamic_cast<const cv::Exception*>(&error);
  const bool refused = opencv != nullptr && opencv->code != cv::Error::StsNoMem;
  const std::optional<std::string> need = refused ? diagnose(stage, images) : std::nullopt;
  return fmt::format("{} (here {})", need.value_or(describe(error)), join(parts, ", "));
}

/// The allocator leaves room above the limit for OpenCV's own borders and for NV12's extra rows, so outputs
/// are checked here. One that is no larger than an input may be such an NV12 frame.
std::optional<std::string> oversized_output(const spec::Case& pipeline, const spec::Stage& stage,
                                            const Images& images, lanes::Lane& lane) {
  double most = spec::limits::kPixels;
  for (const auto& entry : images) most = std::max(most, static_cast<double>(entry.second.total()));
  for (const int buffer : stage.results) {
    const cv::Mat output = lane.fetch(buffer);
    if (static_cast<double>(output.total()) > most)
      return fmt::format("'{}' is {}, over the limit of {:.0f} pixels", pipeline.buffers[buffer].name,
                         ops::shape_of(output), spec::limits::kPixels);
  }
  return std::nullopt;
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
  std::istringstream lines(opencv->err);
  Names parts;
  for (std::string line; std::getline(lines, line);) {
    strip_prefix(line, ">");
    if (!trim(line).empty()) parts.push_back(trim(line));
  }
  const std::string text = join(parts, " ");
  return opencv->code == cv::Error::StsAssert ? "OpenCV requires " + text : "OpenCV: " + text;
}

std::optional<Refusal> try_pipeline(const spec::Case& pipeline, const lanes::Source& source,
                                    uint64_t most_bytes, Progress& progress,
                                    std::vector<Fingerprint>& outputs) {
  const spec::AllocationGuard guard(most_bytes);
  const auto lane = lanes::make_lane("mat", pipeline, source);
  const auto run = [&](size_t from, size_t to) -> std::optional<Refusal> {
    for (size_t i = from; i < to; ++i) {
      progress.at_stage(static_cast<int>(i));
      const Images images = images_read(pipeline, pipeline.stages[i], *lane);
      try {
        lane->run_stage(i);
      } catch (const std::exception& error) {
        return Refusal{static_cast<int>(i), explain(error, pipeline, pipeline.stages[i], images)};
      }
      if (const auto excess = oversized_output(pipeline, pipeline.stages[i], images, *lane))
        return Refusal{static_cast<int>(i), *excess};
      const uint64_t bytes = lane->memory().needed_bytes;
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
  // The second iteration meets the state that the first has left.
  for (int i = 0; !refusal && i < (pipeline.varies() ? 2 : 1); ++i) {
    lane->prepare(lanes::Lane::Start::kOnHost);
    refusal = run(pipeline.first_timed_stage(), pipeline.stages.size());
  }
  for (const int buffer : refusal ? std::vector<int>{} : pipeline.lasting_buffers())
    outputs.push_back(fingerprint(pipeline.buffers[buffer], lane->fetch(buffer)));
  return refusal;
}

}  // namespace tapibench::measure
