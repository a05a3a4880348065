#pragma once

#include <dlfcn.h>

#include <vector>

#include "tapibench/tap/record.hpp"

namespace tapibench::measure {

/// Null if the tap is not loaded.
inline const tap::Control* find_tap() {
  return static_cast<const tap::Control*>(::dlsym(RTLD_DEFAULT, tap::kControlSymbol));
}

/// What the tap has recorded since it was last asked.
inline std::vector<tap::Record> take_records(const tap::Control& tap) {
  std::vector<tap::Record> records;
  tap.drain([](void* into, const tap::Record& record,
               std::string_view /*log*/) { static_cast<decltype(records)*>(into)->push_back(record); },
            &records);
  return records;
}

}  // namespace tapibench::measure
