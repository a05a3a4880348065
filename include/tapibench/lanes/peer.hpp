#pragma once

// All that a peer lane's plug-in needs: this header, and OpenCV's core. docs/peers.md says how to write one.

#include <functional>
#include <map>
#include <memory>
#include <opencv2/core/mat.hpp>
#include <string>
#include <vector>

namespace tapibench::peer {

/// An image in the library's own memory. Transfers may be queued, and are over after `Library::finish`.
class Image {
 public:
  Image(cv::Size image_size, int image_type) : size(image_size), type(image_type) {}
  virtual ~Image() = default;
  /// Both Mats are continuous, and have its size and type.
  virtual void upload(const cv::Mat& from) = 0;
  virtual void download(cv::Mat& into) = 0;

  const cv::Size size;
  const int type;
};

/// One stage. Its images are the library's own, and outlast its ways. Only a state is ever both read and
/// written, and then by an op that works pixel by pixel.
struct Call {
  std::string op;
  std::map<std::string, cv::Mat_<double>> params;  ///< All of the op's. One that is "none" is empty.
  std::vector<Image*> inputs;                      ///< Null where the operand is `constant`.
  cv::Scalar constant;
  std::vector<Image*> outputs;  ///< Empty if it gives numbers.

  double number(const std::string& name, int index = 0) const { return params.at(name)(index); }
  int integer(const std::string& name, int index = 0) const { return static_cast<int>(number(name, index)); }
  cv::Size size(const std::string& name) const { return {integer(name, 0), integer(name, 1)}; }
};

/// One way in which the library can do a stage, on the device.
struct Way {
  std::string calls;          ///< Its functions' names. They tell it from the stage's other ways.
  std::string differences;    ///< Where its borders or rounding are not OpenCV's; empty if nowhere.
  std::function<void()> run;  ///< Queues all the work. Nothing may be left to be evaluated later.
  std::function<cv::Scalar()> numbers = {};  ///< Of a stage that gives numbers, once it has finished.
};

/// A library on one device, for one thread. Any of these may throw std::exception, which ends the lane.
class Library {
 public:
  virtual ~Library() = default;
  /// Null if it has no such images.
  virtual std::unique_ptr<Image> make_image(cv::Size size, int type) = 0;
  /// Memory for a frame on the host, which lasts as long as the library.
  virtual cv::Mat make_frame(cv::Size size, int type) { return {size, type}; }
  /// None if it lacks the stage. Of several, the fastest is used.
  virtual std::vector<Way> ways(const Call& call) = 0;
  virtual void finish() = 0;
};

}  // namespace tapibench::peer

/// The plug-in defines this. It opens the library on cv::ocl::Device::getDefault(), or where OpenCL is off in
/// the thread's CUDA context; or throws with why it cannot. The number in its name is this header's version.
extern "C" void tapibench_open_peer_1(std::unique_ptr<tapibench::peer::Library>& library);
