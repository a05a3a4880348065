#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "watch/record/buffers.hpp"
#include "watch/record/recording.hpp"

namespace tapibench::watch {

// What a program carries from frame to frame.

/// A value's place in a frame: its step's site and repeat, and its position there.
using Key = std::tuple<size_t, int, size_t>;

/// Where the frame before had the content of the array that is read at `place`, if the program carried it
/// over from there.
std::optional<Key> carrier_of(const Log& log, const Take& take, const Key& place, const Array& array);

/// Adds the copies that make each state hold what the program hands to the next frame. `holders` has the
/// buffer at each place.
void carry_states(const std::vector<std::pair<size_t, Key>>& carriers, const std::map<Key, size_t>& holders,
                  Buffers& buffers, std::vector<Recording::Line>& lines);

}  // namespace tapibench::watch
