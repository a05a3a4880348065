#pragma once

#include "watch/cvtap/argument.hpp"

namespace tapibench::cvtap {

/// Logs a Value of the open call with the hashes of these pixels. A few are logged too, as `numbers`, which
/// holds their doubles. More go to the process's file, if a replay may need them and there is room.
void store_pixels(Value value, const ops::PixelRows& pixels, std::string_view numbers,
                  const Reading& reading);

}  // namespace tapibench::cvtap
