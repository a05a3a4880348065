#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <set>
#include <stdexcept>

#include "recipes.hpp"
#include "tapibench/native/native.hpp"

namespace tapibench::native {
namespace {

using Images = std::vector<std::shared_ptr<Image>>;

/// Every stage has an output image of its own, allocated once, so no input is ever overwritten.
class NativeLane : public lanes::Lane {
 public:
  NativeLane(const spec::Case& pipeline, const lanes::Source& source)
      : case_(pipeline),
        source_(source),
        current_(pipeline.buffers.size()),
        numbers_(pipeline.buffers.size()) {
    for (size_t i = 0; i < source.inputs.size(); ++i) {
      const spec::Frames& frames = source.inputs[i];
      current_[i] = std::make_shared<Image>(device_, cv::Size(frames.cols, frames.rows), frames.type);
    }
    inputs_ = current_;
    for (const spec::Stage& stage : pipeline.stages) plan(stage);
  }

  void reset() override {
    device_.renew_queue();
    frame_ = 0;
    current_ = inputs_;
    for (size_t i = 0; i < source_.inputs.size(); ++i) {
      fill_on_host(i);
      inputs_[i]->to_device(true);
    }
    device_.finish();
  }
  void end_setup() override { start_ = current_; }

  void prepare(Start start) override {
    current_ = start_;
    for (size_t i = 0; i < source_.inputs.size(); ++i) {
      const bool waits = start == Start::kOnHost && case_.buffers[i].uploaded;
      if (source_.inputs[i].count > 1) {
        fill_on_host(i);
        if (!waits) inputs_[i]->to_device(true);
      } else if (waits) {
        inputs_[i]->to_host(false);
      }
    }
    frame_ = (frame_ + 1) % (1 << 30);
  }

  void upload() override {
    for (size_t i = 0; i < source_.inputs.size(); ++i) {
      if (case_.buffers[i].uploaded) inputs_[i]->to_device(true);
    }
  }

  void run_stage(size_t index) override {
    Recipe& recipe = recipes_[index];
    const int buffer = case_.stages[index].results[0];
    for (Launch& launch : recipe.launches) launch.run(device_);
    current_[buffer] = recipe.output;
    if (is_state(buffer))
      device_.copy(recipe.output->memory, inputs_[buffer]->memory, recipe.output->bytes());
    if (!recipe.total_scale) return;
    const cv::Mat totals = recipe.output->to_host(true);
    device_.finish();
    numbers_[buffer] = static_cast<double>(std::accumulate(
                           totals.ptr<uint32_t>(), totals.ptr<uint32_t>() + totals.cols, uint64_t{0})) *
                       *recipe.total_scale;
    recipe.output->to_device(false);
  }

  void keep_outputs() override {}
  void download() override {
    for (const int buffer : case_.outputs) {
      if (is_image(buffer)) current_[buffer]->to_host(true);
    }
  }
  void release() override {
    for (const int buffer : case_.outputs) current_[buffer]->to_device(false);
  }
  void finish() override { device_.finish(); }
  bool copies_in() const override {
    return std::any_of(case_.buffers.begin(), case_.buffers.end(),
                       [](const spec::Buffer& buffer) { return buffer.uploaded; });
  }
  bool copies_out() const override {
    return std::any_of(case_.outputs.begin(), case_.outputs.end(),
                       [&](int buffer) { return is_image(buffer); });
  }

  void prepare_batch(int /*depth*/) override { prepare(Start::kOnDevice); }
  void select(int /*iteration*/) override {}
  void end_batch() override {}

  Memory memory() const override {
    Memory memory;
    const auto add = [&](const std::shared_ptr<Image>& image) {
      memory.needed_bytes += image ? image->bytes() + image->pinned_bytes() : 0;
      memory.kept_device_bytes +=
          image ? image->pinned_bytes() : 0;  // The tap counts it, but it is the host's.
    };
    std::for_each(inputs_.begin(), inputs_.end(), add);
    for (const Recipe& recipe : recipes_) add(recipe.output);
    return memory;
  }
  std::optional<uint64_t> allocated_bytes() const override { return 0; }
  Storage storage(int buffer) const override {
    const Image& image = *current_[buffer];
    return {reinterpret_cast<uintptr_t>(image.memory.get()),
            static_cast<uint64_t>(image.size.area()) * CV_ELEM_SIZE(image.type)};
  }

  cv::Mat fetch(int buffer) override {
    if (!is_image(buffer)) return {1, 1, CV_64F, cv::Scalar(numbers_[buffer])};
    const cv::Mat pixels = current_[buffer]->to_host(true);
    device_.finish();
    cv::Mat content = pixels.clone();
    current_[buffer]->to_device(false);
    return content;
  }
  void load(int buffer, const cv::Mat& content) override { store(content, *current_[buffer]); }
  void prefill_result(size_t stage, size_t /*result*/, const cv::Mat& wrong) override {
    Image& output = *recipes_[stage].output;
    store(recipes_[stage].total_scale ? cv::Mat(output.size, output.type, cv::Scalar(-1)) : wrong, output);
  }

 private:
  bool is_image(int buffer) const { return case_.buffers[buffer].holds == spec::Buffer::Holds::kImage; }
  bool is_state(int buffer) const { return case_.buffers[buffer].input >= 0 && case_.inputs[buffer].state; }

  void plan(const spec::Stage& stage) {
    const RecipeMaker make_recipe = recipe_maker_for(stage.op->name);
    if (make_recipe == nullptr)
      throw Unsupported(stage.name, fmt::format("there is no native kernel for {}", stage.op->name));
    const ops::Call call(*stage.op, stage.values);
    StageArguments arguments{device_, call, {}};
    try {
      require(device_.info<cl_bool>(CL_DEVICE_ENDIAN_LITTLE) != 0, "little-endian devices");
      const auto language = device_.info<std::array<char, 256>>(CL_DEVICE_OPENCL_C_VERSION);
      require(std::string_view(language.data()) >= "OpenCL C 1.2", "devices with OpenCL C 1.2");
      for (const ops::Value& operand : stage.operands) {
        require(operand.buffer >= 0 && is_image(operand.buffer), "images as operands, not scalars");
        arguments.operands.push_back(current_[operand.buffer]);
      }
      const int mask = stage.op->find("mask");
      require(mask < 0 || stage.values[mask].is_none(), "whole images, with no mask");
      const auto& output = current_[stage.results[0]] = recipes_.emplace_back(make_recipe(arguments)).output;
      const Image* state = is_state(stage.results[0]) ? inputs_[stage.results[0]].get() : output.get();
      require(state->size == output->size && state->type == output->type,
              "a state that keeps its size and type");
    } catch (const NoKernel& missing) {
      throw Unsupported(stage.name,
                        fmt::format("the native {} covers only {}", stage.op->name, missing.covered));
    }
  }

  void fill_on_host(size_t input) {
    cv::Mat frame;
    source_.read(static_cast<int>(input), frame_, frame);
    frame.copyTo(inputs_[input]->to_host(false));
  }

  void store(const cv::Mat& content, Image& image) {
    if (content.size() != image.size || content.type() != image.type)
      throw std::logic_error("a native buffer has not the shape of Mat's");
    content.copyTo(image.to_host(false));
    image.to_device(true);
    device_.finish();
  }

  const spec::Case& case_;
  const lanes::Source& source_;
  Device device_;
  Images inputs_;  ///< This and the next two are by buffer.
  Images start_;   ///< After the set-up.
  Images current_;
  std::vector<double> numbers_;
  std::vector<Recipe> recipes_;
  int frame_ = 0;
};

}  // namespace

std::unique_ptr<lanes::Lane> make_lane(const spec::Case& pipeline, const lanes::Source& source) {
  return std::make_unique<NativeLane>(pipeline, source);
}

}  // namespace tapibench::native
