#pragma once

#include "harness/protocol/job.hpp"

namespace tapibench::measure {

// The worker implements the protocol, so its types go by their short names here.
using namespace protocol;

}  // namespace tapibench::measure
