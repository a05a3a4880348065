#pragma once

#include <array>
#include <string>

namespace tapibench::cvtap {

/// The line of Python that the calling thread is running.
struct ScriptLine {
  const void* code = nullptr;  ///< Null if there is none.
  int line = 0;
  std::array<int, 2> callers{};  ///< The lines from which its function was called, and that one's.

  /// Unless it `may_wait` for the interpreter's lock, it finds nothing where the thread does not hold that.
  static ScriptLine now(bool may_wait);
  /// An attribute of the code object, which is then kept alive, so that no other gets its address.
  std::string text(const char* attribute) const;
};

}  // namespace tapibench::cvtap
