#include "watch/record/versions.hpp"

namespace tapibench::watch {

Versions::Held& Versions::hold(const Value& image, const Version& version) {
  Held& held = held_[{image.form, image.storage}];
  return held = {version, image.whole_size(), image.type, held.mapping};
}

Versions::Read Versions::read(const Value& image, uint64_t frame) {
  const auto found = held_.find({image.form, image.storage});
  std::optional<Version> replaced;
  if (found != held_.end() && found->second.has_shape_of(image)) {
    Version& version = found->second.version;
    if (version.hash == 0) version.hash = image.hash;
    if (image.hash == 0 || version.hash == image.hash) return {version};
    const Held* const mapping = found->second.mapping ? &held_.at(*found->second.mapping) : nullptr;
    if (mapping != nullptr && mapping->version.id > version.id && mapping->version.hash == image.hash)
      return {version = mapping->version};
    replaced = version;
  }
  return {hold(image, {++last_id_, image.hash, Version::Origin::kOwnCode, frame}).version, true, replaced};
}

Version Versions::write(const Value& image, Version::Origin origin, size_t site, uint64_t frame) {
  return hold(image, {++last_id_, image.hash, origin, frame, site}).version;
}

void Versions::share(const Value& from, const Value& to, bool is_mapping, uint64_t frame) {
  const Version version = read(from, frame).version;
  hold(to, version).mapping = is_mapping ? std::optional(Storage{from.form, from.storage}) : std::nullopt;
  if (is_mapping) held_.at({from.form, from.storage}).mapping = Storage{to.form, to.storage};
}

}  // namespace tapibench::watch
