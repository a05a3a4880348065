#include "watch/record/states.hpp"

#include <algorithm>

#include "watch/record/literals.hpp"

namespace tapibench::watch {

std::optional<Key> carrier_of(const Log& log, const Take& take, const Key& place, const Array& array) {
  std::optional<Key> copied;
  for (auto step = take.previous.rbegin(); step != take.previous.rend(); ++step) {
    const auto now = std::find_if(take.frame.begin(), take.frame.end(), [&](const Step& other) {
      return other.site == step->site && other.repeat == step->repeat;
    });
    if (now == take.frame.end() || now->values.size() != step->values.size()) continue;
    for (size_t i = step->values.size(); i-- > 0;) {
      const Value& then = step->values[i];
      const Key key{step->site, step->repeat, i};
      if (!then.has_pixels() || then.hash != array.value.hash || key == place) continue;
      const bool was_left_there = then.is_after != 0 && array.is_image() &&
                                  then.storage == array.value.storage && !is_whole_transfer(log, *step);
      if (was_left_there) return key;
      if (!copied && now->values[i].hash != then.hash && !is_uniform(array.whole)) copied = key;
    }
  }
  return copied;
}

void carry_states(const std::vector<std::pair<size_t, Key>>& carriers, const std::map<Key, size_t>& holders,
                  Buffers& buffers, std::vector<Recording::Line>& lines) {
  struct Move {
    size_t state;
    std::string source;
    Buffers::Buffer then;  ///< The source, as the program's frame left it.
    size_t site;
  };
  std::vector<Move> moves;
  for (const auto& [state, key] : carriers) {
    if (holders.count(key) == 0 || holders.at(key) == state) continue;
    Buffers::Buffer& source = buffers[holders.at(key)];
    source.is_read = true;
    moves.push_back({state, source.name, source, std::get<0>(key)});
  }
  const auto hand_on = [&](const Move& move, const std::string& to) {
    lines.push_back({"The program hands this to the next frame, perhaps without a copy",
                     copy_stage(move.source, to), move.site});
  };
  // A state is overwritten only once it has been handed on.
  while (!moves.empty()) {
    const auto free = std::find_if(moves.begin(), moves.end(), [&](const Move& move) {
      return std::none_of(moves.begin(), moves.end(),
                          [&](const Move& other) { return other.source == buffers[move.state].name; });
    });
    if (free == moves.end()) {  // They form a ring.
      const std::string spare = buffers.unique(moves[0].source + "_old");
      hand_on(moves[0], spare);
      moves[0].source = spare;
      std::rotate(moves.begin(), moves.begin() + 1, moves.end());
      continue;
    }
    hand_on(*free, buffers[free->state].name);
    buffers[free->state].content = free->then.content;
    buffers[free->state].has_history = free->then.has_history;
    moves.erase(free);
  }
}

}  // namespace tapibench::watch
