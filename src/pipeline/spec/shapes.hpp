#pragma once

#include <vector>

namespace tapibench::spec {

/// An image's size and type. It has no columns if they depend on the pixels, as a list of points does.
struct Shape {
  int cols = 0;
  int rows = 0;
  int type = 0;

  bool operator==(const Shape& other) const {
    return cols == other.cols && rows == other.rows && type == other.type;
  }
};

/// What a run on Mat has shown: the shape of each input, and of each stage's results.
struct Shapes {
  std::vector<Shape> inputs;
  std::vector<std::vector<Shape>> results;
};

}  // namespace tapibench::spec
