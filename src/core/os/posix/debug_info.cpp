#include "core/os/debug_info.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstdlib>
#include <filesystem>
#include <utility>

namespace tapibench::os {
namespace {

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

std::string demangled(const char* symbol) {
  if (symbol == nullptr) return {};
  const std::unique_ptr<char, void (*)(void*)> text(
      std::string_view(symbol).substr(0, 2) == "_Z" ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr)
                                                    : nullptr,
      std::free);
  return text ? text.get() : symbol;
}

struct DebugInfo::Module {
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session{nullptr, dwfl_end};
  Dwfl_Module* module = nullptr;
};

std::vector<Frame> DebugInfo::frames_at(const std::string& path, uint64_t address) {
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

}  // namespace tapibench::os
