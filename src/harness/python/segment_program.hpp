#pragma once

#include "harness/driver/driver.hpp"
#include "harness/python/segment.hpp"
#include "watch/swap/exchange.hpp"

namespace tapibench::python {

struct Terms {
  bool must_be_exact = true;
  bool keeps_denormals = true;  ///< The device does.
  bool is_to_run = true;  ///< Or else the program only foresees shapes and refusals, and no worker tries it.
};

/// Its status is kSwapped if it has a program.
accelerate::Answer compile_segment(const Segment& segment, const Terms& terms,
                                   const compiler::Reference& reference, const device::Info& device,
                                   const driver::Driver& driver);

}  // namespace tapibench::python
