#include "pipeline/spec/overrides.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/base/files.hpp"
#include "pipeline/spec/params.hpp"

namespace tapibench::spec {
namespace {

void blame(Node& node, const std::shared_ptr<const std::string>& option) {
  node.source = option;
  node.line = 0;
  for (Node& key : node.keys) blame(key, option);
  for (Node& item : node.items) blame(item, option);
}

Node option_value(const std::string& text, const std::string& option) {
  if (text.empty()) throw InputError(option + ": a value is missing");
  Node node = text[0] == '[' || text[0] == '{' ? parse_yaml(text, option) : Node::of(text);
  blame(node, std::make_shared<const std::string>(option));
  return node;
}

/// What --input has done.
struct Replacements {
  std::set<const Node*> inputs;
  /// For each document, the files that took the place of an input whose size was a parameter, by parameter.
  std::map<const Document*, std::map<std::string, std::string>> sized;
};

/// Puts a file in place of an input. Its type stays, so that the stages still get what they were written for.
void replace_input(Node& input, const std::string& path, const std::string& option,
                   std::map<std::string, std::string>& sized) {
  if (!input.is_map()) return;
  const Node file = option_value(escape_dollars(resolve_path(".", path)), option);
  if (input.find("raw") != nullptr) {
    input.set("raw", file);
  } else {
    if (const Node* size = input.find("size")) {
      if (const auto param = sole_parameter(size->text)) sized.emplace(lower(*param), path);
    }
    for (const char* key : {"generate", "video", "fill", "values", "size", "seed", "range", "frames",
                            "loaded", "file_range", "key", "stored_size"})
      input.erase(key);
    input.set("file", file);
  }
  input.erase("digest");
}

void apply_input(std::vector<Document>& documents, const std::string& argument, Replacements& replaced) {
  const std::string option = "--input " + argument;
  const size_t equals = path_exists(argument) ? std::string::npos : argument.find('=');
  const std::string name = equals == std::string::npos ? "" : argument.substr(0, equals);
  const std::string path = argument.substr(equals + 1);
  if (path.empty()) throw InputError(option + ": a file is missing");
  Names known;
  bool found = false;
  for (Document& document : documents) {
    Node* inputs = document.root.find("inputs");
    if (inputs == nullptr || inputs->keys.empty()) return;  // Reading the pipeline will say what is wrong.
    for (const Node& key : inputs->keys) known.push_back(key.text);
    Node* input = name.empty() ? &inputs->items.front() : inputs->find(name);
    if (input == nullptr) continue;
    if (!replaced.inputs.insert(input).second)
      throw InputError(option + ": that input is already replaced; name another with NAME=FILE");
    replace_input(*input, path, option, replaced.sized[&document]);
    found = true;
  }
  if (!found)
    throw InputError(fmt::format("{}: there is no input named '{}'{}", option, name, suggest(name, known)));
}

/// Without a name, it is for the inputs that --input has replaced, or else for the first.
void apply_file_range(std::vector<Document>& documents, const std::string& argument,
                      const Replacements& replaced) {
  const std::string option = "--file-range " + argument;
  const size_t equals = argument.find('=');
  const std::string text = trim(argument.substr(equals + 1));
  const Node range = option_value(text.rfind('[', 0) == 0 ? text : "[" + text + "]", option);
  bool found = false;
  for (Document& document : documents) {
    Node* inputs = document.root.find("inputs");
    for (size_t i = 0; inputs != nullptr && i < inputs->keys.size(); ++i) {
      Node& input = inputs->items[i];
      const bool meant = equals != std::string::npos
                             ? same_name(inputs->keys[i].text, argument.substr(0, equals))
                         : replaced.inputs.empty() ? i == 0
                                                   : replaced.inputs.count(&input) != 0;
      if (!meant || (input.find("file") == nullptr && input.find("video") == nullptr)) continue;
      input.set("file_range", range);
      input.erase("digest");
      found = true;
    }
  }
  if (!found)
    throw InputError(option + ": it applies to no image file; give one with --input, or name a `file` input");
}

Node& part(Node& root, const char* key) {
  Node* found = root.find(key);
  return found != nullptr && !found->is_null() ? *found : root.set(key, Node::map());
}

Names used_params(const Node& root) {
  const Node values = first_values(root);
  Substitution substitution(values);
  substitution.apply(root);
  Names names;
  for (const auto& entry : substitution.used()) names.push_back(lower(entry.first));
  return names;
}

/// Applies a --set or a --sweep to every document, and returns its key.
std::string apply_param(std::vector<Document>& documents, const std::string& flag,
                        const std::string& argument) {
  const std::string option = flag + " " + argument;
  const bool sweep = flag == "--sweep";
  const size_t equals = argument.find('=');
  std::string key = trim(argument.substr(0, equals));
  if (equals == std::string::npos || key.empty())
    throw InputError(option + (sweep ? ": expected KEY=A,B,C" : ": expected KEY=VALUE"));
  const std::string text = trim(argument.substr(equals + 1));
  Node values = Node::list();
  for (const std::string& item : sweep ? split(text, ',') : Names{text})
    values.items.push_back(option_value(item, option));
  blame(values, std::make_shared<const std::string>(option));
  for (Document& document : documents) {
    if (sweep) {
      part(document.root, "sweep").set(key, values);
    } else {
      part(document.root, "params").set(key, values.items.front());
      if (Node* swept = document.root.find("sweep")) swept->erase(key);
    }
  }
  return key;
}

/// Refuses a swept parameter that nothing uses. Call it before --input, which may rightly remove a use.
void require_used_sweeps(const Node& root, const std::map<std::string, std::string>& options) {
  const Node* sweep = root.find("sweep");
  if (sweep == nullptr) return;
  const Names used = used_params(root);
  for (const Node& key : sweep->keys) {
    if (!contains(used, lower(key.text)) && options.count(lower(key.text)) == 0)
      key.fail(fmt::format("nothing uses the swept parameter '{}'{}", key.text, suggest(key.text, used)));
  }
}

}  // namespace

Node first_values(const Node& root) {
  const Node* params = root.find("params");
  Node values = params != nullptr && params->is_map() ? *params : Node::map();
  if (const Node* sweep = root.find("sweep")) {
    for (size_t i = 0; i < sweep->keys.size(); ++i)
      values.set(sweep->keys[i].text, sweep->items[i].each().front());
  }
  return values;
}

void apply_overrides(std::vector<Document>& documents, const Overrides& overrides) {
  std::map<std::string, std::string> options;  // By key.
  for (const auto& [flag, arguments] :
       {std::pair("--set", &overrides.sets), std::pair("--sweep", &overrides.sweeps)}) {
    for (const std::string& argument : *arguments) {
      const std::string option = std::string(flag) + " " + argument;
      const auto [first, is_new] = options.emplace(lower(apply_param(documents, flag, argument)), option);
      if (!is_new)
        throw InputError(fmt::format("{}: that parameter is already given by {}", option, first->second));
    }
  }

  for (const Document& document : documents) require_used_sweeps(document.root, options);
  Replacements replaced;
  for (const std::string& argument : overrides.inputs) apply_input(documents, argument, replaced);
  for (const std::string& argument : overrides.file_ranges) apply_file_range(documents, argument, replaced);

  Names used_anywhere;
  for (Document& document : documents) {
    const Names used = used_params(document.root);
    used_anywhere.insert(used_anywhere.end(), used.begin(), used.end());
    Node* sweep = document.root.find("sweep");
    for (const Node& key : sweep != nullptr ? std::vector<Node>(sweep->keys) : std::vector<Node>{}) {
      if (!contains(used, lower(key.text))) sweep->erase(key.text);
    }
    // What else took its size from a replaced input's, such as a background, now takes the file's.
    for (const auto& [key, path] : replaced.sized[&document]) {
      const Node* swept = document.root.find("sweep");
      if (!contains(used, key) || options.count(key) != 0 ||
          (swept != nullptr && swept->find(key) != nullptr))
        continue;
      part(document.root, "params").set(key, option_value(overrides.size_of(path), "--input " + path));
    }
  }
  for (const auto& [key, option] : options) {
    if (contains(used_anywhere, key)) continue;
    throw InputError(fmt::format("{}: nothing uses the parameter '{}'{}{}", option, key,
                                 overrides.inputs.empty() ? "" : " once --input has replaced the input",
                                 suggest(key, used_anywhere)));
  }
}

}  // namespace tapibench::spec
