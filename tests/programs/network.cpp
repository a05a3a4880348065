// Uses an exported class with a primed model, a paste at a moving place, and a blob of four dimensions.
#include "network.hpp"

#include "expect.hpp"

int main() {
  const cv::Mat empty_room = noise(64, 48, CV_8UC3, 9);
  Network network(empty_room);
  const cv::Ptr<cv::BackgroundSubtractor> model = cv::createBackgroundSubtractorMOG2();
  cv::Mat expected_moving, moving, blob, moving_by_reference, blob_by_reference;
  cv::UMat moving_on_device, blob_on_device;
  model->apply(empty_room, expected_moving);
  for (int i = 0; i < 4; ++i) {
    cv::Mat frame = empty_room.clone();
    noise(20, 20, CV_8UC3, i).copyTo(frame({8 * i, 5, 20, 20}));
    model->apply(frame, expected_moving);
    cv::Mat canvas;
    cv::copyMakeBorder(frame, canvas, 0, 16, 0, 16, cv::BORDER_CONSTANT);
    frame.copyTo(canvas({3 * i, i, 64, 48}));
    const cv::Mat expected = cv::dnn::blobFromImage(canvas, 1.0 / 255, {32, 24}, {}, true);

    network.reference(frame, {3 * i, i}, moving_by_reference, blob_by_reference);
    EXPECT(gap(moving_by_reference, expected_moving) == 0);
    EXPECT(blob_by_reference.size == expected.size && gap(blob_by_reference, expected) == 0);
    if (i < 2) {
      network(frame, {3 * i, i}, moving, blob);
    } else {
      network(on_device(frame), {3 * i, i}, moving_on_device, blob_on_device);
      moving_on_device.copyTo(moving);
      blob_on_device.copyTo(blob);
    }
    EXPECT(blob.size == expected.size && gap(blob, expected) == 0);
    // Without the empty room, all of the first frame would be new.
    EXPECT(cv::countNonZero(moving) > 0 && cv::countNonZero(moving) <= 20 * 20);
  }
  std::cout << "done\n";
}
