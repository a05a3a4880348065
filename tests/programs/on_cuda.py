"""`load` and `jit` with arrays in CUDA's memory. tests/cli/test_cuda_python.py runs each function in a process."""
import collections
import gc
import os
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import tapibench

SIZE = {"size": (160, 120)}


def frame(seed=0, shape=(120, 160, 3)):
    return cv2.resize(np.random.default_rng(seed).integers(0, 256, (15, 20, *shape[2:]), "uint8"), shape[1::-1])


def edges_of(image):
    return cv2.Canny(cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (7, 7), 1.5), 0, 50)


def prepare(image):
    small = cv2.GaussianBlur(image, (3, 3), 0)
    return (small.astype("float32") * 0.5).transpose(2, 0, 1)[None]


@tapibench.jit(on_device=True, always=True)
def uploaded(image):
    return image


def copies():
    """Of images, and not of tables, in the stand-in's log since this was last called."""
    with open(os.environ["FAKE_CUDA_LOG"], "r+") as log:
        lines = [line.split()[1:3] for line in log if line.startswith("copy") and int(line.split()[3]) > 4096]
        log.truncate(0)
    return lines


def arrays_on_the_host():
    canny, fast = tapibench.load("canny", params=SIZE), tapibench.jit(prepare, always=True)
    pinned = tapibench.empty((120, 160, 3), "uint8")
    for seed in range(4):
        pinned[...] = frame(seed)
        assert np.array_equal(canny(pinned), edges_of(pinned)) and np.array_equal(fast(pinned), prepare(pinned))
    jobs = [canny.submit(frame(seed)) for seed in range(6)]
    assert all(np.array_equal(job.wait(), edges_of(frame(seed))) for seed, job in enumerate(jobs))
    assert fast.stats.compiled_calls == 4 and "on CUDA" in fast.explain()


def load_takes_and_gives_dlpack():
    canny = tapibench.load("canny", params=SIZE)
    results = [canny(uploaded(frame(seed))) for seed in range(4)]
    for seed, result in enumerate(results):
        assert (result.shape, result.dtype, result.__dlpack_device__()) == ((120, 160), np.uint8, (2, 0))
        assert np.array_equal(result.numpy(), edges_of(frame(seed)))
    assert np.array_equal(tapibench.load("canny", params=SIZE, on_device=True)(frame()).numpy(), edges_of(frame()))
    first, second = (tapibench.load("motion", params=SIZE) for _ in range(2))
    assert [first(uploaded(frame(seed))) for seed in range(3)] == [second(frame(seed)) for seed in range(3)]
    with pytest.raises(ValueError, match="must be 160x120"):
        canny(uploaded(frame(shape=(60, 80, 3))))
    turned = tapibench.jit(lambda image: (image + 1).transpose(1, 0, 2), on_device=True, always=True)
    upright = frame(shape=(160, 120, 3))
    assert np.array_equal(canny(turned(upright)).numpy(), edges_of((upright + 1).transpose(1, 0, 2)))
    with pytest.raises(TypeError, match=r"its numpy\(\)"):
        np.asarray(uploaded(frame()))
    with pytest.raises(ValueError, match="make a plain call"):
        canny.submit(uploaded(frame()))


def jit_takes_and_gives_dlpack():
    fast = tapibench.jit(prepare, always=True)
    for seed in range(5):
        assert np.array_equal(fast(uploaded(frame(seed))).numpy(), prepare(frame(seed)))
    assert fast.stats.compiled_calls == 5

    kept = []

    def awkward(image):
        inverse = 255 - image
        kept.append(inverse)
        return {"flipped": inverse[..., ::-1], "both": (inverse[10:50, 3:90], image), "corner": int(image[0, 0, 0])}
    for always in (True, False):
        made = tapibench.jit(awkward, always=always)(uploaded(frame()))
        assert np.array_equal(kept.pop(), 255 - frame()) and made["corner"] == frame()[0, 0, 0]
        assert np.array_equal(made["flipped"].numpy(), 255 - frame()[..., ::-1])
        assert np.array_equal(made["both"][0].numpy(), 255 - frame()[10:50, 3:90])
        assert np.array_equal(made["both"][1].numpy(), frame())

    def overwrite(image):
        image[:] = 0

    def overwrite_by_cv2(image):
        cv2.bitwise_not(image, dst=image)

    def replace(images):
        images[0] = 255 - images[0]
    for always in (True, False):
        for function, given in ((overwrite, uploaded(frame())), (overwrite_by_cv2, uploaded(frame())),
                                (replace, [uploaded(frame())])):
            with pytest.raises((ValueError, cv2.error), match="read-?only"):
                tapibench.jit(function, always=always)(given)


def jit_takes_batches_and_gives_every_array_there():
    Results = collections.namedtuple("Results", "batch column narrow")

    def stack(images):
        batch = np.stack([255 - image for image in images])
        return Results(batch, batch[0, :, 0, 0], cv2.resize(images[0], (8, 32)))
    frames = [frame(seed) for seed in range(3)]
    made = tapibench.jit(stack, always=True)([uploaded(one) for one in frames])
    assert all(np.array_equal(own.numpy(), expected) for own, expected in zip(made, stack(frames)))
    assert np.array_equal(uploaded(made.column).numpy(), stack(frames).column)


def nothing_crosses_the_bus():
    canny, fast = tapibench.load("canny", params=SIZE), tapibench.jit(prepare, always=True)
    image = uploaded(frame())
    for _ in range(4):  # The first calls are checked on the host.
        canny(image), fast(image)
    copies()
    canny(image), fast(image)
    assert (crossings := copies()) == [], crossings


def pytorch_keeps_its_order():
    import torch
    canny, fast = tapibench.load("canny", params=SIZE, device="cuda"), tapibench.jit(prepare, always=True)
    stays = tapibench.load("canny", params=SIZE, on_device=True)
    for seed in range(12):
        with torch.cuda.stream(torch.cuda.Stream()):
            source = torch.from_numpy(frame(seed)).cuda()
            image = torch.zeros_like(source)
            torch.cuda._sleep(20_000_000)  # Whatever does not wait for this stream reads zeros.
            image.copy_(source)
            edges, planes = canny(image), fast(image)
            image.zero_()
            assert np.array_equal(edges.cpu().numpy(), edges_of(frame(seed)))
            assert np.array_equal(planes.cpu().numpy(), prepare(frame(seed)))
            given = stays(frame(seed))
            first, second = torch.from_dlpack(given), torch.from_dlpack(given)
            del given
            gc.collect()
            stays(frame(seed + 1))
            assert first.data_ptr() == second.data_ptr() and np.array_equal(first.cpu().numpy(), edges_of(frame(seed)))


def pytorch_calls_follow_their_arguments():
    import torch
    spec = Path(os.environ["FAKE_CUDA_LOG"]).with_name("level.yaml")
    spec.write_text("""params: {size: 160x120}
inputs: {image: {generate: noise, size: $size, type: 8UC3}}
arguments: {level: {type: int, values: [9]}}
stages: [{op: threshold, thresh: level, maxval: 255, type: BINARY}]""")
    above = tapibench.load(spec, device="cuda", any_size=True)
    for seed, (level, shape) in enumerate([(90, (120, 160, 3))] * 3 + [(20, (120, 160, 3)), (20, (64, 90, 3))] * 2):
        image = torch.from_numpy(frame(seed, shape)).cuda()
        for given in (image, image.flip(0), image.transpose(0, 1), image[1:], image[1:]):
            assert torch.equal(above(given, level), (given > level).to(torch.uint8) * 255)


def cupy_keeps_its_order():
    import cupy
    canny = tapibench.load("canny", params=SIZE, device="cuda")
    wait = cupy.RawKernel('extern "C" __global__ void wait() { '
                          'for (long long end = clock64() + 20000000; clock64() < end;); }', "wait")
    for seed in range(4):
        with cupy.cuda.Stream(non_blocking=True):
            source = cupy.asarray(frame(seed))
            image = cupy.zeros_like(source)
            wait((1,), (1,), ())
            image[...] = source
            assert np.array_equal(cupy.from_dlpack(canny(image)).get(), edges_of(frame(seed)))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
