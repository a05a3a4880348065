#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/schedule/schedule.hpp"
#include "core/os/file.hpp"
#include "harness/lanes/lane.hpp"
#include "pipeline/spec/case.hpp"
#include "pipeline/spec/frames.hpp"
#include "pipeline/spec/shapes.hpp"

namespace tapibench::lanes {

/// The file of a case's inputs. Lanes read frames from it as they need them, so none holds more than one.
struct Source {
  const os::File& file;
  std::vector<spec::Frames> inputs;

  void read(int input, int frame, cv::Mat& into) const;
};

/// What the compiled lanes and the peers are made from.
struct Compilation {
  spec::Shapes shapes;
  std::map<std::string, compiler::Schedule> schedules;  ///< By lane.
  std::map<std::string, Names> ways;  ///< By peer: each stage's calls, if an earlier process has chosen.
  std::optional<int> way_number;      ///< Or else the one to take of each stage, in place of the fastest.
};

/// The case and the source must outlive the lane. A lane that needs a device uses the one that OpenCV is
/// bound to.
std::unique_ptr<InspectableLane> make_lane(const std::string& name, const spec::Case& pipeline,
                                           const Source& source, const Compilation& compilation = {});

/// Throws std::runtime_error, with what to do, unless this peer can run on the device that OpenCV is bound
/// to. Without `on_device`, it only loads the plug-in.
void require_peer(const std::string& name, bool on_device);

}  // namespace tapibench::lanes
