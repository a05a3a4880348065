#pragma once

#include "watch/record/stage_call.hpp"

namespace tapibench::watch {

/// The stages of one frame. Its slots are all their uses, counted through.
struct Frame {
  uint64_t number = 0;
  std::vector<Use> slots;
  std::set<uint64_t>
      read_outside;  ///< The identities that were shown, downloaded, or read by what is left out.
};

/// What holds of one slot in every frame of a series.
struct SlotFacts {
  enum class Source {
    kNone,      ///< It is a result, numbers, or never there.
    kEarlier,   ///< It is what the slot `from` is, earlier in the frame.
    kState,     ///< It is what the slot `from` was, in the frame before.
    kConstant,  ///< Nothing has changed it in the whole run.
    kInput,     ///< It comes from outside, in each frame.
  };
  /// A number that always equals one of an earlier result's.
  struct Link {
    size_t slot = 0;
    size_t element = 0;
    bool is_floored = false;
  };
  struct Number {
    bool varies = false;
    std::vector<Link> links;
  };

  Use first;  ///< From the first frame that has it.
  Source source = Source::kNone;
  size_t from = 0;
  size_t twin = 0;       ///< The first slot that always has the same identity.
  size_t view_twin = 0;  ///< The first that always has the same rect.
  std::vector<Number> numbers;
  std::set<size_t> writers;  ///< The sites of the stages that have made its content, in any frame.
  bool is_ever_missing = false;
  bool content_varies = false;
  bool shape_varies = false;  ///< Its parent's size or its type, or its count of numbers.
  bool view_moves = false;
  bool view_size_varies = false;
  bool is_read_outside = false;
};

/// Works out where each slot's content comes from, by keeping only what no frame contradicts.
class Flow {
 public:
  /// Every frame has these calls.
  explicit Flow(std::vector<StageCall> calls);

  /// The same calls, as a later frame has made them.
  void replace_calls(std::vector<StageCall> calls) { calls_ = std::move(calls); }
  /// Frames come in order.
  void add(const Frame& frame);
  /// A frame of another series has shown other pixels in this slot.
  void note_change(size_t slot) { slots_[slot].content_varies = true; }
  /// The program reads what the calls at this site make.
  void note_read_outside(size_t outer);
  /// After the last frame.
  void settle();

  const std::vector<StageCall>& calls() const { return calls_; }
  size_t slot_count() const { return slots_.size(); }
  const SlotFacts& operator[](size_t slot) const { return slots_[slot]; }
  size_t slot_of(size_t call, size_t use) const { return starts_[call] + use; }
  size_t call_of(size_t slot) const { return owners_[slot]; }
  const StageCall& call_at(size_t slot) const { return calls_[owners_[slot]]; }
  /// Its place among its call's uses.
  size_t use_at(size_t slot) const { return slot - starts_[owners_[slot]]; }
  /// The slot at which this one's content enters the frame.
  size_t origin_of(size_t slot) const {
    return slots_[slot].source == SlotFacts::Source::kEarlier ? slots_[slot].from : slot;
  }
  bool is_result(size_t slot) const { return call_at(slot).is_result(use_at(slot)); }

 private:
  void compare_with_first(size_t slot, const Use& use, uint64_t frame);
  void split_twins(const Frame& frame);
  void start_links(const Frame& frame);
  void narrow_links(const Frame& frame);
  void narrow_carriers(const Frame& frame);
  void settle_source(size_t slot, const std::map<size_t, size_t>& origins);
  void ensure_an_input();

  std::vector<StageCall> calls_;
  std::vector<size_t> starts_;  ///< By call.
  std::vector<size_t> owners_;  ///< By slot.
  std::vector<SlotFacts> slots_;
  /// By slot: those that have had its identity in the frame before. Empty until one frame has followed
  /// another.
  std::vector<std::vector<size_t>> carriers_;
  std::vector<bool> is_written_outside_;
  std::vector<uint64_t> identities_;  ///< Of the last frame.
  uint64_t last_frame_ = 0;
  uint64_t frames_ = 0;
};

}  // namespace tapibench::watch
