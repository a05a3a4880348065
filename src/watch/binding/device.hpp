#pragma once

#include "watch/binding/context.hpp"

namespace tapibench::binding {

/// The executor's Device without OpenCV. It has a queue of its own, and serves one thread at a
/// time.
class Device {
 public:
  using Layout = runtime::Layout;

  /// Pixels in some storage, which the handle keeps alive.
  template <class Storage>
  struct Pixels {
    std::shared_ptr<Storage> storage;
    size_t offset = 0;
    size_t step = 0;
    Layout shape;
    bool is_part = false;
  };
  using Image = Pixels<Buffer>;
  /// A caller's memory has a storage that owns nothing.
  using HostImage = Pixels<char>;

  class Kernel {
   public:
    Kernel(std::string name, std::string source, int group_size)
        : name_(std::move(name)), source_(std::move(source)), group_size_(group_size) {}

    void build(runtime::Binaries binaries);
    void launch(size_t groups, const std::vector<runtime::ImageArgument<Image>>& images,
                const std::vector<runtime::NumberArgument>& numbers);

   private:
    std::string name_;
    std::string source_;
    int group_size_;
    std::unique_ptr<binding::Kernel> kernel_;
    std::vector<KernelImage> images_;  ///< A member, so that a launch allocates nothing.
  };

  /// While one lives, its thread's kernels are built and launched on this device; on CUDA, in a `stream` of
  /// the program's if one is given. Unless it is told to `leave_running`, it ends with the queue idle.
  class InUse {
   public:
    explicit InUse(Device& device, std::optional<void*> stream = {});
    InUse(const InUse&) = delete;
    InUse& operator=(const InUse&) = delete;
    ~InUse();

    void finish();
    void leave_running();

   private:
    Device& device_;
    Device* earlier_;
    bool has_ended_ = false;
  };

  /// It allocates nothing that would take all of the context's images over `most_bytes`.
  Device(Context& context, size_t most_bytes)
      : context_(context), most_bytes_(most_bytes), queue_(context.make_queue()) {}

  Context& context() const { return context_; }

  Image allocate(const Layout& layout);
  static HostImage allocate_on_host(const Layout& layout);
  void retire(const Image& image);
  static bool can_address(const Image& image, size_t alignment, bool must_be_whole);
  static HostImage without_parent(const HostImage& image) { return image; }
  void upload(const HostImage& from, Image& to);
  void download(const Image& from, HostImage& to) const;
  void upload_bytes(const void* bytes, Image& image) const;
  const void* download_bytes(const Image& image);
  [[noreturn]] static void refuse(const std::string& message) { throw std::invalid_argument(message); }

  template <class Storage>
  static Layout shape_of(const Pixels<Storage>& image) {
    return image.shape;
  }
  template <class Storage>
  static Pixels<Storage> part_of(Pixels<Storage> image, int x, int y, int cols, int rows) {
    if (x < 0 || y < 0 || x + cols > image.shape.cols || y + rows > image.shape.rows)
      refuse("a rect must lie inside its image");
    image.offset += y * image.step + static_cast<size_t>(x) * image.shape.pixel.bytes();
    image.is_part = image.is_part || cols != image.shape.cols || rows != image.shape.rows;
    image.shape.cols = cols;
    image.shape.rows = rows;
    return image;
  }
  template <class Storage>
  static bool is_same(const Pixels<Storage>& a, const Pixels<Storage>& b) {
    return a.storage == b.storage && a.offset == b.offset && a.shape.has_shape_of(b.shape);
  }
  void copy(const Image& from, Image& to);
  static void copy(const HostImage& from, HostImage& to);
  void zero(Image& image) const;
  static void zero(HostImage& image);

 private:
  void move(const Image& image, char* on_host, size_t step, bool is_upload) const;

  Context& context_;
  size_t most_bytes_;
  std::unique_ptr<Queue> queue_;
  std::vector<std::shared_ptr<Buffer>> retired_;  ///< The latest, for use again where sizes vary.
  HostImage downloaded_;
};

}  // namespace tapibench::binding
