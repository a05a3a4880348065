#include "watch/log/symbols.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace tapibench::watch {

namespace {

void erase_all(std::string& text, const std::string& word) {
  for (size_t at = 0; (at = text.find(word, at)) != std::string::npos;) text.erase(at, word.size());
}

/// "virtual void {anonymous}::A::f<int>(int) const" as "A::f".
std::string bare_name(std::string text) {
  for (const char* word : {"(anonymous namespace)::", "{anonymous}::"}) erase_all(text, word);
  std::string name;
  int depth = 0;
  for (size_t i = 0; i < text.size() && (text[i] != '(' || depth > 0); ++i) {
    if (depth == 0 && text.compare(i, 8, "operator") == 0)
      return name + text.substr(i, text.find('(', i + 9) - i);
    depth += text[i] == '<' ? 1 : 0;
    if (depth == 0) name = text[i] == ' ' ? "" : name + text[i];
    depth -= text[i] == '>' ? 1 : 0;
  }
  return name;
}

/// As OpenCV's documentation has it, which knows no CLAHE_Impl.
std::string public_name(const std::string& text) {
  std::string name = bare_name(text);
  for (const char* word : {"cv::", "_Impl", "Impl"}) erase_all(name, word);
  if (!name.empty() && name.back() == '_') name.pop_back();
  // The dnn module has an inline namespace for each release, such as dnn4_v20220524.
  if (name.rfind("dnn::dnn", 0) == 0) name = "dnn" + name.substr(name.find("::", std::strlen("dnn::")));
  return name;
}

bool is_opencv(const os::Frame& frame) {
  return bare_name(frame.function).rfind("cv::", 0) == 0 ||
         frame.file.value_or("").find("/opencv2/") != std::string::npos;
}

Names texts_in(std::string_view definition) {
  Names texts;
  for (size_t at = 0; at < definition.size(); at += texts.back().size() + 1)
    texts.emplace_back(definition.substr(at, definition.find('\0', at) - at));
  texts.resize(std::max<size_t>(texts.size(), cvtap::kSiteTexts));
  return texts;
}

}  // namespace

Site Symbols::site_of(std::string_view definition) {
  const Names texts = texts_in(definition);
  using namespace cvtap;
  using os::Frame;
  Site site;
  site.wrapped = texts[kWrapped];
  if (!texts[kParameters].empty()) site.parameters = split(texts[kParameters], ' ');
  const std::string region = public_name(os::demangled(texts[kRegion].c_str()));
  site.function = !texts[kEntry].empty() ? public_name(os::demangled(texts[kEntry].c_str()))
                  : site.wrapped.empty() ? region
                                         : site.wrapped;
  // A matrix expression enters through a class of its own, and then makes the call that users know.
  const auto is_expression = [&] { return site.function.rfind("MatOp", 0) == 0; };
  if (is_expression()) site.function = site.wrapped.empty() ? region : site.wrapped;
  site.starts_expression =
      !is_expression() && texts[kRegionFile].find("matrix_expressions") != std::string::npos;
  if (is_expression())
    site.function = site.function.rfind("MatOp_Init", 0) == 0 ? "Mat::operator=" : "MatExpr";
  for (const char* module : {"/imgcodecs/", "/videoio/", "/highgui/"})
    site.is_io = site.is_io || texts[kRegionFile].find(module) != std::string::npos;
  if (!texts[kScript].empty()) {
    site.is_script = true;
    if (!texts[kEntry].empty()) site.function = texts[kEntry];
    site.file = texts[kScript];
    site.line = static_cast<int>(parse_number(texts[kScriptLine]).value_or(0));
    site.caller = texts[kScriptFunction];
    site.chain.push_back({*site.file, *site.line, *site.caller});
    const Names parts = split(texts[kScriptCallers], '\n');
    for (size_t i = 0; i + 2 < parts.size(); i += 3)
      site.chain.push_back(
          {parts[i], static_cast<int>(parse_number(parts[i + 1]).value_or(0)), parts[i + 2]});
  }
  std::vector<Frame> frames;
  for (size_t i = kSiteTexts; i + 1 < texts.size(); i += 2) {
    for (Frame& frame : debug_info_.frames_at(texts[i], std::strtoull(texts[i + 1].c_str(), nullptr, 10)))
      frames.push_back(std::move(frame));
  }
  auto own = std::find_if(frames.begin(), frames.end(), [](const Frame& frame) {
    return !is_opencv(frame) && frame.file.value_or("").find("/include/c++/") == std::string::npos;
  });
  if (own == frames.end()) own = std::find_if_not(frames.begin(), frames.end(), is_opencv);
  // Where OpenCV is linked into the program, its unnamed functions lie between its named ones.
  const bool is_static = texts[kWrapped].empty() && texts[kRegion].empty() && texts[kEntry].empty();
  if (is_static) own = std::find_if(frames.rbegin(), frames.rend(), is_opencv).base();
  if (is_static && own != frames.begin()) site.function = public_name(std::prev(own)->function);
  if (site.function.empty()) site.function = "(OpenCL)";
  if (own == frames.end()) return site;
  site.file = own->file;
  site.line = own->line;
  if (!own->function.empty()) site.caller = bare_name(own->function);
  for (; own != frames.end(); ++own) {
    if (own->file && own->line) site.chain.push_back({*own->file, *own->line, own->function});
  }
  return site;
}

}  // namespace tapibench::watch
