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

/// All of a process's together may keep a share of the device's memory, so that the rest stays the program's.
class Kernels : public StandIn {
 public:
  explicit Kernels(const Answer& answer) : swap_(answer) {}
  ~Kernels() override;

  /// Throws if its images have outgrown that share.
  void rehearse(const Values& values);
  void run(const LiveCall& call, std::vector<Image>& images, Results& results) override;

 private:
  void count_memory();

  Swap swap_;
  size_t bytes_ = 0;
  bool is_too_large_ = false;
};

}  // namespace tapibench::accelerate
