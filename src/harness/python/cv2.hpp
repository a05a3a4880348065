#pragma once

// The catalogue as Python needs it to take a call of cv2 for an op, and to make an op's call with cv2.

#include "compiler/call_facts.hpp"
#include "harness/python/channel.hpp"

namespace tapibench::python {

/// The ops of OpenCV that have rules, by name.
codec::Json describe_ops();
/// Has the Python process run probes with its own cv2.
compiler::Reference reference_through(Channel& channel);

}  // namespace tapibench::python
