#pragma once

#include <array>

#include "result/observation.hpp"
#include "result/span.hpp"
#include "watch/tap/record.hpp"

// The tap's records in the result's terms.
namespace tapibench::observe {

/// "CL_OUT_OF_RESOURCES".
std::string error_name(int status);
std::vector<uint64_t> work_size(const std::array<uint64_t, 3>& sizes);
result::Failure failure_of(const tap::Record& record, std::string_view log);
/// How long a call waited for the commands before its own. `run` is the device's record of it, without which
/// a blocking transfer's wait is unknown.
std::optional<double> waited_ms(const tap::Record& call, const tap::Record* run);
result::Span span_of(const tap::Record& record);

}  // namespace tapibench::observe
