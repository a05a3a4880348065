#pragma once

#include "pipeline/spec/node.hpp"
#include "watch/log/log.hpp"

namespace tapibench::watch {

/// A pipeline of one stage that makes a program's call again, with its numbers, on noise of its shapes.
/// Nothing if the call is no op, or if it is a method whose object's settings were not seen.
std::optional<spec::Node> trial_of_call(const Site& site, const std::vector<Value>& arguments);

}  // namespace tapibench::watch
