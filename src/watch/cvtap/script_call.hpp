#pragma once

// Calls that a Python program makes. python/tapibench/_watch sees them at the edge of cv2 and of NumPy, and
// tells them through the C functions of script_call.cpp, whatever OpenCV that cv2 has.

#include <cstddef>
#include <cstdint>
#include <string>

namespace tapibench::cvtap {

/// How many are open in this thread. A window's callback may open one inside another.
size_t open_script_calls();
/// Whether a call that starts now is to be looked at, and is not a part of another's work.
bool wants_script_call();

/// What the watching itself has taken. It is logged with the next call that ends.
void add_observer_time(int64_t ns);

// These are for the innermost open call.
void start_script_work();
void stop_script_work(bool has_returned);
void end_script_call();

/// Under `accelerate`, the texts from kScript on of the line whose call this thread is making; else null.
const std::string*& script_place();

}  // namespace tapibench::cvtap
