// What OpenCV accepts varies with its version, so this asks it: it repeats the call with one thing changed.
#include "harness/measure/diagnose.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <opencv2/core.hpp>
#include <vector>

#include "pipeline/ops/call.hpp"

namespace tapibench::measure {
namespace {

using Diagnosis = std::optional<std::string>;

bool is_accepted(const Probe& probe) {
  try {
    ProbeCall(probe, false).call().run();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

/// With each image operand replaced by `change` of it.
template <class Change>
bool accepts_images(const Probe& probe, Change change) {
  Probe changed = probe;
  for (const int buffer : probe.image_operands())
    changed.contents[buffer] = change(probe.contents.at(buffer));
  return is_accepted(changed);
}

bool accepts_value(const Probe& probe, size_t param, std::vector<double> numbers) {
  Probe changed = probe;
  changed.values[param] = {std::move(numbers)};
  return is_accepted(changed);
}

cv::Mat blank(cv::Size size, int type) { return cv::Mat::zeros(size, type); }

Diagnosis declared_need(const Probe& probe) {
  for (const ops::Need& need : probe.stage.op->needs) {
    if (!need.holds(ProbeCall(probe, false).call())) return std::string("needs ") + need.text;
  }
  return std::nullopt;
}

Diagnosis unlike_operands(const Probe& probe) {
  if (probe.image_operands().size() < 2) return std::nullopt;
  const cv::Mat& first = probe.first();
  if (accepts_images(probe, [&](const cv::Mat& image) { return blank(first.size(), image.type()); }))
    return "needs images of one size; add a resize or a roi before it";
  if (accepts_images(probe, [&](const cv::Mat& image) { return blank(image.size(), first.type()); }))
    return "needs images of one type; add a convertTo or a cvtColor before it";
  if (accepts_images(probe, [&](const cv::Mat&) { return blank(first.size(), first.type()); }))
    return "needs images of one size and type";
  return std::nullopt;
}

Diagnosis unfit_mask(const Probe& probe) {
  const int mask = probe.stage.op->find("mask");
  if (mask < 0 || probe.values[mask].is_none() || !accepts_value(probe, mask, {})) return std::nullopt;
  return "needs a mask that is 8UC1, and as large as the image that it masks";
}

Diagnosis unfit_type(const Probe& probe) {
  const cv::Mat& first = probe.first();
  for (const int depth : {first.depth(), CV_8U, CV_32F}) {
    for (const int channels : {first.channels(), 1, 3, 4, 2}) {
      const int type = CV_MAKETYPE(depth, channels);
      const auto converted = [&](const cv::Mat& image) {
        return image.type() == first.type() ? blank(image.size(), type) : image;
      };
      if (type == first.type() || !accepts_images(probe, converted)) continue;
      if (probe.stage.op->find("code") >= 0 && channels != first.channels())
        return fmt::format(
            "its code converts from {}, but the image has {}; remove the stage if the image is already what "
            "you want, or choose a code that starts from what it is",
            counted(channels, "channel"), first.channels());
      Names remedies;
      if (channels != first.channels()) remedies.emplace_back("a cvtColor");
      if (depth != first.depth()) remedies.emplace_back("a convertTo");
      return fmt::format("with these parameters it takes {}, but not {}; change them, or add {} before it",
                         ops::type_name(type), ops::type_name(first.type()), join(remedies, " and "));
    }
  }
  return std::nullopt;
}

Diagnosis unfit_value(const Probe& probe) {
  constexpr size_t kMostChoices = 12;  // Of more, such as colour codes, the first that works is no advice.
  for (size_t i = 0; i < probe.values.size(); ++i) {
    const ops::Param& param = probe.stage.op->params[i];
    if (param.name == "anchor" && accepts_value(probe, i, {-1, -1}))
      return "needs an anchor inside the kernel, or [-1, -1] for its centre";
    std::vector<ops::EnumSet::Entry> others;
    if (param.kind == ops::Kind::kDepth) {
      for (const int depth : {CV_32F, CV_64F}) others.push_back({ops::depth_name(depth), depth});
    } else if (param.kind == ops::Kind::kEnum && param.names->choices.size() <= kMostChoices) {
      others = param.names->choices;
    }
    for (const auto& other : others) {
      if (accepts_value(probe, i, {1.0 * other.value}))
        return fmt::format("needs another {} for this input, such as {}", param.name, other.name);
    }
  }
  return std::nullopt;
}

}  // namespace

Diagnosis diagnose(const Probe& probe) {
  if (probe.image_operands().empty()) return declared_need(probe);
  if (probe.first().empty()) return "needs an image that is not empty";
  for (const auto find : {declared_need, unlike_operands, unfit_mask, unfit_type, unfit_value}) {
    if (Diagnosis found = find(probe)) return found;
  }
  return std::nullopt;
}

}  // namespace tapibench::measure
