#pragma once

// Makes numbers of a small image: a matrix, or the row that each work-group of a reduction has written.

#include <algorithm>
#include <type_traits>
#include <utility>

#include "runtime/program.hpp"

namespace tapibench {
namespace runtime {

// Integers are added as integers, which is several times as fast as in doubles.
template <class Element>
double column_sum(const Element* column, int cols, int rows) {
  typename std::conditional<std::is_integral<Element>::value, int64_t, double>::type sum = 0;
  for (int row = 0; row < rows; ++row) sum += column[static_cast<size_t>(row) * cols];
  return static_cast<double>(sum);
}

// Of two neighbouring columns, the least row: by the first, and then by the second.
template <class Element>
const Element* least_pair(const Element* column, int cols, int rows) {
  const Element* least = column;
  for (int row = 1; row < rows; ++row) {
    const Element* const next = column + static_cast<size_t>(row) * cols;
    if (std::lexicographical_compare(next, next + 2, least, least + 2)) least = next;
  }
  return least;
}

template <class Element>
std::vector<double> numbers_in(const Element* elements, int cols, int rows, ReadBack::Way way) {
  if (way == ReadBack::Way::kElements) return std::vector<double>(elements, elements + cols * rows);
  std::vector<double> numbers(cols);
  if (way == ReadBack::Way::kColumnSums) {
    for (int x = 0; x < cols; ++x) numbers[x] = column_sum(elements + x, cols, rows);
  } else {
    for (int x = 0; x < cols; x += 2) std::copy_n(least_pair(elements + x, cols, rows), 2, &numbers[x]);
  }
  return numbers;
}

// The elements are 32-bit integers, floats or doubles, with no gaps between the rows.
inline std::vector<double> numbers_in(const void* elements, const Layout& layout, ReadBack::Way way) {
  const int depth_of_floats = 5;
  const int depth_of_doubles = 6;
  if (layout.pixel.depth == depth_of_floats)
    return numbers_in(static_cast<const float*>(elements), layout.cols, layout.rows, way);
  if (layout.pixel.depth == depth_of_doubles)
    return numbers_in(static_cast<const double*>(elements), layout.cols, layout.rows, way);
  return numbers_in(static_cast<const int32_t*>(elements), layout.cols, layout.rows, way);
}

}  // namespace runtime
}  // namespace tapibench
