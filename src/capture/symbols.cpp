#include "symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

namespace tapibench::capture {

namespace {

std::string demangled(const char* symbol) {
  if (symbol == nullptr) return {};
  const std::unique_ptr<char, void (*)(void*)> text(
      std::string_view(symbol).substr(0, 2) == "_Z" ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr)
                                                    : nullptr,
      std::free);
  return text ? text.get() : symbol;
}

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
  return name;
}

std::string function_of(Dwarf_Die* scope) {
  Dwarf_Attribute attribute;
  const char* const linked = dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));
  return demangled(linked != nullptr ? linked : dwarf_diename(scope));
}

std::optional<std::string> source_path(Dwarf_Die* unit, const char* file) {
  Dwarf_Attribute attribute;
  const char* const folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  if (file == nullptr) return std::nullopt;
  return *file == '/' || folder == nullptr || *folder != '/'
             ? file
             : (std::filesystem::path(folder) / file).lexically_normal().string();
}

}  // namespace

struct Log::Symbols::Module {
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session{nullptr, dwfl_end};
  Dwfl_Module* module = nullptr;
};

bool Log::Symbols::Frame::is_opencv() const {
  return bare_name(function).rfind("cv::", 0) == 0 ||
         file.value_or("").find("/opencv2/") != std::string::npos;
}

std::vector<Log::Symbols::Frame> Log::Symbols::frames_at(const std::string& path, uint64_t address) {
  static const Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, dwfl_standard_find_debuginfo,
                                        dwfl_offline_section_address, nullptr};
  std::shared_ptr<Module>& known = modules_[path];
  if (!known) {
    ::unsetenv("DEBUGINFOD_URLS");  // Else libdw would ask a server about the user's program.
    known = std::make_shared<Module>();
    known->session.reset(dwfl_begin(&callbacks));
    known->module = dwfl_report_elf(known->session.get(), path.c_str(), path.c_str(), -1, 0, true);
    dwfl_report_end(known->session.get(), nullptr, nullptr);
  }
  if (known->module == nullptr) return {{}};
  GElf_Off within = 0;
  GElf_Sym symbol{};
  const char* const name =
      dwfl_module_addrinfo(known->module, address, &within, &symbol, nullptr, nullptr, nullptr);
  std::vector<Frame> frames = {{within < symbol.st_size ? demangled(name) : ""}};
  const std::string outermost = frames[0].function;

  // Clang writes no table from addresses to units, so each unit is asked.
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = nullptr;
  while ((unit = dwfl_module_nextcu(known->module, unit, &bias)) != nullptr &&
         dwarf_haspc(unit, address - bias) != 1)
    continue;
  Dwarf_Line* const source = unit != nullptr ? dwarf_getsrc_die(unit, address - bias) : nullptr;
  int line = 0;
  if (source == nullptr || dwarf_lineno(source, &line) != 0 || line == 0) return frames;
  frames[0] = {outermost, source_path(unit, dwarf_linesrc(source, nullptr, nullptr)), line};

  // The scopes at an address follow an inlined function into its definition. Those of the innermost one do
  // not.
  Dwarf_Die* scopes = nullptr;
  Dwarf_Files* files = nullptr;
  if (dwarf_getscopes(unit, address - bias, &scopes) <= 0) return frames;
  Dwarf_Die innermost = scopes[0];
  std::free(std::exchange(scopes, nullptr));
  const int count =
      dwarf_getsrcfiles(unit, &files, nullptr) == 0 ? dwarf_getscopes_die(&innermost, &scopes) : 0;
  for (int i = 0; i < count; ++i) {
    if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine) continue;
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0;
    Dwarf_Word called_at = 0;
    dwarf_formudata(dwarf_attr(&scopes[i], DW_AT_call_file, &attribute), &file);
    dwarf_formudata(dwarf_attr(&scopes[i], DW_AT_call_line, &attribute), &called_at);
    frames.back().function = function_of(&scopes[i]);
    frames.push_back({outermost, source_path(unit, dwarf_filesrc(files, file, nullptr, nullptr)),
                      static_cast<int>(called_at)});
  }
  std::free(scopes);
  return frames;
}

Site Log::Symbols::site_of(const Names& texts) {
  using namespace cvtap;
  Site site;
  site.wrapped = texts[kWrapped];
  if (!texts[kParameters].empty()) site.parameters = split(texts[kParameters], ' ');
  site.function = public_name(!texts[kEntry].empty() ? demangled(texts[kEntry].c_str())
                              : site.wrapped.empty() ? texts[kRegion]
                                                     : site.wrapped);
  // A matrix expression enters through a class of its own, and then makes the call that users know.
  if (site.function.rfind("MatOp", 0) == 0 && !site.wrapped.empty()) site.function = site.wrapped;
  for (const char* module : {"/imgcodecs/", "/videoio/", "/highgui/"})
    site.is_io = site.is_io || texts[kRegionFile].find(module) != std::string::npos;
  if (!texts[kScript].empty()) {
    site.is_script = true;
    site.file = texts[kScript];
    site.line = static_cast<int>(parse_number(texts[kScriptLine]).value_or(0));
    site.caller = texts[kScriptFunction];
  }
  std::vector<Frame> frames;
  for (size_t i = kSiteTexts; i + 1 < texts.size(); i += 2) {
    for (Frame& frame : frames_at(texts[i], std::strtoull(texts[i + 1].c_str(), nullptr, 10)))
      frames.push_back(std::move(frame));
  }
  const auto is_opencv = [](const Frame& frame) { return frame.is_opencv(); };
  auto own = std::find_if(frames.begin(), frames.end(), [](const Frame& frame) {
    return !frame.is_opencv() && frame.file.value_or("").find("/include/c++/") == std::string::npos;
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
  return site;
}

}  // namespace tapibench::capture
