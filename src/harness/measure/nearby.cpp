#include <algorithm>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>

#include "harness/measure/judge.hpp"
#include "harness/measure/probe.hpp"
#include "harness/measure/tap_link.hpp"
#include "harness/measure/tasks.hpp"
#include "harness/measure/timer.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "pipeline/spec/load.hpp"
#include "watch/observe/stage_watch.hpp"

namespace tapibench::measure {

// Where OpenCV has a kernel varies with its version and the device, so this asks it, and watches the answer.

namespace {

using ops::Kind;

uint64_t device_handle(const ops::Slot& slot) {
  return slot.umat != nullptr && slot.umat->u != nullptr ? reinterpret_cast<uintptr_t>(slot.umat->u->handle)
                                                         : 0;
}

/// Values to try for a parameter that is no window, as a pipeline would write them.
Names other_values(const ops::Param& param, const ops::Value& value) {
  constexpr size_t kMostChoices = 12;  // Of more, such as colour codes, the first that works is no advice.
  Names texts;
  if (param.kind == Kind::kEnum && param.names->choices.size() <= kMostChoices) {
    for (const auto& choice : param.names->choices) {
      if (param.takes == nullptr || param.takes(choice)) texts.push_back(choice.name);
    }
  }
  for (double number = param.low;
       param.kind == Kind::kInt && param.high - param.low <= 4 && number <= param.high; ++number)
    texts.push_back(number_text(number));
  if (param.kind == Kind::kInt && param.default_value == "none") texts.emplace_back("0");
  if (param.kind == Kind::kBool) texts = {"false", "true"};
  if (param.kind == Kind::kDepth) texts = {"32F"};
  if (!param.required() && param.kind != Kind::kReal) texts.insert(texts.begin(), param.default_value);
  return value.formulas.empty() && !param.is_constant ? texts : Names{};
}

class NearbySearch {
 public:
  NearbySearch(const Probe& original, const tap::Control& tap, std::function<bool()> has_time)
      : original_(original),
        expected_(original, false),
        tap_(tap),
        has_time_(std::move(has_time)),
        allowance_(allowance_of(original.stage)) {
    expected_.call().run();
    for (const int buffer : original.image_operands()) allowance_.note_operand(original.contents.at(buffer));
  }

  result::Nearby run() {
    const std::vector<ops::Param>& params = original_.stage.op->params;
    for (size_t i = 0; i < params.size(); ++i) {
      if (params[i].is_window()) {
        shrink(i);
      } else {
        vary(i);
      }
    }
    const bool takes_image =
        !original_.image_operands().empty() && !original_.first().empty() &&
        original_.pipeline.buffers[original_.image_operands()[0]].holds == ops::Holds::kImage;
    if (takes_image && found_.on_device.empty()) retype();
    if (takes_image && found_.on_device.empty()) enlarge();
    return found_;
  }

 private:
  /// Nothing if the call falls back or is refused. It is named by `parameter` and `value`.
  std::optional<result::NearbyCall> attempt(const Probe& probe, const std::string& parameter,
                                            const Plain& value) {
    if (!has_time_()) return std::nullopt;
    try {
      ProbeCall(probe, false).call().run();  // A change that Mat refuses could not be measured.
      ProbeCall trial(probe, true);
      ops::Call& call = trial.call();
      observe::StageTrace trace;
      for (const ops::Slot& operand : call.operands) {
        if (operand.umat == nullptr) continue;
        trace.operands.push_back(device_handle(operand));
        trace.input_bytes = std::max<uint64_t>(
            trace.input_bytes, operand.umat->total() * operand.umat->elemSize1() * operand.umat->channels());
      }
      cv::ocl::finish();
      take_records(tap_);
      call.run();
      cv::ocl::finish();
      trace.records = take_records(tap_);
      for (const ops::Slot& result : call.results) {
        if (result.umat != nullptr && !result.umat->empty()) trace.results.push_back(device_handle(result));
      }
      ++found_.tried;
      if (observe::place_of(trace) != result::RanOn::kDevice) return std::nullopt;
      result::NearbyCall found{parameter, value, true, false, 0};
      for (const int buffer : probe.stage.results) {
        const result::Check check = judge(
            probe.pipeline, probe.stage, buffer, [&](int i) { return expected_.fetch(i); },
            [&](int i) { return trial.fetch(i); }, allowance_);
        if (check.status != result::Match::kMatch) return result::NearbyCall{parameter, value};
        found.max_abs_diff = found.max_abs_diff && check.max_abs_diff
                                 ? std::optional(std::max(*found.max_abs_diff, *check.max_abs_diff))
                                 : std::nullopt;
      }
      return found;
    } catch (const std::exception&) {
      return std::nullopt;
    }
  }

  std::optional<result::NearbyCall> attempt(size_t index, const std::string& text,
                                            std::vector<ops::Value>& seen) {
    const ops::Param& param = original_.stage.op->params[index];
    Probe changed = original_;
    ops::Value& value = changed.values[index];
    try {
      value = spec::parse_value(param, text);
    } catch (const InputError&) {
      return std::nullopt;
    }
    if (std::any_of(seen.begin(), seen.end(), [&](const ops::Value& other) {
          return other.numbers == value.numbers && other.buffer == value.buffer;
        }))
      return std::nullopt;
    seen.push_back(value);
    const auto number = parse_number(text);
    return attempt(changed, param.name, number ? Plain(*number) : Plain(text));
  }

  /// Each success compiles a kernel, so one is enough.
  void vary(size_t index) {
    std::vector<ops::Value> seen = {original_.values[index]};
    for (const std::string& text : other_values(original_.stage.op->params[index], original_.values[index])) {
      if (const auto call = attempt(index, text, seen)) return found_.on_device.push_back(*call);
    }
  }

  /// Finds the largest odd window that runs on the device, by bisection.
  void shrink(size_t index) {
    const ops::Param& param = original_.stage.op->params[index];
    const ops::Value& value = original_.values[index];
    if (value.is_none() || !value.formulas.empty()) return;
    const cv::Size size = value.buffer >= 0  ? original_.contents.at(value.buffer).size()
                          : param.is_array() ? ops::literal(param, value).size()
                                             : cv::Size(static_cast<int>(value.numbers.front()),
                                                        static_cast<int>(value.numbers.back()));
    std::vector<ops::Value> seen = {value};
    std::optional<result::NearbyCall> largest;
    // The sides are 2 n + 1. The smallest comes first, since if that falls back, size is not the cause.
    int low = std::max(1, static_cast<int>(std::max(param.low, 0.0)) / 2);
    int high = std::max(size.width, size.height) / 2 - 1;
    for (int n = low; low <= high; n = (low + high) / 2) {
      const std::string side = std::to_string(2 * n + 1);
      const auto call = attempt(index, param.kind == Kind::kInt ? side : side + "x" + side, seen);
      if (!call && !largest) return;
      (call ? low : high) = call ? n + 1 : n - 1;
      if (call) largest = call;
    }
    if (!largest) return;
    largest->is_largest = has_time_();
    found_.on_device.push_back(*largest);
  }

  void retype() {
    const cv::Mat& first = original_.first();
    for (const int type : {CV_MAKETYPE(CV_8U, first.channels()), CV_MAKETYPE(CV_32F, first.channels()),
                           CV_MAKETYPE(first.depth(), 1)}) {
      if (type == first.type()) continue;
      Probe changed = original_;
      for (const int buffer : original_.image_operands()) {
        cv::Mat image = original_.contents.at(buffer);
        if (image.type() != first.type()) continue;
        if (CV_MAT_CN(type) != image.channels())
          cv::extractChannel(original_.contents.at(buffer), image = cv::Mat(), 0);
        image.convertTo(changed.contents[buffer] = cv::Mat(), CV_MAT_DEPTH(type));
      }
      if (const auto call = attempt(changed, result::kInputType, ops::type_name(type)))
        return found_.on_device.push_back(*call);
    }
  }

  /// Some kernels take only sizes with small prime factors, or whole vectors.
  void enlarge() {
    constexpr int kVector = 16;
    const cv::Size size = original_.first().size();
    const auto whole = [](int side) { return static_cast<int>(cv::alignSize(side, kVector)); };
    for (const cv::Size larger :
         {cv::Size(cv::getOptimalDFTSize(size.width), cv::getOptimalDFTSize(size.height)),
          cv::Size(whole(size.width), whole(size.height))}) {
      if (larger == size) continue;
      Probe changed = original_;
      for (const int buffer : original_.image_operands()) {
        const cv::Mat& image = original_.contents.at(buffer);
        if (image.size() == size)
          cv::copyMakeBorder(image, changed.contents[buffer] = cv::Mat(), 0, larger.height - size.height, 0,
                             larger.width - size.width, cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
      }
      const std::string text = std::to_string(larger.width) + "x" + std::to_string(larger.height);
      if (const auto call = attempt(changed, result::kInputSize, text))
        return found_.on_device.push_back(*call);
    }
  }

  const Probe& original_;
  ProbeCall expected_;
  const tap::Control& tap_;
  std::function<bool()> has_time_;
  result::Allowance allowance_;
  result::Nearby found_;
};

}  // namespace

void probe_fallbacks(const Work& work) {
  constexpr double kMsForEachStage = 15000;
  const spec::Case& pipeline = work.pipeline;
  const tap::Control* tap = find_tap();
  if (tap == nullptr) return;
  SystemClock clock;
  const auto mat = lanes::make_lane(lanes::kMat, pipeline, work.source);
  Timer(*mat, pipeline.first_timed_stage(), clock, work.progress).set_up();
  mat->prepare(lanes::Lane::Start::kOnHost);
  tap->observe(true);
  const int last = *std::max_element(work.job.fallbacks.begin(), work.job.fallbacks.end());
  for (auto i = static_cast<int>(pipeline.first_timed_stage()); i <= last; ++i) {
    const spec::Stage& stage = pipeline.stages[i];
    work.progress.at_stage(i);
    if (std::count(work.job.fallbacks.begin(), work.job.fallbacks.end(), i) > 0) {
      Probe probe{pipeline, stage, {}};
      for (const int buffer : stage.reads()) probe.contents[buffer] = mat->fetch(buffer);
      const double end = clock.now_ms() + kMsForEachStage;
      work.report.nearby[stage.name] = NearbySearch(probe, *tap, [&] {
                                         work.progress.at_stage(i);
                                         return clock.now_ms() < end;
                                       }).run();
      work.publish();
    }
    if (i < last) mat->run(i);
  }
}

}  // namespace tapibench::measure
