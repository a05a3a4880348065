#pragma once

#include <functional>
#include <map>

#include "result/span.hpp"

namespace tapibench::report {

/// Writes Chrome's Trace Event Format, which Perfetto opens, piece by piece.
class ChromeTrace {
 public:
  /// Beyond this, viewers run out of memory. Later spans are only counted.
  static constexpr uint64_t kMostBytes = 500000000;

  explicit ChromeTrace(std::function<void(const std::string&)> write) : write_(std::move(write)) {}

  /// `process` titles the group of tracks.
  void add(const std::string& process, const result::Span& span);
  void finish();
  uint64_t left_out() const { return left_out_; }

 private:
  /// The number of a process or a track, which is announced when it is first used.
  int number_of(const std::string& process, const std::string& track);
  void append(const std::string& event);

  std::function<void(const std::string&)> write_;
  std::string pending_ = R"({"displayTimeUnit":"ms","traceEvents":[)";
  std::map<std::pair<std::string, std::string>, int> numbers_;
  std::map<std::pair<int, std::string>, double> busy_until_ns_;
  uint64_t bytes_ = 0;
  uint64_t left_out_ = 0;
};

}  // namespace tapibench::report
