#include "cli/replayer.hpp"

#include "pipeline/spec/load.hpp"

namespace tapibench::cli {

std::string Replayer::prove(const watch::SeriesTrace& trace, const watch::Recording& recording,
                            watch::Proof& proof) {
  if (recording.uses_umat && !device_) device_ = program_.find_device(driver_);
  for (const std::vector<const watch::Frame*>& run : proof.runs(recording.has_memory())) {
    const bool is_first = run.front() == proof.frames().front();
    replay(trace, is_first ? recording : make_recording(program_.log(), trace, *run.front()), run, proof);
    if (proof.failure()) break;
  }
  proof.require_comparisons();
  return device_ && recording.uses_umat ? "On " + device_->name : "On Mat";
}

void Replayer::replay(const watch::SeriesTrace& trace, const watch::Recording& recording,
                      const std::vector<const watch::Frame*>& run, watch::Proof& proof) {
  const ScratchFolder scratch;
  const std::string draft = scratch.path() + "/draft.yaml";
  const std::map<int, size_t> sites =
      write_recording(program_.log(), trace, recording, {run, run, true}, {}, draft);
  try {
    spec::Case pipeline = spec::expand(spec::load_documents({draft}, {})).at(0);
    driver_.validate(pipeline);
    const driver::Replay replayed =
        driver_.replay(pipeline, static_cast<int>(run.size()), recording.uses_umat ? device_ : std::nullopt);
    if (!replayed.failure.empty()) return proof.fail("the replay failed: " + replayed.failure);
    std::vector<watch::ReplayedFrame> frames;
    for (const auto& stages : replayed.frames) {
      watch::ReplayedFrame& frame = frames.emplace_back(stages.size());
      for (size_t stage = 0; stage < stages.size(); ++stage) {
        for (const protocol::Fingerprint& result : stages[stage]) frame[stage].push_back(result.digest);
      }
    }
    proof.add_run(recording, run, frames, replayed.ran_on_device);
  } catch (const InputError& error) {
    std::string cause =
        std::string(error.what()).substr(error.where().file.empty() ? 0 : error.where().str().size() + 2);
    cause = cause.substr(0, cause.find(", in draft["));
    const auto site = error.where().file == draft ? sites.find(error.where().line) : sites.end();
    if (site != sites.end()) throw watch::LeftOut(site->second, cause);
    proof.fail("it does not run as it is: " + cause);
  }
}

}  // namespace tapibench::cli
