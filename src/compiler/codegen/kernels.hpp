#pragma once

// Kernels for a program: generated ones, and those of codegen/kernels/.

#include "compiler/codegen/statements.hpp"
#include "compiler/schedule/plan.hpp"

namespace tapibench::compiler {

/// A kernel with all that its launch needs, still in terms of funcs and expressions.
struct Kernel {
  struct Image {
    int func = 0;
    bool is_written = false;
    bool has_place = false;
  };
  std::string name;
  std::string source;
  std::vector<Image> images;
  std::vector<Expr> numbers;
  Expr groups;
  int group_size = 1;
  bool needs_doubles = false;
  std::string summary;  ///< For people, if it is generated.
  /// It owns the pool of a generated kernel's expressions.
  std::optional<KernelCode> code;
};

/// Writes a plan's statements, runs the passes over them, verifies them and renders them.
Kernel generate_kernel(const Lowered& lowered, const KernelPlan& plan);
/// The launches of a func of the kind kLibrary. If its first input is a reduction, that has `partial_rows`.
std::vector<Kernel> library_kernels(const Lowered& lowered, int func,
                                    const std::optional<Expr>& partial_rows);

}  // namespace tapibench::compiler
