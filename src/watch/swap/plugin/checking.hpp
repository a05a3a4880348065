#pragma once

#include "watch/swap/plugin/stand_in.hpp"

namespace tapibench::accelerate {

/// What a check of one call has shown.
struct Checked {
  std::optional<std::string> difference;
  bool is_flat = false;  ///< Its pictures were so plain that wrong kernels might have passed.
  bool umat_differs = false;
};

/// Holds the kernels to the program's own OpenCV on Mat, on the call's real pixels. It changes none of the
/// program's images. With `tries_umat` it holds OpenCV's own call on UMat to that too. Throws if the kernels
/// fail, or OpenCV refuses the call on Mat.
Checked check(const LiveCall& call, const Answer& answer, StandIn& stand_in, bool tries_umat);

}  // namespace tapibench::accelerate
