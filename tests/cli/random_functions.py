#!/usr/bin/env python3
"""Holds seeded random functions of cv2 and NumPy under `tapibench.jit` to their own results.

    random_functions.py FIRST_SEED COUNT [DEVICE]

It needs the package on Python's path, and any cv2.
"""
import importlib.util
import random
import sys
import tempfile
import warnings
from pathlib import Path

import cv2
import numpy as np

import tapibench

# {a}, {b} and {c} are arrays that the function has, {n} a number, {t} a dtype, {s} a slice and {i} a channel.
VALUES = """
{a} + {b} ; {a} - {b} ; {a} * {b} ; {a} / {b} ; {a} // {b} ; {a} % {b} ; {a} & {b} ; {a} | {b} ; {a} ^ {b}
{a} + {n} ; {n} - {a} ; {a} * {n} ; {a} / {n} ; {a} // {n} ; {a} % {n} ; {a} & 15 ; {a} >> 3 ; {a} << 2 ; {a} ** 2
{a} > {b} ; {a} <= {n} ; {a} == {b} ; {a} != {n} ; ~{a} ; -{a} ; abs({a}) ; np.sqrt(np.abs({a})) ; np.floor({a} * 0.3)
{a}.astype({t}) ; {a}.astype({t}) ; np.float32({a}) ; {a}.astype(np.int16) - {b} ; {a}.astype(np.float32) * gain
({a} / 255.0 * gain).astype(np.float32) ; ({a} / 255.0) ** 0.7 * 255 ; ({a} - (0.4, 0.5, 0.6)) / np.array([2, 3, 4])
np.clip({a}, {n}, 200) ; {a}.clip(level) ; np.minimum({a}, {b}) ; np.maximum({a}, {n}) ; np.logical_and({a}, {b})
np.where({a} > level, {b}, {c}) ; np.where({a} > {n}, 255, 0).astype(np.uint8) ; np.where({a} < {b}, {c}, {n})
{a}[{s}, {s}] ; {a}[{s}] ; {a}[:, {s}] ; {a}[..., ::-1] ; {a}[..., {i}] ; {a}[..., None] ; {a}[None] ; {a}[{i}] ; {a}.T
{a}[level % 4:, level % 3:] ; {a}[1:] - {a}[:-1] ; {a}[:, 2:] + {b}[:, :-2] ; {a}.transpose(2, 0, 1) ; np.rot90({a})
{a}.copy() ; np.ascontiguousarray({a}) ; np.expand_dims({a}, 0) ; {a}.squeeze() ; {a} * {b}[..., None] ; {a} - {a}[:1]
np.stack([{a}, {b}]) ; np.stack([{a}, {b}, {c}], -1) ; np.concatenate([{a}, {b}], 1) ; np.vstack([{a}, {b}[:3]])
{a}[:, :, [2, 1, 0]] ; {a}[..., (-1, 0)] ; np.repeat({a}[..., None], 3, -1) ; {a}.transpose(2, 0, 1)[[1, 1, 0]]
np.dstack([{a}, {b}]) ; np.array([{a}, {b}]) ; np.pad({a}, 3) ; np.pad({a}, ((1, 2), (level % 5, 0), (0, 0)), "edge")
np.pad({a}, ((4, 1), (0, 2)), "reflect") ; np.pad({a}, 2, constant_values=7) ; np.pad({a}, ((0, 5), (3, 3)), "wrap")
np.zeros_like({a}) ; np.full({a}.shape, 114, np.uint8)
np.ones({a}.shape[:2], np.float32) ; {a}.max(axis=2) ; TABLE[{a}]
{a} - {a}.mean() ; {a}.astype(np.float32) / {a}.max()
{a} > {a}.min(axis=(0, 1)) ; {a} * np.arange({a}.shape[-1], dtype={t})
cv2.cvtColor({a}, cv2.COLOR_BGR2GRAY) ; cv2.cvtColor({a}, cv2.COLOR_BGR2HSV) ; cv2.cvtColor({a}, cv2.COLOR_GRAY2BGR)
cv2.GaussianBlur({a}, (5, 5), 0) ; cv2.blur({a}, (3, 3)) ; cv2.medianBlur({a}, 3) ; cv2.Sobel({a}, cv2.CV_16S, 1, 0)
cv2.resize({a}, (40, 24)) ; cv2.resize({a}, ({b}.shape[1], {b}.shape[0]), interpolation=cv2.INTER_NEAREST)
cv2.resize({a}, None, fx=0.5, fy=0.5) ; cv2.pyrDown({a}) ; cv2.flip({a}, 1) ; cv2.dilate({a}, np.ones((3, 3), np.uint8))
cv2.threshold({a}, level, 255, cv2.THRESH_BINARY)[1]
cv2.threshold({a}, 0, 255, cv2.THRESH_OTSU)[1] ; cv2.split({a})[1]
cv2.add({a}, {b}) ; cv2.subtract({a}, level)
cv2.absdiff({a}, {b}) ; cv2.bitwise_and({a}, {a}, mask={b}) ; cv2.LUT({a}, TABLE)
cv2.inRange({a}, (9, level, 0), (200, 250, 255)) ; cv2.merge([{a}, {b}, {c}]) ; cv2.Canny({a}, level, 200)
cv2.addWeighted({a}, gain, {b}, 0.3, 1) ; cv2.convertScaleAbs({a}) ; cv2.equalizeHist({a}) ; cv2.hconcat([{a}, {b}])
cv2.copyMakeBorder({a}, 2, level % 4, 0, 5, cv2.BORDER_CONSTANT, value=(114, 9))
cv2.distanceTransform({a}, cv2.DIST_L1, 3)
cv2.warpAffine({a}, np.float32([[gain, 0.1, 2], [0, 1, -level / 50]]), (30, 20)) ; np.sort({a}, 1) ; helper({a})
"""
NUMBERS = ("{a}.sum() ; {a}.mean() ; {a}.max() ; np.min({a}) ; np.count_nonzero({a}) ; {a}.sum(axis=(0, 1))"
           " ; {a}[3, 4] ; cv2.mean({a}) ; cv2.countNonZero({a}) ; cv2.minMaxLoc({a})"
           " ; cv2.threshold({a}, gain * 90, 9, 0)[0] ; {a}.tobytes()")
WRITES = """
{a} += {b} ; {a} -= {n} ; {a} *= gain ; {a} /= 255 ; {a}[{s}, {s}] = {n} ; {a}[..., {i}] = {b} ; {a}[..., {i}] += 3
{a}[:9, 2:14] = {b}[:9, :12] ; {a}[::2] = {b}[::2] ; {a}[:, ::-1] = {b} ; {a}[{b} > level] = {n} ; {a}[{a} < 50] = 0
{a}[{b} > 9] = (0, 0, 255) ; np.add({a}, {b}, out={c}) ; np.clip({a}, 9, 99, out={a}) ; cv2.blur({a}, (3, 3), dst={b})
cv2.bitwise_not({a}, {a}) ; cv2.add({a}, {a}, dst={b}, mask={c}) ; cv2.line({a}, (0, 0), (20, 9), 77) ; {a}[2, 3] = 1
{a}[level % 7] = 5 ; {a}[1:] = {a}[:-1] ; KEPT.append({a}) ; {a}[:, :4] *= 2
"""
CHOICES = {"n": ["3", "100", "0.5", "level", "gain", "np.float32(1.5)", "300", "-2"], "i": ["0", "1", "2", "-1"],
           "t": ["np.uint8", "np.int16", "np.uint16", "np.int32", "np.float32", "np.float32", "bool", "np.float16"],
           "s": [":", "::2", "::-1", "3:", ":-2", "1:-1", "2::3", "-3:1:-1", "level % 6:"]}
PRELUDE = """import cv2
import numpy as np
TABLE = (np.arange(256) * 7 % 251).astype(np.uint8)
KEPT = []
def helper(image):
    return image[::-1] + image
"""
# The size, level and gain of each call.
CALLS = [((36, 50), 90, 1.25), ((36, 50), 90, 1.25), ((36, 50), 41, 0.7), ((45, 31), 130, 1.9), ((64, 67), 7, 0.3)]


def arguments_for(call):
    (height, width), level, gain = CALLS[call]
    generator = np.random.RandomState(call)
    return {"colour": generator.randint(0, 256, (height, width, 3)).astype(np.uint8),
            "grey": generator.randint(0, 256, (height + 2, width + 5)).astype(np.uint8)[1:-1, 3:-2],
            "real": generator.uniform(-40, 300, (height, width)).astype(np.float32), "level": level, "gain": gain}


def templates(text):
    return [one.strip() for one in text.replace("\n", ";").split(";") if one.strip()]


def runs_cleanly(lines):
    """The variables that these lines leave in the first call; None if they raise or warn in any."""
    for call in reversed(range(len(CALLS))):
        variables = arguments_for(call)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                exec(PRELUDE + "\n".join(lines), variables)
        except Exception:
            return None
    return variables


def random_source(seed):
    chance = random.Random(seed)
    lines, arrays, returned = [], ["real", "grey", "colour"], []
    length = chance.randint(3, 9)
    while len(lines) < length:
        kind = chance.choices([VALUES, WRITES, NUMBERS], [10, 3, 1])[0]
        picks = {name: chance.choices(arrays, [2 ** place for place in range(len(arrays))])[0] for name in "abc"}
        template = chance.choice(templates(kind))
        for name, choices in CHOICES.items():
            while "{%s}" % name in template:
                template = template.replace("{%s}" % name, chance.choice(choices), 1)
        name = f"v{len(lines)}"
        line = (f"{name} = " if kind is not WRITES else "") + template.format(**picks)
        variables = runs_cleanly([*lines, line])
        if variables is None or (kind is VALUES and not 200 < variables[name].size < 1e5):
            continue
        lines.append(line)
        {VALUES: arrays, NUMBERS: returned, WRITES: []}[kind].append(name)
    returned += [name for name in arrays[3:-1] if chance.random() < 0.25] + arrays[-1:]
    body = "".join(f"    {line}\n" for line in lines)
    return f"{PRELUDE}def function(colour, grey, real, level, gain):\n{body}    return [{', '.join(returned)}]\n"


def difference(expected, actual):
    if type(expected) is not type(actual):
        return f"a {type(actual)} for a {type(expected)}"
    if isinstance(expected, (list, tuple)):
        return next((f"[{place}] {found}" for place, pair in enumerate(zip(expected, actual))
                     for found in [difference(*pair)] if found), None)
    if not isinstance(expected, np.ndarray):
        return None if expected == actual or expected != expected and actual != actual else f"{actual} for {expected}"

    def looks(array):
        return array.dtype, array.shape, [stride for stride, length in zip(array.strides, array.shape) if length > 1]

    if looks(expected) != looks(actual):
        return f"{looks(actual)} for {looks(expected)}"
    wrong = (expected != actual) & ((expected == expected) | (actual == actual))
    return f"{wrong.sum()} of {wrong.size} elements differ" if wrong.any() else None


def faults_of(seed, folder, device="opencl-cpu"):
    """What is wrong with one function, and how many of its calls ran kernels."""
    path = Path(folder) / f"function_{seed}.py"
    path.write_text(random_source(seed))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    jitted = tapibench.jit(module.function, device=device, always=True)
    faults = []
    for call in range(len(CALLS)):
        outcomes = []
        for function in (module.function, jitted):
            arguments = arguments_for(call)
            results = function(**arguments)
            arrays = [one for one in (*results, *arguments.values(), *module.KEPT) if isinstance(one, np.ndarray)]
            sharing = [[np.shares_memory(one, other) for other in arrays] for one in arrays]
            outcomes.append([results, list(arguments.values()), list(module.KEPT), sharing])
            module.KEPT.clear()
        faults += [f"call {call}: {found}" for found in [difference(*outcomes)] if found]
    # The checks at run time would hide wrong kernels.
    faults += [line for line in jitted.explain().splitlines()
               if any(words in line for words in ("another result", "failed", "Error", "has ended", "It runs as"))]
    if faults:
        faults.append(path.read_text()[len(PRELUDE):] + jitted.explain())
    return faults, jitted


def main(first, count, device="opencl-cpu"):
    failed = compiled = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(int(first), int(first) + int(count)):
            faults, jitted = faults_of(seed, folder, device)
            failed += bool(faults)
            compiled += jitted.stats.compiled_calls
            if faults:
                print(f"seed {seed}:", *faults, sep="\n", flush=True)
    print(f"cv2 {cv2.__version__}, NumPy {np.__version__}: {failed} of {count} functions are wrong; "
          f"{compiled} of their {int(count) * len(CALLS)} calls ran kernels")
    return int(failed > 0 or compiled == 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
