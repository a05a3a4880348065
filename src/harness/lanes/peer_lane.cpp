#include "harness/lanes/peer_lane.hpp"

#include <algorithm>
#include <deque>
#include <opencv2/core/utility.hpp>

#include "core/base/units.hpp"
#include "core/stats/stats.hpp"
#include "harness/lanes/stage_call.hpp"

namespace tapibench::lanes {
namespace {

/// Every stage writes images of its own, but for a state, so nothing has to be restored between iterations.
/// Set-up, and a stage that the library lacks, run on Mat, so that the others have their true inputs.
class PeerLane : public InspectableLane {
 public:
  PeerLane(const Kind& kind, const spec::Case& pipeline, const Source& source, const Compilation& compilation)
      : case_(pipeline),
        source_(source),
        library_(open_peer(kind)),
        host_(pipeline.buffers.size()),
        places_(pipeline.buffers.size()) {
    const spec::Shapes& shapes = compilation.shapes;
    if (shapes.results.empty())
      throw std::runtime_error("the trial on Mat timed out, so its images' sizes are unknown");
    for (size_t input = 0; input < case_.inputs.size(); ++input)
      places_[input].image = case_.inputs[input].argument ? nullptr : make_image(shapes.inputs[input]);
    first_ = places_;
    for (size_t i = 0; i < case_.stages.size(); ++i) {
      plan(i, shapes.results[i]);
      std::vector<peer::Way>& ways = plans_[i].ways;
      size_t chosen =
          compilation.way_number && !ways.empty() ? *compilation.way_number % ways.size() : ways.size();
      for (size_t k = 0; k < ways.size() && compilation.ways.count(kind.name) != 0; ++k) {
        if (ways[k].calls == compilation.ways.at(kind.name).at(i)) chosen = k;
      }
      if (chosen < ways.size()) ways = {peer::Way(ways[chosen])};
      describe(i);
    }
    for (const int buffer : case_.outputs) {
      if (peer::Image* image = places_[buffer].image)
        downloads_[image] = library_->make_frame(image->size, image->type);
    }
    for (size_t input = 0; input < case_.inputs.size(); ++input) {
      const peer::Image* image = first_[input].image;
      frames_.push_back(image != nullptr ? library_->make_frame(image->size, image->type) : cv::Mat());
    }
  }

  const std::vector<Unit>& units() const override { return units_; }

  Footprint footprint() const override {
    Footprint held;
    for (const auto& image : images_)
      held.needed_bytes += static_cast<uint64_t>(CV_ELEM_SIZE(image->type)) * image->size.area();
    held.allocated_bytes = 0;
    for (size_t input = 0; input < frames_.size(); ++input) held.copies_in |= is_uploaded(input);
    held.copies_out = !downloads_.empty();
    return held;
  }

  void reset() override {
    places_ = first_;
    frame_ = 0;
    for (Plan& planned : plans_) {
      if (planned.on_mat) planned.on_mat->reset();
    }
    for (size_t input = 0; input < frames_.size(); ++input) read_frame(input, false);
  }
  void end_setup() override {
    // Mat's copy may be overwritten in an iteration.
    for (Place& place : places_) place.on_host = place.on_host && place.image == nullptr;
    start_ = places_;
  }

  void choose_ways() override {
    constexpr int kSamples = 9;
    for (size_t i = 0; i < plans_.size(); ++i) {
      std::vector<peer::Way>& ways = plans_[i].ways;
      if (ways.size() < 2) continue;
      std::map<std::string, double>& tried_ms = units_[i].peer->tried_ms;
      for (const peer::Way& way : ways) {
        stats::Samples times;
        for (int sample = 0; sample < kSamples; ++sample) {
          cv::TickMeter clock;
          clock.start();
          way.run();
          finish();
          clock.stop();
          times.push_back(clock.getTimeMilli());
        }
        tried_ms[way.calls] = rounded_ms(stats::median(times));
      }
      ways = {
          peer::Way(*std::min_element(ways.begin(), ways.end(), [&](const peer::Way& a, const peer::Way& b) {
            return tried_ms[a.calls] < tried_ms[b.calls];
          }))};
      describe(i);
    }
  }

  void prepare(Start start) override {
    select(0);
    for (size_t input = 0; input < frames_.size(); ++input) {
      if (source_.inputs[input].count > 1 && !case_.inputs[input].state)
        read_frame(input, start == Start::kOnHost && is_uploaded(input));
    }
    frame_ = (frame_ + 1) % (1 << 30);
  }
  void upload() override {
    for (size_t input = 0; input < frames_.size(); ++input) {
      if (is_uploaded(input)) first_[input].image->upload(frames_[input]);
    }
  }
  void run(size_t unit) override {
    Plan& planned = plans_[unit];
    const spec::Stage& stage = case_.stages[unit];
    if (planned.on_mat) {
      for (const int buffer : stage.reads()) bring_to_host(buffer);
      planned.on_mat->run();
    } else {
      planned.ways[0].run();
    }
    for (size_t i = 0; i < stage.results.size(); ++i) {
      const Place& place = places_[stage.results[i]] = planned.results[i];
      if (place.on_host && place.image != nullptr) store(host_[stage.results[i]].host, *place.image);
    }
  }
  void download() override {
    for (auto& [image, frame] : downloads_) image->download(frame);
  }
  void finish() override { library_->finish(); }

  void prepare_batch(int /*depth*/) override { prepare(Start::kOnDevice); }
  void select(int /*iteration*/) override { places_ = start_; }

  Storage storage(int /*buffer*/) const override { return {}; }

  cv::Mat fetch(int buffer) override {
    if (is_list(case_.buffers[buffer].holds))
      return as_column(host_[buffer].lists, case_.buffers[buffer].holds);
    bring_to_host(buffer);
    return host_[buffer].host.clone();
  }
  void load(int buffer, const cv::Mat& content) override {
    DualBuffer& dual = host_[buffer];
    if (is_list(case_.buffers[buffer].holds))
      return void(dual.lists = as_lists(content, case_.buffers[buffer].holds));
    Place& place = places_[buffer];
    place.on_host = place.image == nullptr;
    if (!place.on_host) return store(content, *place.image);
    content.copyTo(dual.host);
    if (case_.buffers[buffer].holds == ops::Holds::kScalars) dual.mirror_scalar();
  }
  void prefill_result(size_t unit, size_t result, const cv::Mat& wrong) override {
    if (peer::Image* image = plans_[unit].results[result].image) store(wrong, *image);
  }

 private:
  /// Where a buffer's content is.
  struct Place {
    peer::Image* image = nullptr;
    int giver = -1;        ///< Or the stage whose way has its numbers,
    spec::Shape shape;     ///< and their shape.
    bool on_host = false;  ///< Mat's copy is current.
  };
  struct Plan {
    std::vector<Place> results;
    std::vector<peer::Way> ways;
    std::optional<StageCall> on_mat;
  };

  peer::Image* make_image(const spec::Shape& shape) {
    auto image = shape.cols > 0 && shape.rows > 0 ? library_->make_image({shape.cols, shape.rows}, shape.type)
                                                  : nullptr;
    return image ? images_.emplace_back(std::move(image)).get() : nullptr;
  }
  bool is_uploaded(size_t input) const {
    return case_.buffers[input].uploaded && first_[input].image != nullptr;
  }
  bool is_state(int buffer) const { return case_.buffers[buffer].input >= 0 && case_.inputs[buffer].state; }

  void plan(size_t index, const std::vector<spec::Shape>& shapes) {
    const spec::Stage& stage = case_.stages[index];
    Plan& planned = plans_.emplace_back();
    for (size_t i = 0; i < stage.results.size(); ++i) {
      const int buffer = stage.results[i];
      const ops::Holds holds = case_.buffers[buffer].holds;
      planned.results.push_back({is_state(buffer)              ? first_[buffer].image
                                 : holds == ops::Holds::kImage ? make_image(shapes[i])
                                                               : nullptr,
                                 holds == ops::Holds::kScalars ? static_cast<int>(index) : -1, shapes[i]});
    }
    if (const auto call = call_of(stage, planned.results)) planned.ways = library_->ways(*call);
    if (planned.ways.empty()) planned.on_mat.emplace(case_, stage, Side::kHost, false, host_, objects_);
    for (size_t i = 0; i < stage.results.size(); ++i) {
      planned.results[i].on_host = planned.ways.empty();
      places_[stage.results[i]] = planned.results[i];
    }
    units_.push_back({index, index, stage.results});
    units_.back().peer.emplace();
  }

  /// Nothing unless the stage is a plain call on whole images, with parameters that are known beforehand.
  std::optional<peer::Call> call_of(const spec::Stage& stage, const std::vector<Place>& results) const {
    if (stage.once || stage.op->is_own_kernel || stage.has_formulas()) return std::nullopt;
    peer::Call call{stage.op->name};
    for (size_t i = 0; i < stage.values.size(); ++i) {
      const ops::Value& value = stage.values[i];
      const ops::Param& param = stage.op->params[i];
      if (value.buffer >= 0 || (param.is_on_device() && !value.is_none())) return std::nullopt;
      cv::Mat_<double>& numbers = call.params[param.name];
      if (!value.numbers.empty()) numbers = cv::Mat(value.numbers, true).reshape(1, std::max(value.rows, 1));
    }
    const auto is_view = [&](int buffer) { return case_.buffers[buffer].root != buffer; };
    for (const ops::Value& operand : stage.operands) {
      if (operand.buffer < 0 ? !stage.op->takes_scalars
                             : is_view(operand.buffer) || places_[operand.buffer].image == nullptr)
        return std::nullopt;
      call.inputs.push_back(operand.buffer < 0 ? nullptr : places_[operand.buffer].image);
      std::copy(operand.numbers.begin(), operand.numbers.end(), call.constant.val);
    }
    for (size_t i = 0; i < results.size(); ++i) {
      const int buffer = stage.results[i];
      if (results[i].giver >= 0 && results.size() == 1) continue;
      const bool races = stage.op->reads_neighbours &&
                         std::count(call.inputs.begin(), call.inputs.end(), results[i].image) > 0;
      if (results[i].image == nullptr || is_view(buffer) || races ||
          (stage.reads_results && !is_state(buffer)))
        return std::nullopt;
      call.outputs.push_back(results[i].image);
    }
    return call;
  }

  void describe(size_t unit) {
    if (plans_[unit].ways.empty()) return;
    const peer::Way& way = plans_[unit].ways[0];
    units_[unit].peer->calls = way.calls;
    units_[unit].peer->differences = way.differences.empty() ? std::nullopt : std::optional(way.differences);
  }

  void store(const cv::Mat& content, peer::Image& image) {
    if (content.size() != image.size || content.type() != image.type)
      throw std::logic_error("a peer's image has not the shape of Mat's");
    const cv::Mat whole = content.isContinuous() ? content : content.clone();
    image.upload(whole);
    finish();
  }

  void bring_to_host(int buffer) {
    Place& place = places_[buffer];
    DualBuffer& dual = host_[buffer];
    if (place.on_host) return;
    if (place.image != nullptr) {
      cv::Mat content(place.image->size, place.image->type);
      place.image->download(content);
      finish();
      content.copyTo(dual.host);
    } else if (place.giver >= 0) {
      finish();
      cv::Scalar numbers = plans_[place.giver].ways[0].numbers();
      cv::Mat(place.shape.rows, place.shape.cols, place.shape.type, numbers.val).copyTo(dual.host);
      dual.one_number = case_.stages[place.giver].op->one_number;
      dual.mirror_scalar();
    }
  }

  void read_frame(size_t input, bool stays_on_host) {
    peer::Image* image = first_[input].image;
    finish();  // An upload may still be reading the last one.
    source_.read(static_cast<int>(input), frame_, image != nullptr ? frames_[input] : host_[input].host);
    host_[input].mirror_if_numbers(case_.buffers[input]);
    if (image != nullptr && !stays_on_host) image->upload(frames_[input]);
  }

  const spec::Case& case_;
  const Source& source_;
  std::unique_ptr<peer::Library> library_;
  std::vector<std::unique_ptr<peer::Image>> images_;
  std::vector<DualBuffer> host_;
  ops::SharedObjects objects_;
  std::deque<Plan> plans_;
  std::vector<Unit> units_;
  std::vector<Place> places_;  ///< By buffer.
  std::vector<Place> first_;   ///< The same, before the set-up and after it.
  std::vector<Place> start_;
  std::vector<cv::Mat> frames_;  ///< By input.
  std::map<peer::Image*, cv::Mat> downloads_;
  int frame_ = 0;
};

}  // namespace

std::unique_ptr<InspectableLane> make_peer_lane(const Kind& kind, const spec::Case& pipeline,
                                                const Source& source, const Compilation& compilation) {
  return std::make_unique<PeerLane>(kind, pipeline, source, compilation);
}

}  // namespace tapibench::lanes
