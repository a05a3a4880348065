#pragma once

#include <map>
#include <optional>
#include <string>

namespace tapibench::result {

/// How a peer lane does a stage.
struct PeerCall {
  std::optional<std::string> calls;        ///< Nothing if it lacks the stage.
  std::optional<std::string> differences;  ///< Where its borders or rounding are not OpenCV's.
  std::map<std::string, double> tried_ms;  ///< The ways among which it chose.
};

}  // namespace tapibench::result
