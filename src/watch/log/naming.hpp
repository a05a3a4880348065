#pragma once

#include "pipeline/ops/op.hpp"
#include "watch/log/log.hpp"

namespace tapibench::watch {

/// The op whose declaration has this wrapper's function, or null.
const ops::Op* op_of(const std::string& wrapped);
/// Whether the call only moves pixels between the host and the device, or waits.
bool is_transfer(const Site& site, const std::vector<Value>& values);
/// "UMat 1280x720 8UC1", "ksize=7".
Names describe_arguments(const Site& site, const std::vector<Value>& values);

}  // namespace tapibench::watch
