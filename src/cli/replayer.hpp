#pragma once

#include "cli/watched.hpp"
#include "harness/driver/driver.hpp"
#include "watch/record/proof.hpp"

namespace tapibench::cli {

/// Runs recordings where their program ran, since Mat and a device round differently.
class Replayer {
 public:
  Replayer(Watched& program, const os::Environment& environment)
      : program_(program), driver_({}, {environment}) {}

  /// Replays the proof's frames, and says where: "On Mat". Throws watch::LeftOut for a stage that is refused.
  std::string prove(const watch::SeriesTrace& trace, const watch::Recording& recording, watch::Proof& proof);

 private:
  void replay(const watch::SeriesTrace& trace, const watch::Recording& recording,
              const std::vector<const watch::Frame*>& run, watch::Proof& proof);

  Watched& program_;
  driver::Driver driver_;
  std::optional<device::Info> device_;
};

}  // namespace tapibench::cli
