#pragma once

#include <array>
#include <string>

namespace tapibench::cvtap {

/// The line of Python that the calling thread is running, and the lines that led there.
struct ScriptLine {
  static constexpr size_t kMostCallers = 16;
  struct Place {
    const void* code = nullptr;
    int line = 0;

    /// An attribute of the code object, which is then kept alive, so that no other gets its address.
    std::string text(const char* attribute) const;
  };

  std::array<Place, 1 + kMostCallers> places;  ///< Its own comes first.
  size_t count = 0;

  /// Unless it `may_wait` for the interpreter's lock, it finds nothing where the thread does not hold that.
  static ScriptLine now(bool may_wait, size_t callers);
};

/// Whether Python's objects start with a count and a type, as they do but in its builds without the lock.
bool python_has_plain_objects();

}  // namespace tapibench::cvtap
