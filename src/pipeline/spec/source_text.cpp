#include "pipeline/spec/source_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <iterator>
#include <string_view>

#include "core/base/text.hpp"
#include "pipeline/spec/limits.hpp"

namespace tapibench::spec {
namespace {

Location locate(const std::string& text, size_t offset, const std::string& source) {
  const std::string_view before(text.data(), offset);
  const size_t line_start = before.rfind('\n') + 1;
  return {source, static_cast<int>(std::count(before.begin(), before.end(), '\n')) + 1,
          static_cast<int>(offset - line_start) + 1};
}

std::string from_utf16(const std::string& bytes, bool is_big_endian, const std::string& source) {
  namespace utf = boost::locale::utf;
  const auto byte = [&](size_t i) { return static_cast<unsigned char>(bytes[is_big_endian ? i ^ 1 : i]); };
  std::u16string units;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) units += static_cast<char16_t>(byte(i) | byte(i + 1) << 8);
  if (bytes.size() % 2 != 0) units += u'\xD800';  // Half a unit is as broken as half a pair.
  std::string text;
  for (auto at = units.begin(); at != units.end();) {
    const utf::code_point point = utf::utf_traits<char16_t>::decode(at, units.end());
    if (point == utf::illegal || point == utf::incomplete)
      throw InputError(locate(text, text.size(), source), "broken UTF-16; save the file as UTF-8");
    utf::utf_traits<char>::encode(point, std::back_inserter(text));
  }
  return text;
}

/// The offset of the quote that closes the one at `open`, or npos.
size_t closing_quote(const std::string& text, size_t open) {
  const char quote = text[open];
  for (size_t i = open + 1; i < text.size(); ++i) {
    const bool escape = quote == '"' ? text[i] == '\\' : text.compare(i, 2, "''") == 0;
    if (escape) {
      ++i;
    } else if (text[i] == quote) {
      return i;
    }
  }
  return std::string::npos;
}

size_t line_end(const std::string& text, size_t offset) {
  return std::min(text.find('\n', offset), text.size());
}

/// The end of the `|` or `>` text that starts at `offset`: it runs while lines are indented more than its
/// own.
size_t block_text_end(const std::string& text, size_t offset) {
  const size_t start = text.rfind('\n', offset) + 1;
  const size_t indent = text.find_first_not_of(" -", start) - start;
  size_t end = line_end(text, offset);
  while (end < text.size()) {
    const size_t first = text.find_first_not_of(' ', end + 1);
    if (first != std::string::npos && text[first] != '\n' && first - end - 1 <= indent) break;
    end = line_end(text, end + 1);
  }
  return end;
}

}  // namespace

std::string decode_source(const std::string& bytes, const std::string& source) {
  std::string raw = bytes;
  if (bytes.size() >= 2 && (bytes.compare(0, 2, "\xFF\xFE") == 0 || bytes[1] == '\0')) {
    raw = from_utf16(bytes, false, source);
  } else if (bytes.size() >= 2 && (bytes.compare(0, 2, "\xFE\xFF") == 0 || bytes[0] == '\0')) {
    raw = from_utf16(bytes, true, source);
  }
  strip_prefix(raw, "\xEF\xBB\xBF");
  std::string text;
  for (size_t i = 0; i < raw.size(); ++i) {
    if (raw[i] == '\r' && raw[i + 1] == '\n') continue;
    const bool line_break = raw[i] == '\r' || raw[i] == '\n';
    if (static_cast<unsigned char>(raw[i]) < 0x20 && !line_break && raw[i] != '\t') {
      throw InputError(locate(text, text.size(), source),
                       "a control character: this is not a YAML or JSON pipeline");
    }
    // Text copied from a web page has no-break spaces where YAML needs real ones.
    const bool between_words =
        !text.empty() && std::string_view(":,-{[ \n").find(text.back()) == std::string_view::npos;
    const bool no_break = !between_words && raw.compare(i, 2, "\xC2\xA0") == 0;
    text += no_break ? ' ' : line_break ? '\n' : raw[i];
    if (no_break) ++i;
  }
  // And text copied from Markdown has its fence.
  if (const size_t last = text.rfind("\n```");
      text.rfind("```", 0) == 0 && last != std::string::npos && trim(text.substr(last)) == "```") {
    text.erase(last).erase(0, line_end(text, 0));
  }
  // cv::FileStorage's header is not a YAML directive.
  if (text.compare(0, 6, "%YAML:") == 0) text.erase(0, line_end(text, 0));
  return text;
}

std::optional<Location> inspect_source(const std::string& text, const std::string& source) {
  std::optional<Location> long_quote;
  size_t depth = 0;
  bool value_starts = true;  // Quotes and brackets are syntax only where a value starts.
  bool indenting = true;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool after_space = i == 0 || text[i - 1] == ' ' || text[i - 1] == '\t' || text[i - 1] == '\n';
    const bool before_space =
        i + 1 == text.size() || text[i + 1] == ' ' || text[i + 1] == '\t' || text[i + 1] == '\n';
    if (c == '\t' && indenting && depth == 0) {
      const size_t next = std::min(text.find_first_not_of(" \t", i), text.size());
      if (next < text.size() && text[next] != '\n' && text[next] != '#') {
        throw InputError(locate(text, i, source), "a tab in the indentation; YAML indents with spaces only");
      }
      i = next - 1;
    }
    if (c == '\n') indenting = true;
    if (c == '\n' && depth == 0) value_starts = true;
    if (c == ' ' || c == '\t' || c == '\n') continue;
    indenting = false;
    if (c == '#' && after_space) {
      i = line_end(text, i) - 1;
    } else if ((c == '"' || c == '\'') && value_starts) {
      const size_t close = closing_quote(text, i);
      if (close == std::string::npos) {
        throw InputError(long_quote.value_or(locate(text, i, source)), "this quote is never closed");
      }
      const bool runs_on = std::string_view(text).substr(i, close - i).find('\n') != std::string_view::npos;
      if (runs_on && !long_quote) long_quote = locate(text, i, source);
      i = close;
      value_starts = false;
    } else if ((c == '|' || c == '>') && value_starts && depth == 0) {
      i = block_text_end(text, i) - 1;
    } else if ((c == '[' || c == '{') && (value_starts || depth > 0)) {
      value_starts = true;
      if (++depth > limits::kNesting) {
        throw InputError(locate(text, i, source),
                         fmt::format("nested deeper than the limit of {}", limits::kNesting));
      }
    } else if ((c == '&' || c == '!') && value_starts) {
      i = std::min(text.find_first_of(" \n,]}", i), text.size()) - 1;
    } else {
      if ((c == ']' || c == '}') && depth > 0) --depth;
      value_starts = (c == ',' && depth > 0) || (c == ':' && (before_space || depth > 0)) ||
                     (c == '-' && before_space && value_starts);
    }
  }
  return long_quote;
}

}  // namespace tapibench::spec
