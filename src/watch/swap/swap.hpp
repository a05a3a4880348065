#pragma once

#include <memory>
#include <opencv2/core.hpp>

#include "watch/swap/exchange.hpp"

namespace tapibench::runtime {
class Session;
}

namespace tapibench::accelerate {

/// A header for an image on either side.
struct Image {
  cv::Mat mat;
  cv::UMat umat;
  bool is_umat = false;

  cv::_InputOutputArray array() { return is_umat ? cv::_InputOutputArray(umat) : cv::_InputOutputArray(mat); }
  /// Its pixels on the host.
  cv::Mat fetch() const;
};

/// What a call gives.
struct Results {
  std::vector<Image> images;  ///< One for each of the answer's outputs. That of its numbers stays empty.
  std::vector<double> numbers;
};

/// The generated kernels that stand in for one form of call, with their scratch. One thread at a time may use
/// it.
class Swap {
 public:
  /// Builds them for the calling thread's context. The answer must outlive it.
  explicit Swap(const Answer& answer);
  ~Swap();

  /// `images` has one for each value. An image of `results` keeps its pixels' storage if that has the right
  /// shape, as an output of OpenCV's does. If it throws, the inputs are as they were.
  void run(const Values& values, std::vector<Image>& images, Results& results);
  /// Runs it to its end on blank images, after which a like call builds and allocates nothing.
  void rehearse(const Values& values);
  size_t bytes_on_device() const;

 private:
  const Answer& answer_;
  std::unique_ptr<runtime::Session> session_;
};

/// Empty images, each on the side of its output.
Results fresh_results(const Answer& answer, const Values& values);

}  // namespace tapibench::accelerate
