// Rules that join images, or move their channels.
#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

namespace {

template <int kAxis>
void infer_joined(Inferrer& s) {
  const Expr across = s.size().along(1 - kAxis);
  Expr length = 0;
  for (size_t i = 0; i < s.declared.operands.size(); ++i) {
    s.require(equal(s.size(i).along(1 - kAxis), across) & truth(s.type(i) == s.type()),
              kAxis == kX ? "images of one height and type" : "images of one width and type");
    length = length + s.size(i).along(kAxis);
  }
  s.give(kAxis == kX ? Extent(length, across) : Extent(across, length), s.depth(), s.channels());
}

template <int kAxis>
void join_images(CallBuilder& s) {
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    Expr value = s.at(s.image(), x, y, c);
    Expr start = 0;
    for (size_t i = 1; s.is_image(i); ++i) {
      start = start + s.image(i - 1).size().along(kAxis);
      const Expr own = kAxis == kX ? s.at(s.image(i), x - start, y, c) : s.at(s.image(i), x, y - start, c);
      value = select((kAxis == kX ? x : y) < start, value, own);
    }
    return value;
  });
}

/// Images of one height are often the channels of one picture. As planes they share the work that made it.
void stack_images(CallBuilder& s) {
  for (size_t i = 1; s.is_image(i); ++i) {
    if (!is_same(s.image(i).height(), s.image().height())) return join_images<kY>(s);
  }
  s.give_stack(s.image().height(), [&](const Expr& x, const Expr& y) { return s.all_channels_at(x, y); });
}

void infer_repeated(Inferrer& s) {
  s.give({s.size().width * s.call.integer("nx"), s.size().height * s.call.integer("ny")}, s.depth(),
         s.channels());
}

void repeat_image(CallBuilder& s) {
  const Image src = s.image();
  s.give([&](const Expr& x, const Expr& y) { return s.at(src, x % src.width(), y % src.height()); });
}

void infer_inserted(Inferrer& s) {
  const Shape target = s.changed_shape();
  s.require(equal(target.size, s.size()) & truth(CV_MAT_DEPTH(target.type) == s.depth() && s.channels() == 1),
            "one channel of the size and depth of the image that it goes into");
  s.require(s.call.integer("coi") < CV_MAT_CN(target.type), "a coi below the image's count of channels");
  s.give(target.size, s.depth(), CV_MAT_CN(target.type));
}

void insert_channel(CallBuilder& s) {
  s.give([&](const Expr& x, const Expr& y) {
    Pixel pixel = s.at(*s.destination(), x, y);
    pixel[s.call.integer("coi")] = s.at(s.image(), x, y, 0);
    return pixel;
  });
}

/// Each is a channel to read, or -1 for zeros, and one to write. Channels are counted through all the images.
std::vector<std::pair<int, int>> channel_moves(const Parameters& call) {
  const std::vector<double> numbers = call.list("fromTo");
  cover(!numbers.empty() && numbers.size() % 2 == 0, "a fromTo that is not pairs");
  std::vector<std::pair<int, int>> moves;
  for (size_t i = 0; i < numbers.size(); i += 2) moves.emplace_back(numbers[i], numbers[i + 1]);
  return moves;
}

void infer_mixed(Inferrer& s) {
  int last_read = -1;
  int last_written = 0;
  for (const auto& [from, to] : channel_moves(s.call)) {
    s.require(to >= 0, "channels to write that are not negative");
    last_read = std::max(last_read, from);
    last_written = std::max(last_written, to);
  }
  const auto channels_of = [&](const Shape& shape) {
    cover(CV_MAT_DEPTH(shape.type) == s.depth(), "images of several depths");
    s.require(equal(shape.size, s.size()), "images of one size");
    return CV_MAT_CN(shape.type);
  };
  int readable = 0;
  for (size_t i = 0; s.is_image(i); ++i) readable += channels_of(s.shape(i));
  s.require(last_read < readable, "channels that its inputs have");
  const bool makes_result = s.declared.results.size() == 1 && s.declared.results[0].earlier.value < 0;
  if (makes_result) return s.give(s.size(), s.depth(), last_written + 1);
  int writable = 0;
  for (size_t i = 0; i < s.declared.results.size(); ++i) {
    const Shape target = s.changed_shape(i);
    writable += channels_of(target);
    s.give(target.size, s.depth(), CV_MAT_CN(target.type));
  }
  s.require(last_written < writable, "channels that its outputs have");
}

/// The first channel of the result that overwrites this image, counted through all the results.
std::optional<int> place_among_results(const CallBuilder& s, const Image& image) {
  int first = 0;
  for (size_t i = 0; i < s.shapes.size(); ++i) {
    if (s.destination(i) && is_same(*s.destination(i), image)) return first;
    first += CV_MAT_CN(s.shapes[i].type);
  }
  return std::nullopt;
}

/// The channels of all the results. OpenCV makes the moves in their order, so in place one sees those before
/// it.
Pixel mixed_channels(const CallBuilder& s, const Expr& x, const Expr& y) {
  const Expr zero = saturate(0, s.result_depth());
  Pixel written;
  for (size_t i = 0; i < s.shapes.size(); ++i) {
    for (int c = 0; c < CV_MAT_CN(s.shapes[i].type); ++c)
      written.push_back(s.destination(i) ? s.at(*s.destination(i), x, y, c) : zero);
  }
  const auto read = [&](int channel) {
    size_t operand = 0;
    while (channel >= s.channels(s.image(operand))) channel -= s.channels(s.image(operand++));
    const std::optional<int> place = place_among_results(s, s.image(operand));
    return place ? written[*place + channel] : s.at(s.image(operand), x, y, channel);
  };
  for (const auto& [from, to] : channel_moves(s.call)) written[to] = from < 0 ? zero : read(from);
  return written;
}

void mix_channels(CallBuilder& s) {
  int first = 0;
  for (const Shape& shape : s.shapes) {
    s.give([&](const Expr& x, const Expr& y) {
      const Pixel all = mixed_channels(s, x, y);
      return Pixel(all.begin() + first, all.begin() + first + CV_MAT_CN(shape.type));
    });
    first += CV_MAT_CN(shape.type);
  }
}

Box pasted_box(const Parameters& call, const Extent& size) {
  return {call.whole_number("corner", 0), call.whole_number("corner", 1), size};
}

void infer_pasted(Inferrer& s) {
  const Shape target = s.changed_shape();
  const Box box = pasted_box(s.call, s.size());
  s.require(target.type == s.type(), "two images of one type");
  for (const int axis : {kX, kY})
    s.require(inside(box.start(axis), target.size.along(axis) - box.size.along(axis) + 1),
              "room for src at that corner");
  s.give(target.size, s.depth(), s.channels());
}

void paste_image(CallBuilder& s) {
  const Image target = *s.destination();
  const Box box = pasted_box(s.call, s.image().size());
  const Image pasted = s.paste(target.crop({as_margin(box.x), as_margin(box.y), box.size}), s.image());
  s.give(Image{pasted.func, target.box});
}

}  // namespace

Rules layout_rules() {
  return {{"hconcat", rule_for_words(infer_joined<kX>, join_images<kX>)},
          {"vconcat", rule_for_words(infer_joined<kY>, stack_images)},
          {"repeat", {infer_repeated, repeat_image}},
          {"insertChannel", {infer_inserted, insert_channel}},
          {"mixChannels", {infer_mixed, mix_channels}},
          {"paste", {infer_pasted, paste_image}}};
}

}  // namespace tapibench::compiler
