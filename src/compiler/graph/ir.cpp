#include "compiler/graph/ir.hpp"

#include "compiler/graph/walk.hpp"

namespace tapibench::compiler {

std::vector<Expr> Func::expressions() const {
  std::vector<Expr> all = pixel;
  all.insert(all.end(), {size.width, size.height});
  for (const Expr& number : source.box.numbers()) all.push_back(number);
  for (const auto& entry : library.numbers) all.push_back(entry.second);
  for (const LibraryCall::Launch& launch : library.launches) all.push_back(launch.groups);
  return all;
}

std::set<int> Ir::number_funcs(const std::vector<Expr>& roots) const {
  std::set<int> found;
  for (const int source : sources_under(roots)) found.insert(func_of_source[source]);
  return found;
}

}  // namespace tapibench::compiler
