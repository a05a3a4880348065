#include "pipeline/spec/json_events.hpp"

#include <yaml-cpp/mark.h>

#include <nlohmann/json.hpp>
#include <sstream>

namespace tapibench::spec {
namespace {

class JsonEvents : public nlohmann::json::json_sax_t {
 public:
  JsonEvents(const std::string& text, YAML::EventHandler& handler)
      : text_(text), stream_(text), handler_(handler) {}

  bool read() { return nlohmann::json::sax_parse(stream_, this); }

  bool null() override {
    handler_.OnNull(next_token(), YAML::NullAnchor);
    return true;
  }
  bool boolean(bool value) override { return scalar(kUnquoted, value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return scalar(kUnquoted, std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return scalar(kUnquoted, std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& digits) override {
    return scalar(kUnquoted, digits);
  }
  bool string(string_t& value) override { return scalar(kQuoted, value); }
  bool key(string_t& value) override { return scalar(kQuoted, value); }
  bool start_object(size_t /*count*/) override {
    handler_.OnMapStart(next_token(), kUnquoted, YAML::NullAnchor, YAML::EmitterStyle::Flow);
    return true;
  }
  bool end_object() override {
    next_token();
    handler_.OnMapEnd();
    return true;
  }
  bool start_array(size_t /*count*/) override {
    handler_.OnSequenceStart(next_token(), kUnquoted, YAML::NullAnchor, YAML::EmitterStyle::Flow);
    return true;
  }
  bool end_array() override {
    next_token();
    handler_.OnSequenceEnd();
    return true;
  }
  bool binary(binary_t& /*value*/) override { return false; }
  bool parse_error(size_t /*byte*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  // YAML's tags for the two kinds of scalar.
  static constexpr const char* kUnquoted = "?";
  static constexpr const char* kQuoted = "!";

  bool scalar(const char* tag, const std::string& value) {
    handler_.OnScalar(next_token(), tag, YAML::NullAnchor, value);
    return true;
  }

  /// Where the token that was just read starts. The library gives no places, but its stream shows how far it
  /// has read, and only spaces and separators lie between two tokens.
  YAML::Mark next_token() {
    const size_t start = std::min(text_.find_first_not_of(" \t\n,:", read_), text_.size());
    for (; static_cast<size_t>(mark_.pos) < start; ++mark_.pos) {
      const bool ends_line = text_[mark_.pos] == '\n';
      mark_.line += ends_line ? 1 : 0;
      mark_.column = ends_line ? 0 : mark_.column + 1;
    }
    read_ = static_cast<size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    return mark_;
  }

  const std::string& text_;
  std::istringstream stream_;
  YAML::EventHandler& handler_;
  YAML::Mark mark_;
  size_t read_ = 0;  ///< The bytes up to the end of the token before.
};

}  // namespace

bool read_json(const std::string& text, YAML::EventHandler& handler) {
  return nlohmann::json::accept(text) && JsonEvents(text, handler).read();
}

std::string json_error(const std::string& text) {
  try {
    static_cast<void>(nlohmann::json::parse(text).size());
    return {};
  } catch (const nlohmann::json::exception& error) {
    const std::string message = error.what();
    return message.substr(message.find("] ") + 2);  // After the library's own code for it.
  }
}

}  // namespace tapibench::spec
