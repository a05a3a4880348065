#pragma once

#include "watch/swap/plugin/stand_in.hpp"

namespace tapibench::accelerate {

/// To draw on a UMat, OpenCV moves all of it to the host and back. This makes the same call on a Mat of that
/// size, and moves only the part that the figure can touch.
class Drawing : public StandIn {
 public:
  /// What stands for an answer, if the call is a drawing on a UMat whose reach is known.
  static std::optional<Answer> answer_for(const LiveCall& call);

  void run(const LiveCall& call, std::vector<Image>& images, Results& results) override;

 private:
  cv::Mat canvas_;
};

}  // namespace tapibench::accelerate
