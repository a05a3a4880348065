#include "tapibench/lanes/make.hpp"

#include <memory>

#include "opencv_lane.hpp"
#include "tapibench/base/descriptor.hpp"

namespace tapibench::lanes {

void Source::read(int input, int frame, cv::Mat& into) const {
  const spec::Frames& frames = inputs[input];
  into.create(frames.rows, frames.cols, frames.type);
  const size_t bytes = into.total() * into.elemSize();
  read_at(fd, frames.offset + uint64_t{bytes} * (frame % frames.count), into.data, bytes);
}

std::unique_ptr<Lane> make_lane(const std::string& name, const spec::Case& pipeline, const Source& source) {
  return std::make_unique<OpenCvLane>(name, pipeline, source);
}

}  // namespace tapibench::lanes
