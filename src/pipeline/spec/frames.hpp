#pragma once

#include <cstdint>

namespace tapibench::spec {

/// Where one input's frames lie, packed one after another, in the file of a case's inputs.
struct Frames {
  int rows = 0;
  int cols = 0;
  int type = 0;
  int count = 0;
  uint64_t offset = 0;
};

}  // namespace tapibench::spec
