// Three bundled pipelines in Halide, at their default sizes and with OpenCV's arithmetic, compiled ahead of
// time for OpenCL. Each has one hand schedule, built with every tiling, as the functions NAME_0, NAME_1 and
// so on.
//
//   tapibench-halide-generate FOLDER    writes an object file for each, and one for their runtime
#include <Halide.h>

#include <opencv2/imgproc.hpp>

namespace {

using namespace Halide;
using namespace Halide::ConciseCasts;

/// A work-group's items, and the pixels that each of them makes.
struct Tiling {
  int items_x;
  int items_y;
  int pixels_x;
  int pixels_y;
};
constexpr Tiling kTilings[] = {{32, 8, 1, 1}, {32, 8, 4, 1}, {32, 4, 1, 4}, {32, 8, 1, 4},  {32, 8, 2, 2},
                               {32, 8, 2, 4}, {16, 8, 4, 4}, {32, 4, 2, 8}, {16, 16, 4, 4}, {32, 8, 4, 4}};

const Var x("x");
const Var y("y");

const Var group_x("group_x");
const Var group_y("group_y");

Func defined(const Expr& value) {
  Func f;
  f(x, y) = value;
  return f;
}

/// Constant sizes and strides let Halide fold its index arithmetic, as the fused lane does.
void fix_shape(OutputImageParam image, const std::vector<int>& extents) {
  int stride = 1;
  for (size_t i = 0; i < extents.size(); stride *= extents[i++])
    image.dim(static_cast<int>(i)).set_bounds(0, extents[i]).set_stride(stride);
}

ImageParam input(const char* name, Type type, const std::vector<int>& extents) {
  ImageParam image(type, static_cast<int>(extents.size()), name);
  fix_shape(image, extents);
  return image;
}

/// A kernel of its own. Unrolled neighbours share their loads and partial results.
void as_kernel(Func f, const Tiling& t, const std::vector<int>& extents) {
  Var item_x, item_y, pixel_x, pixel_y;
  f.compute_root()
      .tile(x, y, pixel_x, pixel_y, t.pixels_x, t.pixels_y)
      .gpu_tile(x, y, group_x, group_y, item_x, item_y, t.items_x, t.items_y)
      .unroll(pixel_x)
      .unroll(pixel_y);
  fix_shape(f.output_buffers()[0], extents);
  for (OutputImageParam buffer : f.output_buffers()) buffer.dim(1).set_stride(extents[0]);
}

/// Once for each of a kernel's tiles, in local memory, by the same work-items, `run` pixels of a row at a
/// time.
void in_tile(Func f, const Func& kernel, const Tiling& t, int run) {
  Var pixel, item_x, item_y;
  f.compute_at(kernel, group_x)
      .split(x, x, pixel, run, TailStrategy::RoundUp)
      .tile(x, y, item_x, item_y, t.items_x, t.items_y, TailStrategy::GuardWithIf)
      .reorder(pixel, x, y, item_x, item_y)
      .gpu_threads(item_x, item_y)
      .unroll(pixel)
      .unroll(x)
      .unroll(y);
}

/// Joins `count` values from `first` on, in runs of powers of two, which neighbouring pixels have in common.
Expr window(const std::function<Expr(int)>& at, int first, int count,
            const std::function<Expr(Expr, Expr)>& join) {
  if (count == 1) return at(first);
  int half = 1;
  while (2 * half < count) half *= 2;
  return join(window(at, first, half, join), window(at, first + half, count - half, join));
}

/// A square filter as rows and then columns. `schedule` puts its input and its rows in a kernel's tiles.
struct Separable {
  Separable(const Func& image, cv::Size size, int side, Type type,
            const std::function<Expr(Expr, Expr)>& join)
      : staged(defined(image(clamp(x, 0, size.width - 1), clamp(y, 0, size.height - 1)))),
        rows(defined(window([&](int i) { return cast(type, staged(x + i, y)); }, -side / 2, side, join))),
        join_(join),
        side_(side) {}
  Expr columns(Type type) const {
    return window([&](int i) { return cast(type, rows(x, y + i)); }, -side_ / 2, side_, join_);
  }
  void schedule(const Func& kernel, const Tiling& t) const {
    in_tile(staged, kernel, t, 1);
    in_tile(rows, kernel, t, t.pixels_x);
  }

  Func staged;
  Func rows;

 private:
  std::function<Expr(Expr, Expr)> join_;
  int side_;
};

Expr greater(Expr a, Expr b) { return max(std::move(a), std::move(b)); }
Expr lesser(Expr a, Expr b) { return min(std::move(a), std::move(b)); }
Expr added(Expr a, Expr b) { return std::move(a) + std::move(b); }

Func grey_of(const ImageParam& bgr) {
  return defined(u8(
      (i32(bgr(0, x, y)) * 3735 + i32(bgr(1, x, y)) * 19235 + i32(bgr(2, x, y)) * 9798 + (1 << 14)) >> 15));
}

Module camera_to_network(const std::string& name, const Tiling& t, const Target& target) {
  const ImageParam frame = input("frame", UInt(8), {1920, 1620});
  // A linear resize by a third falls on the middle pixel of each nine.
  const Expr column = 3 * x + 1;
  const Expr row = 3 * clamp(y - 140, 0, 359) + 1;
  const Expr luma = max(i32(frame(column, row)) - 16, 0) * 1220542 + (1 << 19);
  const Expr u = i32(frame(column / 2 * 2, 1080 + row / 2)) - 128;
  const Expr v = i32(frame(column / 2 * 2 + 1, 1080 + row / 2)) - 128;
  const auto plane = [&](const Expr& chroma, float centre, float scale) {
    const Expr level = select(y >= 140 && y < 500, clamp((luma + chroma) >> 20, 0, 255), 114);
    return (f32(level) * (1.F / 255) - centre) / scale;
  };
  Func planes;
  planes(x, y) = {plane(1673527 * v, 0.485F, 0.229F), plane(-852492 * v - 409993 * u, 0.456F, 0.224F),
                  plane(2116026 * u, 0.406F, 0.225F)};
  as_kernel(planes, t, {640, 640});
  return planes.compile_to_module({frame}, name, target);
}

Module motion(const std::string& name, const Tiling& t, const Target& target) {
  const cv::Size size(1280, 720);
  const ImageParam frame = input("frame", UInt(8), {3, size.width, size.height});
  const ImageParam background = input("background", Float(32), {size.width, size.height});
  // OpenCV's fixed-point weights are its response to one white pixel.
  cv::Mat_<uchar> weights = cv::Mat_<uchar>::zeros(1, 21);
  weights(10) = 255;
  cv::GaussianBlur(weights, weights, {21, 1}, 0, 0, cv::BORDER_CONSTANT);
  const auto blurred = [&](const std::function<Expr(int)>& at) {
    Expr sum = i32(at(0)) * int{weights(10)};
    for (int i = 1; i <= 10; ++i) sum += (i32(at(-i)) + i32(at(i))) * int{weights(10 + i)};
    return sum;
  };
  const auto mirrored = [](const Expr& i, int count) {
    return clamp(count - 1 - i32(abs(count - 1 - i32(abs(i)))), 0, count - 1);
  };
  const Func grey = defined(grey_of(frame)(mirrored(x, size.width), mirrored(y, size.height)));
  const Func rows = defined(u16(blurred([&](int i) { return grey(x + i, y); })));
  const Expr smooth = (blurred([&](int i) { return rows(x, y + i); }) + (1 << 15)) >> 16;
  const Expr average = background(x, y) * 0.9F + f32(smooth) * 0.1F;
  Func changes;
  changes(x, y) = {average, u8(absd(smooth, i32(round(average))) > 25)};
  as_kernel(changes, t, {size.width, size.height});
  in_tile(grey, changes, t, 1);
  in_tile(rows, changes, t, t.pixels_x);

  // A work-item counts a strip of the dilated mask, a work-group its strips, and the host the work-groups.
  constexpr int kStrips = 64;
  constexpr int kStripRows = 8;
  const Func mask = defined(changes(clamp(x, 0, size.width - 1), clamp(y, 0, size.height - 1))[1]);
  const Func wide = defined(window([&](int i) { return mask(x + i, y); }, -2, 5, greater));
  const Func grown = defined(window([&](int i) { return wide(x, y + i); }, -2, 5, greater));
  Func strips =
      defined(window([&](int i) { return i32(grown(x, kStripRows * y + i)); }, 0, kStripRows, added));
  Func counts = defined(window([&](int i) { return strips(kStrips * x + i, y); }, 0, kStrips, added));
  counts.compute_root().gpu_blocks(x, y);
  strips.compute_at(counts, x).gpu_threads(x);
  fix_shape(counts.output_buffer(), {size.width / kStrips, size.height / kStripRows});
  return Pipeline({changes, counts}).compile_to_module({frame, background}, name, target);
}

/// The images between its kernels are outputs too, since Halide would allocate them anew in every call.
Module document(const std::string& name, const Tiling& t, const Target& target) {
  const cv::Size size(2480, 3508);
  const ImageParam photo = input("photo", UInt(8), {3, size.width, size.height});
  const Func grey = grey_of(photo);

  cv::Matx23d m;
  cv::invertAffineTransform(cv::Matx23d(0.9994, 0.0349, 0, -0.0349, 0.9994, 0), m);
  const auto place = [&](int axis) {
    const auto part = [&](int i, const Var& along) {
      return i32(round(f32(along) * static_cast<float>(1024 * m(axis, i))));
    };
    return (part(0, x) + part(1, y) + 16) >> 5;
  };
  const auto corner = [&](int dx, int dy) {
    return i32(grey(clamp((place(0) >> 5) + dx, 0, size.width - 1),
                    clamp((place(1) >> 5) + dy, 0, size.height - 1))) *
           (dx == 1 ? place(0) & 31 : 32 - (place(0) & 31)) *
           (dy == 1 ? place(1) & 31 : 32 - (place(1) & 31));
  };
  const Func straight = defined(u8((corner(0, 0) + corner(1, 0) + corner(0, 1) + corner(1, 1) + 512) >> 10));

  const Separable growing(straight, size, 15, UInt(8), greater);
  const Func grown = defined(growing.columns(UInt(8)));
  const Separable shrinking(grown, size, 15, UInt(8), lesser);
  const Expr paper = shrinking.columns(UInt(8));
  const Func flat = defined(u8(select(paper == 0, 0.F, min(round(f32(straight(x, y)) * 255 / paper), 255))));
  const Separable box(flat, size, 31, UInt(16), added);
  const Func ink = defined(select(i32(flat(x, y)) + 10 > (box.columns(Int(32)) + 480) / 961, u8(255), u8(0)));
  // The median of an image with two levels is a vote.
  const auto vote = [&](int i) {
    return i32(ink(clamp(x + i % 3 - 1, 0, size.width - 1), clamp(y + i / 3 - 1, 0, size.height - 1)));
  };
  const Func clean = defined(select(window(vote, 0, 9, added) > 4 * 255, u8(255), u8(0)));

  const std::vector<Func> kernels = {grey, straight, grown, flat, ink, clean};
  for (const Func& kernel : kernels) as_kernel(kernel, t, {size.width, size.height});
  growing.schedule(grown, t);
  shrinking.schedule(flat, t);
  box.schedule(ink, t);
  return Pipeline(kernels).compile_to_module({photo}, name, target);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const Target host = get_host_target();
  const Target target(host.os, host.arch, host.bits,
                      {Target::OpenCL, Target::NoAsserts, Target::NoBoundsQuery});
  const std::string folder = std::string(argv[1]) + "/";
  compile_standalone_runtime(folder + "runtime.o", target);
  for (const auto& [pipeline, define] :
       {std::pair{"camera_to_network", &camera_to_network}, {"motion", &motion}, {"document", &document}}) {
    for (const Tiling& tiling : kTilings) {
      const std::string name = pipeline + ("_" + std::to_string(&tiling - kTilings));
      define(name, tiling, target.with_feature(Target::NoRuntime))
          .compile({{OutputFileType::object, folder + name + ".o"}});
    }
  }
}
