#pragma once

#include "pipeline/spec/node.hpp"
#include "watch/record/series_trace.hpp"

namespace tapibench::watch {

/// How an image's size depends on the frame's.
enum class Growth {
  kFixed,
  kProportional,
  kOther,  ///< As after a border or a quarter turn. Places in such an image cannot be scaled.
};

/// What in a recording follows its parameter `size`: the images whose size comes from the frame's, and the
/// places in them. At another size, the pipeline then does the same work on the same parts of the scene.
class Scaling {
 public:
  Scaling() = default;
  /// `start` is the frame that the pipeline starts from.
  Scaling(const SeriesTrace& trace, const Frame& start, cv::Size frame);

  cv::Size frame() const { return frame_; }
  Growth growth_of(const Use& image) const;
  bool follows(const Use& image) const { return growth_of(image) == Growth::kProportional; }
  /// The size of an image that follows, or of its view, as a formula of `$size`.
  spec::Node spell(const Use& image, cv::Size size) const;
  /// The whole image's, if it follows; else null.
  spec::Node size_of(const Use& image) const {
    return follows(image) ? spell(image, image.value.whole_size()) : spec::Node();
  }
  /// The value of a `places` key. Unless they `can_scale`, it refuses any other size.
  spec::Node places(bool can_scale = true) const;

 private:
  void spread(const StageCall& call);
  void equate(const Use& a, const Use& b);

  cv::Size frame_;
  std::map<uint64_t, const char*>
      roundings_;                       ///< By identity: how an op rounds its size, unless that is down.
  std::map<uint64_t, Growth> growths_;  ///< By an image's identity, unless it is fixed.
};

/// Whether this parameter gives the size of a picture that its op makes.
bool sets_output_size(const ops::Op& op, const ops::Param& param);

}  // namespace tapibench::watch
