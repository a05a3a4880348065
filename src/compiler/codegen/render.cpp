#include "compiler/codegen/render.hpp"

#include <fmt/format.h>

#include "compiler/codegen/vector_text.hpp"
#include "compiler/graph/walk.hpp"
#include "core/base/text.hpp"
#include "runtime/program.hpp"

namespace tapibench::compiler {

namespace {

class Renderer {
 public:
  Renderer(const KernelCode& code, const Dialect& dialect)
      : code_(code),
        dialect_(dialect),
        text_(dialect.spellings,
              [this](const Expr& value, const Names& operands) { return leaf(value, operands); }),
        vectors_(code, dialect, text_) {
    text_.name(code.group, dialect.group);
    text_.name(code.item, dialect.item);
    text_.name(code.items, dialect.items);
  }

  std::string run() {
    lines_ = filled(dialect_.kernel, {code_.name, parameters()}) + " {\n";
    for (const Memory& memory : code_.memories) {
      const std::string units =
          std::to_string((memory.bytes + runtime::kVectorBytes - 1) / runtime::kVectorBytes);
      if (memory.space != Memory::Space::kGlobal)
        line(1, filled(dialect_.room, {space_of(memory), memory.name, units}));
    }
    write(code_.body, 1);
    return support() + lines_ + "}\n";
  }

 private:
  std::string support() const {
    const std::vector<Expr> nodes =
        nodes_under(expressions_of(code_.body), [](const Expr& one) { return one.is_uniform(); });
    Names files;
    for (const Dialect::Support& support : dialect_.support) {
      const auto needs_it = [&](const Expr& value) {
        return value.type() == support.type &&
               (!support.code || (value.has(*support.code) && !value.is_uniform() && value.lanes() == 1));
      };
      if (!support.type || std::any_of(nodes.begin(), nodes.end(), needs_it)) add_once(files, support.file);
    }
    const Names& for_vectors = dialect_.vectors.files[code_.is_for_one_item ? 1 : 0];
    const bool has_vectors = !for_vectors.empty() && !vectors_.definitions().empty();
    if (has_vectors) files.insert(files.end(), for_vectors.begin(), for_vectors.end());
    if (has_vectors || contains(files, "rounding.cl"))
      files.insert(files.begin() + 1, file_for_products(code_.has_fma));
    std::string text;
    for (const std::string& file : files) text += kernel_file(file) + "\n";
    return has_vectors ? text + join(vectors_.definitions(), "\n") + "\n\n" : text;
  }

  std::string parameters() {
    Names all;
    for (const Memory& memory : code_.memories) {
      if (memory.space != Memory::Space::kGlobal) continue;
      all.push_back("\n    " + filled(dialect_.image, {memory.is_written ? "" : "const ", memory.name}));
      for (const Expr& variable : memory.place)
        all.push_back(fmt::format(" {} {}", type_text(Type::kInt), text_(variable)));
    }
    for (size_t i = 0; i < code_.parameters.size(); ++i) {
      const Expr& value = code_.parameters[i];
      text_.name(value, fmt::format("number{}", i));
      all.push_back(fmt::format(
          "\n    {} {}", type_text(value.type() == Type::kBool ? Type::kInt : value.type()), text_(value)));
    }
    return join(all, ",");
  }

  std::string type_text(Type type) const { return dialect_.types[static_cast<size_t>(type)]; }
  std::string type_text(Element element, size_t lanes) const {
    const std::string one = dialect_.elements[static_cast<size_t>(element)];
    return lanes == 1 ? one : filled(dialect_.vector_type, {one, std::to_string(lanes)});
  }
  std::string type_text(const Expr& value) const {
    return value.lanes() == 1 ? type_text(value.type()) : vectors_.type_of(value);
  }
  /// What a variable is given.
  std::string value_for(const Expr& variable, const Expr& value) const {
    return variable.lanes() == 1 ? text_(value) : vectors_.as_type_of(value, variable);
  }
  std::string space_of(const Memory& memory) const {
    return dialect_.spaces[static_cast<size_t>(memory.space)];
  }

  std::string access(int memory, const std::string& type, const std::string& address) const {
    return access_text(dialect_, code_.memories[memory], type, address);
  }

  std::string leaf(const Expr& value, const Names& operands) {
    const Node& node = value.node();
    if (node.code == Opcode::kVariable) return name_of(value);
    if (node.lanes > 1) return vectors_.of_node(value);
    if (node.code == Opcode::kLane) return vectors_.of_lane(value.operand(0), node.as<Lane>().index);
    return access(node.as<Load>().memory, type_text(node.as<Load>().element, 1), operands[0]);
  }

  /// Compilers warn of a comparison in two pairs of brackets. A truth that starts with one is all inside it.
  std::string test_of(const Expr& condition) const {
    const std::string text = text_(condition);
    return text.front() == '(' ? "if " + text : "if (" + text + ")";
  }

  std::string guarded(const Expr& guard, const std::string& action) const {
    return (guard.is(1) ? "" : test_of(guard) + " ") + action + ";";
  }

  std::string effect_text(const Effect& effect) {
    if (const auto* store = std::get_if<Store>(&effect)) {
      Names lanes;
      for (const Expr& lane : store->lanes) lanes.push_back(text_(lane));
      const std::string type = type_text(store->element, lanes.size());
      return guarded(store->guard, access(store->memory, type, text_(store->address)) + " = " +
                                       filled(dialect_.vector, {type, join(lanes, ", ")}));
    }
    if (const auto* store = std::get_if<VectorStore>(&effect))
      return guarded(store->guard, vectors_.of_store(*store));
    if (const auto* atomic = std::get_if<Atomic>(&effect)) {
      const std::string place = access(atomic->memory, type_text(Element::kInt32, 1), text_(atomic->address));
      if (!atomic->is_contested) {
        const char* const combine = pattern_in(dialect_.spellings, atomic->combine, Type::kInt);
        return guarded(atomic->guard, place + " = " + filled(combine, {place, text_(atomic->value)}));
      }
      const char* const pattern = atomic->combine == Opcode::kAdd ? dialect_.atomic_add : dialect_.atomic_min;
      return guarded(atomic->guard, filled(pattern, {place, text_(atomic->value)}));
    }
    const Assign& assign = std::get<Assign>(effect);
    const std::string value = value_for(assign.variable, assign.value);
    const auto packed = packed_types_.find(assign.variable.id());
    return name_of(assign.variable) + " = " +
           (packed == packed_types_.end() ? value : reinterpreted(value, packed->second)) + ";";
  }

  const std::string& name_of(const Expr& variable) const {
    return code_.variables[variable.node().as<Variable>().id];
  }
  std::string reinterpreted(const std::string& value, const std::string& type) const {
    return filled(dialect_.vectors.reinterpret, {type, value});
  }

  std::string let_text(const Let& let) {
    std::string type = type_text(let.variable);
    std::string value = value_for(let.variable, let.value);
    if (let.packed_words > 0) {
      text_.name(let.variable, reinterpreted(name_of(let.variable), type));
      type = packed_types_[let.variable.id()] = type_text(Element::kInt32, let.packed_words);
      value = reinterpreted(value, type);
    }
    return fmt::format("{}{} {} = {};", let.is_mutable ? "" : "const ", type, name_of(let.variable), value);
  }

  void line(int depth, const std::string& text) {
    lines_.append(2 * static_cast<size_t>(depth), ' ').append(text) += '\n';
  }

  void write_named(const std::vector<Expr>& values, int depth) {
    for (const Expr& value : values) {
      const std::string name = fmt::format("v{}", named_++);
      const bool has_rare_side = value.has(Opcode::kUsually);
      line(depth,
           fmt::format("{}{} {} = {};", has_rare_side ? "" : "const ", type_text(value), name, text_(value)));
      if (has_rare_side) write_rare_side(value, name, depth);
      text_.name(value, name);
    }
  }

  void write_rare_side(const Expr& value, const std::string& name, int depth) {
    const std::vector<Expr> named =
        values_to_name({value.operand(2)}, [&](const Expr& one) { return text_.has_name(one); });
    line(depth, fmt::format("if (!{}) {{", text_(value.operand(0))));
    write_named(named, depth + 1);
    line(depth + 1, name + " = " + value_for(value, value.operand(2)) + ";");
    line(depth, "}");
    for (const Expr& one : named) text_.forget(one);
  }

  void write(const Straight& straight, int depth) {
    write_named(straight.named, depth);
    for (const Effect& effect : straight.effects) line(depth, effect_text(effect));
    for (const Expr& value : straight.named) text_.forget(value);
  }

  void write_block(const std::string& head, const Statements& body, int depth) {
    line(depth, head + " {");
    write(body, depth + 1);
    line(depth, "}");
  }

  void write(const Statements& body, int depth) {
    for (const Statement& statement : body) {
      if (const auto* straight = std::get_if<Straight>(&statement)) {
        write(*straight, depth);
      } else if (const auto* let = std::get_if<Let>(&statement)) {
        line(depth, let_text(*let));
      } else if (const auto* loop = std::get_if<Loop>(&statement)) {
        if (!loop->comment.empty()) line(depth, "// " + loop->comment);
        write_block(fmt::format("for (int {0} = {1}; {0} < {2}; {0} += {3})", text_(loop->variable),
                                loop->is_shared_out ? dialect_.item : "0", text_(loop->count),
                                loop->is_shared_out ? dialect_.items : "1"),
                    loop->body, depth);
      } else if (const auto* branch = std::get_if<If>(&statement)) {
        write_block(test_of(branch->condition), branch->body, depth);
      } else {
        line(depth, std::string(dialect_.barrier) + ";");
      }
    }
  }

  const KernelCode& code_;
  const Dialect& dialect_;
  ExprText text_;
  VectorText vectors_;
  std::map<int, std::string> packed_types_;  ///< By variable.
  std::string lines_;
  int named_ = 0;
};

}  // namespace

std::string access_text(const Dialect& dialect, const Memory& memory, const std::string& type,
                        const std::string& address) {
  const std::string space = dialect.spaces[static_cast<size_t>(memory.space)];
  return filled(dialect.access, {space, (memory.is_written ? "" : "const ") + type, memory.name, address});
}

std::string render(const KernelCode& code, const Dialect& dialect) { return Renderer(code, dialect).run(); }

}  // namespace tapibench::compiler
