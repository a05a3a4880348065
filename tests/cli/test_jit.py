"""Functions under `tapibench.jit`, against themselves. pytest rewrites a function that asserts, so those do not."""
import functools
import hashlib
import pickle
import subprocess
import sys
import threading
import time
import traceback
import types
import weakref

import cv2
import numpy as np
import pytest
from cv2 import resize

from harness import environment
from package import SETTINGS, tapibench
from random_functions import difference, faults_of

jit = functools.partial(tapibench.jit, device="opencl-cpu", always=True)


def picture(seed=0, shape=(36, 50, 3)):
    return np.random.RandomState(seed).randint(0, 256, shape).astype(np.uint8)


def lines_of(jitted):
    """How each line ran, by its distance from the `def`."""
    notes = (line.strip().split(":", 2) for line in jitted.explain().splitlines() if line.startswith("  "))
    return {int(line) - jitted.__wrapped__.__code__.co_firstlineno: note.strip() for _, line, note in notes}


def held_to_itself(function, *arguments, **options):
    jitted = jit(function, **options)
    for _ in range(2):
        own, given = (pickle.loads(pickle.dumps(arguments)) for _ in range(2))
        assert difference([function(*own), own], [jitted(*given), given]) is None
    assert "another result" not in jitted.explain()
    return jitted


def letterbox(image, side=64):
    ratio = min(side / image.shape[0], side / image.shape[1])
    height, width = (int(round(length * ratio)) for length in image.shape[:2])
    top, left = (side - height) // 2, (side - width) // 2
    image = resize(image, (width, height))
    image = cv2.copyMakeBorder(image, top, side - height - top, left, side - width - left, cv2.BORDER_CONSTANT,
                               value=(114, 114, 114))
    return (np.ascontiguousarray(image[..., ::-1].transpose(2, 0, 1)) / 255.0).astype(np.float32)[None]


@pytest.mark.parametrize("seed", range(4))
def test_a_random_function_keeps_its_results(seed, tmp_path):
    faults, jitted = faults_of(seed, tmp_path)
    assert not faults, "\n".join(faults)
    assert jitted.stats.compiled_calls == jitted.stats.calls


def test_sizes_that_vary_compile_only_a_few_times():
    jitted = jit(letterbox)
    for seed, shape in enumerate([(36, 50), (90, 41), (77, 200), (64, 64), (128, 128), (33, 9), (101, 102), (50, 51)]):
        assert difference(letterbox(picture(seed, (*shape, 3))), jitted(picture(seed, (*shape, 3)))) is None
    assert (jitted.stats.calls, jitted.stats.compiled_calls) == (8, 8) and jitted.stats.compilations <= 4
    assert set(lines_of(jitted).values()) == {"kernels"}


def test_numbers_that_vary_become_arguments():
    def brighten(image, gain, level):
        returned, mask = cv2.threshold(image[..., 0], level, 255, cv2.THRESH_BINARY)
        return returned, mask, (image * gain) ** 0.5

    jitted = jit(brighten)
    for step in range(6):
        arguments = picture(step), 1.1 * step, 20.5 * step
        assert difference(brighten(*arguments), jitted(*arguments)) is None
    assert (jitted.stats.compiled_calls, jitted.stats.compilations) == (6, 2)


def test_what_is_not_covered_gets_real_arrays_and_compiling_goes_on():
    def mixed(image):
        inverted = ~image
        digest = hashlib.sha256(inverted).hexdigest()
        ordered = np.sort(inverted + 1, 0)
        return digest, type(inverted) is np.ndarray, ~ordered

    assert lines_of(held_to_itself(mixed, picture())) == {
        1: "kernels",
        2: "as written, since openssl_sha256 may use any array",
        3: "as written, since sort needs real arrays",
        4: "kernels"
    }


class Reader:
    """Reads an array in every way that Python has to run foreign code."""

    def __init__(self):
        self.seen = []

    def read(self, array):
        self.seen.append(bytes(array))
        return self

    __add__ = __getitem__ = __contains__ = read
    latest = property(None, read)

    def __setitem__(self, index, array):
        self.read(array)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.read(self.look())

    def __eq__(self, other):
        return self.seen == other.seen


STORED = None


def leaks(image, reader):
    global STORED
    reader + ~image
    reader[~image]
    reader[0] = ~image
    reader.latest = ~image
    found = ~image in reader
    STORED = ~image
    reader.read(globals()["STORED"])
    late = image
    reader.look = lambda: late
    with reader:
        late = ~image
    del reader.look
    late = ~image
    generated = list(bytes(late) for _ in range(1))
    late = ~image
    mapped = sorted([1], key=lambda _: reader.read(late) and 0)
    late = ~image
    (blue, _, _), _ = late[3, 4], 0
    rows = [int(pixel[0]) for row in ~image for pixel in row]
    return found, generated, mapped, blue, rows, f"{~image}", bytes(locals()["late"].data), 0 < (~image)[1, 1, 1] < 99


def test_nothing_ever_sees_an_array_that_is_not_yet_filled():
    assert held_to_itself(leaks, picture(), Reader()).stats.compiled_calls == 2


def test_a_real_array_is_read_as_it_was_at_that_line():
    def overwritten(image, state):
        before = ~image
        image[:9] = 0
        middle = ~image
        cv2.line(image, (0, 0), (30, 30), (9, 9, 9))
        last = ~state.image
        np.random.RandomState(1).shuffle(state.image)
        return before, middle, last

    jitted = jit(overwritten)
    expected, actual = (one(picture(), types.SimpleNamespace(image=picture(1))) for one in (overwritten, jitted))
    assert difference(expected, actual) is None and jitted.stats.compiled_calls == 1


def test_writes_reach_the_callers_array_and_a_view_shares_its_memory():
    def written(image, target):
        view = target[::2]
        np.invert(image, out=target)
        cv2.bitwise_not(target, dst=image)
        view += 1
        made = ~image
        return view, made, made[1:]

    held_to_itself(written, picture(), picture(1))
    target = picture(1)
    view, made, part = jit(written)(picture(), target)
    assert np.shares_memory(view, target) and part.base is made and made.flags.owndata


class Camera:
    def __init__(self):
        self.previous = None
        self.__level = 3

    def invert(self, image):
        return ~image

    def changes(self, image):
        parts = []
        for channel in range(self.__level):
            parts.append(self.invert(image)[..., channel])
        now = np.dstack(parts)
        before, self.previous = self.previous, now
        return None if before is None else cv2.absdiff(now, before)


class FastCamera(Camera):
    @tapibench.jit(device="opencl-cpu", always=True)
    def changes(self, image):
        return super().changes(image)


def test_picked_and_repeated_channels_are_compiled():
    def picks(image):
        turned = ~image[:, :, [2, 1, 0]]
        return (turned, turned[..., (0, 0)], turned.transpose(2, 0, 1)[[1, -1]], image[::2, ::-1][:, :, [1, 0]],
                np.repeat(turned[:, :, :1], 3, axis=2), turned[None].repeat(2, 0))

    jitted = tapibench.jit(picks, device="opencl-cpu", always=True)
    for seed in range(2):
        expected, made = picks(picture(seed)), jitted(picture(seed))
        assert difference(expected, made) is None
        assert all(own.strides == theirs.strides for own, theirs in zip(expected, made))
    assert (jitted.stats.compiled_calls, jitted.stats.compilations) == (2, 1), jitted.explain()


def test_methods_helpers_and_an_array_that_is_kept():
    plain, fast = Camera(), FastCamera()
    for seed in range(3):
        assert difference([plain.changes(picture(seed)), plain.previous],
                          [fast.changes(picture(seed)), fast.previous]) is None
    assert (fast.changes.stats.compiled_calls, fast.changes.stats.compilations) == (3, 2)
    assert pickle.loads(pickle.dumps(FastCamera.changes)) is FastCamera.changes


@pytest.mark.parametrize("other, line", [(picture(0, (9, 50, 3)), 2), (picture(0, (36, 50, 3)).astype(np.int16), 3)])
def test_an_error_is_raised_at_its_line_and_leaves_real_arrays(other, line):
    def fails(image, other):
        inverted = ~image
        np.maximum(inverted, other)
        return cv2.absdiff(inverted, other)

    jitted = jit(fails)
    jitted(picture(), picture())
    errors = []
    for function in (fails, jitted):
        with pytest.raises((ValueError, cv2.error)) as caught:
            function(picture(), other)
        frame, number = list(traceback.walk_tb(caught.tb))[-1]
        errors.append([str(caught.value), number - fails.__code__.co_firstlineno, frame.f_locals["inverted"]])
    assert difference(*errors) is None and errors[1][1] == line


def test_rules_that_round_otherwise_need_leave():
    def blended(image):
        return cv2.addWeighted(image, 0.6, image[::-1], 0.4, 0.5)

    assert "exact=False" in lines_of(held_to_itself(blended, picture()))[1]
    loose = jit(blended, exact=False)
    assert cv2.absdiff(loose(picture()), blended(picture())).max() <= 1 and loose.stats.compiled_calls == 1


def test_calls_of_cv2_that_give_numbers_lists_and_blobs():
    def several(image):
        blue, _, _ = cv2.split(image)
        opened = cv2.morphologyEx(blue, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        blob = cv2.dnn.blobFromImage(image, 0.5, (20, 24), (104, 117, 123), swapRB=True)
        return blob, cv2.minMaxLoc(opened), cv2.mean(cv2.add(image, 9))

    assert set(lines_of(held_to_itself(several, picture())).values()) == {"kernels"}


def test_a_plain_copy():
    jitted = held_to_itself(lambda image: image.copy(), picture())
    assert jitted.stats.compiled_calls == 2


def inverts(image):
    return ~image


def test_threads_share_a_function():
    jitted, faults = jit(inverts), []

    def work(seed):
        faults.extend(difference(~picture(seed), jitted(picture(seed))) for _ in range(50))

    threads = [threading.Thread(target=work, args=[seed]) for seed in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert faults == [None] * 200 and jitted.stats.compilations == 1


def test_without_a_device_the_function_simply_runs():
    for always in (True, False):
        jitted, deadline = tapibench.jit(letterbox, device="cpu", always=always), time.monotonic() + 60
        while "It runs as written" not in jitted.explain() and time.monotonic() < deadline:
            assert difference(letterbox(picture()), jitted(picture())) is None
        assert jitted.stats.compiled_calls == 0 and "no device is chosen" in jitted.explain()


def test_a_function_without_source_runs_as_written():
    jitted = jit(eval("lambda image: ~image"))
    assert difference(~picture(), jitted(picture())) is None and "its source cannot be read" in jitted.explain()


def test_a_saved_call_is_a_pipeline_with_the_same_result(tmp_path):
    jitted = tapibench.jit(letterbox, device="cpu")
    with pytest.raises(ValueError, match="no call of letterbox"):
        jitted.save(tmp_path / "saved.yaml")
    expected = jitted(picture())
    jitted.save(tmp_path / "saved.yaml")
    loaded = tapibench.load(tmp_path / "saved.yaml", device="opencl-cpu")
    assert np.array_equal(loaded(picture()).reshape(expected.shape), expected)


SCRIPT = """
import multiprocessing, os, signal, time
import numpy as np, tapibench
image = np.random.RandomState(0).randint(0, 256, (36, 50, 3)).astype(np.uint8)
def inverts(image):
    return ~image
def is_right(_=None):
    return np.array_equal(jitted(image), 255 - image)
"""


def script(text, tmp_path, code=0, **settings):
    (tmp_path / "script.py").write_text(SCRIPT + text)
    env = environment(**{**SETTINGS, "OPENCV_OPENCL_DEVICE": ":CPU:", **settings})
    done = subprocess.run([sys.executable, "-B", tmp_path / "script.py"], env=env, capture_output=True, text=True,
                          timeout=300)
    assert done.returncode == code, done.stderr
    return done.stdout


@pytest.fixture
def fresh_cache(tmp_path):
    return {"XDG_CACHE_HOME": tmp_path / "cache", "POCL_CACHE_DIR": tmp_path.parent / "pocl"}


@pytest.mark.parametrize("fault, reason", [("crash:tb_", "the worker that tried its kernels ended with signal"),
                                           ("fail:tb_:-5,after::3", "its kernels failed"),
                                           ("skip:tb_", "its kernels gave another result"),
                                           ("crash-listing", "while listing the devices")])
def test_a_faulty_driver_costs_only_the_gain(fault, reason, tmp_path, fresh_cache):
    text = "jitted = tapibench.jit(inverts, always=True)\nprint(all(map(is_right, range(9))), jitted.explain())"
    printed = script(text, tmp_path, fault=fault, **fresh_cache)
    assert printed.startswith("True ") and reason in printed


def test_kernels_that_are_slower_are_left(tmp_path):
    printed = script("""
jitted = tapibench.jit(inverts)
deadline = time.monotonic() + 120
while "x the speed" not in jitted.explain() and time.monotonic() < deadline:
    assert is_right()
tried = jitted.stats.compiled_calls
print(all(map(is_right, range(500))), jitted.stats.compiled_calls - tried, tried)
""", tmp_path, fault="slow:tb_:50")
    assert printed.split()[:2] == ["True", "0"] and 2 <= int(printed.split()[2]) <= 5


def test_forked_workers_signals_and_an_exit_in_the_midst_of_compiling(tmp_path):
    assert script("""
jitted = tapibench.jit(inverts, always=True)
fork = multiprocessing.get_context("fork")
def compiles(_):
    return is_right() and jitted.stats.compiled_calls
with fork.Pool(1) as early:
    print(early.map(compiles, [0]), is_right())
image = tapibench.empty(image.shape, np.uint8)
image[...] = 7
with fork.Pool(2) as late:
    print(late.map(compiles, range(2)), late.map(is_right, [0]), compiles(0))
try:
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(60)
except KeyboardInterrupt:
    print("interrupted")
tapibench.jit(lambda image: image[::2] + image[1::2])(image)
""", tmp_path) == "[1] True\n[0, 0] [True] 2\ninterrupted\n"


def flat_copy(image):
    return (image + 1).flat.copy()


def closure_of_vectorize(image):
    look = np.vectorize(lambda row: brighter[row, 0, 0])
    brighter = image + 1
    return look(np.arange(20))


def sorted_through_a_masked_array(image):
    masked = np.ma.masked_array(image)
    brighter = image + 1
    masked.sort()
    return brighter


def constant_that_changes(image):
    gain = np.array(2, np.uint8)
    scaled = image * gain
    gain += np.uint8(1)
    return scaled


def computed_scalar(image):
    return cv2.inRange(image, cv2.resize(image[..., 0], (1, 3)), np.full((3, 1), 255, np.uint8))


def bytes_as_bools(image):
    print(end="")
    return image.view(bool) == (image > 0)


def made_read_only(image):
    brighter = image + 1
    brighter.flags.writeable = False
    return brighter


def long_chain(image):
    total = np.zeros(image.shape[:2], np.int32)
    for _ in range(400):
        total += image[..., 0]
    return total


@pytest.mark.parametrize("function", [flat_copy, closure_of_vectorize, sorted_through_a_masked_array, computed_scalar,
                                      constant_that_changes, bytes_as_bools, made_read_only])
def test_work_that_is_put_off_is_done_before_numpy_reaches_its_arrays_another_way(function):
    jitted = jit(function)
    for seed in range(3):
        assert difference(function(picture(seed)), jitted(picture(seed))) is None


def test_a_loop_neither_keeps_its_frames_nor_grows_without_bound():
    frames = []

    def read():
        frame = picture(len(frames))
        frames.append(weakref.ref(frame))
        return frame

    def loop(source):
        for _ in range(20):
            hashlib.sha256(source() + 1)
        return sum(frame() is not None for frame in frames)

    assert jit(loop)(read) <= 1
    assert difference(long_chain(picture()), tapibench.jit(device="opencl-cpu")(long_chain)(picture())) is None


def test_nan_in_a_later_call_of_threshold():
    def positive(image):
        return cv2.threshold(image, 1, 0, cv2.THRESH_TOZERO)[1]

    jitted = held_to_itself(positive, picture().astype(np.float32))
    assert "NaN" in jitted.explain() and jitted.stats.compiled_calls == 0


def test_a_masked_write_to_the_callers_array_and_a_number_beyond_int32_run_as_written():
    def both(image):
        image[image > 99] = 5
        return cv2.absdiff(image, 1e10)

    explanation = held_to_itself(both, picture()).explain()
    assert "it writes an array that others can see" in explanation and "over 2^30" in explanation


def test_large_arrays_cross_through_staging_and_results_use_freed_memory(tmp_path):
    said = script("""
jitted, random = tapibench.jit(inverts, always=True), np.random.default_rng(0)
pinned = tapibench.empty((700, 1301), np.uint8)
pinned[...] = 7
images = [random.integers(0, 256, (700, 1301), np.uint8) for _ in range(3)] + [pinned]
images.append(random.integers(0, 256, (700, 6000), np.uint8)[:, 3:1304])
results = [jitted(image) for image in images]
print(all((result == ~image).all() and result.flags.owndata for result, image in zip(results, images)))
address = results.pop().ctypes.data
print(jitted(images[0]).ctypes.data == address, jitted.stats.compiled_calls)
results[0].resize((3, 3), refcheck=False)
print((results[0].ravel() == ~images[0].ravel()[:9]).all())
""", tmp_path, OPENCV_OPENCL_BUFFER_FORCE_COPYING=1)
    assert said.split() == ["True", "True", "6", "True"]


def scales(image, mean, deviation):
    planes = image.astype(np.float32)
    cv2.subtract(planes, mean, planes)
    return cv2.multiply(planes, 1 / deviation), cv2.divide(planes, deviation)


def test_floats_are_scaled_by_doubles_exactly():
    jitted = held_to_itself(scales, picture(), np.float64([[123.675, 116.28, 103.53]]), np.float64([[58.4, 57.1, 0.3]]))
    assert set(lines_of(jitted).values()) == {"kernels"}


class Lease:
    def __init__(self, image):
        self.image = image

    def __del__(self):
        self.image[:] = 0


def ends_a_lease(image):
    lease = Lease(image)
    brighter = lease.image + 1
    del lease
    return brighter


def test_a_finalizer_that_overwrites_an_input_comes_after_what_read_it():
    assert "the __del__ of Lease" in held_to_itself(ends_a_lease, picture()).explain()
