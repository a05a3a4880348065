#pragma once

#include "watch/swap/board.hpp"
#include "watch/swap/exchange.hpp"

namespace tapibench::accelerate {

/// Keeps answers, with the verdicts on their programs, from run to run. Where it cannot be written, they are
/// only made again.
class AnswerCache {
 public:
  /// It removes what other builds of tapibench have kept.
  AnswerCache();

  /// The same for all the requests that `freedom` lets one program serve, on one device, driver and OpenCV.
  static std::string key_of(Request request, const Freedom& freedom);
  std::optional<Answer> find(const std::string& key) const;
  void keep(const Answer& answer) const;
  /// Adds to its answer what a site has found out.
  void keep_verdict(const Board::Row& site) const;

  /// Whether the program's last run found that its Mats should be pinned.
  bool pins(const std::string& program) const;
  void keep_pinning(const std::string& program, bool pins) const;

 private:
  std::string folder_;  ///< Empty if the user has none.
};

}  // namespace tapibench::accelerate
