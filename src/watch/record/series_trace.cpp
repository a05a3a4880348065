#include "watch/record/series_trace.hpp"

#include <algorithm>

#include "watch/record/literals.hpp"

namespace tapibench::watch {

namespace {

using Source = SlotFacts::Source;
using Refusals = std::map<size_t, std::string>;

/// Follows one thread through a reading of the log.
class Follower {
 public:
  Follower(const Log& log, std::optional<int> wanted, SeriesTrace& trace, Refusals& refusals)
      : log_(log), wanted_(wanted), trace_(trace), refusals_(refusals) {}

  void add(LoggedCall& logged, const Frames::Strand& strand, uint64_t frame_of_loop) {
    if (logged.role == LoggedCall::Role::kSetting && strand.first == trace_.subject.strand.first)
      add_setting(logged);
    if (strand != trace_.subject.strand) return;
    const uint64_t frame = trace_.subject.frame_for(frame_of_loop);
    if (frame != 0 && frame != open_.frame.number) {
      close_frame();
      open_.frame.number = frame;
    }
    if (logged.role == LoggedCall::Role::kTransfer) add_transfer(logged, frame);
    if (logged.role == LoggedCall::Role::kStage) add_stage(logged, frame);
    if (logged.role == LoggedCall::Role::kLeftOut) add_left_out(logged, frame);
    if (logged.role == LoggedCall::Role::kStage || logged.role == LoggedCall::Role::kLeftOut)
      last_site_ = logged.outer;
    if (frame == 0 || (logged.role != LoggedCall::Role::kTransfer && logged.role != LoggedCall::Role::kStage))
      return;
    open_.covered.ms += logged.ms;
    open_.covered.calls += logged.role == LoggedCall::Role::kStage ? 1 : 0;
  }

  void close_frame() {
    if (open_.frame.number != 0 && open_.hash.value() == trace_.series.hash && refusals_.empty()) {
      add_to_series();
    } else {
      for (const StageCall& call : open_.calls) trace_.in_other_series.insert(call.outer);
      if (trace_.flow) compare_with_series();
    }
    open_ = {};
  }

 private:
  struct OpenFrame {
    Frame frame;
    SeriesHash hash;
    std::vector<StageCall> calls;
    std::vector<SeriesTrace::Place> places;
    SeriesTrace::Tally covered;
    std::map<size_t, SeriesTrace::Tally> left_out;
    std::set<SeriesTrace::Change> changes;
    std::map<uint64_t, size_t> writers;  ///< By a hash: the site of the last stage that made such pixels.
  };

  void add_setting(const LoggedCall& logged) {
    const Names& names = log_.site(logged.site).parameters;
    const Value& object = *std::find_if(logged.values.begin(), logged.values.end(), [](const Value& value) {
      return value.form == Value::Form::kObject;
    });
    Object& known = objects_[object.storage];
    if (object.argument == Value::kReturned)
      known = {++objects_made_, {}};  // An earlier one may have had this address.
    Settings& settings = known.settings;
    for (const Value& value : logged.values) {
      if (value.argument < names.size() && value.form != Value::Form::kObject)
        settings[names[value.argument]] = value;
    }
  }

  Version read(const Value& image, const LoggedCall& logged, uint64_t frame) {
    const Versions::Read found = versions_.read(image, frame);
    // The same pixels in each frame are a constant, such as zeros, wherever they lie.
    if (frame == 0 || !found.is_new ||
        std::exchange(last_own_pixels_[logged.outer], image.hash) == image.hash)
      return found.version;
    // This only says which result the program's code has read. A copy may lie where a freed image was.
    const auto copied = open_.writers.find(image.hash);
    if (copied != open_.writers.end()) {
      open_.changes.insert({copied->second, last_site_, logged.outer});
    } else if (found.replaced && found.replaced->origin == Version::Origin::kStage &&
               found.replaced->frame == frame) {
      open_.changes.insert({found.replaced->site, last_site_, logged.outer});
    }
    return found.version;
  }

  void add_transfer(const LoggedCall& logged, uint64_t frame) {
    if (logged.values.empty() || !logged.values.front().is_image()) return;
    const Value& from = logged.values.front();
    const Value& to = logged.values.back();
    const uint64_t identity = read(from, logged, frame).id;
    if (from.form == Value::Form::kUMat) open_.frame.read_outside.insert(identity);
    if (!to.is_image() || to.is_after == 0) return;
    if (to.hash == from.hash) {
      versions_.share(from, to, log_.site(logged.site).wrapped.find("::get") != std::string::npos, frame);
    } else {
      versions_.write(to, Version::Origin::kOwnCode, logged.outer, frame);
    }
  }

  void add_stage(const LoggedCall& logged, uint64_t frame) {
    if (frame != 0) open_.hash.add(logged);
    std::optional<StageCall> call;
    try {
      call.emplace(log_, logged, objects_);
    } catch (const Inexpressible& error) {
      if (frame != 0) refusals_.emplace(logged.site, error.what());
      return add_left_out(logged, frame);
    }
    for (size_t i = 0; i < call->uses.size(); ++i) {
      Use& use = call->uses[i];
      if (!use.is_there() || !use.value.is_image()) continue;
      use.version = call->is_result(i)
                        ? versions_.write(use.value, Version::Origin::kStage, logged.outer, frame)
                        : read(use.value, logged, frame);
      use.identity = use.version.id;
      if (call->is_result(i) && frame != 0) open_.writers[use.value.hash] = logged.outer;
    }
    if (trace_.subject.frames && open_.frame.number <= 1) add_maker(*call);
    // One more than a pipeline takes shows that there were too many.
    if (frame == 0 && call->op->has_history && open_.frame.number <= 1 &&
        trace_.primers.size() <= kMostPrimers)
      trace_.primers.push_back(*call);
    if (frame == 0) return;
    open_.places.push_back({logged.outer, open_.calls.size(), logged.ms});
    open_.calls.push_back(std::move(*call));
  }

  void add_maker(const StageCall& call) {
    constexpr size_t kMostMakers = 10000;  // What any further call makes is given by its pixels.
    for (size_t i = 0; i < call.results && trace_.makers.size() < kMostMakers; ++i) {
      const Use& result = call.uses[call.result_at(i)];
      if (result.value.is_image()) trace_.makers.emplace(result.identity, call);
    }
  }

  void add_left_out(const LoggedCall& logged, uint64_t frame) {
    for (const Value& value : logged.values) {
      if (!value.has_pixels()) continue;
      if (value.is_after == 0) {
        open_.frame.read_outside.insert(value.is_image() ? read(value, logged, frame).id
                                                         : identity_by_value(value));
      } else if (value.is_image()) {
        versions_.write(value, Version::Origin::kLeftOut, logged.outer, frame);
      }
    }
    if (frame == 0) return;
    SeriesTrace::Tally& tally = open_.left_out[logged.outer];
    if (tally.calls++ == 0) open_.places.push_back({logged.outer});
    tally.ms += logged.ms;
    tally.why_left_out = logged.why_left_out;
  }

  void add_to_series() {
    for (size_t i = 0; trace_.flow && i < open_.calls.size(); ++i) {
      const StageCall& call = open_.calls[i];
      if (call.op->has_history && call.object != trace_.flow->calls()[i].object)
        refusals_.emplace(call.site, "the program replaces its model with a new one");
    }
    for (const StageCall& call : open_.calls)
      open_.frame.slots.insert(open_.frame.slots.end(), call.uses.begin(), call.uses.end());
    // The first frame builds kernels and makes its outputs, so the second replaces it as the model.
    if (++frames_ <= 2) {
      trace_.places = open_.places;
      trace_.covered = {};
      trace_.left_out.clear();
      if (frames_ == 1) trace_.flow.emplace(open_.calls);
      trace_.flow->replace_calls(open_.calls);
    }
    trace_.flow->add(open_.frame);
    add_tally(open_.covered, trace_.covered);
    for (const auto& [site, tally] : open_.left_out) add_tally(tally, trace_.left_out[site]);
    for (const SeriesTrace::Change& change : open_.changes) ++trace_.changes[change];
    keep_frame();
  }

  static void add_tally(const SeriesTrace::Tally& more, SeriesTrace::Tally& sum) {
    sum = {sum.calls + more.calls, sum.ms + more.ms, more.why_left_out};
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
    trace_.frames.push_back(std::move(open_.frame));
    if (trace_.frames.size() <= kFirst + kLast) return;
    const bool is_wanted = wanted_ && trace_.frames[kFirst].number == static_cast<uint64_t>(*wanted_);
    trace_.frames.erase(trace_.frames.begin() + kFirst + (is_wanted ? 1 : 0));
  }

  /// An image is a constant only if it is the same where a frame of another series makes the same call.
  void compare_with_series() {
    Flow& flow = *trace_.flow;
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
  std::optional<int> wanted_;
  SeriesTrace& trace_;
  Refusals& refusals_;
  Versions versions_;
  Objects objects_;
  uint64_t objects_made_ = 0;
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
  if (call.is_result(use))
    return facts.view_moves && call.results > 1 ? "it writes several results, to a view that moves" : "";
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

void settle(SeriesTrace& trace) {
  for (auto change = trace.changes.begin(); change != trace.changes.end();) {
    // If it is rare, a new image may only have had an old one's address.
    const bool is_usual = 2 * change->second >= trace.series.frames;
    if (is_usual) trace.flow->note_read_outside(change->first.writer);
    change = is_usual ? std::next(change) : trace.changes.erase(change);
  }
  trace.flow->settle();
}

}  // namespace

SeriesTrace trace_series(Log& log, Frames& frames, Selection& selection, const Subject& subject,
                         std::optional<int> wanted) {
  while (true) {
    SeriesTrace trace{subject, find_series(log, frames, selection, subject, wanted)};
    Refusals refusals;
    Follower follower(log, wanted, trace, refusals);
    read_calls(log, frames, selection, [&](LoggedCall& logged, const Frames::Strand& strand, uint64_t frame) {
      follower.add(logged, strand, frame);
    });
    follower.close_frame();
    if (refusals.empty()) {
      settle(trace);
      refusals = find_obstacles(*trace.flow);
    }
    if (refusals.empty()) return trace;
    selection.left_out.merge(refusals);
  }
}

}  // namespace tapibench::watch
