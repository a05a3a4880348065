#pragma once

#include <set>

#include "core/base/text.hpp"

namespace tapibench::exporter {

/// Headers of the runtime and of the ops' helpers, as one text for an exported header.
struct CopiedHeaders {
  /// They are named by their files. Each comes once, after those that it includes.
  explicit CopiedHeaders(const Names& files);

  std::string code;                ///< All of them but for their #include lines and `#pragma once`.
  std::set<std::string> includes;  ///< What they include of others', as `<vector>`.

 private:
  void add(const std::string& file);

  std::set<std::string> added_;
};

}  // namespace tapibench::exporter
