#pragma once

#include "watch/swap/plugin/live_call.hpp"

namespace tapibench::accelerate {

/// What makes a site's calls in OpenCV's place. One thread at a time may use it.
class StandIn {
 public:
  virtual ~StandIn() = default;
  /// As Swap::run. The images may be copies of the call's.
  virtual void run(const LiveCall& call, std::vector<Image>& images, Results& results) = 0;
};

class Kernels : public StandIn {
 public:
  explicit Kernels(const Answer& answer) : swap(answer) {}
  void run(const LiveCall& call, std::vector<Image>& images, Results& results) override {
    swap.run(call.values(), images, results);
  }

  Swap swap;
};

}  // namespace tapibench::accelerate
