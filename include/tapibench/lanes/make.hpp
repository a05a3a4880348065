#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tapibench/compiler/schedule.hpp"
#include "tapibench/lanes/lane.hpp"
#include "tapibench/spec/case.hpp"
#include "tapibench/spec/frames.hpp"

namespace tapibench::lanes {

/// The file of a case's inputs. Lanes read frames from it as they need them, so none holds more than one.
struct Source {
  int fd = -1;
  std::vector<spec::Frames> inputs;

  void read(int input, int frame, cv::Mat& into) const;
};

/// What the compiled lanes are made from.
struct Compilation {
  compiler::Shapes shapes;
  std::map<std::string, compiler::Schedule> schedules;  ///< By lane.
};

/// The case and the source must outlive the lane. A lane that needs a device uses the one that OpenCV is
/// bound to.
std::unique_ptr<InspectableLane> make_lane(const std::string& name, const spec::Case& pipeline,
                                           const Source& source, const Compilation& compilation = {});

}  // namespace tapibench::lanes
