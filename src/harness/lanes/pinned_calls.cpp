// Does with a case's program what the text of an exported class does with its own.
#include "harness/lanes/pinned_calls.hpp"

#include "harness/lanes/opencv_calls.hpp"
#include "runtime/stream.hpp"

namespace tapibench::lanes {

namespace {

class ExportedPinnedCalls : public PinnedCalls {
 public:
  ExportedPinnedCalls(const spec::Case& pipeline, const Source& source, const translate::CaseGraph& graph,
                      const runtime::Program& program)
      : case_(pipeline), graph_(graph), calls_(pipeline, graph), session_({program}) {
    for (size_t turn = 0; turn < turns_.size(); ++turn) {
      Turn& own = turns_[turn];
      own.outputs.resize(case_.outputs.size());
      for (int input = 0; input < static_cast<int>(case_.inputs.size()); ++input) {
        cv::Mat& frame = own.inputs.emplace_back(
            turn > 0 && !case_.inputs[input].is_given_each_call() ? turns_[0].inputs[input] : cv::Mat());
        if (!frame.empty()) continue;
        const spec::Frames& frames = source.inputs[input];
        if (is_picture(input)) frame = runtime::allocate_frame({frames.cols, frames.rows}, frames.type);
        source.read(input, static_cast<int>(turn), frame);
      }
      run(own, nullptr);  // It shows the outputs' shapes.
      for (cv::Mat& output : own.outputs)
        output = runtime::allocate_frame(output.size(), output.type()).setTo(0);
    }
  }

  void call() override { run(next_turn(), nullptr); }

  void stream(int frames) override {
    for (int frame = 0; frame < frames; ++frame) {
      Turn& turn = next_turn();
      turn.job.wait();
      const auto held = std::make_shared<runtime::HeldCall>();
      for (int input = 0; input < static_cast<int>(turn.inputs.size()); ++input) {
        if (is_picture(input)) held->input(input, turn.inputs[input]);
      }
      turn.job =
          stream_.submit(session_, held, [this, &turn](runtime::StagedImages* staged) { run(turn, staged); });
    }
    for (Turn& turn : turns_) turn.job.wait();
  }

 private:
  /// The images of one of the frames that can be in flight.
  struct Turn {
    std::vector<cv::Mat> inputs;
    std::vector<cv::Mat> outputs;
    runtime::Job job;
  };

  bool is_picture(int input) const {
    return case_.inputs[input].is_given_each_call() && !case_.inputs[input].argument;
  }
  bool is_image_output(size_t output) const {
    return !is_on_host(case_.buffers[case_.outputs[output]].holds);
  }
  Turn& next_turn() { return turns_[next_++ % turns_.size()]; }

  void give_inputs(runtime::Frame& frame, const Turn& turn) const {
    for (int input = 0; input < static_cast<int>(turn.inputs.size()); ++input) {
      const std::optional<spec::ArgumentType>& argument = case_.inputs[input].argument;
      const cv::Mat& given = turn.inputs[input];
      if (is_picture(input)) frame.image(input, given);
      if (argument == spec::ArgumentType::kMatrix) frame.matrix(input, given);
      if (argument && argument != spec::ArgumentType::kMatrix) frame.numbers(input, given);
      if (!case_.inputs[input].is_given_each_call())
        frame.numbers(input, {1.0 * given.cols, 1.0 * given.rows});
    }
    frame.begin({});
    for (size_t input = 0; frame.needs_contents() && input < turn.inputs.size(); ++input) {
      if (!case_.inputs[input].is_given_each_call()) frame.content(input, turn.inputs[input]);
    }
  }

  void run(Turn& turn, runtime::StagedImages* staged) {
    runtime::Frame frame(session_, 0, staged);
    give_inputs(frame, turn);
    for (const auto& [output, input] : graph_.earlier_outputs)
      frame.earlier_output(input, turn.outputs[output]);
    for (size_t i = 0; i < turn.outputs.size(); ++i) {
      if (is_image_output(i)) frame.output(i, turn.outputs[i]);
    }
    frame.run(std::ref(calls_));
    for (size_t i = 0; i < turn.outputs.size(); ++i) {
      if (is_image_output(i)) frame.deliver(i, turn.outputs[i]);
    }
    frame.end();
  }

  const spec::Case& case_;
  const translate::CaseGraph& graph_;
  OpenCvCalls calls_;
  runtime::Session session_;
  std::array<Turn, runtime::Stream::kMostInFlight> turns_;
  size_t next_ = 0;
  runtime::Stream stream_;  ///< It comes last, so that its frames end before what they use.
};

}  // namespace

std::unique_ptr<PinnedCalls> make_pinned_calls(const spec::Case& pipeline, const Source& source,
                                               const translate::CaseGraph& graph,
                                               const runtime::Program& program) {
  return std::make_unique<ExportedPinnedCalls>(pipeline, source, graph, program);
}

}  // namespace tapibench::lanes
