#include "watch/record/flow.hpp"

#include <algorithm>
#include <cmath>

namespace tapibench::watch {

using Source = SlotFacts::Source;

Flow::Flow(std::vector<StageCall> calls) : calls_(std::move(calls)) {
  for (size_t call = 0; call < calls_.size(); ++call) {
    starts_.push_back(owners_.size());
    owners_.resize(owners_.size() + calls_[call].uses.size(), call);
  }
  slots_.resize(owners_.size());
  is_written_outside_.resize(owners_.size());
}

void Flow::add(const Frame& frame) {
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    const Use& use = frame.slots[slot];
    slots_[slot].is_ever_missing |= !use.is_there();
    if (!use.is_there()) continue;
    compare_with_first(slot, use, frame.number);
    if (frame.read_outside.count(use.identity) != 0) slots_[slot].is_read_outside = true;
  }
  split_twins(frame);
  if (frames_++ == 0) {
    start_links(frame);
  } else {
    narrow_links(frame);
  }
  if (frames_ > 1 && frame.number == last_frame_ + 1) narrow_carriers(frame);
  last_frame_ = frame.number;
  identities_.clear();
  for (const Use& use : frame.slots) identities_.push_back(use.identity);
}

void Flow::compare_with_first(size_t slot, const Use& use, uint64_t frame) {
  SlotFacts& facts = slots_[slot];
  if (!facts.first.is_there()) {
    facts.first = use;
    facts.numbers.resize(use.is_numbers() ? use.value.numbers.size() : 0);
  }
  const Value& first = facts.first.value;
  const Value& now = use.value;
  facts.content_varies |= identity_by_value(now) != identity_by_value(first);
  facts.shape_varies |= now.whole_size() != first.whole_size() || now.type != first.type ||
                        (use.is_numbers() && now.numbers.size() != first.numbers.size());
  facts.view_moves |= now.rect().tl() != first.rect().tl();
  facts.view_size_varies |= (now.is_view() || first.is_view()) && now.rect().size() != first.rect().size();
  for (size_t i = 0; i < std::min(facts.numbers.size(), now.numbers.size()); ++i) {
    const bool are_nan = std::isnan(now.numbers[i]) && std::isnan(first.numbers[i]);
    facts.numbers[i].varies |= now.numbers[i] != first.numbers[i] && !are_nan;
  }
  if (now.is_image() && use.version.origin == Version::Origin::kStage && use.version.frame != 0)
    facts.writers.insert(use.version.site);
  // A camera's frame is an input even while the scene stands still.
  if (now.is_image() && use.version.origin == Version::Origin::kLeftOut && use.version.frame == frame)
    is_written_outside_[slot] = true;
}

void Flow::split_twins(const Frame& frame) {
  std::map<std::pair<size_t, uint64_t>, size_t> firsts;
  std::map<std::pair<size_t, std::array<int, 4>>, size_t> first_views;
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    SlotFacts& facts = slots_[slot];
    const Value& value = frame.slots[slot].value;
    facts.twin = firsts.try_emplace({facts.twin, frame.slots[slot].identity}, slot).first->second;
    facts.view_twin =
        first_views.try_emplace({facts.view_twin, {value.x, value.y, value.cols, value.rows}}, slot)
            .first->second;
  }
}

void Flow::start_links(const Frame& frame) {
  std::vector<size_t> givers;
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    if (call_at(slot).gives_numbers(use_at(slot))) givers.push_back(slot);
    for (size_t i = 0; !is_result(slot) && i < slots_[slot].numbers.size(); ++i) {
      const double number = frame.slots[slot].value.numbers[i];
      // The latest comes first.
      for (auto giver = givers.rbegin(); giver != givers.rend(); ++giver) {
        const std::vector<double>& given = frame.slots[*giver].value.numbers;
        for (size_t element = 0; element < given.size(); ++element) {
          if (given[element] == number) slots_[slot].numbers[i].links.push_back({*giver, element, false});
          if (std::floor(given[element]) == number)
            slots_[slot].numbers[i].links.push_back({*giver, element, true});
        }
      }
    }
  }
}

void Flow::narrow_links(const Frame& frame) {
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    const std::vector<double>& numbers = frame.slots[slot].value.numbers;
    for (size_t i = 0; i < slots_[slot].numbers.size(); ++i) {
      std::vector<SlotFacts::Link>& links = slots_[slot].numbers[i].links;
      const auto fails = [&](const SlotFacts::Link& link) {
        const std::vector<double>& given = frame.slots[link.slot].value.numbers;
        return i >= numbers.size() || link.element >= given.size() ||
               numbers[i] != (link.is_floored ? std::floor(given[link.element]) : given[link.element]);
      };
      links.erase(std::remove_if(links.begin(), links.end(), fails), links.end());
    }
  }
}

void Flow::narrow_carriers(const Frame& frame) {
  if (carriers_.empty()) {
    std::map<uint64_t, std::vector<size_t>> before;
    for (size_t slot = 0; slot < slots_.size(); ++slot) before[identities_[slot]].push_back(slot);
    for (const Use& use : frame.slots)
      carriers_.push_back(use.is_array() ? before[use.identity] : std::vector<size_t>{});
  }
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    const auto fails = [&](size_t carrier) { return identities_[carrier] != frame.slots[slot].identity; };
    carriers_[slot].erase(std::remove_if(carriers_[slot].begin(), carriers_[slot].end(), fails),
                          carriers_[slot].end());
  }
}

void Flow::note_read_outside(size_t outer) {
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    if (is_result(slot) && call_at(slot).outer == outer) slots_[slot].is_read_outside = true;
  }
}

void Flow::settle() {
  std::map<size_t, size_t> origins;  // By twin.
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    SlotFacts& facts = slots_[slot];
    // A whole number that never varies may equal a result by chance.
    const bool is_known_result = facts.first.value.storage == Value::kReturnedEarlier;
    for (size_t i = 0; !is_known_result && i < facts.numbers.size(); ++i) {
      const double number = facts.first.value.numbers[i];
      if (!facts.numbers[i].varies && number == std::floor(number)) facts.numbers[i].links.clear();
    }
    if (!facts.first.is_array()) continue;
    if (!is_result(slot)) settle_source(slot, origins);
    if (facts.source != Source::kEarlier) origins[facts.twin] = slot;
  }
  for (SlotFacts& facts : slots_) {
    if (facts.source == Source::kState) facts.from = origin_of(facts.from);
    // To give it back in a later frame, the program must be given it.
    for (const size_t writer : facts.source == Source::kInput ? facts.writers : std::set<size_t>{})
      note_read_outside(writer);
  }
  ensure_an_input();
}

void Flow::settle_source(size_t slot, const std::map<size_t, size_t>& origins) {
  SlotFacts& facts = slots_[slot];
  const std::vector<size_t> carriers = carriers_.empty() ? std::vector<size_t>{} : carriers_[slot];
  const bool carries_itself = std::any_of(carriers.begin(), carriers.end(),
                                          [&](size_t other) { return slots_[other].twin == facts.twin; });
  if (origins.count(facts.twin) != 0) {
    facts.source = Source::kEarlier;
    facts.from = origins.at(facts.twin);
  } else if (!carriers.empty() && !carries_itself) {
    facts.source = Source::kState;
    facts.from = carriers.front();
  } else {
    facts.source = facts.content_varies || is_written_outside_[slot] ? Source::kInput : Source::kConstant;
  }
}

/// A program that works on one picture, once or again and again, still gives a class that takes a picture.
void Flow::ensure_an_input() {
  const auto is_picture = [&](size_t slot) {
    return slots_[slot].first.value.is_picture() && call_at(slot).param_of(use_at(slot)) == nullptr;
  };
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].source == Source::kInput && is_picture(slot)) return;
  }
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    const StageCall& call = call_at(slot);
    if (slots_[slot].source != Source::kConstant || !is_picture(slot) || !call.is_operand(use_at(slot)))
      continue;
    slots_[slot].source = Source::kInput;
    if (frames_ > 1) return;  // Of one frame, nothing is known to stay the same.
  }
}

}  // namespace tapibench::watch
