#include "cli/report/markup.hpp"

#include <map>

#include "core/base/text.hpp"

namespace tapibench::report {

std::string escaped(const std::string& raw) {
  const std::map<char, const char*> entities = {
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}};
  const std::string text = printable(raw);
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool forbidden = text.compare(i, 3, "\xEF\xBF\xBE") == 0 || text.compare(i, 3, "\xEF\xBF\xBF") == 0;
    out += forbidden ? "?" : entities.count(text[i]) != 0 ? entities.at(text[i]) : std::string(1, text[i]);
    if (forbidden) i += 2;
  }
  return out;
}

}  // namespace tapibench::report
