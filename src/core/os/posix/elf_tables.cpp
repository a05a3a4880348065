// What a loaded ELF file's own tables say.
#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <map>
#include <memory>

#include "core/os/interposing.hpp"

namespace tapibench::os {
namespace {

/// A loaded ELF file's load offset and program headers.
struct LoadedFile {
  uintptr_t bias = 0;
  std::vector<ElfW(Phdr)> parts;  ///< None if no loaded file holds the address.

  static LoadedFile holding(uintptr_t address) {
    LoadedFile file;
    auto look_in = [&](const dl_phdr_info& info) {
      const uintptr_t offset = address - info.dlpi_addr;
      for (int i = 0; i < info.dlpi_phnum; ++i) {
        const ElfW(Phdr)& part = info.dlpi_phdr[i];
        if (part.p_type == PT_LOAD && offset >= part.p_vaddr && offset < part.p_vaddr + part.p_memsz)
          file = {info.dlpi_addr, {info.dlpi_phdr, info.dlpi_phdr + info.dlpi_phnum}};
      }
      return file.parts.empty() ? 0 : 1;
    };
    ::dl_iterate_phdr([](dl_phdr_info* info, size_t /*size*/,
                         void* call) { return (*static_cast<decltype(look_in)*>(call))(*info); },
                      &look_in);
    return file;
  }

  /// glibc has added the bias to the addresses in the dynamic section, and musl has not.
  template <class Entry>
  Entry* at(uintptr_t address) const {
    return reinterpret_cast<Entry*>(address < bias ? address + bias : address);
  }
};

}  // namespace

void for_each_import([[maybe_unused]] const Code& code,
                     [[maybe_unused]] const std::function<void(const char* symbol, void** slot)>& visit) {
#if UINTPTR_MAX == UINT64_MAX  // The 64-bit systems all have relocations with addends.
  // It is null for the program itself, which cannot be unloaded.
  const std::unique_ptr<void, int (*)(void*)> handle(::dlopen(code.path.c_str(), RTLD_LAZY | RTLD_NOLOAD),
                                                     ::dlclose);
  forget_loader_errors();
  const LoadedFile file = LoadedFile::holding(code.start);
  std::map<int64_t, uintptr_t> dynamic;
  for (const ElfW(Phdr) & part : file.parts) {
    if (part.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(file.bias + part.p_vaddr);
         entry->d_tag != DT_NULL; ++entry)
      dynamic[entry->d_tag] = entry->d_un.d_val;
  }
  // The second table has the calls of code that was built with -fno-plt.
  for (const auto& [table, bytes] : {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    for (size_t i = 0; i < dynamic[bytes] / sizeof(ElfW(Rela)); ++i) {
      const ElfW(Rela)& relocation = file.at<const ElfW(Rela)>(dynamic[table])[i];
      const auto type = ELF64_R_TYPE(relocation.r_info);
      const bool is_call = table == DT_JMPREL || type == R_X86_64_GLOB_DAT || type == R_AARCH64_GLOB_DAT;
      const ElfW(Sym)& symbol = file.at<const ElfW(Sym)>(dynamic[DT_SYMTAB])[ELF64_R_SYM(relocation.r_info)];
      if (is_call && symbol.st_shndx == SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
        visit(file.at<const char>(dynamic[DT_STRTAB]) + symbol.st_name,
              reinterpret_cast<void**>(file.bias + relocation.r_offset));
    }
  }
#endif
}

// In the Itanium ABI, a derived class's type_info is three words: a table, its name and its base's type_info.
// Its virtual table has a zero and that type_info just before its slots.
std::vector<VirtualTable> tables_derived_from(const void* base) {
  const LoadedFile file = LoadedFile::holding(reinterpret_cast<uintptr_t>(base));
  std::vector<VirtualTable> tables;
  for (const ElfW(Phdr) & part : file.parts) {
    if (part.p_type != PT_GNU_RELRO) continue;
    auto** const words = reinterpret_cast<void**>(file.bias + part.p_vaddr);
    const size_t count = part.p_memsz / sizeof(void*);
    std::map<const void*, const char*> derived;
    for (size_t i = 2; i < count; ++i) {
      // A zero before it makes it the base's own virtual table.
      if (words[i] == base && words[i - 1] != nullptr)
        derived[&words[i - 2]] = static_cast<const char*>(words[i - 1]);
    }
    for (size_t i = 1; i < count; ++i) {
      if (words[i - 1] == nullptr && derived.count(words[i]) != 0)
        tables.push_back({derived[words[i]], &words[i + 1]});
    }
  }
  return tables;
}

size_t slot_of_method(const void* member) {
  // Such a pointer starts with the method's offset in the table. x86 adds 1 to that.
  uintptr_t offset = 0;
  std::memcpy(&offset, member, sizeof offset);
  return offset / sizeof(void*);
}

}  // namespace tapibench::os
