#include "watch/record/take.hpp"

#include <algorithm>

#include "watch/record/literals.hpp"

namespace tapibench::watch {

namespace {

using Source = SlotFacts::Source;
using Refusals = std::map<size_t, std::string>;

/// Follows one thread through a reading of the log.
class Follower {
 public:
  Follower(const Log& log, const Selection& selection, std::optional<int> wanted, Take& take,
           Refusals& refusals)
      : log_(log), selection_(selection), wanted_(wanted), take_(take), refusals_(refusals) {}

  void add(Step& step, const Frames::Strand& strand, uint64_t frame_of_loop) {
    if (step.role == Step::Role::kSetting && strand.first == take_.subject.strand.first) add_setting(step);
    if (strand != take_.subject.strand) return;
    const uint64_t frame = take_.subject.frame_for(frame_of_loop);
    if (frame != 0 && frame != open_.frame.number) {
      close_frame();
      open_.frame.number = frame;
    }
    if (step.role == Step::Role::kTransfer) add_transfer(step, frame);
    if (step.role == Step::Role::kStage) add_stage(step, frame);
    if (step.role == Step::Role::kLeftOut) add_left_out(step, frame);
    if (step.role == Step::Role::kStage || step.role == Step::Role::kLeftOut) last_site_ = step.outer;
    if (frame == 0 || (step.role != Step::Role::kTransfer && step.role != Step::Role::kStage)) return;
    open_.covered.ms += step.ms;
    open_.covered.calls += step.role == Step::Role::kStage ? 1 : 0;
  }

  void close_frame() {
    if (open_.frame.number != 0 && open_.hash.value() == take_.series.hash && refusals_.empty()) {
      add_to_series();
    } else if (take_.flow) {
      compare_with_series();
    }
    open_ = {};
  }

 private:
  struct OpenFrame {
    Frame frame;
    SeriesHash hash;
    std::vector<StageCall> calls;
    std::vector<Take::Place> places;
    Take::Tally covered;
    std::map<size_t, Take::Tally> left_out;
    std::set<Take::Change> changes;
    std::map<uint64_t, size_t> writers;  ///< By a hash: the site of the last stage that made such pixels.
  };

  void add_setting(const Step& step) {
    const Names& names = log_.site(step.site).parameters;
    const Value& object = *std::find_if(step.values.begin(), step.values.end(), [](const Value& value) {
      return value.form == Value::Form::kObject;
    });
    Settings& settings = objects_[object.storage];
    if (object.argument == Value::kReturned) settings.clear();  // An earlier object had this address.
    for (const Value& value : step.values) {
      if (value.argument < names.size() && value.form != Value::Form::kObject)
        settings[names[value.argument]] = value;
    }
  }

  Version read(const Value& image, const Step& step, uint64_t frame) {
    const Versions::Read found = versions_.read(image, frame);
    // The same pixels in each frame are a constant, such as zeros, wherever they lie.
    if (frame == 0 || !found.is_new || std::exchange(last_own_pixels_[step.outer], image.hash) == image.hash)
      return found.version;
    // This only says which result the program's code has read. A copy may lie where a freed image was.
    const auto copied = open_.writers.find(image.hash);
    if (copied != open_.writers.end()) {
      open_.changes.insert({copied->second, last_site_, step.outer});
    } else if (found.replaced && found.replaced->origin == Version::Origin::kStage &&
               found.replaced->frame == frame) {
      open_.changes.insert({found.replaced->site, last_site_, step.outer});
    }
    return found.version;
  }

  void add_transfer(const Step& step, uint64_t frame) {
    if (step.values.empty() || !step.values.front().is_image()) return;
    const Value& from = step.values.front();
    const Value& to = step.values.back();
    const uint64_t identity = read(from, step, frame).id;
    if (from.form == Value::Form::kUMat) open_.frame.read_outside.insert(identity);
    if (!to.is_image() || to.is_after == 0) return;
    if (to.hash == from.hash) {
      versions_.share(from, to, log_.site(step.site).wrapped.find("::get") != std::string::npos, frame);
    } else {
      versions_.write(to, Version::Origin::kOwnCode, step.outer, frame);
    }
  }

  void add_stage(const Step& step, uint64_t frame) {
    if (frame != 0) open_.hash.add(step);
    std::optional<StageCall> call;
    try {
      call.emplace(log_, step, objects_);
    } catch (const Inexpressible& error) {
      if (frame != 0) refusals_.emplace(step.site, error.what());
      return add_left_out(step, frame);
    }
    for (size_t i = 0; i < call->uses.size(); ++i) {
      Use& use = call->uses[i];
      if (!use.is_there() || !use.value.is_image()) continue;
      use.version = call->is_result(i)
                        ? versions_.write(use.value, Version::Origin::kStage, step.outer, frame)
                        : read(use.value, step, frame);
      use.identity = use.version.id;
      if (call->is_result(i) && frame != 0) open_.writers[use.value.hash] = step.outer;
    }
    if (take_.subject.frames && open_.frame.number <= 1) add_maker(*call);
    if (frame == 0 && call->op->has_history && open_.frame.number <= 1) take_.primers.insert(step.outer);
    if (frame == 0) return;
    open_.places.push_back({step.outer, open_.calls.size(), step.ms});
    open_.calls.push_back(std::move(*call));
  }

  void add_maker(const StageCall& call) {
    constexpr size_t kMostMakers = 10000;  // What any further call makes is given by its pixels.
    for (size_t i = 0; i < call.results && take_.makers.size() < kMostMakers; ++i) {
      const Use& result = call.uses[call.result_at(i)];
      if (result.value.is_image()) take_.makers.emplace(result.identity, call);
    }
  }

  void add_left_out(const Step& step, uint64_t frame) {
    for (const Value& value : step.values) {
      if (!value.has_pixels()) continue;
      if (value.is_after == 0) {
        open_.frame.read_outside.insert(value.is_image() ? read(value, step, frame).id
                                                         : identity_by_value(value));
      } else if (value.is_image()) {
        versions_.write(value, Version::Origin::kLeftOut, step.outer, frame);
      }
    }
    if (frame == 0) return;
    Take::Tally& tally = open_.left_out[step.outer];
    if (tally.calls++ == 0) open_.places.push_back({step.outer});
    tally.ms += step.ms;
    tally.is_uneven = selection_.uneven.count(step.site) != 0;
    tally.why_left_out = step.why_left_out;
  }

  void add_to_series() {
    for (const StageCall& call : open_.calls)
      open_.frame.slots.insert(open_.frame.slots.end(), call.uses.begin(), call.uses.end());
    // The first frame builds kernels and makes its outputs, so the second replaces it as the model.
    if (++frames_ <= 2) {
      take_.places = open_.places;
      take_.covered = {};
      take_.left_out.clear();
      if (frames_ == 1) take_.flow.emplace(open_.calls);
      take_.model = open_.calls;
    }
    take_.flow->add(open_.frame);
    add_tally(open_.covered, take_.covered);
    for (const auto& [site, tally] : open_.left_out) add_tally(tally, take_.left_out[site]);
    for (const Take::Change& change : open_.changes) ++take_.changes[change];
    keep_frame();
  }

  static void add_tally(const Take::Tally& more, Take::Tally& sum) {
    sum = {sum.calls + more.calls, sum.ms + more.ms, more.is_uneven, more.why_left_out};
  }

  void keep_frame() {
    // A few more than are replayed, since some may lack the pixels of one of their inputs.
    constexpr size_t kFirst = cvtap::kProvenFrames + 2;
    constexpr size_t kLast = 6;
    const std::vector<Use>& slots = open_.frame.slots;
    if (std::none_of(slots.begin(), slots.end(),
                     [](const Use& use) { return use.value.is_in_kept_frame != 0; }))
      return;
    open_.frame.read_outside.clear();
    take_.frames.push_back(std::move(open_.frame));
    if (take_.frames.size() <= kFirst + kLast) return;
    const bool is_wanted = wanted_ && take_.frames[kFirst].number == static_cast<uint64_t>(*wanted_);
    take_.frames.erase(take_.frames.begin() + kFirst + (is_wanted ? 1 : 0));
  }

  /// An image is a constant only if it is the same where a frame of another series makes the same call.
  void compare_with_series() {
    Flow& flow = *take_.flow;
    if (calls_by_site_.empty()) {
      for (size_t call = 0; call < flow.calls().size(); ++call)
        calls_by_site_[flow.calls()[call].site].push_back(call);
    }
    for (const StageCall& call : open_.calls) {
      const auto known = calls_by_site_.find(call.site);
      if (known == calls_by_site_.end() || known->second.size() > 1) continue;
      for (size_t use = 0; use < call.result_at(0); ++use) {
        const size_t slot = flow.slot_of(known->second[0], use);
        const Value& now = call.uses[use].value;
        const Value& first = flow[slot].first.value;
        if (now.is_image() && now.whole_size() == first.whole_size() && now.hash != first.hash)
          flow.note_change(slot);
      }
    }
  }

  const Log& log_;
  const Selection& selection_;
  std::optional<int> wanted_;
  Take& take_;
  Refusals& refusals_;
  Versions versions_;
  std::map<uint64_t, Settings> objects_;
  std::map<size_t, std::vector<size_t>> calls_by_site_;
  std::map<size_t, uint64_t> last_own_pixels_;  ///< By the site that read them: their hash.
  OpenFrame open_;
  uint64_t frames_ = 0;
  size_t last_site_ = 0;
};

/// Why a pipeline cannot say what this use does from frame to frame; empty if it can.
std::string obstacle_of(const StageCall& call, size_t use, const SlotFacts& facts) {
  const Value& value = facts.first.value;
  const ops::Param* const param = call.param_of(use);
  // A masked output is empty before its first call.
  if (facts.is_ever_missing && (use < call.before_at(0) || call.is_result(use)))
    return "only some frames give it " + (param != nullptr ? "a " + param->name : "all its arrays");
  if (facts.view_size_varies) return "the size of its view changes from frame to frame";
  if (call.is_result(use)) return facts.view_moves ? "it writes to a view that moves" : "";
  if (!facts.first.is_array()) {
    const bool can_vary =
        param == nullptr || (value.form == Value::Form::kNumbers && param->can_be_argument());
    return facts.content_varies && (!can_vary || facts.shape_varies)
               ? "its " + (param != nullptr ? param->name : "scalar") + " changes from frame to frame"
               : "";
  }
  if (facts.source == Source::kEarlier) return "";
  if (call.takes_polygons(use))
    return facts.content_varies ? "it takes polygons that the program makes in each frame" : "";
  if (value.is_list()) return "it takes a list that the program made itself";
  if (value.whole_size().empty()) return "it takes an empty array";
  return facts.source == Source::kInput && facts.shape_varies
             ? "the size of its input changes from frame to frame"
             : "";
}

Refusals find_obstacles(const Flow& flow) {
  Refusals refusals;
  for (size_t index = 0; index < flow.calls().size(); ++index) {
    const StageCall& call = flow.calls()[index];
    for (size_t use = 0; use < call.uses.size(); ++use) {
      const SlotFacts& facts = flow[flow.slot_of(index, use)];
      const std::string obstacle = facts.first.is_there() ? obstacle_of(call, use, facts) : "";
      if (!obstacle.empty()) refusals.emplace(call.site, obstacle);
    }
  }
  return refusals;
}

void settle(Take& take) {
  for (auto change = take.changes.begin(); change != take.changes.end();) {
    // If it is rare, a new image may only have had an old one's address.
    const bool is_usual = 2 * change->second >= take.series.frames;
    if (is_usual) take.flow->note_read_outside(change->first.writer);
    change = is_usual ? std::next(change) : take.changes.erase(change);
  }
  take.flow->settle();
}

}  // namespace

Take take_series(Log& log, Frames& frames, Selection& selection, const Subject& subject,
                 std::optional<int> wanted) {
  while (true) {
    Take take{subject, find_series(log, frames, selection, subject, wanted)};
    Refusals refusals;
    Follower follower(log, selection, wanted, take, refusals);
    read_steps(log, frames, selection, [&](Step& step, const Frames::Strand& strand, uint64_t frame) {
      follower.add(step, strand, frame);
    });
    follower.close_frame();
    if (refusals.empty()) {
      settle(take);
      refusals = find_obstacles(*take.flow);
    }
    if (refusals.empty()) return take;
    selection.left_out.merge(refusals);
  }
}

}  // namespace tapibench::watch
