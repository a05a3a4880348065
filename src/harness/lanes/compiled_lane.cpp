#include "harness/lanes/compiled_lane.hpp"

#include <set>

#include "harness/lanes/device_memory.hpp"
#include "harness/lanes/executor.hpp"

namespace tapibench::lanes {

namespace {

using compiler::Binding;

/// A slot's way to and from the host.
class HostCopy {
 public:
  enum class Way { kOrdinary, kPinned, kMapped };

  HostCopy(Way way, const compiler::runtime::Layout& layout, const compiler::runtime::Transfers& transfers)
      : way_(layout.cols > 0 ? way : Way::kOrdinary), layout_(layout), transfers_(transfers) {}

  /// The Mat to write a frame into.
  cv::Mat& open(cv::UMat& device) {
    if (way_ == Way::kMapped && host_.empty()) host_ = device.getMat(cv::ACCESS_RW);
    if (way_ == Way::kPinned && !pinned_) {
      host_ = pinned_.emplace(layout_.bytes())
                  .as_image({layout_.stored_cols(), layout_.rows}, layout_.type)
                  .colRange(0, layout_.cols);
    }
    return host_;
  }
  // Padding is copied too, which keeps a transfer in one piece.
  void upload(cv::UMat& device) {
    if (way_ == Way::kOrdinary) transfers_.upload(host_, device);
    if (way_ == Way::kPinned) parent_of(host_).copyTo(parent_of(device));
    close();
  }
  void download(cv::UMat& device) {
    if (way_ == Way::kOrdinary) transfers_.download(device, host_);
    if (way_ == Way::kPinned) parent_of(device).copyTo(parent_of(open(device)));
    if (way_ == Way::kMapped) host_ = device.getMat(cv::ACCESS_READ);
  }
  void close() {
    if (way_ == Way::kMapped) host_.release();
  }
  size_t pinned_bytes() const { return pinned_ ? pinned_->bytes() : 0; }
  size_t bytes() const {
    return way_ == Way::kMapped ? 0 : host_.total() * host_.elemSize1() * host_.channels();
  }

 private:
  Way way_;
  compiler::runtime::Layout layout_;
  const compiler::runtime::Transfers& transfers_;
  std::optional<compiler::runtime::PinnedMemory> pinned_;
  cv::Mat host_;
};

/// No step overwrites what it reads, so nothing has to be restored between iterations.
class CompiledLane : public InspectableLane {
 public:
  CompiledLane(const Kind& kind, const spec::Case& pipeline, const Source& source, compiler::Program program)
      : case_(pipeline),
        source_(source),
        executor_(pipeline, std::move(program), !kind.pinned),
        program_(executor_.program()) {
    if (!cv::ocl::Device::getDefault().endianLittle())
      throw std::runtime_error("generated kernels need a little-endian device");
    const auto way = !kind.pinned      ? HostCopy::Way::kOrdinary
                     : shares_memory() ? HostCopy::Way::kMapped
                                       : HostCopy::Way::kPinned;

    std::set<int> read;
    for (const compiler::Group& group : program_.groups) {
      units_.push_back(unit_of(group, kind));
      for (const compiler::Step& step : group.steps) {
        if (step.kernel) read.insert(step.kernel->slots.begin(), step.kernel->slots.end());
        for (const auto& entry : step.call ? step.call->reads : std::map<int, Binding>{})
          read.insert(entry.second.slot);
      }
    }
    for (const Binding& output : program_.outputs) {
      if (output.slot >= 0 && !is_on_host(executor_.holds(output.slot)))
        downloads_.try_emplace(output.slot, way, program_.slots[output.slot].layout, executor_.transfers());
    }
    for (size_t input = 0; input < program_.inputs.size(); ++input) {
      const int slot = program_.inputs[input];
      if (case_.buffers[input].uploaded && read.count(slot) + downloads_.count(slot) > 0)
        uploads_.try_emplace(static_cast<int>(input), way, program_.slots[slot].layout,
                             executor_.transfers());
    }
  }

  const std::vector<Unit>& units() const override { return units_; }

  Footprint footprint() const override {
    Footprint held;
    held.needed_bytes = held.kept_device_bytes = executor_.transfers().pinned_bytes();
    for (size_t slot = 0; slot < program_.slots.size(); ++slot)
      held.needed_bytes += storage_of({static_cast<int>(slot)}).bytes;
    for (const auto* copies : {&uploads_, &downloads_}) {
      for (const auto& entry : *copies) {
        held.needed_bytes += entry.second.bytes();
        held.kept_device_bytes += entry.second.pinned_bytes();  // The tap counts it, but it is the host's.
      }
    }
    held.allocated_bytes = device_bytes_allocated();
    held.copies_in = !uploads_.empty();
    held.copies_out = !downloads_.empty();
    return held;
  }

  void reset() override {
    release();
    executor_.reset();
    frame_ = 0;
    has_run_ = is_over_ = false;
    bindings_.assign(case_.buffers.size(), {});
    for (int input = 0; input < static_cast<int>(program_.inputs.size()); ++input) {
      bindings_[input] = {program_.inputs[input]};
      read_frame(input, false);
    }
  }
  void end_setup() override {
    start_ = bindings_;
    has_run_ = false;
  }

  void prepare(Start start) override {
    select(0);
    for (int input = 0; input < static_cast<int>(program_.inputs.size()); ++input) {
      const bool waits = start == Start::kOnHost && uploads_.count(input) != 0;
      if (source_.inputs[input].count > 1 && !case_.inputs[input].state) read_frame(input, waits);
      if (waits) uploads_.at(input).open(input_image(input));
    }
    frame_ = (frame_ + 1) % (1 << 30);
  }
  void upload() override {
    for (auto& [input, copy] : uploads_) copy.upload(input_image(input));
  }
  void run(size_t unit) override {
    executor_.run(unit);
    for (const auto& [buffer, binding] : program_.groups[unit].bindings) bindings_[buffer] = binding;
    has_run_ = true;
    is_over_ = unit + 1 == units_.size();
  }
  void download() override {
    for (auto& [slot, copy] : downloads_) copy.download(executor_.image(slot));
  }
  void release() override {
    for (auto& entry : downloads_) entry.second.close();
  }
  void finish() override { cv::ocl::finish(); }

  void prepare_batch(int /*depth*/) override { prepare(Start::kOnDevice); }
  void select(int /*iteration*/) override {
    if (std::exchange(has_run_, false)) executor_.swap_states();
    bindings_ = start_;
    is_over_ = false;
  }

  Storage storage(int buffer) const override { return storage_of(bindings_[buffer]); }

  cv::Mat fetch(int buffer) override {
    const Binding binding = visible(buffer);
    const ops::Holds holds = executor_.holds(binding.slot);
    if (is_list(holds)) return as_column(executor_.lists(binding.slot), holds);
    if (is_on_host(holds)) return executor_.numbers(binding).clone();
    cv::Mat content;
    executor_.image(binding).copyTo(content);
    return content;
  }

  void load(int buffer, const cv::Mat& content) override {
    const Binding& binding = bindings_[buffer];
    if (binding.slot < 0) return;
    const ops::Holds holds = executor_.holds(binding.slot);
    if (is_list(holds)) return void(executor_.lists(binding.slot) = as_lists(content, holds));
    if (content.empty() && program_.slots[binding.slot].layout.cols > 0) return;
    const bool with_parent =
        content.isSubmatrix() && parent_of(content).size() == executor_.image(binding.slot).size();
    with_parent ? store({binding.slot}, parent_of(content)) : store(binding, content);
  }

  void prefill_result(size_t unit, size_t result, const cv::Mat& wrong) override {
    const compiler::Group& group = program_.groups[unit];
    for (const compiler::Step& step : group.steps) {
      if (step.totals) executor_.image(step.totals->partials).setTo(-1);
    }
    // A view that moves is its parent's own pixels.
    if (!wrong.empty() && case_.stages[group.last].op->yields != ops::Yields::kView)
      store(group.bindings.at(units_[unit].results[result]), wrong);
  }

 private:
  Unit unit_of(const compiler::Group& group, const Kind& kind) const {
    Unit unit{static_cast<size_t>(group.first), static_cast<size_t>(group.last), {}, !group.steps.empty()};
    unit.generated = unit.exact = unit.repeatable = true;
    for (int stage = group.first; stage <= group.last; ++stage) {
      const compiler::StageFacts& facts = program_.stages[stage];
      if (group.first == group.last) unit.uncovered = facts.uncovered;
      unit.generated = unit.uncovered.empty();
      unit.exact = unit.exact && facts.exact;
      unit.repeatable = unit.repeatable && unit.generated && !facts.reorders;
      for (const int buffer : case_.stages[stage].results) {
        const bool stored = group.bindings.count(buffer) != 0 && group.bindings.at(buffer).slot >= 0;
        const bool is_view = case_.stages[stage].op->yields == ops::Yields::kView;
        if (stored && !(is_view && kind.merges_stages) &&
            std::count(unit.results.begin(), unit.results.end(), buffer) == 0)
          unit.results.push_back(buffer);
      }
    }
    unit.why_it_ends = group.why_it_ends;
    return unit;
  }

  /// Once an iteration is over, an output is what would be downloaded.
  Binding visible(int buffer) const {
    const auto output = std::find(case_.outputs.begin(), case_.outputs.end(), buffer);
    return output != case_.outputs.end() && is_over_ ? program_.outputs[output - case_.outputs.begin()]
                                                     : bindings_[buffer];
  }

  cv::UMat& input_image(int input) { return executor_.image(program_.inputs[input]); }

  void read_frame(int input, bool stays_on_host) {
    if (uploads_.count(input) == 0) {
      source_.read(input, frame_, frame_read_);
      return executor_.load_input(input, frame_read_);
    }
    // Straight to its place, as on the other lanes. A second copy would empty more of the CPU's caches, which
    // the launch that follows pays for.
    cv::Mat& host = uploads_.at(input).open(input_image(input));
    source_.read(input, frame_, host.isSubmatrix() ? frame_read_ : host);
    if (host.isSubmatrix()) frame_read_.copyTo(host);
    if (!stays_on_host) uploads_.at(input).upload(input_image(input));
  }

  Storage storage_of(const Binding& binding) const {
    const cv::UMat image = executor_.image(binding);
    // UMat::handle would move the data, so the field is read instead.
    return {image.u != nullptr ? reinterpret_cast<uintptr_t>(image.u->handle) : 0,
            image.total() * image.elemSize1() * image.channels()};
  }

  void store(const Binding& binding, const cv::Mat& content) {
    if (binding.slot < 0 || is_list(executor_.holds(binding.slot))) return;
    if (is_on_host(executor_.holds(binding.slot))) {
      cv::Mat numbers = executor_.numbers(binding);
      if (!numbers.empty()) content.copyTo(numbers);
      return;
    }
    if (program_.slots[binding.slot].layout.cols == 0) return content.copyTo(executor_.image(binding.slot));
    cv::UMat image = executor_.image(binding);
    if (content.size() != image.size() || content.type() != image.type())
      throw std::logic_error("a compiled buffer has not the shape of Mat's");
    content.copyTo(image);
  }

  const spec::Case& case_;
  const Source& source_;
  Executor executor_;
  const compiler::Program& program_;
  std::vector<Unit> units_;
  std::map<int, HostCopy> uploads_;    ///< By input.
  std::map<int, HostCopy> downloads_;  ///< By slot.
  std::vector<Binding> bindings_;      ///< By buffer.
  std::vector<Binding> start_;         ///< The same, after the set-up.
  cv::Mat frame_read_;
  int frame_ = 0;
  bool has_run_ = false;  ///< Since the states were last swapped.
  bool is_over_ = false;  ///< The last unit is the last that ran.
};

}  // namespace

std::unique_ptr<InspectableLane> make_compiled_lane(const Kind& kind, const spec::Case& pipeline,
                                                    const Source& source, compiler::Program program) {
  return std::make_unique<CompiledLane>(kind, pipeline, source, std::move(program));
}

}  // namespace tapibench::lanes
