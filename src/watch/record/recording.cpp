#include "watch/record/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "watch/log/naming.hpp"
#include "watch/record/buffers.hpp"
#include "watch/record/literals.hpp"
#include "watch/record/source_line.hpp"
#include "watch/record/states.hpp"

namespace tapibench::watch {

namespace {

using Form = Value::Form;
using spec::Node;

Node one_or_all(const Node& list) {
  return list.items.size() == 1 && list.items[0].is_scalar() ? list.items[0] : list;
}

/// Turns a take's steps into stages, one by one.
class Recorder {
 public:
  Recorder(const Log& log, const Take& take, const std::map<size_t, std::string>& refused)
      : log_(log), take_(take), refused_(refused) {
    made_.uses_umat = std::any_of(take.frame.begin(), take.frame.end(),
                                  [](const Step& step) { return has(step, Form::kUMat); });
  }

  Recording finish() {
    for (const Step& step : take_.frame) add_step({step});
    carry_states(carriers_, holders_, buffers_, made_.lines);
    for (size_t i = 0; i < buffers_.size(); ++i) {
      const Buffers::Buffer& buffer = buffers_[i];
      if (!buffer.writer.empty() && !buffer.is_set_up &&
          (buffer.is_downloaded || (!buffer.is_read && !is_state(buffer))))
        made_.outputs.push_back(buffer.name);
      made_.expected[buffer.name] = {buffer.content, buffer.is_list, buffer.has_history};
    }
    if (!io_.empty())
      made_.notes.push_back("Reading, writing and showing pictures is left out: " + join(io_, ", ") + ".");
    made_.lines.insert(made_.lines.begin(), once_.begin(), once_.end());
    return std::move(made_);
  }

 private:
  struct At {
    const Step& step;
    bool is_once = false;
    bool has_history = false;
    bool has_slice = false;

    Key key(const Array& array) const { return {step.site, step.repeat, array.position}; }
  };

  static bool has(const Step& step, Form form) {
    return std::any_of(step.values.begin(), step.values.end(),
                       [&](const Value& value) { return value.form == form; });
  }

  bool is_state(const Buffers::Buffer& buffer) const {
    return buffer.input >= 0 && made_.inputs[buffer.input].is_state;
  }
  const Site& site_of(const At& at) const { return log_.site(at.step.outer); }
  std::string title_of(const At& at) const { return site_of(at).place() + " " + site_of(at).function; }

  void note(const std::string& text) {
    if (!contains(made_.notes, text)) made_.notes.push_back(text);
  }

  void emit(const At& at, Node stage, const std::string& comment = {}) {
    if (at.is_once) stage.set("once", Node::boolean(true));
    (at.is_once ? once_ : made_.lines)
        .push_back(
            {comment.empty() ? SourceLine(site_of(at)).comment() : comment, std::move(stage), at.step.site});
  }

  std::string name_for(const At& at, const Array& array, const std::string& otherwise) const {
    const size_t argument = at.step.site == at.step.outer ? array.value.argument : Value::kReturned;
    const std::string name =
        array.value.is_item == 0 ? SourceLine(site_of(at)).variable(argument, array.value.is_after != 0) : "";
    return name.empty() ? otherwise : name;
  }

  void add_step(At at) {
    const Site& site = log_.site(at.step.site);
    if (site.is_housekeeping() && !at.step.is_recorded) return;
    if (site.is_io) {
      if (!contains(io_, title_of(at))) io_.push_back(title_of(at));
      return;
    }
    try {
      if (site.is_script && site.function == "Mat::copyTo" && !has(at.step, Form::kUMat))
        return hand_to_python(at);
      if (refused_.count(at.step.site) != 0) throw Inexpressible(refused_.at(at.step.site));
      if (at.step.is_recorded && is_whole_transfer(log_, at.step)) return add_transfer(at);
      const ops::Op* op = at.step.is_recorded ? op_of(site.wrapped) : nullptr;
      const ops::Op* namesake = ops::find_op(site.function);
      if (op == nullptr && namesake != nullptr && namesake->operands.empty())
        return note(title_of(at) +
                    " is no stage: the small matrix that it makes is written out where it is used.");
      if (op == nullptr)
        throw Inexpressible(namesake != nullptr ? "this form of the call cannot be recorded"
                                                : "no op does that");
      const bool is_clone = site_of(at).function.find("::clone") != std::string::npos;
      add_stage(at, *op, is_clone);
    } catch (const Inexpressible& error) {
      left_out_ = title_of(at);
      note(fmt::format("{} is left out: {}. What it made is an input, where a stage reads it.", left_out_,
                       error.what()));
      if (!at.is_once) emit(at, {}, "Left out: " + SourceLine(site_of(at)).comment());
    }
  }

  /// The bindings copy some results into arrays of Python's, which is no work of the program's.
  void hand_to_python(const At& at) {
    if (!at.step.is_recorded || !at.step.values.back().has_pixels()) return;
    const Array array{at.step.values.back(), log_.pixels(take_.process, at.step.values.back())};
    const Array source{at.step.values[0], array.whole};
    if (const auto match = buffers_.find(source); match && !match->slice)
      buffers_.place(match->buffer, array);
  }

  /// The lanes make their own transfers, so both sides become one buffer.
  void add_transfer(At& at) {
    std::optional<size_t> source;
    for (size_t i = 0; i < at.step.values.size(); ++i) {
      const Value& value = at.step.values[i];
      if (!value.has_pixels() || (value.argument != 0 && value.is_after == 0)) continue;
      const Array array{value, log_.pixels(take_.process, value), i};
      if (value.argument == 0) {
        // An upload is best named by where it goes.
        const std::string wanted = SourceLine(site_of(at)).variable(at.step.values.back().argument, true);
        source = source_of(at, array, value.form == Form::kUMat ? "" : wanted);
        buffers_[*source].is_downloaded = buffers_[*source].is_downloaded || value.form == Form::kUMat;
      } else if (source && buffers_[*source].hash == value.hash) {
        buffers_.place(*source, array);
        holders_[at.key(array)] = *source;
      } else if (source) {  // It moved a view, which is now an image of its own.
        const Array view{at.step.values[0], buffers_[*source].content};
        copy(at, view_of(at, *source, view.rect()), array);
      }
    }
  }

  size_t copy(const At& at, const std::string& from, const Array& array) {
    const size_t buffer = buffers_.add(name_for(at, array, "copy"), array);
    buffers_.write(buffer, array, site_of(at).place());
    emit(at, copy_stage(from, buffers_[buffer].name),
         array.value.is_after != 0 ? "" : "A copy that the program made without OpenCV");
    return buffer;
  }

  void add_stage(At& at, const ops::Op& op, bool is_clone) {
    const Arguments arguments(log_, take_.process, at.step, op);
    Node params = literal_params(op, arguments);
    for (const Array& operand : arguments.operands) {
      if (operand.value.form > Form::kSmall && operand.value.form != Form::kContours &&
          !buffers_.find(operand))
        throw Inexpressible("it takes a list that the program made itself");
    }
    Node stage = stage_of(is_clone ? "clone" : op.name);
    Node in = Node::list();
    for (const Array& operand : arguments.operands)
      in.items.push_back(operand_for(at, op, operand, arguments));
    for (const auto& [index, array] : arguments.params) {
      const ops::Param& param = op.params[index];
      if (!param.is_array() || array.whole.empty()) continue;
      const bool is_small = !param.is_on_device() && !buffers_.find(array);
      const auto rows = is_small ? literal_matrix(array.whole(array.rect()), param.kind) : std::nullopt;
      params.set(param.name, rows ? *rows : Node::of(read(at, array, param.name)));
    }
    if (at.has_slice) isolate(op, params);
    if (!in.items.empty()) stage.set("in", one_or_all(in));
    for (const ops::Param& param : op.params) {
      if (const Node* value = params.find(param.name)) stage.set(param.name, *value);
    }
    at.has_history = at.has_history || op.has_history;
    const bool is_masked = params.find("mask") != nullptr && !op.masks_input;
    Node out = Node::list();
    std::vector<std::pair<size_t, const Array*>> written;
    for (const Arguments::Result& result : arguments.results) {
      const size_t buffer = target_of(at, op, result, arguments,
                                      op.reads_result || is_masked || op.starts_from_result != nullptr);
      out.items.push_back(Node::of(result.after.is_view() ? view_of(at, buffer, result.after.rect())
                                                          : buffers_[buffer].name));
      written.emplace_back(buffer, &result.after);
    }
    for (const auto& [buffer, array] : written) {
      buffers_.write(buffer, *array, site_of(at).place());
      buffers_[buffer].has_history = at.has_history;
      holders_[at.key(*array)] = buffer;
      buffers_[buffer].is_set_up = at.is_once;
    }
    stage.set("out", one_or_all(out));
    const Arguments::Result& first = arguments.results[0];
    if (first.was_empty && first.after.is_image() && !at.is_once && !take_.previous.empty() && !is_clone &&
        !op.replaces_result && !is_masked && buffers_[written[0].first].input < 0)
      stage.set("alloc", Node::of("fresh"));
    if (made_.uses_umat && !has(at.step, Form::kUMat) && has(at.step, Form::kMat) && !at.is_once)
      stage.set("run_on", Node::of("cpu"));
    emit(at, stage);
  }

  /// Those of the call, after those that its object was given.
  Node literal_params(const ops::Op& op, const Arguments& arguments) const {
    Node params = Node::map();
    const auto set = [&](const ops::Param& param, const Value& value) {
      params.erase(param.name);
      if (const auto node = literal_param(op, param, value)) params.set(param.name, *node);
    };
    for (const Step& step : take_.settings) {
      const auto object = std::find_if(step.values.begin(), step.values.end(), [&](const Value& value) {
        return value.form == Form::kObject && value.storage == arguments.object;
      });
      if (object == step.values.end() || arguments.object == 0) continue;
      if (object->argument == Value::kReturned) params = Node::map();  // An earlier object had this address.
      const Names& names = log_.site(step.site).parameters;
      for (const Value& value : step.values) {
        if (value.argument < names.size() && op.find(names[value.argument]) >= 0)
          set(op.params[op.find(names[value.argument])], value);
      }
    }
    for (const auto& [index, array] : arguments.params) {
      if (!op.params[index].is_array()) set(op.params[index], array.value);
    }
    return params;
  }

  /// A header over part of an image knows no parent, so a filter does not look past its edge as it does in a
  /// view.
  static void isolate(const ops::Op& op, Node& params) {
    const int index = op.find("borderType");
    if (index < 0 || op.params[index].names == nullptr || op.params[index].names->flags.empty()) return;
    const Node* given = params.find("borderType");
    const std::string border = given != nullptr ? given->text : op.params[index].default_value;
    if (border.find("ISOLATED") == std::string::npos)
      params.set("borderType", Node::of(border + "|BORDER_ISOLATED"));
  }

  Node operand_for(At& at, const ops::Op& op, const Array& operand, const Arguments& arguments) {
    if (!buffers_.find(operand)) {
      if (operand.value.form == Form::kContours) return literal_polygons(operand.whole);
      const bool is_like_result =
          operand.is_image() && operand.rect().size() == arguments.results[0].after.rect().size();
      const auto scalar = op.takes_scalars ? literal_scalar(operand.whole, is_like_result) : std::nullopt;
      if (scalar) return *scalar;
    }
    return Node::of(read(at, operand, ""));
  }

  /// The buffer that a call's result goes to: a new one, unless the program depends on its being an old one.
  size_t target_of(At& at, const ops::Op& op, const Arguments::Result& result, const Arguments& arguments,
                   bool uses_old_content) {
    const auto is_same = [&](const Array& array) {
      return array.is_image() && result.after.is_image() && array.value.storage == result.after.value.storage;
    };
    if (result.before && is_same(*result.before) && (uses_old_content || result.after.is_view()))
      return source_of(at, *result.before, "");
    const auto there = buffers_.at(result.after);
    const auto operand = std::find_if(arguments.operands.begin(), arguments.operands.end(), is_same);
    if (operand != arguments.operands.end() && holders_.count(at.key(*operand)) != 0 && there)
      return holders_.at(at.key(*operand));
    if (there && is_state(buffers_[*there]) && !result.was_empty) return *there;
    const Names& parameters = log_.site(at.step.site).parameters;
    const std::string own =
        result.after.value.argument < parameters.size() ? parameters[result.after.value.argument] : "dst";
    const bool is_telling = arguments.results.size() > 1 && contains(op.results, own) && own != "dst";
    // Of the names that Python unpacks several results into, none is known to be this one's.
    if (site_of(at).is_script && arguments.results.size() > 1)
      return buffers_.add(is_telling ? own : op.name + "_out", result.after);
    return buffers_.add(
        name_for(at, result.after, is_telling ? own : op.name.substr(op.name.rfind(':') + 1) + "_out"),
        result.after);
  }

  /// The name under which a stage reads the array.
  std::string read(At& at, const Array& array, const std::string& otherwise) {
    const auto match = buffers_.find(array);
    const size_t buffer = source_of(at, array, "", otherwise);
    buffers_[buffer].is_read = true;
    at.has_history = at.has_history || buffers_[buffer].has_history;
    at.has_slice = at.has_slice || (match && match->slice);
    if (match && match->slice) return view_of(at, buffer, *match->slice);
    return array.is_view() ? view_of(at, buffer, array.rect()) : buffers_[buffer].name;
  }

  std::string view_of(const At& at, size_t buffer, const cv::Rect& rect) {
    const std::array<int, 4> numbers = {rect.x, rect.y, rect.width, rect.height};
    if (buffers_[buffer].views.count(numbers) == 0) {
      const std::string name = buffers_.unique(buffers_[buffer].name + "_part");
      buffers_[buffer].views[numbers] = name;
      Node stage = stage_of("roi");
      stage.set("in", Node::of(buffers_[buffer].name));
      stage.set("rect", Node::of(std::vector<double>(numbers.begin(), numbers.end())));
      stage.set("out", Node::of(name));
      emit(at, stage, " ");
    }
    return buffers_[buffer].views.at(numbers);
  }

  /// The buffer that holds the array's parent, which may have to be made first.
  size_t source_of(At& at, const Array& array, const std::string& wanted, const std::string& otherwise = {}) {
    auto match = buffers_.find(array);
    const std::optional<Key> carrier =
        match || at.is_once ? std::nullopt : carrier_of(log_, take_, at.key(array), array);
    if (!match && !carrier && add_set_up(at, array)) match = buffers_.find(array);
    size_t buffer =
        match ? match->buffer
              : add_input(
                    at, array,
                    wanted.empty() ? name_for(at, array, otherwise.empty() ? "image" : otherwise) : wanted,
                    carrier);
    if (match && match->is_copy && !at.is_once && !buffers_[buffer].is_set_up) {
      buffers_[buffer].is_read = true;
      at.has_history = at.has_history || buffers_[buffer].has_history;
      buffer = copy(at, std::string(buffers_[buffer].name), array);
    }
    return holders_[at.key(array)] = buffer;
  }

  size_t add_input(const At& at, const Array& array, const std::string& name,
                   const std::optional<Key>& carrier) {
    if (array.whole.empty()) throw Inexpressible("it takes an empty array");
    const auto there = buffers_.at(array);
    const auto holder = buffers_.former_holder(array);
    const size_t buffer = buffers_.add(name, array);
    const std::string lead = fmt::format("{} reads '{}', ", title_of(at), buffers_[buffer].name);
    const bool is_unchanged =
        std::any_of(take_.previous.begin(), take_.previous.end(), [&](const Step& step) {
          return std::any_of(step.values.begin(), step.values.end(),
                             [&](const Value& value) { return value.hash == array.value.hash; });
        });
    if (holder) {
      note(lead + "an earlier copy of what " + buffers_[*holder].writer +
           " changed in place. It is an input.");
    } else if (!carrier && there && !buffers_[*there].writer.empty()) {
      note(lead + "which the program has changed by its own code" +
           (left_out_.empty() ? "" : ", or a call that is left out,") + " since " + buffers_[*there].writer +
           ". It is an input.");
    } else if (!carrier && !at.is_once && !is_unchanged && has_frame_input_ && left_out_.empty() &&
               made_.stages() > 0 && !is_uniform(array.whole)) {
      note(lead + "which the program has made by its own code. It is an input.");
    }
    const bool is_resident =
        !carrier && (at.is_once || array.value.form == Form::kUMat || (is_unchanged && has_frame_input_));
    has_frame_input_ = has_frame_input_ || (!is_resident && !carrier);
    buffers_[buffer].input = static_cast<int>(made_.inputs.size());
    made_.inputs.push_back({buffers_[buffer].name, array.whole, is_resident, carrier.has_value()});
    if (carrier) carriers_.emplace_back(buffer, *carrier);
    return buffer;
  }

  /// Adds the call before the loop that made the array, if one did.
  bool add_set_up(const At& at, const Array& array) {
    if (is_uniform(array.whole)) return false;
    for (size_t i = at.is_once ? &at.step - take_.setup.data() : take_.setup.size(); i-- > 0;) {
      const Step* const step = &take_.setup[i];
      const bool wrote_it = std::any_of(step->values.begin(), step->values.end(), [&](const Value& value) {
        return value.is_after != 0 && value.has_pixels() && value.hash == array.value.hash;
      });
      if (!wrote_it || is_whole_transfer(log_, *step) || !tried_.insert(step).second) continue;
      add_step({*step, true});
      return true;
    }
    return false;
  }

  const Log& log_;
  const Take& take_;
  const std::map<size_t, std::string>& refused_;
  Recording made_;
  Buffers buffers_;
  std::vector<Recording::Line> once_;
  std::set<const Step*> tried_;
  std::map<Key, size_t> holders_;
  std::vector<std::pair<size_t, Key>> carriers_;
  Names io_;
  std::string left_out_;  ///< The last call that was.
  bool has_frame_input_ = false;
};

}  // namespace

size_t Recording::stages() const {
  return std::count_if(lines.begin(), lines.end(), [](const Line& line) { return !line.stage.is_null(); });
}

Recording make_recording(const Log& log, const Take& take, const std::map<size_t, std::string>& refused) {
  return Recorder(log, take, refused).finish();
}

}  // namespace tapibench::watch
