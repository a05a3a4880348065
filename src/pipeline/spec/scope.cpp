#include <fmt/format.h>

#include <algorithm>

#include "core/base/files.hpp"
#include "pipeline/spec/parts.hpp"

namespace tapibench::spec {

std::string Scope::path_of(std::string written) const {
  // A pipeline written on Windows may have its backslashes.
  if (!path_exists(resolve_path(folder_, written))) std::replace(written.begin(), written.end(), '\\', '/');
  return resolve_path(folder_, written);
}

int Scope::find(const std::string& name) const {
  if (const auto exact = exact_names_.find(name); exact != exact_names_.end()) return exact->second;
  const auto found = names_.find(lower(name));
  return found == names_.end() ? -1 : found->second;
}

int Scope::require(const Field& field) const {
  const std::string name = field.name();
  const int buffer = find(name);
  if (buffer >= 0) return buffer;
  Names known;
  for (const auto& entry : names_) known.push_back(case_.buffers[entry.second].name);
  field.fail(fmt::format("names the unknown buffer '{}'{}", name, suggest(name, known)));
}

int Scope::add(const std::string& name, Buffer::Holds holds) {
  Buffer buffer;
  buffer.name = name;
  buffer.holds = holds;
  buffer.usage = usage_;
  buffer.root = static_cast<int>(case_.buffers.size());
  case_.buffers.push_back(buffer);
  exact_names_.erase(name);
  return names_[lower(name)] = buffer.root;
}

int Scope::add_beside(const std::string& name, Buffer::Holds holds) {
  std::string own = name + "_out";
  while (find(own) >= 0) own += "_";
  const int buffer = add(own, holds);
  return exact_names_[name] = buffer;
}

}  // namespace tapibench::spec
