#pragma once

// Saves and loads a program. The text is words: a title, the version, and then every field in order. A
// string is written in hexadecimal digits, so that no user's name can end a literal that holds the text.

#include <locale>
#include <sstream>

#include "runtime/program.hpp"

namespace tapibench {
namespace runtime {

struct SavedProgram {
  std::string text;
  std::vector<std::string> sources;
};

namespace program_text {

const char* const kTitle = "tapibench.program";

// A visitor of `fields` that treats every index as the integer that it is.
template <class Self>
class PlainVisitor {
 public:
  Self& slot(int& index) { return self().plain(index); }
  Self& slot_or_none(int& index) { return self().plain(index); }
  Self& formula(int& index) { return self().plain(index); }
  Self& operand(int& index) { return self().plain(index); }
  Self& source(int& index) { return self().plain(index); }
  Self& step(Step::Kind /*kind*/, int& index) { return self().plain(index); }
  template <class Enum>
  Self& choice(Enum& value, Enum /*last*/) {
    int number = static_cast<int>(value);
    self().plain(number);
    value = static_cast<Enum>(number);
    return self();
  }
  Self& formulas(std::vector<int>& indices) {
    self().length(indices);
    for (int& index : indices) self().formula(index);
    return self();
  }
  template <class Item>
  Self& list(std::vector<Item>& items) {
    self().length(items);
    for (Item& item : items) item.fields(self());
    return self();
  }

 private:
  Self& self() { return static_cast<Self&>(*this); }
};

class Writer : public PlainVisitor<Writer> {
 public:
  std::string text;

  Writer& plain(int number) { return word(std::to_string(number)); }
  Writer& plain(double number) { return word(std::to_string(same_bits<int64_t>(number))); }
  Writer& plain(const std::string& bytes) {
    const char* const digits = "0123456789abcdef";
    plain(static_cast<int>(bytes.size()));
    for (size_t start = 0; start < bytes.size(); start += kLineLength / 2) {
      std::string piece;
      for (const unsigned char byte : bytes.substr(start, kLineLength / 2))
        piece += {digits[byte / 16], digits[byte % 16]};
      word(piece);
    }
    return *this;
  }
  template <class Item>
  void length(const std::vector<Item>& items) {
    plain(static_cast<int>(items.size()));
  }
  Writer& word(const std::string& letters) {
    const bool fits = text.size() - line_start_ + letters.size() < kLineLength;
    if (!text.empty()) text += fits ? ' ' : '\n';
    if (!fits) line_start_ = text.size();
    text += letters;
    return *this;
  }

 private:
  enum { kLineLength = 110 };
  size_t line_start_ = 0;
};

inline void require_intact(bool holds) {
  if (!holds) throw std::runtime_error("the saved program is damaged; compile it again");
}

class Reader : public PlainVisitor<Reader> {
 public:
  explicit Reader(const std::string& text) : words_(text), size_(text.size()) {
    words_.imbue(std::locale::classic());
  }

  template <class Word>
  Word next() {
    Word word{};
    require_intact(static_cast<bool>(words_ >> word));
    return word;
  }
  template <class Whole>
  Reader& plain(Whole& number) {
    number = next<Whole>();
    return *this;
  }
  Reader& plain(double& number) {
    number = same_bits<double>(next<int64_t>());
    return *this;
  }
  Reader& plain(std::string& bytes) {
    length(bytes);
    for (char& byte : bytes) {
      const int high = digit();
      byte = static_cast<char>(16 * high + digit());
    }
    return *this;
  }
  template <class List>
  void length(List& items) {
    const size_t count = next<size_t>();
    require_intact(count <= size_);
    items.resize(count);
  }

 private:
  int digit() {
    const char letter = next<char>();
    require_intact((letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'f'));
    return letter <= '9' ? letter - '0' : letter - 'a' + 10;
  }

  std::istringstream words_;
  size_t size_;
};

// Holds every index against the list that it points into.
class IndexChecker : public PlainVisitor<IndexChecker> {
 public:
  explicit IndexChecker(const Program& program) : program_(program) {}

  IndexChecker& slot(int index) { return within(index, program_.slots.size()); }
  IndexChecker& slot_or_none(int index) { return index == -1 ? *this : slot(index); }
  IndexChecker& formula(int index) { return within(index, program_.formulas.size()); }
  IndexChecker& operand(int index) { return index == -1 ? *this : formula(index); }
  IndexChecker& source(int index) { return within(index, program_.sources.size()); }
  IndexChecker& step(Step::Kind kind, int index) {
    const size_t counts[] = {program_.checks.size(),    program_.launches.size(),   program_.fills.size(),
                             program_.transfers.size(), program_.read_backs.size(), program_.calls.size()};
    return within(index, counts[static_cast<int>(kind)]);
  }
  template <class Enum>
  IndexChecker& choice(Enum value, Enum last) {
    return within(static_cast<int>(value), static_cast<size_t>(last) + 1);
  }
  template <class Value>
  IndexChecker& plain(const Value& /*value*/) {
    return *this;
  }
  template <class List>
  void length(const List& /*items*/) {}

 private:
  IndexChecker& within(int index, size_t count) {
    require_intact(index >= 0 && static_cast<size_t>(index) < count);
    return *this;
  }

  const Program& program_;
};

}  // namespace program_text

inline SavedProgram save(Program program) {
  program_text::Writer writer;
  writer.word(program_text::kTitle).plain(kProgramVersion);
  program.fields(writer);
  return {writer.text + "\n", program.sources};
}

// Throws std::runtime_error for a program that is damaged, or of another version.
inline Program load(const SavedProgram& saved) {
  program_text::Reader reader(saved.text);
  program_text::require_intact(reader.next<std::string>() == program_text::kTitle);
  const int version = reader.next<int>();
  if (version != kProgramVersion)
    throw std::runtime_error("the saved program is of version " + std::to_string(version) +
                             ", and this runtime takes " + std::to_string(kProgramVersion) +
                             "; compile it again");
  Program program;
  program.sources = saved.sources;
  program.fields(reader);
  program_text::IndexChecker checker(program);
  program.fields(checker);
  program_text::require_intact(static_cast<size_t>(program.setup_steps) <= program.steps.size());
  return program;
}

}  // namespace runtime
}  // namespace tapibench
