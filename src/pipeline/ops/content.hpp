#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <string>

#include "pipeline/ops/lists.hpp"
#include "pipeline/ops/pixel_hash.hpp"

namespace tapibench::ops {

/// How a buffer is held.
enum class Holds {
  kImage,
  kScalars,  ///< A few numbers, on the host.
  kPoints,   ///< A Mat or UMat whose length depends on the pixels.
  // These are members of Lists, on the host.
  kRects,
  kKeyPoints,
  kMatches,
  kContours,
  kNeighbours,
};

/// What an op's output is, which decides how it is held and compared.
enum class Yields {
  kImage,
  kView,    ///< Part of its first input, sharing the pixels.
  kPlanes,  ///< An image for each channel of its input.
  kAngles,  ///< An image in which a whole turn makes no difference.
  kFlow,    ///< An image of displacements.
  kBlob,    ///< A network's input of four dimensions, as an image whose planes are stacked.
  kScalars,
  kExtremes,     ///< Scalars: minimum, maximum, and a place of each. Any place that holds the value will do.
  kPoints,       ///< A list whose order does not matter.
  kRows,         ///< One whose order does.
  kSegments,     ///< Pieces of lines, which may be cut anywhere.
  kTracks,       ///< Where points have moved to. The next result says which were found.
  kOfTracks,     ///< That result, and the errors. They are judged with the tracks.
  kDescriptors,  ///< A row for each key point of the result before it.
  kRects,
  kKeyPoints,
  kMatches,
  kContours,
  kNeighbours,
};

Holds holds_of(Yields yields);
inline bool is_list(Holds holds) { return holds >= Holds::kRects; }
inline bool is_on_host(Holds holds) { return holds == Holds::kScalars || is_list(holds); }
/// "an image", "key points".
const std::string& name_of(Holds holds);

/// A list as a column, so that it can be compared and copied as images are. The channels are x, y, width and
/// height; a key point's seven fields; a match's four; x, y and the contour's number; or for neighbours a
/// match's four, with its list's number in the place of imgIdx. An empty list of neighbours has one row,
/// whose query is -1.
cv::Mat as_column(const helpers::Lists& lists, Holds holds);
helpers::Lists as_lists(const cv::Mat& column, Holds holds);

PixelRows pixel_rows_of(const cv::Mat& array);
/// A quick hash, by which a replay is compared with a program. A row and a column of the same entries are
/// alike, and an empty array gives 0. Unlike a digest, it may change between releases.
uint64_t hash_of(const cv::Mat& array);
/// The same for a row or a column whose entries may come in any order, as a device finds them; else as above.
uint64_t hash_in_any_order(const cv::Mat& array);

}  // namespace tapibench::ops
