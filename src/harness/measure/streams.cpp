#include <algorithm>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "core/base/units.hpp"
#include "core/os/thread.hpp"
#include "harness/measure/judge.hpp"
#include "harness/measure/tasks.hpp"
#include "harness/measure/timer.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "runtime/backend.hpp"

namespace tapibench::measure {

namespace {

/// Lets threads go on together, once all have arrived or left.
class Barrier {
 public:
  explicit Barrier(int count) : count_(count) {}

  void arrive(bool leaves = false) {
    std::unique_lock lock(mutex_);
    const int round = round_;
    leaves ? --count_ : ++waiting_;
    if (waiting_ == count_) {
      waiting_ = 0;
      ++round_;
      changed_.notify_all();
    }
    changed_.wait(lock, [&] { return leaves || round_ != round; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int count_;
  int waiting_ = 0;
  int round_ = 0;
};

/// What one thread saw.
struct Stream {
  std::vector<double> latency_ms;
  std::vector<double> step_ms;  ///< Totals.
  double frames = 0;
  double start_ms = 0;
  double end_ms = 0;
  double cpu_ms = 0;  ///< The whole process's, meanwhile.
  /// The lasting buffers after the first few frames; and, where every frame gives the same, after the last
  /// timed one.
  std::vector<std::map<int, cv::Mat>> outputs;
  Names steps;
  std::exception_ptr error;
};

class StreamRunner {
 public:
  StreamRunner(const Work& work, Stream& stream)
      : work_(work),
        stream_(stream),
        lane_(work.make_lane()),
        timer_(*lane_, work.pipeline.first_timed_stage(), clock_, work.progress) {
    stream.steps = {"fetching the frame", "upload"};
    for (size_t i = timer_.first_timed_unit(); i < lane_->units().size(); ++i)
      stream.steps.push_back(work.pipeline.stages[lane_->units()[i].last].name);
    stream.steps.emplace_back("download and finish");
    stream.step_ms.resize(stream.steps.size());
  }

  void run(Barrier& barrier) {
    constexpr int kFirstFrames = 3;
    barrier.arrive();
    timer_.set_up();
    LaneRecord untimed;
    for (int i = 0; i < kFirstFrames; ++i) timer_.end_to_end(untimed);
    keep_outputs();
    barrier.arrive();
    stream_.start_ms = clock_.now_ms();
    const double cpu_start = os::cpu_ms();
    const std::optional<int>& fixed = work_.job.schedule.iterations;
    while (fixed ? stream_.frames < *fixed
                 : stream_.frames < kFirstFrames ||
                       clock_.now_ms() < stream_.start_ms + work_.job.seconds * 1e3)
      frame();
    stream_.end_ms = clock_.now_ms();
    stream_.cpu_ms = os::cpu_ms() - cpu_start;
    barrier.arrive();
    if (!work_.pipeline.varies()) keep_outputs();
  }

 private:
  void keep_outputs() {
    std::map<int, cv::Mat>& outputs = stream_.outputs.emplace_back();
    for (const int buffer : work_.pipeline.lasting_buffers()) outputs[buffer] = lane_->fetch(buffer).clone();
  }

  void frame() {
    constexpr size_t kMostSamples = 2000;
    double last = clock_.now_ms();
    auto total = stream_.step_ms.begin();
    const auto lap = [&] {
      const double before = std::exchange(last, clock_.now_ms());
      *total++ += last - before;
      return last;
    };
    work_.progress.at_stage(-1);
    lane_->prepare(lanes::Lane::Start::kOnHost);
    const double start = lap();
    lane_->upload();
    lap();
    for (size_t i = timer_.first_timed_unit(); i < lane_->units().size(); ++i) {
      lane_->run(i);
      lap();
    }
    lane_->download();
    lane_->release();
    lane_->finish();
    const double latency = rounded_ms(lap() - start);
    if (stream_.latency_ms.size() < kMostSamples) stream_.latency_ms.push_back(latency);
    ++stream_.frames;
  }

  const Work& work_;
  Stream& stream_;
  SystemClock clock_;
  std::unique_ptr<lanes::InspectableLane> lane_;
  Timer timer_;
};

/// Unless each has a queue of its own, threads share one, as OpenCV arranges by default.
std::vector<Stream> run_threads(const Work& work, int count, bool own_queues) {
  const bool on_device = lanes::on_device(work.job.lanes[0]);
  const runtime::SharedQueue queue = on_device ? runtime::backend().queue() : nullptr;
  std::vector<Stream> streams(count);
  Barrier barrier(count);
  std::vector<std::thread> threads;
  for (Stream& stream : streams) {
    threads.emplace_back([&] {
      try {
        if (on_device) (own_queues ? queue->sibling() : queue)->bind();
        StreamRunner(work, stream).run(barrier);
      } catch (const std::exception&) {
        stream.error = std::current_exception();
        barrier.arrive(true);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Stream& stream : streams) {
    if (stream.error) std::rethrow_exception(stream.error);
  }
  return streams;
}

double frames_per_s(const std::vector<Stream>& streams) {
  Stream all = streams[0];
  for (size_t i = 1; i < streams.size(); ++i) {
    all.frames += streams[i].frames;
    all.start_ms = std::min(all.start_ms, streams[i].start_ms);
    all.end_ms = std::max(all.end_ms, streams[i].end_ms);
  }
  return all.frames / (all.end_ms - all.start_ms) * 1e3;
}

void check_streams(const spec::Case& pipeline, const Stream& alone, const std::vector<Stream>& streams,
                   std::optional<result::Check>& worst) {
  for (size_t thread = 0; thread < streams.size(); ++thread) {
    for (size_t moment = 0; moment < alone.outputs.size(); ++moment) {
      for (const auto& [buffer, expected] : alone.outputs[moment]) {
        const int written = buffer;
        const auto writer =
            std::find_if(pipeline.stages.rbegin(), pipeline.stages.rend(), [&](const spec::Stage& stage) {
              return std::count(stage.results.begin(), stage.results.end(), written) > 0;
            });
        // Threads run the same code, so only the order of a list, or of a sum, may differ.
        const ops::Holds holds = pipeline.buffers[buffer].holds;
        const cv::Mat& actual = streams[thread].outputs[moment].at(buffer);
        result::Check check = holds == ops::Holds::kScalars && writer != pipeline.stages.rend()
                                  ? result::compare_elements(expected, actual, allowance_of(*writer))
                                  : compare_exactly(holds, expected, actual);
        if (const size_t at = check.detail.value_or("").rfind("Mat"); at != std::string::npos)
          check.detail->replace(at, 3, "a lone thread");
        if (check.detail)
          check.detail = "in thread " + std::to_string(thread + 1) + ", '" + pipeline.buffers[buffer].name +
                         "' has " + *check.detail;
        keep_worst(worst, check);
      }
    }
  }
}

}  // namespace

void run_streams(const Work& work) {
  const int count = work.job.streams;
  const std::vector<Stream> alone = run_threads(work, 1, false);
  const std::vector<Stream> together = run_threads(work, count, false);
  result::Streams& figures = work.report.streams.emplace();
  figures.count = count;
  figures.frames_per_s = frames_per_s(together);
  figures.alone_frames_per_s = frames_per_s(alone);
  figures.cpu_load = together[0].cpu_ms / (together[0].end_ms - together[0].start_ms);
  std::vector<std::vector<double>> latencies;
  for (size_t i = 0; i < alone[0].steps.size(); ++i)
    figures.steps.push_back({alone[0].steps[i], rounded_ms(alone[0].step_ms[i] / alone[0].frames)});
  for (const Stream& stream : together) {
    latencies.push_back(stream.latency_ms);
    for (size_t i = 0; i < figures.steps.size(); ++i)
      figures.steps[i].together_ms += stream.step_ms[i] / stream.frames / count;
  }
  figures.latency = *result::Timing::of(std::move(latencies));
  check_streams(work.pipeline, alone[0], together, figures.check);
  work.publish();
  const lanes::Kind kind = lanes::kind_of(work.job.lanes[0]);
  if (!kind.on_device || kind.is_peer() || count == 1) return;  // A peer has queues of its own making.
  const std::vector<Stream> apart = run_threads(work, count, true);
  std::optional<result::Check> check;
  check_streams(work.pipeline, alone[0], apart, check);
  if (!check || check->status == result::Match::kMatch) figures.own_queues_frames_per_s = frames_per_s(apart);
}

}  // namespace tapibench::measure
