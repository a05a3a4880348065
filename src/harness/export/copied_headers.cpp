#include "harness/export/copied_headers.hpp"

#include <map>
#include <sstream>

namespace tapibench::exporter {

CopiedHeaders::CopiedHeaders(const Names& files) {
  for (const std::string& file : files) add(file);
}

void CopiedHeaders::add(const std::string& file) {
  static const std::map<std::string, const char*> headers = {
#include "copied_headers.inc"
  };
  if (!added_.insert(file).second) return;
  std::string own;
  std::istringstream lines(headers.at(file));
  int conditions = 0;
  for (std::string line; std::getline(lines, line);) {
    std::string rest = line;
    if (strip_prefix(rest, "#if")) ++conditions;
    if (strip_prefix(rest, "#endif")) --conditions;
    if (strip_prefix(rest, "#include \"")) {
      add(rest.substr(rest.rfind('/') + 1, rest.rfind('"') - rest.rfind('/') - 1));
    } else if (strip_prefix(rest, "#include ")) {
      // One that is only for OpenCV 5, or for Linux, is left to whoever needs it.
      if (conditions == 0) includes.insert(rest);
    } else if (line != "#pragma once") {
      own += line + "\n";
    }
  }
  code += own;
}

}  // namespace tapibench::exporter
