#include "watch/profile/profile.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/base/units.hpp"
#include "result/findings.hpp"
#include "watch/log/naming.hpp"
#include "watch/observe/describe.hpp"
#include "watch/observe/stage_watch.hpp"
#include "watch/profile/tally.hpp"
#include "watch/profile/trial_call.hpp"

namespace tapibench::watch {

namespace {

using result::RanOn;
using tap::Kind;

const std::vector<Value>& no_values() {
  static const std::vector<Value> none;
  return none;
}

/// Gathers a log's calls into rows.
class Profiler {
 public:
  Profiler(const Log& log, Frames& frames) : log_(log), frames_(frames), main_(frames.main_loop()) {}

  void add(Call& call) {
    const uint64_t frame = frames_.frame_of(call);
    first_ns_ = std::min(first_ns_, call.start_ns);
    last_ns_ = std::max(last_ns_, call.end_ns);
    Strand& strand = strands_[call.strand()];
    if (frame != 0 && frame != strand.frame) close_frame(call.strand(), strand, call.start_ns, frame);
    // What runs once is set-up, even in the middle of a loop.
    const bool is_in_frame = frame != 0 && !frames_.is_called_once(call);
    const bool counts = main_ ? is_in_frame && frames_.is_steady(call.strand(), frame) : true;
    const size_t row = row_of(call, is_in_frame);
    Tally& tally = tallies_[row];
    if (!call.has_ended) died_in_.push_back(tally.row.title());
    const Work work = work_of(call, tally, counts);
    if (tally.all.calls == 0) tally.row.first_call_ms = rounded_ms(work.wall_ms);
    tally.all.add(work);
    idle_ms_ += work.idle_ms + static_cast<double>(call.observer_ns) / 1e6;
    // Opening a window or a clip, or making a buffer, says nothing of where the work is.
    if (!tally.site.is_io && !tally.site.is_housekeeping())
      (frame != 0 ? in_loops_ : outside_loops_).add(work);
    note_object(call, tally);
    ++tally.arguments[call.arguments];
    if (frame != 0) strand.inside_ms += work.wall_ms;
    strand.observer_ns += call.observer_ns;
    if (!counts) return;
    tally.steady.add(work);
    strand.work[row].add(work);
    // A wait is a sync point once more device work follows it.
    if (work.kernels > 0) {
      for (const size_t waiter : std::exchange(strand.waiters, {})) ++tallies_[waiter].steady.sync_points;
      strand.device_has_work = true;
    }
    const auto waits = [](const tap::Record& record) {
      return record.blocking && !record.on_device && record.kind != Kind::kWrite;
    };
    if (strand.device_has_work && std::any_of(call.records.begin(), call.records.end(), waits) &&
        strand.waiters.size() < kMostWaiters)
      strand.waiters.push_back(row);
  }

  /// A loop counts only if it holds most of the work. Where all of it is slight, first calls, which are slow,
  /// would decide that; so there it is enough that the loop makes most of the calls, over some frames.
  bool is_loop_most() const {
    constexpr double kSlightMs = 5;
    constexpr uint64_t kFewestFrames = 3;
    return in_loops_.cost_ms() > outside_loops_.cost_ms() ||
           (main_ && main_->second.frames >= kFewestFrames && outside_loops_.cost_ms() < kSlightMs &&
            in_loops_.calls > outside_loops_.calls);
  }

  void fill(result::Profile& profile, const FallbackTrial& try_fallback) {
    if (last_ns_ > first_ns_)
      profile.run_ms = rounded_ms(std::max(static_cast<double>(last_ns_ - first_ns_) / 1e6 - idle_ms_, 0.0));
    for (auto& [key, strand] : strands_) close_frame(key, strand, std::nullopt, 0);
    if (main_) profile.frames = main_->second.frames;
    profile.frame_ms = rounded(frame_ms_.value());
    profile.outside_ms = rounded(outside_ms_.value());
    profile.first_frame_ms = first_frame_ms_;
    for (const std::string& title : died_in_)
      profile.notes.push_back("The program ended inside " + title + ".");
    for (Tally& tally : tallies_) profile.sites.push_back(finished_row(tally));
    if (!profile.devices.empty()) try_fallbacks(try_fallback);
    for (size_t site = 0; site < tallies_.size(); ++site) find_at_site(tallies_[site], site, profile);
    find_compile_cost(tallies_, profile);
  }

 private:
  static constexpr size_t kMostWaiters = 1000;

  struct Strand {
    uint64_t frame = 0;
    int64_t start_ns = 0;
    double inside_ms = 0;
    int64_t observer_ns = 0;
    std::map<size_t, Work> work;  ///< By row, in this frame.
    std::vector<size_t> waiters;
    bool device_has_work = false;
  };

  static std::optional<double> rounded(const std::optional<double>& ms) {
    return ms ? std::optional(rounded_ms(*ms)) : std::nullopt;
  }

  /// Each trial takes seconds, so only the costliest have one, and none whose cause the program has shown.
  void try_fallbacks(const FallbackTrial& try_fallback) {
    constexpr size_t kMostTrials = 3;
    std::multimap<double, std::pair<Tally*, spec::Node>, std::greater<>> by_cost;
    for (Tally& tally : tallies_) {
      if (!tally.fell_back() || !tally.failures.empty() || tally.has_mapped_input || tally.took_mat) continue;
      if (auto trial = trial_of_call(tally.site, tally.usual_arguments()))
        by_cost.insert({*tally.row.cost_ms, {&tally, std::move(*trial)}});
    }
    while (by_cost.size() > kMostTrials) by_cost.erase(std::prev(by_cost.end()));
    for (const auto& [cost_ms, trial] : by_cost) trial.first->nearby = try_fallback(trial.second);
  }

  /// Some objects stay on the CPU for good, once they have been given a Mat.
  void note_object(const Call& call, Tally& tally) {
    const std::string& method = tally.site.wrapped;
    if (tally.site.parameters.empty() || tally.site.parameters[0] != "this" ||
        method.find("Mat::") != std::string::npos || call.arguments == nullptr ||
        std::none_of(call.arguments->begin(), call.arguments->end(), std::mem_fn(&Value::is_image)))
      return;
    if (call.operands.empty()) methods_given_mat_.try_emplace(method, tally.site.place());
    if (!call.operands.empty() && methods_given_mat_.count(method) != 0)
      tally.took_mat = methods_given_mat_.at(method);
  }

  size_t row_of(const Call& call, bool in_frame) {
    const auto [known, is_new] = rows_by_site_.try_emplace({call.site, in_frame});
    if (!is_new) return known->second;
    const Site& site = log_.site(call.site);
    // Without lines, the calls of one function from one caller are told apart by their first arguments.
    const auto [row, is_new_row] =
        rows_.try_emplace({site.function, site.file.value_or(site.place()), site.line.value_or(0),
                           site.file ? nullptr : call.arguments, in_frame},
                          tallies_.size());
    if (is_new_row) {
      tallies_.push_back({site,
                          {site.function, site.file, site.line, site.caller,
                           in_frame ? result::SitePhase::kFrame : result::SitePhase::kSetup}});
      tallies_.back().is_stray = call.is_stray;
      tallies_.back().row.is_script = site.is_script;
      tallies_.back().row.is_housekeeping = site.is_housekeeping() || site.is_fill();
      tallies_.back().row.is_op = op_of(site.wrapped) != nullptr;
    }
    return known->second = row->second;
  }

  static Work work_of(Call& call, Tally& tally, bool counts) {
    Work work{1, call.ms()};
    // While it waits for a key, HighGUI draws its windows, at whatever length the wait allows.
    work.idle_ms = call.ms() - (cvtap::waits_for_key(tally.site.function) ? 0 : call.busy_ms());
    for (const Value& value : counts&& call.arguments != nullptr ? *call.arguments : no_values())
      tally.has_mapped_input = tally.has_mapped_input || (value.is_mapped != 0 && value.is_after == 0);
    RanOn place = RanOn::kCpu;
    tally.has_umat = tally.has_umat || !call.operands.empty() || !call.results.empty();
    if (!call.records.empty()) place = observe_records(call, tally, work);
    if (counts && tally.steady.calls == 0) tally.places.clear();
    if (counts || tally.steady.calls == 0) ++tally.places[place];
    return work;
  }

  static RanOn observe_records(Call& call, Tally& tally, Work& work) {
    observe::StageTrace trace{std::move(call.records), call.operands, call.results};
    for (const Value& value : call.arguments != nullptr ? *call.arguments : no_values())
      trace.input_bytes = std::max<uint64_t>(
          trace.input_bytes, uint64_t{1} * value.rows * value.cols * CV_ELEM_SIZE(value.type));
    if (trace.operands.empty() && trace.results.empty()) observe::infer_buffers(trace);
    for (const tap::Record& record : trace.records) {
      if (record.status != 0)
        result::add_failure(tally.failures, observe::failure_of(record, call.build_log));
      if (record.on_device || record.status != 0) continue;
      const auto bytes = static_cast<double>(record.moved_bytes());
      const auto run =
          std::find_if(trace.records.begin(), trace.records.end(),
                       [&](const tap::Record& other) { return other.on_device && other.id == record.id; });
      const auto waited = observe::waited_ms(record, run != trace.records.end() ? &*run : nullptr);
      work.wait_ms = waited && work.wait_ms ? std::optional(*work.wait_ms + *waited) : std::nullopt;
      if (record.to_host()) work.bytes_to_host += bytes;
      if (record.to_host() && record.is_free_mapping() && !record.borrowed)
        work.mapped_bytes += static_cast<double>(record.bytes);
      if (record.to_device()) work.bytes_to_device += bytes;
      if (record.kind >= Kind::kRead && record.kind <= Kind::kUnmap)
        work.transfer_ms += record.ms() - waited.value_or(0);
      if (record.kind >= Kind::kBuild) work.once_ms += record.ms();
      if (record.kind == Kind::kBuild) work.build_ms += record.ms();
      if (record.kind == Kind::kAllocate && !record.host_data &&
          std::count(call.results.begin(), call.results.end(), record.buffers[0]) > 0)
        work.new_outputs = 1;
      if (record.computes()) ++work.kernels;
      tally.has_umat = tally.has_umat || record.kind <= Kind::kAllocate;
    }
    trace.has_failed = !tally.failures.empty();
    const result::Observation seen = observe::summarise({trace});
    work.device_ms = seen.device_ms;
    work.image_bytes_to_host = std::min(*seen.image_bytes_to_host, work.bytes_to_host + work.mapped_bytes);
    work.allocations = *seen.allocations;
    work.allocated_bytes = *seen.allocated_bytes;
    work.allocation_ms = seen.allocation_ms.value_or(0);
    if (seen.aliased_kernel) tally.aliased_kernel = seen.aliased_kernel;
    std::vector<result::Kernel>& kernels = tally.row.kernels;
    for (const result::Kernel& kernel : *seen.kernels) {
      const auto known = std::find_if(kernels.begin(), kernels.end(),
                                      [&](const result::Kernel& other) { return other.name == kernel.name; });
      if (known == kernels.end()) {
        kernels.push_back(kernel);
        continue;
      }
      known->count += kernel.count;
      if (kernel.device_ms) known->device_ms = known->device_ms.value_or(0) + *kernel.device_ms;
    }
    call.records = std::move(trace.records);
    return seen.ran_on;
  }

  /// The last frame has no known end.
  void close_frame(const Frames::Strand& key, Strand& strand, std::optional<int64_t> end_ns, uint64_t next) {
    for (const auto& [row, work] : main_ ? strand.work : std::map<size_t, Work>{}) {
      tallies_[row].frame_ms.add(work.wall_ms);
      strands_of_row_[row].insert(key);
    }
    if (!strand.work.empty()) ++steady_frames_[key];
    if (end_ns && strand.frame != 0 && key == main_->first) {
      const double ms = std::max(static_cast<double>(*end_ns - strand.start_ns - strand.observer_ns) / 1e6,
                                 strand.inside_ms);
      const bool is_steady = frames_.is_steady(key, strand.frame);
      if (strand.frame == 1) first_frame_ms_ = rounded_ms(ms);
      if (is_steady) frame_ms_.add(ms);
      if (is_steady) outside_ms_.add(ms - strand.inside_ms);
    }
    strand = {next, end_ns.value_or(0)};
  }

  result::ProfileSite finished_row(Tally& tally) {
    result::ProfileSite& row = tally.row;
    const Work& all = tally.all;
    const std::vector<Value>& values = tally.usual_arguments();
    row.arguments = describe_arguments(tally.site, values);
    tally.has_umat = tally.has_umat || contains(row.arguments, "UMat");
    row.is_transfer =
        is_transfer(tally.site, values) ||
        ((tally.is_stray || (tally.has_umat && tally.site.is_housekeeping())) && all.kernels == 0);
    row.is_io = tally.site.is_io;
    row.calls = static_cast<uint64_t>(all.calls);
    row.wall_ms = rounded_ms(all.wall_ms);
    row.wait_ms = rounded(all.wait_ms);
    row.device_ms = rounded(all.device_ms);
    row.bytes_to_host = all.bytes_to_host;
    row.bytes_to_device = all.bytes_to_device;
    row.allocations = all.allocations;
    // Of a call that was not seen, only its OpenCL calls are known, and not what the host did between them.
    row.ran_on = tally.is_stray                      ? (all.kernels > 0 ? RanOn::kDevice : RanOn::kUnknown)
                 : row.is_transfer && tally.has_umat ? RanOn::kDevice
                 : tally.places.size() == 1          ? tally.places.begin()->first
                                                     : RanOn::kMixed;
    const Work& steady = tally.steady;
    if (steady.calls == 0) return row;
    double frames = main_ ? 0 : 1;
    for (const Frames::Strand& key : strands_of_row_[&tally - tallies_.data()]) frames += steady_frames_[key];
    const auto each = [&](const std::optional<double>& ms) {
      return rounded(ms ? std::optional(*ms / steady.calls) : std::nullopt);
    };
    row.steady = {steady.calls / frames,
                  steady.kernels / steady.calls,
                  (steady.bytes_to_host + steady.bytes_to_device) / steady.calls,
                  steady.allocations / steady.calls,
                  each(steady.wait_ms),
                  each(steady.device_ms)};
    row.frame_ms = rounded(tally.frame_ms.value());
    row.cost_ms = rounded_ms(main_ ? cost_in_frame(tally) : steady.cost_ms());
    return row;
  }

  /// Another thread's loop may have other frames than the main one's. Work that goes on beside a frame, in
  /// threads or on the device, cannot add more to it than its length.
  double cost_in_frame(const Tally& tally) {
    const double ms = tally.steady.cost_ms() / std::max(steady_frames_[main_->first], 1.0);
    return std::min(ms, frame_ms_.value().value_or(ms));
  }

  const Log& log_;
  Frames& frames_;
  std::optional<std::pair<Frames::Strand, cvtap::Loop>> main_;
  std::map<Frames::Strand, Strand> strands_;
  std::map<Frames::Strand, double> steady_frames_;
  std::map<size_t, std::set<Frames::Strand>> strands_of_row_;
  std::map<std::pair<size_t, bool>, size_t> rows_by_site_;
  std::map<std::tuple<std::string, std::string, int, const std::vector<Value>*, bool>, size_t> rows_;
  std::vector<Tally> tallies_;
  Mean frame_ms_;
  Mean outside_ms_;
  std::optional<double> first_frame_ms_;
  Names died_in_;
  Work in_loops_;
  Work outside_loops_;
  std::map<std::string, std::string> methods_given_mat_;  ///< With the first place that did so.
  double idle_ms_ = 0;
  int64_t first_ns_ = INT64_MAX;
  int64_t last_ns_ = 0;
};

}  // namespace

result::Profile make_profile(Log& log, Frames& frames, const observe::Totals& totals,
                             const FallbackTrial& try_fallback) {
  result::Profile profile;
  profile.devices = totals.devices;
  profile.notes = log.notes();
  if (totals.startup.count > 0) profile.startup_ms = rounded_ms(totals.startup.ms);
  profile.build_ms = rounded_ms(totals.builds.ms + totals.cached_builds.ms);
  std::optional<Profiler> profiler;
  const auto gather = [&] {
    frames.rewind();
    profiler.emplace(log, frames);
    log.read({[&](Call& call) { profiler->add(call); }});
  };
  gather();
  if (frames.main_loop() && !profiler->is_loop_most()) {
    frames.forget_loops();
    gather();
  }
  profiler->fill(profile, try_fallback);
  if (profile.startup_ms >= result::kSlowStartupMs)
    profile.findings.push_back({"slow-startup",
                                {},
                                {},
                                {},
                                result::describe_slow_startup(*profile.startup_ms),
                                {},
                                {{"startup_ms", *profile.startup_ms}}});
  std::stable_sort(profile.findings.begin(), profile.findings.end(), [](const auto& a, const auto& b) {
    return std::pair(a.code == "in-place-hazard", a.cost_ms) >
           std::pair(b.code == "in-place-hazard", b.cost_ms);
  });
  return profile;
}

}  // namespace tapibench::watch
