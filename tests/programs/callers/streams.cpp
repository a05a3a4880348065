// Uses exported classes' `allocate` and `submit`, as a program with several frames in flight does.
#include <deque>

#include "../expect.hpp"
#include "found.hpp"
#include "marked.hpp"
#include "masked.hpp"
#include "soft.hpp"

namespace {

const cv::Size kSize(160, 120);
const cv::Rect kPatch(8, 8, 32, 16);
const cv::Rect kPatchOutside(900, 8, 32, 16);

cv::Mat grey(int seed) { return noise(kSize.width, kSize.height, CV_8U, seed); }

cv::Mat softened(const cv::Mat& image) {
  cv::Mat soft;
  cv::GaussianBlur(image, soft, {5, 5}, 0);
  return soft;
}

bool throws(Marked::Job& job) {
  try {
    job.wait();
  } catch (const cv::Exception&) {
    return true;
  }
  return false;
}

struct Marks {
  cv::Mat frame;
  cv::Mat total;
  std::vector<double> peak;

  bool operator==(const Marks& other) const {
    return gap(frame, other.frame) == 0 && gap(total, other.total) == 0 && peak == other.peak;
  }
};

void keep_the_state_in_order_around_a_failure(bool is_pinned) {
  const int frames = 14;
  const int failing = 5;
  Marked marked;
  std::deque<Marks> wanted(frames);
  std::deque<Marks> got(frames);
  std::vector<Marked::Job> jobs;
  for (int i = 0; i < frames; ++i) {
    const cv::Size size = i < 9 ? kSize : cv::Size(77, 41);
    const cv::Rect patch = i == failing ? kPatchOutside : kPatch + cv::Point(i, 0);
    cv::Mat frame = is_pinned ? Marked::allocate(size, CV_8UC3) : cv::Mat();
    noise(size.width, size.height, CV_8UC3, i).copyTo(frame);
    if (i != failing) marked.reference(frame, patch, wanted[i].frame, wanted[i].total, wanted[i].peak);
    if (is_pinned) got[i].total = Marked::allocate(size, CV_32F);
    // Only the job holds the frame from here on. One call in the middle waits for those before it.
    if (i == 7) marked(frame, patch, got[i].frame, got[i].total, got[i].peak);
    jobs.push_back(i == 7 ? Marked::Job()
                          : marked.submit(frame, patch, got[i].frame, got[i].total, got[i].peak));
  }
  for (int i = frames - 1; i >= 0; --i) {
    EXPECT(throws(jobs[i]) == (i == failing));
    EXPECT(i == failing || got[i] == wanted[i]);
  }
}

void draw_on_the_frame_itself() {
  Marked marked;
  Marks wanted;
  Marks got{noise(kSize.width, kSize.height, CV_8UC3, 1), {}, {}};
  marked.reference(got.frame, kPatch, wanted.frame, wanted.total, wanted.peak);
  marked.submit(got.frame, kPatch, got.frame, got.total, got.peak).wait();
  EXPECT(got == wanted);
}

void drop_jobs_and_objects_with_work_in_flight() {
  std::vector<cv::Mat> outputs;
  std::vector<Soft::Job> jobs;
  cv::Mat outliving;
  {
    Soft first;
    for (int i = 0; i < 6; ++i) {
      cv::Mat output;  // This header is gone before its job is done.
      jobs.push_back(first.submit(grey(i), output));
      outputs.push_back(output);
    }
    Soft moved = std::move(first);
    outliving = moved.allocate(kSize, CV_8U);
    moved.submit(grey(9), outliving);
    EXPECT(gap(outliving, softened(grey(9))) == 0);
    jobs.push_back(moved.submit(grey(8), outliving));
  }
  jobs.clear();
  for (int i = 0; i < 6; ++i) EXPECT(gap(outputs[i], softened(grey(i))) == 0);
  EXPECT(gap(outliving.getUMat(cv::ACCESS_READ), softened(grey(8))) == 0);
}

void pass_one_frames_output_to_the_next() {
  Masked masked;
  cv::Mat canvas = grey(3);
  cv::Mat expected = grey(3);
  std::vector<Masked::Job> jobs;
  for (int i = 0; i < 8; ++i) {
    const cv::Mat mask = grey(i + 10) > 200;
    grey(i).copyTo(expected, mask);
    jobs.push_back(masked.submit(grey(i), mask, canvas));
  }
  jobs.clear();
  EXPECT(gap(canvas, expected) == 0);
}

void read_the_margin_that_an_earlier_frame_writes() {
  Soft soft;
  for (int i = 0; i < 20; ++i) {
    const cv::Mat canvas = noise(kSize.width, kSize.height * 2, CV_8U, i);
    cv::Mat submitted;
    cv::Mat called;
    const Soft::Job top = soft.submit(grey(i), canvas.rowRange(0, kSize.height));
    soft.submit(canvas.rowRange(kSize.height, canvas.rows), submitted).wait();
    soft(canvas.rowRange(kSize.height, canvas.rows), called);
    EXPECT(gap(submitted, called) == 0);
  }
}

void keep_the_order_of_outputs_that_get_new_pixels() {
  const cv::Mat large = noise(kSize.width, kSize.height, CV_8UC3, 1);
  const cv::Mat small = noise(77, 41, CV_8UC3, 2);
  Marked marked;
  Marks wanted;
  Marks got;
  Marked::Job older = marked.submit(small, kPatch, got.frame, got.total, got.peak);
  marked(large, kPatch, got.frame, got.total, got.peak);
  older.wait();
  marked.reference(large, kPatch, wanted.frame, wanted.total, wanted.peak);
  EXPECT(got == wanted);

  Marks next;
  older = marked.submit(small, kPatch, got.frame, got.total, got.peak);
  marked.submit(got.frame, kPatch + cv::Point(9, 9), next.frame, next.total, next.peak).wait();
  marked.reference(small, kPatch, wanted.frame, wanted.total, wanted.peak);
  marked.reference(wanted.frame, kPatch + cv::Point(9, 9), wanted.frame, wanted.total, wanted.peak);
  EXPECT(next == wanted);
}

void take_a_picture_out_of_a_flat_buffer() {
  const int extra_bytes = 16;
  Soft soft;
  for (const int start : {0, extra_bytes}) {
    const cv::Mat flat = Soft::allocate({kSize.area() + extra_bytes, 1}, CV_8U);
    noise(flat.cols, 1, CV_8U, start).copyTo(flat);
    const cv::Mat picture = flat.colRange(start, start + kSize.area()).reshape(1, kSize.height);
    cv::Mat called;
    cv::Mat by_reference;
    soft(picture, called);
    soft.reference(picture, by_reference);
    EXPECT(gap(by_reference, softened(picture)) == 0 && gap(called, by_reference) <= 1);
  }
}

void find_nothing_after_something() {
  const cv::Mat black = cv::Mat::zeros(kSize, CV_8U);
  cv::Mat disc = black.clone();
  cv::circle(disc, {80, 60}, 30, 255, cv::FILLED);
  Found found;
  for (const cv::Mat& frame : {black, disc, black}) {
    std::vector<cv::Vec3f> circles[3];
    std::vector<cv::Point> places[3];
    found(frame, circles[0], places[0]);
    found.submit(frame, circles[1], places[1]).wait();
    found.reference(frame, circles[2], places[2]);
    for (int i = 0; i < 3; ++i)
      EXPECT(circles[i].empty() == (frame.data == black.data) && places[i].empty() == circles[i].empty());
  }
}

void use_any_kind_of_image() {
  Soft soft;
  cv::Mat canvas = Soft::allocate(kSize * 2, CV_8U);
  noise(canvas.cols, canvas.rows, CV_8U, 3).copyTo(canvas);
  const cv::Rect inner({16, 5}, kSize);
  const cv::Rect other({kSize.width, kSize.height}, kSize);
  cv::Mat expected = canvas.clone();
  cv::Mat by_call;
  soft(canvas(inner), by_call);
  by_call.copyTo(expected(other));
  soft.submit(canvas(inner), canvas(other)).wait();
  EXPECT(gap(canvas, expected) == 0);

  cv::Mat in_place = Soft::allocate(kSize, CV_8U);
  grey(1).copyTo(in_place);
  soft(in_place, in_place);
  soft.submit(in_place, in_place).wait();
  EXPECT(gap(in_place, softened(softened(grey(1)))) == 0);

  cv::UMat resident;
  soft.submit(on_device(grey(2)), resident).wait();
  EXPECT(gap(resident, softened(grey(2))) == 0);

  cv::Mat under_mask = Masked::allocate(kSize, CV_8U);
  grey(3).copyTo(under_mask);
  expected = grey(3);
  grey(1).copyTo(expected, grey(2) > 128);
  Masked().submit(grey(1), grey(2) > 128, under_mask).wait();
  EXPECT(gap(under_mask, expected) == 0);
}

void cross_by_every_way() {
  using Transfers = Soft_detail::Transfers;
  const cv::Mat parent = noise(1300, 700, CV_8UC3, 1);
  for (const cv::Mat& image : {parent, parent(cv::Rect(3, 1, 1111, 601)), parent.row(5)}) {
    for (const bool is_staged : {false, true}) {
      Transfers transfers;
      // Its rows have gaps, and do not start the buffer.
      const cv::UMat uploaded = cv::UMat(parent.size() * 2, image.type())(cv::Rect({7, 2}, image.size()));
      transfers.upload(image, uploaded, is_staged);
      const cv::Mat downloaded(image.size(), image.type(), cv::Scalar());
      transfers.download(on_device(~image), downloaded, is_staged);
      EXPECT(gap(uploaded, image) == 0 && gap(downloaded, ~image) == 0);
    }
  }
}

}  // namespace

int main() {
  keep_the_state_in_order_around_a_failure(false);
  keep_the_state_in_order_around_a_failure(true);
  draw_on_the_frame_itself();
  drop_jobs_and_objects_with_work_in_flight();
  pass_one_frames_output_to_the_next();
  read_the_margin_that_an_earlier_frame_writes();
  keep_the_order_of_outputs_that_get_new_pixels();
  take_a_picture_out_of_a_flat_buffer();
  find_nothing_after_something();
  use_any_kind_of_image();
  cross_by_every_way();
  // Their destructors run while the program ends.
  static cv::Mat lasting_frame = Soft::allocate(kSize, CV_8U);
  static Soft lasting;
  static const Soft::Job unfinished = lasting.submit(grey(0), lasting_frame);
  std::cout << "done\n";
}
