#pragma once

#include <cstdint>
#include <vector>

#include "core/os/file.hpp"
#include "pipeline/spec/case.hpp"
#include "pipeline/spec/frames.hpp"

namespace tapibench::inputs {

/// A case's inputs, decoded or generated once, in a file that its workers inherit.
struct Store {
  os::File file;
  std::vector<spec::Frames> frames;  ///< One for each input.
  Names warnings;
};

/// Also completes the case's resolved spec with each input's size, type and digest.
/// Throws InputError, also if the pixels would take over `most_bytes`.
Store load(spec::Case& pipeline, uint64_t most_bytes);

/// The size of an image file, as WxH, once it is upright. Throws InputError.
std::string size_of_image(const std::string& path, uint64_t most_bytes);

/// Writes each input's first frame, without loss, to a new image file in `folder`, and returns the paths.
/// `format` is an extension, or empty for PNG, or TIFF for the depths that PNG lacks.
Names save(const Store& store, const spec::Case& pipeline, const std::string& folder,
           const std::string& format);

}  // namespace tapibench::inputs
