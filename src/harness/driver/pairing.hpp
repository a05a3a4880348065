#pragma once

#include <array>

#include "harness/driver/driver.hpp"

namespace tapibench::driver {

/// One of two things that are measured at the same time.
struct Side {
  std::string title;
  Driver& driver;
  spec::Case& pipeline;
  const Target& target;
  /// What an inspection has found. Its times are replaced, and a lane that fails is marked so.
  result::Case& measured;
};

/// The number of pairs, unless the user gives one.
int default_pairs(const result::Settings& settings);

/// For each lane, starts this many pairs of processes, one pair after another, whose two take turns.
/// Afterwards, samples at the same place in both sides' timings are from the same round of turns. If one side
/// fails, the other goes on alone.
void measure_in_pairs(const std::array<Side, 2>& sides, int pairs, const Watch& watch);

}  // namespace tapibench::driver
