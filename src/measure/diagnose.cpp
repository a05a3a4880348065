// What OpenCV accepts varies with its version, so this asks it: it repeats the call with one thing changed.
#include "diagnose.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <opencv2/core.hpp>
#include <vector>

#include "tapibench/ops/call.hpp"

namespace tapibench::measure {
namespace {

using Diagnosis = std::optional<std::string>;

/// A stage's call on Mat, whose images and parameters can be changed.
struct Probe {
  const spec::Stage& stage;
  Images images;
  std::vector<ops::Value> values;

  template <class Use>
  bool with_call(Use use) const {
    std::deque<cv::Mat> held;
    std::deque<cv::Scalar> scalars;
    const auto slot_of = [&](const cv::Mat& image) { return ops::Slot{&held.emplace_back(image)}; };
    ops::Call call(*stage.op, values);
    for (const ops::Value& operand : stage.operands) {
      if (images.count(operand.buffer) != 0) {
        call.operands.push_back(slot_of(images.at(operand.buffer)));
      } else {
        call.operands.push_back({nullptr, nullptr, &scalars.emplace_back(cv::Scalar::all(1))});
      }
    }
    for (size_t i = 0; i < values.size(); ++i) {
      const ops::Param& param = stage.op->params[i];
      if (!param.is_array() || values[i].is_none()) continue;
      call.arrays[i] =
          slot_of(values[i].buffer >= 0 ? images.at(values[i].buffer) : ops::literal(param, values[i]));
    }
    for (const int buffer : stage.results)
      call.results.push_back(slot_of(stage.reads_results ? images.at(buffer).clone() : cv::Mat()));
    call.spare_results = stage.spare_results;
    return use(call);
  }

  bool is_accepted() const {
    try {
      return with_call([&](ops::Call& call) {
        stage.op->body(call);
        return true;
      });
    } catch (const std::exception&) {
      return false;
    }
  }

  std::vector<int> image_operands() const {
    std::vector<int> buffers;
    for (const ops::Value& operand : stage.operands) {
      if (images.count(operand.buffer) != 0) buffers.push_back(operand.buffer);
    }
    return buffers;
  }
  const cv::Mat& first() const { return images.at(image_operands().front()); }

  /// With each image operand replaced by `change` of it.
  template <class Change>
  bool accepts_images(Change change) const {
    Probe changed = *this;
    for (const int buffer : image_operands()) changed.images[buffer] = change(images.at(buffer));
    return changed.is_accepted();
  }

  bool accepts_value(size_t param, std::vector<double> numbers) const {
    Probe changed = *this;
    changed.values[param] = {std::move(numbers)};
    return changed.is_accepted();
  }
};

cv::Mat blank(cv::Size size, int type) { return cv::Mat::zeros(size, type); }

Diagnosis declared_need(const Probe& probe) {
  for (const ops::Need& need : probe.stage.op->needs) {
    if (!probe.with_call(need.holds)) return std::string("needs ") + need.text;
  }
  return std::nullopt;
}

Diagnosis unlike_operands(const Probe& probe) {
  if (probe.image_operands().size() < 2) return std::nullopt;
  const cv::Mat& first = probe.first();
  if (probe.accepts_images([&](const cv::Mat& image) { return blank(first.size(), image.type()); }))
    return "needs images of one size; add a resize or a roi before it";
  if (probe.accepts_images([&](const cv::Mat& image) { return blank(image.size(), first.type()); }))
    return "needs images of one type; add a convertTo or a cvtColor before it";
  if (probe.accepts_images([&](const cv::Mat&) { return blank(first.size(), first.type()); }))
    return "needs images of one size and type";
  return std::nullopt;
}

Diagnosis unfit_mask(const Probe& probe) {
  const int mask = probe.stage.op->find("mask");
  if (mask < 0 || probe.values[mask].is_none() || !probe.accepts_value(mask, {})) return std::nullopt;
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
      if (type == first.type() || !probe.accepts_images(converted)) continue;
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
    if (param.name == "anchor" && probe.accepts_value(i, {-1, -1}))
      return "needs an anchor inside the kernel, or [-1, -1] for its centre";
    std::vector<ops::EnumSet::Entry> others;
    if (param.kind == ops::Kind::kDepth) {
      for (const int depth : {CV_32F, CV_64F}) others.push_back({ops::depth_name(depth), depth});
    } else if (param.kind == ops::Kind::kEnum && param.names->choices.size() <= kMostChoices) {
      others = param.names->choices;
    }
    for (const auto& other : others) {
      if (probe.accepts_value(i, {1.0 * other.value}))
        return fmt::format("needs another {} for this input, such as {}", param.name, other.name);
    }
  }
  return std::nullopt;
}

}  // namespace

Diagnosis diagnose(const spec::Stage& stage, const Images& images) {
  const Probe probe{stage, images, stage.values};
  if (probe.first().empty()) return "needs an image that is not empty";
  for (const auto find : {declared_need, unlike_operands, unfit_mask, unfit_type, unfit_value}) {
    if (Diagnosis found = find(probe)) return found;
  }
  return std::nullopt;
}

}  // namespace tapibench::measure
