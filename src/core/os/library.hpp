#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tapibench::os {

/// A shared library. It is never unloaded, and adds nothing to the names that others find.
class Library {
 public:
  /// A `lenient` one may lack functions that it never calls, as drivers do.
  /// Throws std::runtime_error, with the system's reason.
  explicit Library(const std::string& path, bool lenient = false);
  static std::optional<Library> try_to_load(const std::string& path);

  /// Null if it has none of this name.
  template <class Pointer>
  Pointer find(const char* name) const {
    return reinterpret_cast<Pointer>(address_of(name));
  }

 private:
  Library() = default;
  void* address_of(const char* name) const;

  void* handle_ = nullptr;
};

/// The file that holds this address. Empty if none does.
std::string library_at(const void* address);
/// The file of a library that is loaded already and has this function, other than the caller's own and those
/// that stand before it. Empty if there is none.
std::string next_library_with(const char* function);
std::vector<std::string> loaded_libraries();

}  // namespace tapibench::os
