#include <opencv2/videoio.hpp>
#include <opencv2/videoio/registry.hpp>

#include "core/os/compiler.hpp"
#include "pipeline/inputs/video_file.hpp"

extern "C" TAPIBENCH_EXPORT double tapibench_read_video(const std::string& path,
                                                        const tapibench::inputs::TakeFrame& take) {
  // Other back ends would read a damaged file's name as a GStreamer pipeline, or as a pattern of images.
  cv::VideoCapture video(path,
                         cv::videoio_registry::hasBackend(cv::CAP_FFMPEG) ? cv::CAP_FFMPEG : cv::CAP_ANY);
  cv::Mat frame;
  while (video.read(frame) && take(frame)) continue;
  return video.get(cv::CAP_PROP_FRAME_COUNT);
}
