#pragma once

#include <map>

#include "result/observation.hpp"
#include "watch/tap/record.hpp"

namespace tapibench::observe {

/// All that a traced program did with OpenCL, in memory that does not grow with its running time.
struct Totals {
  struct Sum {
    double count = 0;
    double bytes = 0;
    double ms = 0;
    double timed = 0;  ///< How many of them `ms` covers.
  };

  Names devices;
  std::map<std::string, Sum> kernels;  ///< Their time is the device's; that of the rest is the host's.
  Sum to_host;
  Sum to_device;
  Sum mapped;
  Sum borrowed;  ///< Mappings of the host's own memory, which copy nothing.
  Sum device_copies;
  Sum allocations;
  Sum waits;
  Sum builds;
  Sum cached_builds;
  Sum startup;
  /// By id: the blocking transfers that the device has yet to time. Their waits are still part of their time.
  std::map<uint64_t, tap::Record> unsplit;
  uint64_t peak_bytes = 0;
  std::vector<result::Failure> failures;

  void add(const tap::Record& record, std::string_view log);
};

}  // namespace tapibench::observe
