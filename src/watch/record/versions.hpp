#pragma once

#include <map>

#include "watch/record/logged_call.hpp"

namespace tapibench::watch {

/// What an image's storage holds from one write to the next.
struct Version {
  enum class Origin { kStage, kLeftOut, kOwnCode };

  uint64_t id = 0;
  uint64_t hash = 0;  ///< 0 while its pixels have not been read.
  Origin origin = Origin::kOwnCode;
  uint64_t frame = 0;  ///< In which it was written, or first seen.
  size_t site = 0;     ///< Of the call that wrote it, if one did.
};

/// Follows a thread's images. Equal pixels never make two of them one: they only show that nothing has
/// changed a storage since a call last left it.
class Versions {
 public:
  struct Read {
    Version version;
    bool is_new = false;  ///< The program's own code has written it since the last call.
    std::optional<Version>
        replaced;  ///< What the program's own code has overwritten, if this read showed that.
  };

  Read read(const Value& image, uint64_t frame);
  Version write(const Value& image, Version::Origin origin, size_t site, uint64_t frame);
  /// A transfer gives one version a second storage. After a mapping, a write to either reaches the other.
  void share(const Value& from, const Value& to, bool is_mapping, uint64_t frame);

 private:
  /// UMats have addresses of their own.
  using Storage = std::pair<Value::Form, uint64_t>;
  struct Held {
    Version version;
    cv::Size size;
    int type = 0;
    std::optional<Storage> mapping;  ///< The other side of a getMat or a getUMat.

    bool has_shape_of(const Value& image) const { return size == image.whole_size() && type == image.type; }
  };

  Held& hold(const Value& image, const Version& version);

  std::map<Storage, Held> held_;
  uint64_t last_id_ = 0;
};

}  // namespace tapibench::watch
