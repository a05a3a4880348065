#pragma once

#include "compiler/codegen/statements.hpp"
#include "compiler/graph/expr_text.hpp"
#include "compiler/schedule/machine.hpp"
#include "core/base/text.hpp"

namespace tapibench::compiler {

/// How one language of the C family writes a kernel. In a pattern, {0}, {1} and so on are what its comment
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
  const char* access;                   ///< The space, the type, the memory, and the address.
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

  /// What only the kernels of compiler/strips need.
  struct Vectors {
    Spellings spellings;               ///< {3} is the count of lanes.
    std::array<const char*, 8> lanes;  ///< By LaneType.
    const char* convert;               ///< The type, and the vector.
    const char* reinterpret;
    const char* mask_of_truth;     ///< A scalar truth.
    const char* mask_for_doubles;  ///< A mask, and the count of its lanes.
    /// What names the helpers for a vector that is less aligned than its size: the element, the count of
    /// lanes, and the alignment.
    const char* unaligned_name;
    const char* unaligned_load;   ///< That name, and the place.
    const char* unaligned_store;  ///< The same, and the vector.
    const char* bounded_load;     ///< That name, the row, the index and the length.
    const char* bounded_store;    ///< The same, and the vector.
    // Lines that go before the kernel. The first two are filled as unaligned_name is.
    const char* define_unaligned;
    const char* define_bounded;
    const char* define_rounding;  ///< The count of lanes.
    /// The files that those lines need, on a GPU and on a CPU.
    std::array<Names, 2> files;
  };
  Vectors vectors;
};

/// Conservative OpenCL C 1.2.
const Dialect& opencl_dialect();
/// CUDA C++ for NVRTC, as CUDA 11.4 has it. It cannot write strips.
const Dialect& cuda_dialect();
/// For people.
const Dialect& plain_dialect();

/// What a memory holds at an address, as a type.
std::string access_text(const Dialect& dialect, const Memory& memory, const std::string& type,
                        const std::string& address);
/// The text holds none of the user's.
std::string render(const KernelCode& code, const Dialect& dialect);
/// A file of codegen/kernels/, as it was at build time.
std::string kernel_file(const std::string& name);
/// What goes before a hand-written kernel. Those are in OpenCL C, or as much of it as this gives CUDA too.
std::string library_prelude(const Traits& traits);
/// The file that defines LESS_PRODUCT.
inline const char* file_for_products(bool has_fma) { return has_fma ? "with_fma.cl" : "without_fma.cl"; }

}  // namespace tapibench::compiler
