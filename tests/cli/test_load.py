"""Pipeline files in Python."""
import cv2
import numpy as np
import pytest

from harness import pipeline
from package import tapibench

SIZED = "frame: {generate: scene, size: $size, type: 8UC1}, average: {fill: 0, size: $size, type: 32FC1, state: true}"
TOP = "params: {size: 50x36}\narguments: {level: {type: int, values: [90]}}\noutputs: [mask, count]"
STAGES = ["op: accumulate, in: frame, out: average", "op: compare, in: [average, level], cmpop: GT, out: mask",
          "op: countNonZero, out: count"]


def picture(seed, shape=(36, 50)):
    return np.random.RandomState(seed).randint(0, 100, shape).astype(np.uint8)


def expected(frames, level):
    mask = (np.sum(frames, 0) > level).astype(np.uint8) * 255
    return mask, float(np.count_nonzero(mask))


def assert_same(actual, wanted):
    assert actual[0].dtype == np.uint8 and np.array_equal(actual[0], wanted[0]) and actual[1] == wanted[1]


def test_states_and_arguments_in_calls_and_in_flight(write):
    totals = tapibench.load(write(pipeline(*STAGES, inputs=SIZED, top=TOP)), device="opencl-cpu")
    assert (totals.parameters, totals.outputs) == (["frame", "level"], ["mask", "count"])
    frames = [picture(seed) for seed in range(12)]
    assert_same(totals(frames[0], 50), expected(frames[:1], 50))
    pinned = tapibench.empty((36, 50), np.uint8, device="opencl-cpu")
    pinned[...] = frames[1]
    jobs = [totals.submit(frame, level=50 * i) for i, frame in enumerate([pinned, *frames[2:11]], 2)]
    assert_same(totals(np.asfortranarray(frames[11]), 600), expected(frames, 600))
    for i, job in enumerate(jobs, 2):
        assert_same(job.wait(), expected(frames[:i], 50 * i))

    for arguments, error, words in [((picture(0, (9, 9)), 1), ValueError, "frame must be 50x36 8UC1, got 9x9 8UC1"),
                                    ((picture(0), 1.5), ValueError, "level must be of the type int"),
                                    ((picture(0), None), TypeError, "level must be of the type int, got None"),
                                    ((picture(0),), TypeError, "takes frame, level")]:
        with pytest.raises(error, match=words):
            totals(*arguments)
    assert_same(totals(0 * frames[0], 600), expected(frames, 600))


def test_a_new_size_starts_the_state_anew(write):
    totals = tapibench.load(write(pipeline(*STAGES, inputs=SIZED, top=TOP)), device="opencl-cpu", any_size=True,
                            params={"size": (20, 10)})
    for shape in [(10, 20), (33, 7), (10, 20)]:
        frames = [picture(seed, shape) for seed in range(2)]
        totals(frames[0], 0)
        assert_same(totals.submit(frames[1], 99).wait(), expected(frames, 99))


def test_stages_that_are_left_to_opencv_and_lists(write):
    stages = ["op: absdiff, in: [frame, room]", "op: threshold, thresh: 60, maxval: 255, type: BINARY, out: mask",
              "op: findContours, mode: EXTERNAL, method: APPROX_SIMPLE, out: contours",
              "op: distanceTransform, in: mask, distanceType: L1, maskSize: 3", "op: convertScaleAbs, out: distances"]
    inputs = "frame: &f {generate: scene, size: 50x36, type: 8UC1}, room: {<<: *f, seed: 2, resident: true}"
    find = tapibench.load(write(pipeline(*stages, inputs=inputs, top="outputs: [contours, distances]")),
                          device="opencl-cpu", starts={"room": picture(9)})
    for seed, (contours, distances) in enumerate([find(picture(0)), find.submit(picture(1)).wait()]):
        mask = (cv2.absdiff(picture(seed), picture(9)) > 60).astype(np.uint8)
        wanted = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        assert len(wanted) > 9 and [one.tolist() for one in contours] == [one.tolist() for one in wanted]
        assert np.array_equal(distances, cv2.distanceTransform(mask, cv2.DIST_L1, 3))
    assert find(picture(9))[0] == ()


def test_a_bad_file_and_a_missing_device_are_named(write):
    with pytest.raises(ValueError, match=r"pipeline.yaml:4:\d+: .*blurr"):
        tapibench.load(write(pipeline("op: blurr")))
    with pytest.raises(RuntimeError, match="no usable device matches 'nothing'"):
        tapibench.load("canny", device="nothing")
