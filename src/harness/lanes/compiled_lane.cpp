#include "harness/lanes/compiled_lane.hpp"

#include "compiler/graph/walk.hpp"
#include "harness/lanes/host_copy.hpp"
#include "harness/lanes/pinned_calls.hpp"

namespace tapibench::lanes {

namespace {

using compiler::View;

template <class Image>
size_t bytes_in(const Image& image) {
  return image.total() * image.elemSize1() * image.channels();
}

/// No step overwrites one of the pipeline's inputs, so nothing has to be restored between iterations.
class CompiledLane : public InspectableLane {
 public:
  CompiledLane(const Kind& kind, const spec::Case& pipeline, const Source& source, SharedGraph graph,
               compiler::Compiled compiled)
      : case_(pipeline),
        source_(source),
        kind_(kind),
        graph_(*graph),
        runner_(pipeline, std::move(graph), std::move(compiled)),
        slots_(runner_.slots()),
        program_(runner_.program()) {
    if (!runtime::backend().problem(false).empty())
      throw std::runtime_error("generated kernels need a little-endian device");
    for (const compiler::Compiled::Group& group : runner_.compiled().groups) units_.push_back(unit_of(group));
    for (size_t i = 0; i < program_.outputs.size(); ++i) {
      const int slot = program_.outputs[i].binding.slot;
      if (slot >= 0 && program_.slots[slot].kind != runtime::Slot::Kind::kHost)
        add_copy(downloads_, slot, graph_.graph.outputs[i]);
    }
    for (int input = 0; input < static_cast<int>(case_.inputs.size()); ++input) {
      if (case_.buffers[input].uploaded && program_.inputs[input].needs_pixels)
        add_copy(uploads_, input, graph_.graph.whole(input));
    }
  }

  const std::vector<Unit>& units() const override { return units_; }

  Footprint footprint() const override {
    Footprint held;
    held.needed_bytes = held.kept_device_bytes = runner_.transfers().pinned_bytes();
    for (int slot = 0; slot < static_cast<int>(program_.slots.size()); ++slot)
      held.needed_bytes += bytes_in(slots_.storage(slot)) +
                           (slots_.is_lent_on_host(slot) ? 0 : bytes_in(slots_.host_storage(slot)));
    for (const auto* copies : {&uploads_, &downloads_}) {
      for (const auto& entry : *copies) {
        held.needed_bytes += entry.second.bytes();
        held.kept_device_bytes += entry.second.pinned_bytes();  // The tap counts it, but it is the host's.
      }
    }
    held.allocated_bytes = device_bytes_allocated();
    held.copies_in = std::any_of(uploads_.begin(), uploads_.end(),
                                 [&](const auto& entry) { return is_uploaded(entry.first); });
    held.copies_out = std::any_of(downloads_.begin(), downloads_.end(),
                                  [&](const auto& entry) { return !slots_.is_on_host(entry.first); });
    return held;
  }

  void reset() override {
    release();
    for (const size_t bytes : ordinary_copies_) runner_.transfers().reserve(bytes);
    runner_.reset();
    frame_ = 0;
    has_run_ = is_over_ = false;
    stages_done_ = 0;
    for (int input = 0; input < static_cast<int>(case_.inputs.size()); ++input) read_frame(input, false);
  }
  void end_setup() override { has_run_ = is_over_ = false; }

  void prepare(Start start) override {
    select(0);
    for (int input = 0; input < static_cast<int>(case_.inputs.size()); ++input) {
      const bool waits = start == Start::kOnHost && uploads_.count(input) != 0;
      if (source_.inputs[input].count > 1 && !case_.inputs[input].state) read_frame(input, waits);
      if (waits) uploads_.at(input).open(input_image(input));
    }
    frame_ = (frame_ + 1) % (1 << 30);
  }
  void upload() override {
    for (auto& [input, copy] : uploads_) {
      if (is_uploaded(input)) copy.upload(input_image(input));
      if (!copy.uploaded().empty())
        slots_.share_on_host(program_.inputs[input].slot, copy.uploaded(), is_uploaded(input));
    }
  }
  void run(size_t unit) override {
    const compiler::Compiled::Group& group = runner_.compiled().groups[unit];
    runner_.run(group.first_step, group.end_step);
    has_run_ = true;
    is_over_ = unit + 1 == units_.size();
    if (is_over_) runtime::backend().flush();
    stages_done_ = is_over_ ? case_.stages.size() : units_[unit].last + 1;
  }
  void keep_outputs() override {
    for (const auto& entry : downloads_) slots_.image(entry.first);
  }
  void download() override {
    for (auto& [slot, copy] : downloads_) {
      if (!slots_.is_on_host(slot)) copy.download(slots_.image(slot));
    }
  }
  void release() override {
    for (auto& entry : downloads_) entry.second.close();
  }
  void finish() override { runtime::backend().finish(); }

  void prepare_batch(int /*depth*/) override { prepare(Start::kOnDevice); }
  void select(int /*iteration*/) override {
    slots_.take_back_lent_images();
    // A resident frame is not on the host, though the last iteration may have brought it there.
    for (const auto& entry : uploads_) input_image(entry.first);
    if (std::exchange(has_run_, false)) runner_.executor().advance_states();
    stages_done_ = case_.first_timed_stage();
    is_over_ = false;
  }

  std::unique_ptr<PinnedCalls> open_pinned_calls() const override {
    return kind_.merges_stages ? make_pinned_calls(case_, source_, graph_, program_) : nullptr;
  }

  void look_after(size_t stages) override { stages_done_ = stages; }

  Storage storage(int buffer) const override {
    const int slot = slot_of(view_of(buffer));
    if (slot < 0 || !slots_.is_on_device(slot)) return {};
    const cv::UMat image = image_of(view_of(buffer));
    // UMat::handle would move the data, so the field is read instead.
    return {image.u != nullptr ? reinterpret_cast<uintptr_t>(image.u->handle) : 0, bytes_in(image)};
  }

  cv::Mat fetch(int buffer) override {
    const View view = view_of(buffer);
    const ops::Holds holds = case_.buffers[buffer].holds;
    if (is_list(holds)) return as_column(runner_.lists(view.value), holds);
    if (is_on_host(holds) && (slot_of(view) < 0 || slots_.values.numbers(slot_of(view)).empty())) return {};
    if (is_on_host(holds)) return cv::Mat(slots_.values.numbers(slot_of(view)), true).reshape(1, 1);
    const runtime::Binding* const output = delivered_output(buffer);
    cv::Mat content;
    (output != nullptr ? slots_.image(*output) : image_of(view)).copyTo(content);
    return content;
  }

  void load(int buffer, const cv::Mat& content) override {
    const View view = view_of(buffer);
    if (slot_of(view) < 0) return;
    const ops::Holds holds = case_.buffers[buffer].holds;
    if (is_list(holds)) return void(runner_.lists(view.value) = as_lists(content, holds));
    if (content.empty() && !graph_.graph.values[view.value].shape.is_open()) return;
    const bool with_parent =
        content.isSubmatrix() && parent_of(content).size() == slots_.readable(slot_of(view)).size();
    if (with_parent) return store(graph_.graph.whole(view.value), parent_of(content));
    store(view, content);
  }

  void prefill_result(size_t unit, size_t result, const cv::Mat& wrong) override {
    const compiler::Compiled::Group& group = runner_.compiled().groups[unit];
    for (size_t i = group.first_step; i < group.end_step; ++i) {
      if (program_.steps[i].kind != runtime::Step::Kind::kReadBack) continue;
      const runtime::ReadBack& read = program_.read_backs[program_.steps[i].index];
      if (read.way == runtime::ReadBack::Way::kElements) continue;
      const cv::UMat partial_results = slots_.for_overwriting(read.from.slot);
      cv::Mat(partial_results.size(), partial_results.type(), cv::Scalar::all(-1)).copyTo(partial_results);
    }
    const int buffer = units_[unit].results[result];
    const size_t writer = units_[unit].writers.at(buffer);
    // A view is its parent's own pixels.
    if (!wrong.empty() && case_.stages[writer].op->yields != ops::Yields::kView)
      store(graph_.buffers_after[writer + 1][buffer], wrong);
  }

 private:
  Unit unit_of(const compiler::Compiled::Group& group) const {
    Unit unit{static_cast<size_t>(group.calls.front()),
              static_cast<size_t>(group.calls.back()),
              {},
              group.first_step < group.end_step};
    unit.generated = unit.exact = unit.repeatable = true;
    for (int stage = group.calls.front(); stage <= group.calls.back(); ++stage) {
      if (!std::binary_search(group.calls.begin(), group.calls.end(), stage)) {
        unit.skipped.push_back(stage);
        continue;
      }
      const compiler::CallFacts& facts = runner_.compiled().calls[stage];
      if (group.calls.size() == 1) {
        unit.uncovered = facts.uncovered;
        unit.on_mat = facts.on_mat;
        unit.why_placed = facts.why_placed;
      }
      unit.generated = unit.uncovered.empty();
      unit.exact = unit.exact && facts.exact;
      unit.repeatable = unit.repeatable && unit.generated && !facts.reorders;
      const bool is_view = case_.stages[stage].op->yields == ops::Yields::kView;
      for (const int buffer : case_.stages[stage].results) {
        const View& view = graph_.buffers_after[stage + 1][buffer];
        const bool is_result = is_view ? !kind_.merges_stages : group.results.count(view.value) != 0;
        if (is_result && slot_of(view) >= 0 && unit.writers.insert_or_assign(buffer, stage).second)
          unit.results.push_back(buffer);
      }
    }
    unit.why_it_ends = group.why_it_ends;
    return unit;
  }

  void add_copy(std::map<int, HostCopy>& copies, int key, const View& view) {
    const compiler::Value& value = graph_.graph.values[view.value];
    const compiler::Extent& size = value.shape.size;
    const bool keeps_shape = !value.shape.is_open() && std::max(size.width.varies(), size.height.varies()) <=
                                                           compiler::Varies::kWithSize;
    HostCopy::Way way = HostCopy::Way::kOrdinary;
    if (kind_.pinned && keeps_shape)
      way = runtime::backend().maps_images() ? HostCopy::Way::kMapped : HostCopy::Way::kPinned;
    copies.try_emplace(key, way, runner_.transfers());
    const size_t bytes = static_cast<size_t>(view.box.size.typical().area()) * CV_ELEM_SIZE(value.shape.type);
    if (!kind_.pinned) ordinary_copies_.push_back(bytes);
  }

  const View& view_of(int buffer) const { return graph_.buffers_after[stages_done_][buffer]; }
  int slot_of(const View& view) const {
    return view.value < 0 ? -1 : runner_.compiled().slot_of_value[view.value];
  }

  /// Once an iteration is over, an output is what would be downloaded.
  const runtime::Binding* delivered_output(int buffer) const {
    const auto output = std::find(case_.outputs.begin(), case_.outputs.end(), buffer);
    if (!is_over_ || output == case_.outputs.end()) return nullptr;
    const bool is_final = view_of(buffer).value == graph_.buffers_after.back()[buffer].value;
    return is_final ? &program_.outputs[output - case_.outputs.begin()].binding : nullptr;
  }

  /// Empty if the view is not stored on the device.
  cv::UMat image_of(const View& view) const {
    if (slot_of(view) < 0) return {};
    const cv::UMat& whole = slots_.image(slot_of(view));
    if (graph_.graph.is_whole(view) || whole.empty()) return whole;
    const auto known = [&](const compiler::Expr& number) {
      return static_cast<int>(compiler::evaluate(number, [&](compiler::Number which) {
        const int slot = runner_.compiled().slot_of_value[which.source];
        return slot < 0 || slots_.values.numbers(slot).empty()
                   ? 0
                   : slots_.values.numbers(slot).at(which.element);
      }));
    };
    const cv::Rect rect(known(view.box.x), known(view.box.y), known(view.box.size.width),
                        known(view.box.size.height));
    return whole(rect & cv::Rect({}, whole.size()));
  }

  /// A frame that only calls on the host read stays there.
  bool is_uploaded(int input) const { return kind_.pinned || program_.inputs[input].is_for_device; }
  cv::UMat& input_image(int input) { return slots_.for_overwriting(program_.inputs[input].slot); }

  void read_frame(int input, bool stays_on_host) {
    if (uploads_.count(input) == 0) {
      source_.read(input, frame_, frame_read_);
      // A matrix of which only the numbers are used has no image to wait for.
      const bool has_image = program_.inputs[input].needs_pixels || !case_.inputs[input].argument;
      return has_image ? runner_.load_input(input, frame_read_) : runner_.load_numbers(input, frame_read_);
    }
    // Straight to its place, as on the other lanes. A second copy would empty more of the CPU's caches, which
    // the launch that follows pays for.
    cv::Mat& host = uploads_.at(input).open(input_image(input));
    source_.read(input, frame_, host.isSubmatrix() ? frame_read_ : host);
    if (host.isSubmatrix()) frame_read_.copyTo(host);
    runner_.load_numbers(input, host);
    if (!stays_on_host) uploads_.at(input).upload(input_image(input));
  }

  void store(const View& view, const cv::Mat& content) {
    const int slot = slot_of(view);
    if (slot < 0 || is_list(graph_.graph.values[view.value].shape.holds)) return;
    if (program_.slots[slot].kind == runtime::Slot::Kind::kHost)
      return slots_.values.set_numbers(slot, {content.begin<double>(), content.end<double>()});
    cv::UMat& whole = slots_.for_changing(slot);
    if (program_.slots[slot].kind == runtime::Slot::Kind::kOpenImage && graph_.graph.is_whole(view)) {
      content.copyTo(runtime::on_device(whole));
      return slots_.measure(slot);
    }
    cv::UMat image = image_of(view);
    if (content.size() != image.size() || content.type() != image.type())
      throw std::logic_error("a compiled buffer has not the shape of Mat's");
    content.copyTo(image);
  }

  const spec::Case& case_;
  const Source& source_;
  Kind kind_;
  const translate::CaseGraph& graph_;  ///< The runner keeps it.
  ProgramRunner runner_;
  runtime::OpenCvSlots& slots_;
  const runtime::Program& program_;
  std::vector<Unit> units_;
  std::map<int, HostCopy> uploads_;      ///< By input.
  std::map<int, HostCopy> downloads_;    ///< By slot.
  std::vector<size_t> ordinary_copies_;  ///< In bytes.
  size_t stages_done_ = 0;               ///< The buffers stand for what they hold after so many.
  cv::Mat frame_read_;
  int frame_ = 0;
  bool has_run_ = false;  ///< Since the states were last swapped.
  bool is_over_ = false;  ///< The last unit is the last that ran.
};

}  // namespace

std::unique_ptr<InspectableLane> make_compiled_lane(const Kind& kind, const spec::Case& pipeline,
                                                    const Source& source, SharedGraph graph,
                                                    compiler::Compiled compiled) {
  return std::make_unique<CompiledLane>(kind, pipeline, source, std::move(graph), std::move(compiled));
}

}  // namespace tapibench::lanes
