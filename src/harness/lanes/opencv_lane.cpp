#include "harness/lanes/opencv_lane.hpp"

#include <algorithm>
#include <opencv2/core/ocl.hpp>
#include <stdexcept>

#include "harness/lanes/device_memory.hpp"

namespace tapibench::lanes {
namespace {

constexpr bool kKeepsUsageFlags =
    CV_VERSION_MAJOR * 10000 + CV_VERSION_MINOR * 100 + CV_VERSION_REVISION >= 40503;

void store(const cv::Mat& content, DualBuffer& dual, Side side) {
  if (side == Side::kHost) {
    content.copyTo(dual.host);
  } else {
    content.copyTo(dual.device);
  }
  dual.written(side);
}

}  // namespace

OpenCvLane::OpenCvLane(const Kind& kind, const spec::Case& pipeline, const Source& source)
    : case_(pipeline),
      source_(source),
      side_(kind.on_device ? Side::kDevice : Side::kHost),
      pristine_(pipeline.buffers.size()),
      home_(pipeline.buffers.size(), Side::kHost) {
  for (const spec::Buffer& buffer : pipeline.buffers) {
    if (side_ == Side::kDevice && buffer.usage != spec::Usage::kDefault && !kKeepsUsageFlags)
      throw std::runtime_error("`usage` needs OpenCV 4.5.3; before that, an output UMat loses its flags");
    const auto index = static_cast<int>(buffers_.size());
    buffers_.emplace_back(buffer.usage).borrows =
        buffer.input >= 0 && pipeline.inputs[buffer.input].upload == spec::Upload::kGetUMat;
    if (changes(index)) changing_.push_back(index);
  }
  std::vector<bool> met(buffers_.size());
  for (const spec::Stage& stage : pipeline.stages) {
    const StageCall& step = steps_.emplace_back(pipeline, stage, stage.on_cpu ? Side::kHost : side_,
                                                contains(stage.fresh_on, kind.name), buffers_, objects_);
    units_.push_back({units_.size(), units_.size(), stage.results, stage.op->yields != ops::Yields::kView});
    for (const auto& [buffer, side] : step.needs()) {
      if (!stage.once && !met[buffer] && side == Side::kDevice && pipeline.buffers[buffer].uploaded)
        uploads_.push_back(buffer);
      met[buffer] = met[buffer] || !stage.once;
      if (side == Side::kDevice) home_[buffer] = side_;
    }
    // What only serves as a kernel or a transform stays on the host; images live on the lane's side.
    std::vector<int> images = stage.operands.empty() ? std::vector<int>{} : stage.results;
    for (const ops::Value& operand : stage.operands) images.push_back(operand.buffer);
    for (const int buffer : images) {
      if (buffer >= 0 && !is_on_host(pipeline.buffers[buffer].holds)) home_[buffer] = side_;
    }
  }
}

OpenCvLane::~OpenCvLane() {
  for (DualBuffer& dual : buffers_) dual.device.release();  // Views of a borrowed Mat must go before it does.
}

bool OpenCvLane::has_frames(int buffer) const {
  const int input = case_.buffers[buffer].input;
  return input >= 0 && source_.inputs[input].count > 1;
}

void OpenCvLane::read_frame(int buffer, int frame, DualBuffer& into) const {
  source_.read(case_.buffers[buffer].input, frame, into.host);
  into.mirror_if_numbers(case_.buffers[buffer]);
}

/// Releases a UMat that getUMat made, and its views, so that the Mat behind it may change.
void OpenCvLane::give_back(int buffer) {
  if (!buffers_[buffer].borrows) return;
  for (size_t i = buffers_.size(); i-- > 0;) {
    if (case_.buffers[i].root == buffer) buffers_[i].drop_device();
  }
}

void OpenCvLane::reset() {
  frame_ = 0;
  for (StageCall& step : steps_) step.reset();
  for (DualBuffer& dual : buffers_) dual.drop_device();
  for (size_t i = 0; i < buffers_.size(); ++i) {
    pristine_[i] = {};
    buffers_[i].host.release();
    buffers_[i].lists = {};
    buffers_[i].written(Side::kHost);
    if (case_.buffers[i].input >= 0) read_frame(static_cast<int>(i), 0, buffers_[i]);
  }
}

void OpenCvLane::end_setup() {
  for (int i = 0; i < static_cast<int>(buffers_.size()); ++i) {
    const spec::Buffer& buffer = case_.buffers[i];
    DualBuffer& dual = buffers_[i];
    if (buffer.uploaded || has_frames(i)) continue;
    dual.bring(home_[i]);
    if (home_[i] == Side::kDevice && !dual.borrows) {
      dual.host.release();
      dual.written(Side::kDevice);
    }
    if (buffer.overwritten && !buffer.starts_blank) pristine_[i].copy_from(dual);
  }
}

void OpenCvLane::refill_from_source(int buffer, Side side) {
  DualBuffer& dual = buffers_[buffer];
  DualBuffer& pristine = pristine_[buffer];
  if (side == Side::kDevice && pristine.on_device) return dual.copy_from(pristine);
  if (side == Side::kDevice && dual.on_device && !changes(buffer)) return dual.written(side);
  give_back(buffer);
  if (changes(buffer)) read_frame(buffer, frame_, dual);
  dual.written(Side::kHost);
  if (side == Side::kHost) return;
  dual.bring(side);
  dual.written(side);
  if (dual.borrows) {
    cv::UMat pixel;  // getUMat leaves the copy to the buffer's first use, which must not be a timed one.
    dual.device(cv::Rect(0, 0, 1, 1)).copyTo(pixel);
  } else if (changes(buffer) && !has_frames(buffer)) {
    pristine.copy_from(dual);
  }
}

void OpenCvLane::prepare(Start start) {
  for (int i = 0; i < static_cast<int>(buffers_.size()); ++i) {
    const spec::Buffer& buffer = case_.buffers[i];
    DualBuffer& dual = buffers_[i];
    if (buffer.uploaded || has_frames(i)) {
      refill_from_source(i, buffer.uploaded && start == Start::kOnHost ? Side::kHost : home_[i]);
    } else if (buffer.starts_blank) {
      if (dual.on_host && !dual.host.empty()) dual.host.setTo(0);
      if (dual.on_device && !dual.device.empty()) dual.device.setTo(0);
    } else if (buffer.overwritten) {
      dual.copy_from(pristine_[i]);
    }
  }
  frame_ = (frame_ + 1) % (1 << 30);
}

void OpenCvLane::upload() {
  for (const int buffer : uploads_) buffers_[buffer].bring(Side::kDevice);
}

void OpenCvLane::keep_outputs() {
  for (const int buffer : case_.outputs) buffers_[buffer].bring(home_[buffer]);
}

void OpenCvLane::download() {
  for (const int buffer : case_.outputs) buffers_[buffer].bring(Side::kHost);
}

void OpenCvLane::release() {
  for (const int buffer : uploads_) give_back(buffer);
}

void OpenCvLane::finish() {
  if (side_ == Side::kDevice) cv::ocl::finish();
}

void OpenCvLane::prepare_batch(int depth) {
  prepare(Start::kOnDevice);
  batch_.resize(depth - 1);
  for (std::vector<DualBuffer>& copies : batch_) {
    for (size_t i = 0; i < changing_.size(); ++i) {
      const int buffer = changing_[i];
      if (i == copies.size())
        copies.emplace_back(case_.buffers[buffer].usage).borrows = buffers_[buffer].borrows;
      if (has_frames(buffer) && is_on_host(case_.buffers[buffer].holds)) {
        read_frame(buffer, frame_, copies[i]);
        copies[i].written(Side::kHost);
      } else if (has_frames(buffer)) {
        cv::Mat frame;
        source_.read(case_.buffers[buffer].input, frame_, frame);
        store(frame, copies[i], home_[buffer]);
      } else {
        copies[i].copy_from(buffers_[buffer]);
      }
    }
    ++frame_;
  }
}

void OpenCvLane::select(int iteration) {
  for (size_t i = 0; iteration > 0 && i < changing_.size(); ++i)
    std::swap(buffers_[changing_[i]], batch_[iteration - 1][i]);
}

Footprint OpenCvLane::footprint() const {
  Footprint memory;
  memory.allocated_bytes = side_ == Side::kHost ? 0 : device_bytes_allocated();
  memory.copies_in = !uploads_.empty() && std::none_of(uploads_.begin(), uploads_.end(),
                                                       [&](int i) { return buffers_[i].borrows; });
  memory.copies_out = std::any_of(case_.outputs.begin(), case_.outputs.end(),
                                  [&](int i) { return !buffers_[i].device.empty(); });
  for (const DualBuffer& dual : buffers_) memory.needed_bytes += dual.bytes();
  for (const DualBuffer& dual : pristine_) {
    memory.kept_bytes += dual.bytes();
    if (dual.on_device) memory.kept_device_bytes += dual.bytes();
  }
  for (const int buffer : changing_) {
    const DualBuffer& dual = buffers_[buffer];
    memory.per_batch_bytes +=
        std::max(dual.host.total() * dual.host.elemSize1() * dual.host.channels(),
                 dual.device.total() * dual.device.elemSize1() * dual.device.channels());
  }
  return memory;
}

Inspector::Storage OpenCvLane::storage(int buffer) const {
  const DualBuffer& dual = buffers_[buffer];
  if (!dual.on_device) return {0, dual.host.total() * dual.host.elemSize1() * dual.host.channels()};
  // UMat::handle would move the data, so the field is read instead.
  return {dual.device.u != nullptr ? reinterpret_cast<uintptr_t>(dual.device.u->handle) : 0,
          dual.device.total() * dual.device.elemSize1() * dual.device.channels()};
}

cv::Mat OpenCvLane::fetch(int buffer) {
  const DualBuffer& dual = buffers_[buffer];
  if (is_list(case_.buffers[buffer].holds)) return as_column(dual.lists, case_.buffers[buffer].holds);
  if (dual.on_host || !dual.on_device) return dual.host;
  cv::Mat content;
  dual.device.copyTo(content);
  return content;
}

void OpenCvLane::load(int buffer, const cv::Mat& content) {
  DualBuffer& dual = buffers_[buffer];
  if (is_list(case_.buffers[buffer].holds))
    return void(dual.lists = as_lists(content, case_.buffers[buffer].holds));
  const bool views =
      content.isSubmatrix() && dual.device.isSubmatrix() && dual.device.type() == content.type();
  if (views && parent_of(dual.device).size() == parent_of(content).size()) {
    cv::UMat parent = parent_of(dual.device);
    parent_of(content).copyTo(parent);
  }
  store(content, dual, home_[buffer]);
  if (case_.buffers[buffer].holds == spec::Buffer::Holds::kScalars) dual.mirror_scalar();
}

void OpenCvLane::prefill_result(size_t unit, size_t result, const cv::Mat& wrong) {
  const ops::Holds holds = case_.buffers[case_.stages[unit].results[result]].holds;
  if (!is_list(holds))
    store(wrong, steps_[unit].destination(result), is_on_host(holds) ? Side::kHost : steps_[unit].side());
}

}  // namespace tapibench::lanes
