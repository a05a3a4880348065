#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <opencv2/core.hpp>

#include "core/base/files.hpp"
#include "pipeline/ops/kernel_types.hpp"
#include "pipeline/spec/digest.hpp"
#include "pipeline/spec/limits.hpp"
#include "pipeline/spec/parts.hpp"
#include "pipeline/spec/source_text.hpp"

namespace tapibench::spec {

namespace {

/// The words and signs of OpenCL C, without its comments.
Names tokens_of(const std::string& code) {
  const auto is_letter = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
  Names tokens;
  for (size_t at = 0, end = 0; at < code.size(); at = end) {
    const bool is_block = code.compare(at, 2, "/*") == 0;
    if (is_block || code.compare(at, 2, "//") == 0) {
      end = std::min(code.find(is_block ? "*/" : "\n", at + 2), code.size()) + (is_block ? 2 : 1);
      continue;
    }
    for (end = at + 1; is_letter(code[at]) && is_letter(code[end]);) ++end;
    if (std::isspace(static_cast<unsigned char>(code[at])) == 0) tokens.push_back(code.substr(at, end - at));
  }
  return tokens;
}

/// Each kernel that is written out, with the text of its parameters. Macros may hide more.
std::multimap<std::string, Names> kernels_in(const std::string& code) {
  const Names tokens = tokens_of(code);
  std::multimap<std::string, Names> kernels;
  for (auto at = tokens.begin(); at != tokens.end(); ++at) {
    if (*at != "__kernel" && *at != "kernel") continue;
    const auto type = std::find(at, tokens.end(), "void");
    if (tokens.end() - type < 3 || type[2] != "(") continue;
    const auto body = std::find_if(type, tokens.end(),
                                   [](const std::string& token) { return token == "{" || token == ";"; });
    if (body != tokens.end() && *body == "{" && body - type > 3)
      kernels.emplace(type[1], split(join({type + 3, body - 1}, " "), ','));
  }
  return kernels;
}

/// "pointer", or one of the kernel types; nothing if a macro or a typedef hides it.
std::optional<std::string> type_of(const std::string& parameter) {
  Names words = split(parameter, ' ');
  if (contains(words, "*"))
    return contains(words, "__local") || contains(words, "local") ? "local" : "pointer";
  words.erase(std::remove(words.begin(), words.end(), "const"), words.end());
  if (words.size() == 3 && words[0] == "unsigned") words = {"u" + words[1], words[2]};
  return words.size() == 2 && ops::find_kernel_type(words[0]) != nullptr ? std::optional(words[0])
                                                                         : std::nullopt;
}

/// OpenCL checks only an argument's size, so it would take a float for an int without a word.
void check_arguments(const Field& field, const std::string& entry, const Names& parameters,
                     const Stage& stage) {
  Names given;
  for (size_t i = 0; i < stage.operands.size(); ++i) given.insert(given.end(), {"pointer", "int", "int"});
  for (size_t i = 0; i < stage.results.size(); ++i)
    given.insert(given.end(), {"pointer", "int", "int", "int", "int"});
  const size_t images = given.size();
  if (const std::string& types = stage.values[stage.op->find("args")].text; !types.empty()) {
    for (const std::string& type : split(types, ' ')) given.push_back(type);
  }
  const auto is_plain = [](const std::string& text) {
    return text.find_first_of("#(") == std::string::npos && text.find(' ') != std::string::npos;
  };
  if (!std::all_of(parameters.begin(), parameters.end(), is_plain)) return;
  const char* const rule =
      "each input is (pointer, step, offset), each output (pointer, step, offset, rows, cols), and `args` "
      "follow";
  if (parameters.size() != given.size())
    field.fail(fmt::format("{} takes {} arguments, but the stage gives {}: {}", entry, parameters.size(),
                           given.size(), rule));
  for (size_t i = 0; i < given.size(); ++i) {
    const auto type = type_of(parameters[i]);
    if (!type || *type == given[i] || *type == "u" + given[i]) continue;
    field.fail(fmt::format(
        "argument {} of {} is `{}`, but the stage gives a {}; {}", i + 1, entry, parameters[i], given[i],
        i < images || *type == "pointer" ? rule : "write it in `args` as {" + *type + ": ...}"));
  }
}

}  // namespace

ops::Value read_kernel_values(const Field& field, const Scope& scope, Node& resolved) {
  Names known;
  for (const ops::KernelType& type : ops::kernel_types()) known.emplace_back(type.name);
  ops::Value value;
  Names types;
  resolved = Node::list();
  for (const Node& item : field.node().each()) {
    if (item.is_map() && item.keys.size() != 1)
      field.with(item).mismatch("a number, or one with its type, such as {int: 3}");
    const ops::KernelType& type =
        ops::kernel_types()[item.is_map() ? field.with(item.keys[0]).choice(known) : 0];
    ops::Param param = ops::Param("args", ops::Kind::kReal).within(type.low, type.high);
    param.is_fixed =
        type.is_whole && type.name != std::string("int");  // So that a computed number always fits.
    Node spelled;
    const Field given = field.with(item.is_map() ? item.items[0] : item);
    const ops::Value one = read_param(param, given, scope, spelled);
    if (type.is_whole && one.numbers[0] != std::floor(one.numbers[0])) given.mismatch("a whole number");
    value.numbers.push_back(one.numbers[0]);
    value.formulas.push_back(one.formulas.empty() ? ops::Formula{{ops::Term::Does::kNumber, one.numbers[0]}}
                                                  : one.formulas[0]);
    types.emplace_back(type.name);
    resolved.items.emplace_back(Node::map()).set(type.name, spelled);
  }
  value.text = join(types, " ");
  return value;
}

void complete_own_kernel(const Node& node, const Scope& scope, Stage& stage, Node& resolved) {
  const auto value = [&](const char* key) -> ops::Value& { return stage.values[stage.op->find(key)]; };
  const auto field = [&](const char* key) {
    return Field(*node.find(node.find(key) != nullptr ? key : "source"), "kernel:");
  };
  const std::string path = value("source").text;
  std::string code;
  try {
    code = decode_source(read_file(path, limits::kFileBytes), path);
  } catch (const InputError& error) {
    field("source").fail(error.what());
  }
  if (trim(code).empty()) field("source").fail(path + " is empty");
  Digest digest;
  digest.add(cv::Mat(1, static_cast<int>(code.size()), CV_8U, code.data()));
  if (!value("digest").is_none() && !same_name(value("digest").text, digest.text()))
    field("digest").fail(fmt::format("{} has the digest {}, not {}; remove `digest` to use it anyway", path,
                                     digest.text(), value("digest").text));
  resolved.set("digest", Node::of(digest.text()));

  const auto kernels = kernels_in(code);
  std::string& entry = value("entry").text;
  Names names;
  for (const auto& kernel : kernels) names.push_back(kernel.first);
  if (entry.empty() && kernels.size() != 1)
    field("entry").fail("needs an `entry`, the kernel's name" +
                        (names.empty() ? "" : ": " + join(names, " or ")));
  if (entry.empty()) resolved.set("entry", Node::of(entry = names[0]));
  if (tokens_of(entry) != Names{entry} || (!contains(tokens_of(code + " " + value("options").text), entry) &&
                                           code.find("##") == std::string::npos))
    field("entry").fail(fmt::format("{} has no kernel named '{}'{}", path, entry, suggest(entry, names)));
  if (kernels.count(entry) == 1) check_arguments(field("args"), entry, kernels.find(entry)->second, stage);

  // So that the driver's log names the user's file.
  std::string name = path.substr(path.rfind('/') + 1);
  std::replace_if(
      name.begin(), name.end(),
      [](char c) {
        return std::iscntrl(static_cast<unsigned char>(c)) != 0 || c == '"' || c == '\\' || c == '?';
      },
      '_');
  value("source").text = "#line 1 \"" + name + "\"\n" + code;

  if (value("like").is_none())
    resolved.set("like", Node::of(scope[value("like").buffer = stage.operands[0].buffer].name));
  for (const char* key : {"global", "local"}) {
    std::vector<double>& size = value(key).numbers;
    if ((size[0] == 0) != (size[1] == 0)) field(key).fail(std::string(key) + " must be at least 1x1");
    if (node.find(key) == nullptr || !arithmetic(node.find(key)->text) || size[0] == 0) continue;
    size[1] = 1;  // One number is a line of work-items, and not a square.
    resolved.set(key, Node::of(number_text(size[0]) + "x1"));
  }
}

}  // namespace tapibench::spec
