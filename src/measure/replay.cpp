#include <opencv2/core/mat.hpp>

#include "tapibench/base/output_file.hpp"
#include "tasks.hpp"

namespace tapibench::measure {

void replay(const Work& work) {
  const auto lane = work.make_lane();
  const size_t first = work.pipeline.first_timed_stage();
  const auto run = [&](size_t from, size_t to) {
    for (size_t i = from; i < to; ++i) {
      work.progress.at_stage(static_cast<int>(i));
      lane->run(i);
    }
  };
  lane->reset();
  run(0, first);
  lane->end_setup();
  lane->prepare(lanes::Lane::Start::kOnDevice);
  run(first, work.pipeline.stages.size());
  std::vector<compiler::Shape>& shapes = work.report.shapes.inputs;
  for (const int buffer : work.pipeline.lasting_buffers()) {
    const cv::Mat content = lane->fetch(buffer).clone();
    write_file(work.job.folder + "/" + std::to_string(shapes.size()),
               {content.ptr<char>(), content.total() * content.elemSize()});
    shapes.push_back({content.cols, content.rows, content.type()});
  }
}

}  // namespace tapibench::measure
