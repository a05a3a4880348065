"""Seeded random pipelines of the ops that the compiler covers, and the judging of their results.

    random_pipelines.py write FOLDER COUNT    writes COUNT pipelines, and prints the seed and the options for each
    random_pipelines.py judge FOLDER          reports on the results there
"""
import json
import random
import sys
from dataclasses import dataclass, replace
from pathlib import Path

DEPTHS = ["8U", "8U", "8U", "16U", "16S", "32F"]
BORDERS = ["REFLECT_101", "REFLECT", "REPLICATE", "CONSTANT"]
REAL_KEYS = {"thresh", "maxval", "alpha", "beta", "gamma", "scale", "delta", "threshold1", "threshold2", "C",
             "clipLimit", "sigmaColor", "sigmaSpace"}
THIN_SHARE = 0.1  # Of the pipelines that start from an image which is all border.


@dataclass(frozen=True)
class Image:
    name: str
    width: int
    height: int
    depth: str
    channels: int

    def shape(self):
        return self.width, self.height, self.depth, self.channels


class Maker:
    """Each `op_` method gives a stage's keys and its result, or None if it cannot take this image."""

    def __init__(self, seed):
        self.draw = random.Random(seed)
        self.inputs, self.stages, self.images, self.views = {}, [], {}, set()

    def pick(self, *choices):
        return self.draw.choice(choices)

    def odd(self, most):
        return 1 + 2 * self.draw.randrange((most + 1) // 2)

    def number(self, low, high):
        return round(self.draw.uniform(low, high), self.pick(0, 1, 3))

    def level(self, image):
        return self.number(-20, 280) if image.depth in ("8U", "32F") else self.number(-3000, 30000)

    def scalar(self, image):
        return [self.level(image) for _ in range(image.channels)]

    def border(self):
        return self.pick(*BORDERS) + self.pick("", "", "|ISOLATED")

    def add_input(self, like, **keys):
        name = f"in{len(self.inputs)}"
        keys.setdefault("generate", self.pick("noise", "noise", "scene"))
        if like.depth == "32F":
            keys.setdefault("range", [1, 255])
        self.inputs[name] = {"size": [like.width, like.height], "type": f"{like.depth}C{like.channels}",
                             "seed": self.draw.randrange(1000), **keys}
        return replace(like, name=name)

    def partner(self, image):
        """An earlier image of the same shape, which makes branches, or else a new input."""
        same = [other for other in self.images.values() if other.shape() == image.shape() and other != image]
        return (self.pick(*same) if same else self.add_input(image)).name

    def mask(self, image, share=0.3):
        if self.draw.random() > share:
            return {}
        return {"mask": self.add_input(replace(image, depth="8U", channels=1), generate="noise", range=[0, 2]).name}

    def wider(self, image):
        return self.pick(*{"8U": ["8U", "16S", "32F"], "16U": ["16U", "32F"], "16S": ["16S", "32F"],
                           "32F": ["32F"]}[image.depth])

    def op_arithmetic(self, a):
        op = self.pick("add", "subtract", "absdiff", "min", "max", "multiply", "divide", "addWeighted")
        other = self.pick(self.partner, self.scalar)(a)
        if op == "divide" and a.depth == "32F":
            other = self.pick(self.add_input(a).name, [self.number(1, 9) for _ in range(a.channels)])
        keys = {"op": op, "in": [a.name, other]}
        if op in ("add", "subtract", "multiply"):
            keys["in"] = self.pick(keys["in"], keys["in"][::-1])
        if op in ("add", "subtract"):
            keys.update(self.mask(a), dtype=self.pick(a.depth, *DEPTHS))
        if op in ("multiply", "divide"):
            keys["scale"] = self.pick(1, 255 if op == "divide" else 1 / 255, self.number(0.1, 2))
        if op == "addWeighted":
            keys.update({"in": [a.name, self.partner(a)]}, alpha=self.number(0, 2), beta=self.number(-1, 1), gamma=9)
        return keys, replace(a, depth=keys.get("dtype", a.depth))

    def op_bits(self, a):
        op = self.pick("bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_not", "copyTo")
        operands = [a.name] if op in ("bitwise_not", "copyTo") else [a.name, self.pick(self.partner, self.scalar)(a)]
        return ({"op": op, "in": operands, **self.mask(a)}, a) if a.depth != "32F" or op == "copyTo" else None

    def op_compare(self, a):
        if self.pick(True, False):
            return ({"op": "compare", "in": [a.name, self.pick(self.partner, self.level)(a)],
                     "cmpop": self.pick("EQ", "GT", "GE", "LT", "LE", "NE")}, replace(a, depth="8U"))
        low = self.scalar(a)
        return ({"op": "inRange", "in": [a.name, [v / 4 for v in low], [v * 2 + 99 for v in low]]},
                replace(a, depth="8U", channels=1))

    def op_threshold(self, a):
        kind = self.pick("BINARY", "BINARY_INV", "TRUNC", "TOZERO", "TOZERO_INV")
        if a.shape()[2:] == ("8U", 1) and kind != "TRUNC":
            kind += self.pick("", "|OTSU")
        return {"op": "threshold", "thresh": self.level(a), "maxval": self.level(a), "type": kind}, a

    def op_convert(self, a):
        keys = self.pick({}, {"alpha": self.number(-2, 2), "beta": self.number(-9, 99)})
        depth = self.pick(*DEPTHS)
        return self.pick(({"op": "convertTo", "rtype": depth, **keys}, replace(a, depth=depth)),
                         ({"op": "convertScaleAbs", **keys}, replace(a, depth="8U")))

    def op_function(self, a):
        if a.depth == "8U":
            table = self.add_input(Image("", 256, 1, self.pick(*DEPTHS), self.pick(1, a.channels)), generate="noise")
            return self.pick(({"op": "LUT", "in": [a.name, table.name]}, replace(a, depth=table.depth)),
                             ({"op": "pow", "power": self.pick(2, 3)}, a))
        if a.depth != "32F":
            return {"op": "pow", "power": 2}, a
        return self.pick({"op": self.pick("magnitude", "phase"), "in": [a.name, self.partner(a)]},
                         {"op": self.pick("log", "exp"), "in": self.add_input(a, range=[0.1, 9]).name},
                         {"op": "sqrt", "in": self.add_input(a).name},
                         {"op": "pow", "in": self.add_input(a).name, "power": self.pick(0.45, -1, 3, -0.5)}), a

    def op_mixture(self, a):
        rows = [[self.number(-0.5, 1.5) for _ in range(a.channels)] + [self.number(-9, 9)]
                for _ in range(self.pick(a.channels, a.channels, 1, 3))]
        choices = [({"op": "transform", "m": rows}, replace(a, channels=len(rows))),
                   ({"op": "scaleAdd", "in": [a.name, self.partner(a)], "alpha": self.number(0, 2)}, a)]
        if a.depth in ("8U", "32F"):
            weights = [self.add_input(replace(a, depth="32F", channels=1)).name for _ in range(2)]
            choices.append(({"op": "blendLinear", "in": [a.name, self.partner(a), *weights]}, a))
        if a.depth == "8U" and a.channels in (1, 3):
            choices.append(({"op": "applyColorMap", "colormap": self.pick("JET", "HOT")}, replace(a, channels=3)))
        return self.pick(*choices)

    def op_layout(self, a):
        images = [a.name] + [self.partner(a) for _ in range(self.pick(1, 2))]
        moves = [number for to in range(3) for number in (self.draw.randrange(-1, a.channels * len(images)), to)]
        return self.pick(({"op": "hconcat", "in": images}, replace(a, width=a.width * len(images))),
                         ({"op": "vconcat", "in": images}, replace(a, height=a.height * len(images))),
                         ({"op": "repeat", "ny": 2, "nx": 3}, replace(a, width=a.width * 3, height=a.height * 2)),
                         ({"op": "mixChannels", "in": images, "fromTo": moves}, replace(a, channels=3)))

    def op_channels(self, a):
        if a.channels > 1:
            return self.pick({"op": "extractChannel", "coi": self.draw.randrange(a.channels)},
                             {"op": "split"}), replace(a, channels=1)
        planes = [a.name] + [self.partner(a) for _ in range(self.pick(1, 2, 3))]
        return {"op": "merge", "in": planes}, replace(a, channels=len(planes))

    def op_colour(self, a):
        codes = {1: [("GRAY2BGR", 3), ("GRAY2BGRA", 4)], 2: [],
                 3: [("BGR2GRAY", 1), ("RGB2GRAY", 1), ("BGR2RGB", 3), ("BGR2RGBA", 4), ("BGR2YCrCb", 3),
                     ("YCrCb2RGB", 3), ("RGB2YUV", 3), ("YUV2BGR", 3)],
                 4: [("BGRA2GRAY", 1), ("BGRA2BGR", 3), ("BGRA2RGBA", 4), ("RGBA2BGR", 3)]}[a.channels]
        if a.channels == 3 and a.depth != "16U":
            # A float may be a negative hue, for which Mat's answer depends on the pixel's place in its row.
            codes += [("BGR2HSV", 3), ("RGB2HSV_FULL", 3), ("HSV2BGR" if a.depth == "8U" else "RGB2HSV", 3)]
        if a.channels == 3 and a.depth == "8U":
            codes += [("BGR2Lab", 3), ("Lab2RGB", 3), ("RGB2HLS", 3), ("HLS2BGR", 3)]
        if a.channels == 3 and a.depth == "8U" and a.width % 2 == a.height % 2 == 0 and self.draw.random() < 0.2:
            return ({"op": "cvtColor", "code": self.pick("BGR2YUV_I420", "RGB2YUV_YV12")},
                    replace(a, channels=1, height=a.height * 3 // 2))
        if a.channels == 1 and a.depth != "32F" and min(a.width, a.height) > 2:
            codes += [(f"Bayer{self.pick('BG', 'GB', 'RG', 'GR')}2{to}", len(to)) for to in ("BGR", "RGB", "BGRA")]
        even = a.depth == "8U" and a.width % 2 == 0
        if even and a.channels == 2:
            codes += [("YUV2BGR_YUYV", 3), ("YUV2RGBA_UYVY", 4), ("YUV2RGB_YVYU", 3), ("YUV2GRAY_UYVY", 1)]
        if even and a.channels == 1 and a.height % 3 == 0:
            codes += [("YUV2RGB_NV12", 3), ("YUV2BGRA_NV21", 4), ("YUV2BGR_I420", 3), ("YUV2RGB_YV12", 3)]
        if a.depth == "16S" or not codes:
            return None
        code, channels = self.pick(*codes)
        height = a.height * 2 // 3 if code.endswith(("12", "21", "420")) else a.height
        return {"op": "cvtColor", "code": code}, replace(a, channels=channels, height=height)

    def op_turn(self, a):
        turned = replace(a, width=a.height, height=a.width)
        return self.pick(({"op": "flip", "flipCode": self.pick(-1, 0, 1)}, a), ({"op": "transpose"}, turned),
                         ({"op": "rotate", "rotateCode": "180"}, a),
                         ({"op": "rotate", "rotateCode": self.pick("90_CLOCKWISE", "90_COUNTERCLOCKWISE")}, turned))

    def op_border(self, a):
        top, bottom, left, right = (self.pick(0, 1, 3, 20) for _ in range(4))
        return ({"op": "copyMakeBorder", "top": top, "bottom": bottom, "left": left, "right": right,
                 "borderType": self.pick(self.border(), "WRAP"), "value": self.scalar(a)},
                replace(a, width=a.width + left + right, height=a.height + top + bottom))

    def op_roi(self, a):
        width, height = self.draw.randint((a.width + 1) // 2, a.width), self.draw.randint((a.height + 1) // 2, a.height)
        rect = [self.draw.randint(0, a.width - width), self.draw.randint(0, a.height - height), width, height]
        return {"op": "roi", "rect": rect}, replace(a, width=width, height=height)

    def op_resize(self, a):
        fx, fy = self.pick((0.5, 0.5), (1 / 3, 0.25), (2, 2), (self.draw.uniform(0.2, 2), self.draw.uniform(0.2, 2)))
        width, height = max(1, round(a.width * fx)), max(1, round(a.height * fy))
        how = self.pick("NEAREST", "LINEAR", "AREA", self.pick("CUBIC", "LANCZOS4", "LINEAR_EXACT", "NEAREST_EXACT"))
        return {"op": "resize", "dsize": [width, height], "interpolation": how}, replace(a, width=width, height=height)

    def op_warp(self, a):
        how = self.pick("NEAREST", "LINEAR", "LINEAR", "CUBIC")
        keys = {"borderMode": self.pick(*BORDERS, "WRAP"), "borderValue": self.scalar(a)}
        rows = [[self.number(0.6, 1.4), self.number(-0.4, 0.4), self.number(-9, 9)],
                [self.number(-0.4, 0.4), self.number(0.6, 1.4), self.number(-9, 9)]]
        op = self.pick("warpAffine", "warpPerspective", "remap")
        if op == "remap":
            maps = [self.add_input(replace(a, depth="32F", channels=count), range=[-9, a.width + 9]).name
                    for count in self.pick([1, 1], [2])]
            return {"op": op, "in": [a.name, *maps], "interpolation": how, **keys}, a
        if op == "warpPerspective":
            rows.append([self.number(-2, 2) / 1000, self.number(-2, 2) / 1000, 1])
        return {"op": op, "M": rows, "flags": how + self.pick("", "|WARP_INVERSE_MAP"), **keys}, a

    def op_pyramid(self, a):
        return self.pick(({"op": "pyrDown", "borderType": self.pick(*BORDERS[:3])},
                          replace(a, width=(a.width + 1) // 2, height=(a.height + 1) // 2)),
                         ({"op": "pyrUp"}, replace(a, width=a.width * 2, height=a.height * 2)))

    def op_gaussian(self, a):
        return {"op": "GaussianBlur", "ksize": [self.odd(self.pick(7, 25)), self.odd(9)],
                "sigmaX": self.pick(0, 0.7, 1.5, 4), "borderType": self.border()}, a

    def op_box(self, a):
        box = [self.draw.randint(1, self.pick(5, 40, 200)), self.draw.randint(1, self.pick(5, 20))]
        depth = self.pick(a.depth, self.wider(a))
        normalize = self.pick(True, True, False)
        anchor = self.pick([-1, -1], [self.draw.randrange(side) for side in box])
        # OpenCV may shrink the box to an image of one row or column, and then refuses an anchor outside it.
        return ({"op": "boxFilter", "ddepth": depth, "ksize": box, "normalize": normalize,
                 "anchor": anchor if min(a.width, a.height) > 1 else [-1, -1],
                 "borderType": self.border()}, replace(a, depth=depth))

    def op_linear(self, a):
        def weights(count, whole):
            return [self.draw.randint(-3, 3) if whole else self.number(-0.4, 0.6) for _ in range(count)]

        whole, dx = self.pick(True, False), self.pick(0, 1)
        across, down = self.draw.randint(1, 5), self.draw.randint(1, 5)
        scale = self.pick(1, 1, 0.37)
        keys = self.pick({"op": "filter2D", "kernel": [weights(across, whole) for _ in range(down)]},
                         {"op": "sepFilter2D", "kernelX": [weights(across, whole)], "kernelY": [weights(down, whole)]},
                         {"op": "Sobel", "dx": self.pick(1, 2), "dy": dx, "ksize": self.odd(7), "scale": scale},
                         {"op": "Scharr", "dx": dx, "dy": 1 - dx, "scale": scale},
                         {"op": "Laplacian", "ksize": self.odd(7), "scale": scale})
        depth = self.wider(a)
        keys.update(ddepth=depth, delta=self.pick(0, 0, 128, 0.3), borderType=self.border())
        return keys, replace(a, depth=depth)

    def op_morphology(self, a):
        element = {"shape": self.pick("RECT", "RECT", "ELLIPSE", "CROSS"),
                   "ksize": [self.draw.randint(1, 7), self.odd(7)]}
        keys = self.pick({"op": "erode"}, {"op": "dilate"},
                         *({"op": "morphologyEx", "operation": operation} for operation
                           in ("OPEN", "CLOSE", "GRADIENT", "TOPHAT", "BLACKHAT")))
        keys.update(self.pick({}, {"kernel": element}, {"kernel": element, "borderValue": self.scalar(a)}))
        return {**keys, "iterations": self.pick(1, 1, 2), "borderType": self.pick("CONSTANT", self.border())}, a

    def op_median(self, a):
        side = self.pick(3, 5, 6 + self.odd(9)) if a.depth == "8U" else self.pick(3, 3, 5)
        return ({"op": "medianBlur", "ksize": side}, a) if a.channels != 2 else None

    def op_bilateral(self, a):
        keys = {"op": "bilateralFilter", "d": self.pick(3, 5), "sigmaColor": self.number(9, 90),
                "sigmaSpace": self.number(1, 9), "borderType": self.pick(*BORDERS[:3]) + self.pick("", "|ISOLATED")}
        return (keys, a) if a.depth == "8U" and a.channels in (1, 3) else None

    def op_grey(self, a):
        if a.shape()[2:] != ("8U", 1):
            return None
        return self.pick({"op": "equalizeHist"},
                         {"op": "CLAHE", "clipLimit": self.number(0, 9), "tileGridSize": self.pick([8, 8], [3, 1])},
                         {"op": "adaptiveThreshold", "maxValue": 255,
                          "adaptiveMethod": self.pick("MEAN_C", "GAUSSIAN_C"),
                          "thresholdType": self.pick("BINARY", "BINARY_INV"), "blockSize": 2 + self.odd(31),
                          "C": self.number(-5, 9)}), a

    def op_canny(self, a):
        aperture = self.pick(3, 3, 5, 7)
        gain = {3: 1, 5: 10, 7: 100}[aperture]
        keys = {"op": "Canny", "threshold1": gain * self.number(0, 150), "threshold2": gain * self.number(50, 700),
                "apertureSize": aperture, "L2gradient": self.pick(True, False)}
        return (keys, replace(a, channels=1)) if a.depth == "8U" else None

    def op_normalize(self, a):
        norm, depth = self.pick("MINMAX", "MINMAX", "INF", "L1", "L2"), self.pick("8U", "32F")
        mask = self.mask(a) if a.channels == 1 else {}
        return {"op": "normalize", "alpha": 255, "norm_type": norm, "dtype": depth, **mask}, replace(a, depth=depth)

    def op_reduce(self, a):
        keys = [{"op": "sum"}, {"op": "mean", **self.mask(a)}, {"op": "meanStdDev", **self.mask(a)}]
        keys += [{"op": "countNonZero"}, {"op": "minMaxLoc", **self.mask(a)}] if a.channels == 1 else []
        keys.append({"op": "norm", "in": self.pick([a.name], [a.name, self.partner(a)]), **self.mask(a),
                     "normType": self.pick("INF", "L1", "L2")})
        keys += [{"op": "moments"}, {"op": "integral"}] if a.shape()[2:] == ("8U", 1) else []
        if a.depth != "16S":
            count = min(a.channels, self.pick(1, 2))
            keys.append({"op": "calcHist", "channels": list(range(count)), **self.mask(a),
                         "histSize": [self.pick(7, 50, 256) for _ in range(count)],
                         "ranges": self.pick([0, 256], [10.5, 180], [0, 40000]) * count})
        return self.pick(*keys), None

    def op_state(self, a):
        if a.depth == "16S":
            return None
        state = self.add_input(replace(a, depth="32F"), state=True)
        keys = self.pick({"op": "accumulateWeighted", "alpha": 0.1}, {"op": "accumulate"}, {"op": "accumulateSquare"})
        return {**keys, "out": state.name, **self.mask(a)}, state

    def op_set(self, a):
        return {"op": "setTo", "in": [a.name, self.scalar(a)], "out": a.name, **self.mask(a, 0.9)}, a

    def add_stage(self, image):
        inputs = dict(self.inputs)
        made = getattr(self, self.pick(*(name for name in dir(self) if name.startswith("op_"))))(image)
        if made is None or (made[1] and made[1].width * made[1].height > 60000):
            self.inputs = inputs
            return image
        keys, result = made
        name = f"s{len(self.stages)}"
        keys = {"name": name, "in": image.name, **keys}
        # OpenCV leaves it open what happens in place on a view, or when a kernel of 1 has a border value.
        safe = keys["op"] not in ("roi", "split", "transpose", "rotate", "remap", "cvtColor", "Canny", "merge",
                                  "bilateralFilter", "mixChannels")
        if "out" not in keys and safe and result and result.shape() == image.shape() and self.draw.random() < 0.25:
            targets = [other for other in self.images.values() if other.shape() == image.shape()
                       and (other == image) != (image.name in self.views) and image.name not in self.views]
            keys["out"] = self.pick(*targets).name if targets else name
        self.stages.append(keys)
        if result is None:
            return image
        result = self.images[keys.get("out", name)] = replace(result, name=keys.get("out", name))
        if keys["op"] == "roi":
            self.views.add(result.name)
            if self.pick(True, False):
                self.stages.append({"op": "copyTo", "in": self.add_input(result).name, "out": name,
                                    **self.mask(result)})
        return result

    def pipeline(self, stages):
        size = self.pick((64, 48), (160, 33), (96, 72), *[(self.draw.randint(17, 300), self.draw.randint(9, 90))] * 3)
        if self.draw.random() < THIN_SHARE:
            size = self.pick((1, 1), (2, 37), (35, 1), (3, 3))
        image = self.add_input(Image("", *size, self.pick(*DEPTHS), self.pick(1, 1, 1, 2, 3, 3, 4)),
                               frames=self.pick(1, 2))
        self.images[image.name] = image
        while len(self.stages) < stages:
            image = self.add_stage(image if self.draw.random() < 0.8 else self.pick(*self.images.values()))
        text = json.dumps(self.stages)
        return {"inputs": {name: keys for name, keys in self.inputs.items() if f'"{name}"' in text},
                "stages": self.stages}


def with_arguments(pipeline, draw):
    """Makes most numbers, matrices and rects arguments, with a second value; or has a reduction compute them."""
    arguments, stages = {}, []
    text = json.dumps(pipeline["stages"])

    def argument(kind, *values):
        arguments[f"arg{len(arguments)}"] = {"type": kind, "values": list(values)}
        return f"arg{len(arguments) - 1}"

    def computed(value, image):
        op, field = draw.choice([("mean", "0"), ("minMaxLoc", "maxVal"), ("meanStdDev", "0")])
        stages.append({"op": op, "in": image, "name": f"figure{len(stages)}"})
        return f"{value} * (1 + min(abs({stages[-1]['name']}.{field}), 300) / 700)"

    for stage in pipeline["stages"]:
        stage, operands = dict(stage), stage["in"] if isinstance(stage["in"], list) else [stage["in"]]
        for key, value in stage.items():
            if draw.random() < 0.25:
                continue
            if key in REAL_KEYS and draw.random() < 0.3 and key != "clipLimit":  # No stage may compute that.
                stage[key] = computed(value, next(name for name in operands if isinstance(name, str)))
            elif key in REAL_KEYS:
                stage[key] = argument("real", value, value * 0.7)
            elif key in ("value", "borderValue"):
                stage[key] = argument("scalar", value, value[::-1])
            elif key in ("M", "m") or (key == "kernel" and stage["op"] == "filter2D"):
                stage[key] = argument("matrix", value, [[number * 0.9 for number in row] for row in value])
            # Nothing may write a view that moves, or its parent; nor may it be an output.
            elif key == "rect" and '"out"' not in text and text.count(f'"{stage["name"]}"') > 1:
                stage[key] = argument("rect", value, [value[0] // 2, 0, *value[2:]])
            elif key == "in" and isinstance(value, list):
                stage[key] = [one if isinstance(one, str) else argument("scalar", one, 3.5) for one in value]
        stages.append(stage)
    return {**pipeline, **({"arguments": arguments} if arguments else {}), "stages": stages}


def with_any_size(pipeline):
    """Inputs of one size share a parameter."""
    params, inputs = {}, {}
    for name, keys in pipeline["inputs"].items():
        param = "size_{}_{}".format(*keys["size"])
        params[param] = keys["size"]
        inputs[name] = {**keys, "size": f"${param}"}
    return {"params": params, **pipeline, "inputs": inputs}


def takes_any_size(seed):
    return seed // 4 % 2 == 1


def random_pipeline(seed, stages=6):
    """Of eight seeds in a row, four have arguments and four take any size. An odd one's schedule has no doubles."""
    pipeline = Maker(seed).pipeline(stages)
    if seed // 2 % 2 == 1:
        pipeline = with_arguments(pipeline, random.Random(seed))
    return json.dumps({"name": f"random{seed}", **(with_any_size(pipeline) if takes_any_size(seed) else pipeline)})


def options_for(seed, on_cuda=False):
    as_on_gpu = ["--target", "cuda" if on_cuda else "generic"] * (seed % 5 == 3)
    return ["--schedule", f"random:{seed}"] + ["--any-size"] * takes_any_size(seed) + as_on_gpu


def faults(case, all_covered=True):
    """What is wrong with a case's compiled lanes. A group must equal `native` exactly, unless it adds up floats."""
    found = []
    for name, lane in case["lanes"].items():
        if lane["status"] != "ok":
            found.append(f"{name}: {lane['status']}: {lane['error']}")
        if lane["schedule"] is None or lane["status"] != "ok":
            continue
        found += [f"{name}: {setback}" for setback in lane["schedule"]["setbacks"]]
        found += [f"{name}: {stage['name']} {stage['op']}: {stage['check']['detail']}" for stage in lane["stages"]
                  if stage["generated"] and stage["check"]["status"] != "match"]
        found += [f"{name}: {stage['name']} is not covered: {stage['uncovered']}" for stage in lane["stages"]
                  if all_covered and not stage["generated"]]
        ops = {stage["name"]: stage["op"] for stage in lane["stages"]}
        found += [f"{name}: {group['stages']}: {group['check']}" for group in lane["groups"] or []
                  if group["check"] and group["check"]["max_abs_diff"] != 0
                  and not {ops[stage] for stage in group["stages"]} & {"sum", "mean", "meanStdDev", "normalize",
                                                                       "norm"}]
    return found


def main(action, folder, count=0, *arguments):
    for seed in range(int(count) if action == "write" else 0):
        Path(folder, f"{seed}.yaml").write_text(random_pipeline(seed))
        print(seed, *options_for(seed, any(word.startswith("cuda") for word in arguments)))
    if action == "write":
        return 0
    specs = sorted(Path(folder).glob("*.yaml"), key=lambda path: int(path.stem))
    wrong = 0
    for spec in specs:
        result = spec.with_suffix(".json")
        found = faults(json.loads(result.read_text())["cases"][0]) if result.exists() else ["it gave no result"]
        wrong += bool(found)
        print("".join(f"{spec.name}: {fault}\n" for fault in found), end="")
    print(f"{len(specs) - wrong} of {len(specs)} pipelines are right.")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
