#pragma once

#include "compiler/codegen/statements.hpp"
#include "compiler/graph/expr_text.hpp"

namespace tapibench::compiler {

/// How one language of the C family writes a kernel. In a pattern, {0}, {1} and {2} are what its comment
/// lists.
struct Dialect {
  Spellings spellings;
  std::array<const char*, 4> types;     ///< By Type. A parameter that is a truth is passed as an int.
  std::array<const char*, 5> elements;  ///< By Element.
  std::array<const char*, 3> spaces;    ///< By Memory::Space.
  const char* vector_type;              ///< The element, and the count of lanes.
  const char* vector;                   ///< The type, and the lanes. There may be only one.
  const char* lane;                     ///< The vector, and the index.
  const char* kernel;                   ///< Its name, and its parameters.
  const char* image;                    ///< "const " or nothing, and the name.
  const char* room;                     ///< The space, the name, and its size in units of 16 bytes.
  const char* access;                   ///< The space with the type, the memory, and the address.
  const char* atomic_add;               ///< An access, and the value.
  const char* atomic_min;
  const char* barrier;
  const char* group;
  const char* item;
  const char* items;
  /// Files of codegen/kernels/ that go before a kernel: always, or if it has this opcode with this type of
  /// result.
  struct Support {
    const char* file;
    std::optional<Opcode> code;
    std::optional<Type> type;
  };
  std::vector<Support> support;
};

/// Conservative OpenCL C 1.2.
const Dialect& opencl_dialect();
/// For people.
const Dialect& plain_dialect();

/// The text holds none of the user's.
std::string render(const KernelCode& code, const Dialect& dialect);
/// A file of codegen/kernels/, as it was at build time.
std::string kernel_file(const std::string& name);

}  // namespace tapibench::compiler
