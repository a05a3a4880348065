#include <opencv2/core/mat.hpp>

#include "core/base/output_file.hpp"
#include "harness/measure/tasks.hpp"
#include "harness/measure/timer.hpp"

namespace tapibench::measure {

void replay(const Work& work) {
  const auto lane = work.make_lane();
  SystemClock clock;
  Timer timer(*lane, work.pipeline.first_timed_stage(), clock, work.progress);
  LaneRecord untimed;
  timer.set_up();
  timer.resident(untimed);
  std::vector<compiler::Shape>& shapes = work.report.shapes.inputs;
  for (const int buffer : work.pipeline.lasting_buffers()) {
    const cv::Mat content = lane->fetch(buffer).clone();
    write_file(work.job.folder + "/" + std::to_string(shapes.size()),
               {content.ptr<char>(), content.total() * content.elemSize()});
    shapes.push_back({content.cols, content.rows, content.type()});
  }
}

}  // namespace tapibench::measure
