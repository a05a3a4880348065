#pragma once

// Pictures on which arithmetic goes wrong. A case is checked on three frames, so each album has three.

#include <opencv2/core/mat.hpp>

#include "core/base/text.hpp"
#include "pipeline/spec/random.hpp"

namespace tapibench::spec {

constexpr int kPicturesInAlbum = 3;

const Names& album_names();
/// Whether it has what only floats can hold.
bool is_album_of_floats(const std::string& album);
/// As doubles. `black` and `white` are the levels of ordinary pixels. Frames take the album's pictures in
/// turn.
cv::Mat draw_from_album(const std::string& album, int frame, cv::Size size, int channels, double black,
                        double white, Random& random);

}  // namespace tapibench::spec
