"""Videos, folders and patterns as inputs."""
import cv2
import numpy
import pytest

from harness import BUILD, CANNY, DRIVE, LIBRARY, Run, linux_only, pipeline, resolved, tapibench

needs_videoio = pytest.mark.skipif(not (BUILD / f"libtapibench-videoio{LIBRARY}").exists(), reason="no videoio")


def frame(number):
    image = numpy.full((120, 160, 3), 40, numpy.uint8)
    return cv2.circle(image, (20 + 3 * number, 60), 15, (250, 200, 90), -1)


def input_of(spec, *arguments):
    return next(iter(resolved(spec, *arguments)[0]["spec"]["inputs"].values()))


@pytest.fixture
def clip(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 30, (160, 120))
    for number in range(40):
        writer.write(frame(number))
    writer.release()
    return tmp_path / "clip.avi"


@needs_videoio
@pytest.mark.parametrize("keys, frames, kind", [("video: clip.avi", 30, "8UC3"),
                                                ("file: clip.avi, frames: 5", 5, "8UC3"),
                                                ("video: clip.avi, frames: 99, type: 8UC1", 40, "8UC1")])
def test_a_video_is_bounded_by_frames(keys, frames, kind, clip, write):
    found = input_of(write(pipeline("op: bitwise_not", inputs=f"a: {{{keys}}}")))
    assert found["video"] == f"{DRIVE}{clip}"
    assert (found["frames"], found["size"], found["type"]) == (frames, "160x120", kind)


@needs_videoio
def test_a_video_runs_through_input(clip):
    assert set(Run(CANNY, "--input", clip).statuses().values()) == {"match"}


@needs_videoio
@linux_only("the zip has no FFmpeg")
def test_a_damaged_video_is_named_as_that(clip, write):
    clip.write_bytes(clip.read_bytes()[:clip.stat().st_size // 2])
    assert "of its 40 frames could be decoded" in tapibench("check", CANNY, "--input", clip).stderr
    assert "decodes no frame" in tapibench("check", CANNY, "--input", write("hello", "text.mp4"), code=2).stderr


@linux_only("it makes a link")
def test_a_video_that_cannot_be_reached_is_not_called_missing(tmp_path):
    (tmp_path / "loop.mp4").symlink_to("loop.mp4")
    assert "symbolic links" in tapibench("check", CANNY, "--input", tmp_path / "loop.mp4", code=2).stderr


@pytest.mark.parametrize("path, numbers", [("shots", [1, 2, 10]), ("shots/*", [1, 2, 10]), ("'shots/f?.png'", [1, 2]),
                                           ("shots/f%d.png", [1, 2, 10]), ("shots/f%02d.png", [10]),
                                           ("shots, frames: 2", [1, 2])])
@pytest.mark.parametrize("key", ["file", "video"])
def test_images_come_in_the_order_of_their_numbers(key, path, numbers, write, tmp_path):
    for litter in ("Thumbs.db", "._f1.png", "notes.txt"):
        write("x", f"shots/{litter}")
    for number in (10, 2, 1):
        cv2.imwrite(str(tmp_path / f"shots/f{number}.png"), frame(number))
    files = input_of(write(pipeline("op: bitwise_not", inputs=f"a: {{{key}: {path}}}")))["file"]
    assert (files if len(numbers) > 1 else [files]) == [f"{DRIVE}{tmp_path}/shots/f{n}.png" for n in numbers]


def test_a_sequence_that_is_empty_or_uneven_is_refused(tmp_path):
    assert "holds no image file" in tapibench("check", CANNY, "--input", tmp_path, code=2).stderr
    assert "no file matches" in tapibench("check", CANNY, "--input", tmp_path / "%03d.png", code=2).stderr
    cv2.imwrite(str(tmp_path / "000.png"), frame(0))
    cv2.imwrite(str(tmp_path / "001.png"), frame(0)[:60])
    assert "001.png: frame 2 is 160x60" in tapibench("check", CANNY, "--input", tmp_path / "%03d.png", code=2).stderr
