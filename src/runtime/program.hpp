#pragma once

// A compiled pipeline, as plain data. Each struct's `fields` lists its members for program_text.hpp, which
// saves, loads and checks them. A member that gives a size or a number is the index of a formula.

#include <string>
#include <vector>

#include "runtime/formula.hpp"

namespace tapibench {
namespace runtime {

// Raise it with any change to these structs, or to what they mean.
const int kProgramVersion = 3;

// No side of an image whose size varies may be longer.
const int kLargestSide = 1 << 20;
// Kernels load and store up to this many bytes at once, and a block is up to this many pixels wide.
const int kVectorBytes = 16;
const int kWidestBlock = 16;

// The numbers that the host holds for an image, where its size is not known in advance.
enum Geometry { kCols, kRows, kLeftInParent, kTopInParent, kParentCols, kParentRows };

// What follows the last pixel of each row. Kernels may read and write it.
enum class Padding {
  kNone,
  kToVectors,  // Up to a multiple of kVectorBytes, so that most of a caller's images need none.
  kToBlocks,   // Up to a multiple of kWidestBlock pixels.
};

struct PixelType {
  int depth = 0;  // As OpenCV numbers them.
  int channels = 1;
  int element_bytes = 1;

  int bytes() const { return channels * element_bytes; }
  bool operator==(const PixelType& other) const { return depth == other.depth && channels == other.channels; }
};

// An image as it lies in memory.
struct Layout {
  int cols = 0;
  int rows = 0;
  PixelType pixel;
  Padding padding = Padding::kNone;

  // The largest power of two, up to kVectorBytes, that divides `bytes`.
  static int alignment_of(int64_t bytes) {
    return static_cast<int>(std::min<int64_t>(kVectorBytes, bytes & -bytes));
  }
  int stored_cols() const {
    if (padding == Padding::kNone) return cols;
    const int unit =
        padding == Padding::kToBlocks ? kWidestBlock : kVectorBytes / alignment_of(pixel.bytes());
    return (cols + unit - 1) / unit * unit;
  }
  int64_t row_bytes() const { return int64_t{stored_cols()} * pixel.bytes(); }
  size_t bytes() const { return static_cast<size_t>(row_bytes()) * rows; }
  // Kernels count on the step and the offset being multiples of this.
  int alignment() const { return alignment_of(row_bytes()); }
  bool has_shape_of(const Layout& other) const {
    return cols == other.cols && rows == other.rows && pixel == other.pixel;
  }
};

// Storage for one value. Every slot can hold a few numbers on the host, and most an image.
struct Slot {
  enum class Kind {
    kImage,      // The executor allocates it.
    kOpenImage,  // Whoever fills it decides its shape. Its numbers are its Geometry.
    kHost,       // It has no image.
  };
  Kind kind = Kind::kImage;
  std::string name;
  int cols = 0;
  int rows = 0;
  PixelType pixel;
  Padding padding = Padding::kNone;
  bool is_seen_by_calls = false;  // OpenCV's filters would read beyond it, were it part of a larger image.
  bool starts_blank = false;
  std::string content;  // If not empty, the bytes that are uploaded when it is allocated.

  template <class Visit>
  void fields(Visit& visit) {
    visit.choice(kind, Kind::kHost).plain(name).formula(cols).formula(rows);
    visit.plain(pixel.depth).plain(pixel.channels).plain(pixel.element_bytes);
    visit.choice(padding, Padding::kToBlocks).plain(is_seen_by_calls).plain(starts_blank).plain(content);
  }
};

// A slot, or a rectangle of its image.
struct Binding {
  int slot = -1;  // -1 for a value that nothing has made.
  bool is_part = false;
  int x = 0;
  int y = 0;
  int cols = 0;
  int rows = 0;

  template <class Visit>
  void fields(Visit& visit) {
    visit.slot_or_none(slot).plain(is_part).formula(x).formula(y).formula(cols).formula(rows);
  }
};

// What OpenCV demands of a call's sizes and values.
struct Check {
  int condition = 0;
  std::string message;

  template <class Visit>
  void fields(Visit& visit) {
    visit.formula(condition).plain(message);
  }
};

// A kernel takes a pointer for each image, and then its numbers.
struct Launch {
  struct Image {
    int slot = 0;
    bool is_written = false;
    bool has_place = false;  // Two ints follow the pointer: the image's step, and its offset.

    template <class Visit>
    void fields(Visit& visit) {
      visit.slot(slot).plain(is_written).plain(has_place);
    }
  };
  std::string name;
  int source = 0;
  std::vector<Image> images;
  std::vector<int> numbers;
  int groups = 0;
  int group_size = 1;  // A power of two. Any smaller one gives the same result.

  template <class Visit>
  void fields(Visit& visit) {
    visit.plain(name).source(source).list(images).formulas(numbers).formula(groups).plain(group_size);
  }
};

// The host computes a slot's content: as a table, with a formula of x and y for each channel; or, for a slot
// on the host, with one for each number.
struct Fill {
  int slot = 0;
  std::vector<int> formulas;

  template <class Visit>
  void fields(Visit& visit) {
    visit.slot(slot).formulas(formulas);
  }
};

// Gives one slot the pixels of another.
struct Transfer {
  enum class Way {
    kCopy,
    kShare,         // Without a copy, if the pixels lie as the slot needs them.
    kShareOrZeros,  // The same; but pixels of another shape, or none, give zeros.
  };
  Way way = Way::kCopy;
  Binding from;  // A copy of nothing gives zeros.
  int to = 0;

  template <class Visit>
  void fields(Visit& visit) {
    from.fields(visit);
    visit.choice(way, Way::kShareOrZeros).slot(to);
  }
};

// Waits for a small image, and makes numbers of it on the host.
struct ReadBack {
  enum class Way {
    kElements,
    kColumnSums,
    kLeastPairs,  // Each two columns are a value and its place. It gives the least such pair.
  };
  Way way = Way::kElements;
  Binding from;
  int to = 0;
  bool is_once = false;  // The image never changes after the set-up.

  template <class Visit>
  void fields(Visit& visit) {
    from.fields(visit);
    visit.choice(way, Way::kLeastPairs).slot(to).plain(is_once);
  }
};

// A call that the compiler has left to OpenCV. Whoever runs the program makes it.
struct Call {
  int index = 0;         // In the graph that was compiled.
  bool on_host = false;  // It is made on Mat, and else on UMat.
  std::vector<Binding> reads;
  std::vector<Binding> results;
  std::vector<Transfer>
      starts;  // What results hold before it. One that is changed in place starts from its own slot.

  template <class Visit>
  void fields(Visit& visit) {
    visit.plain(index).plain(on_host).list(reads).list(results).list(starts);
  }
};

struct Step {
  enum class Kind { kCheck, kLaunch, kFill, kTransfer, kReadBack, kCall };
  Kind kind = Kind::kLaunch;
  int index = 0;  // In the program's list of that kind.

  template <class Visit>
  void fields(Visit& visit) {
    visit.choice(kind, Kind::kCall).step(kind, index);
  }
};

struct Input {
  int slot = 0;
  bool needs_pixels = true;   // False for a matrix that is used only as numbers on the host.
  bool is_for_device = true;  // False if only calls on the host read it.
  // If it is given as part of a larger image: how far beyond it that is read. Its slot then holds the larger
  // image, of which it needs no more than that.
  int margin = 0;

  template <class Visit>
  void fields(Visit& visit) {
    visit.slot(slot).plain(needs_pixels).plain(is_for_device).plain(margin);
  }
};

struct Output {
  Binding binding;
  bool is_replaceable = false;  // Each frame writes all of its slot, so a caller's image may take its place.
  bool is_made_on_host = false;

  template <class Visit>
  void fields(Visit& visit) {
    binding.fields(visit);
    visit.plain(is_replaceable).plain(is_made_on_host);
  }
};

// A value that outlasts a frame: a result of the set-up, or a state. Programs that were compiled from one
// pipeline know it by the same `value`, so that one can take over from another.
struct Carried {
  int value = 0;
  int slot = 0;
  int next_slot = -1;  // Of a state: where a frame leaves what the next one reads.

  template <class Visit>
  void fields(Visit& visit) {
    visit.plain(value).slot(slot).slot_or_none(next_slot);
  }
};

struct Program {
  std::vector<std::string> sources;
  bool needs_doubles = false;
  std::vector<Formula> formulas;
  std::vector<Slot> slots;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::vector<Carried> carried;

  std::vector<Check> input_checks;  // They need only the inputs' numbers, and come before any step.
  std::vector<Step> steps;
  int setup_steps = 0;  // How many, from the first on, run only before the first frame.

  std::vector<Check> checks;
  std::vector<Launch> launches;
  std::vector<Fill> fills;
  std::vector<Transfer> transfers;
  std::vector<ReadBack> read_backs;
  std::vector<Call> calls;

  // All but the sources, which are saved as the text that they are.
  template <class Visit>
  void fields(Visit& visit) {
    visit.plain(needs_doubles).list(formulas).list(slots).list(inputs).list(outputs).list(carried);
    visit.list(input_checks).list(steps).plain(setup_steps);
    visit.list(checks).list(launches).list(fills).list(transfers).list(read_backs).list(calls);
  }
};

}  // namespace runtime
}  // namespace tapibench
