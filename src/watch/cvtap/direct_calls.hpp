#pragma once

namespace tapibench::cvtap {

/// Some builds of OpenCV show this library none of their trace regions: those without tracing, and those
/// whose libraries bind their own symbols. For such a build, this redirects the calls that the program itself
/// makes, and notes what still cannot be seen. Call it again whenever more of the program may have been
/// loaded.
void watch_direct_calls();

}  // namespace tapibench::cvtap
