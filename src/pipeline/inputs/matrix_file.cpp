#include "pipeline/inputs/matrix_file.hpp"

#include <fmt/format.h>

#include "core/base/files.hpp"
#include "pipeline/ops/call.hpp"

namespace tapibench::inputs {

bool is_matrix_file(const std::string& path) {
  Names parts = split(lower(name_of_file(path)), '.');
  if (parts.back() == "gz") parts.pop_back();
  return parts.size() > 1 && contains({"yml", "yaml", "xml", "json"}, parts.back());
}

ImageFile read_matrix(const std::string& path, const spec::Input& input) {
  cv::FileStorage storage;
  try {
    storage.open(path, cv::FileStorage::READ);
  } catch (const cv::Exception&) {
    throw InputError("cv::FileStorage cannot read it: it is damaged, or was not written by OpenCV");
  }
  Names keys;
  for (const cv::FileNode& node : storage.root()) {
    if (node.isMap() && !node["dt"].empty()) keys.push_back(node.name());
  }
  if (keys.empty()) throw InputError("it holds no opencv-matrix");
  const std::string key = !input.key.empty() ? input.key : keys.size() == 1 ? keys.front() : input.name;
  if (!contains(keys, key))
    throw InputError(fmt::format("it has no matrix '{}'; give a `key` among {}", key, join(keys, ", ")));
  if (!input.file_range.empty()) throw InputError("`file_range` is for images; a matrix keeps its values");

  ImageFile file;
  storage[key] >> file.image;
  if (file.image.empty() || file.image.dims > 2 || file.image.channels() > 4)
    throw InputError("'" + key + "' is not a matrix of two dimensions and up to 4 channels");
  file.picture_size = file.image.size();
  file.how = fmt::format("the matrix {}, stored as {}", key, ops::type_name(file.image.type()));
  if (!input.format || input.format->name() == ops::type_name(file.image.type())) return file;
  if (input.format->camera != spec::PixelFormat::Camera::kNone ||
      CV_MAT_CN(input.format->type) != file.image.channels())
    throw InputError(fmt::format("'{}' is {}, which cannot be made into {}", key, ops::shape_of(file.image),
                                 input.format->name()));
  file.image.convertTo(file.image, input.format->type);
  file.how += ", converted to " + input.format->name();
  return file;
}

}  // namespace tapibench::inputs
