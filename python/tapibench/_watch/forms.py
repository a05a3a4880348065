"""The forms in which calls are logged: C++ signatures, as the catalogue declares them."""
from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from typing import NamedTuple, Sequence

from . import cvtap
from .places import joined

# What the catalogue's own list lacks. src/watch/cvtap has the same names for C++.
FURTHER_SIGNATURES = """
void ocl::finish()
void UMat::copyTo(OutputArray dst)
void CascadeClassifier::load(String filename)
void CascadeClassifier::detectMultiScale(InputArray image, Rects& objects, double scaleFactor, int minNeighbors, \
int flags, Size minSize, Size maxSize)
void BFMatcher::match(InputArray queryDescriptors, InputArray trainDescriptors, Matches& matches, InputArray mask, \
int normType, bool crossCheck)
void BFMatcher::knnMatch(InputArray queryDescriptors, InputArray trainDescriptors, Neighbours& matches, int k, \
InputArray mask, bool compactResult, int normType, bool crossCheck)
Mat dnn::blobFromImage(InputArray image, double scalefactor, Size size, Scalar mean, bool swapRB, bool crop, int ddepth)
Mat dnn::blobFromImages(InputArrayOfArrays images, double scalefactor, Size size, Scalar mean, bool swapRB, bool crop, \
int ddepth)
void numpy::ufunc(InputArray src1, InputArray src2, OutputArray dst, String function)
void numpy::astype(InputArray src, OutputArray dst, int ddepth)
void numpy::where(InputArray condition, InputArray src1, InputArray src2, OutputArray dst)
void numpy::slice(InputArray src, OutputArray dst, Point start, Point step, Size count)
"""
ARRAY, ARRAYS, NUMBERS, SCALAR, TEXT, OBJECT, ANY, RECTS, KEY_POINTS, MATCHES, NEIGHBOURS = range(11)
# By a word in the C++ type. The first that is found counts, and any other type is one number.
KINDS = {"OfArrays": ARRAYS, "Array": ARRAY, "Mat": ARRAY, "String": TEXT, "Scalar": SCALAR, "Ptr": OBJECT}
LISTS = {"Rects": RECTS, "KeyPoint": KEY_POINTS, "Matches": MATCHES, "Neighbours": NEIGHBOURS}
COUNTS = {"vector": None, "Size": 2, "Point": 2, "RotatedRect": 5, "Rect": 4, "TermCriteria": 3, "Moments": None}


class Parameter(NamedTuple):
    name: str
    kind: int = ANY
    is_read: bool = True
    is_written: bool = False
    length: int | None = None  # How many numbers it has, if that is fixed.


@dataclass(eq=False)
class Form:
    wrapped: str  # Empty if no op has the call.
    parameters: Sequence[Parameter]
    returned: Parameter | None = Parameter("")

    @functools.lru_cache(maxsize=None)
    def texts(self, shown: str, module: str) -> bytes:
        """Those of a site, up to its place. `shown` is the call's name in reports."""
        return joined(self.wrapped, " ".join(one.name for one in self.parameters), "", module, shown)

    def index(self, name: str) -> int:
        return [one.name for one in self.parameters].index(name)


def _parameter(kind: str, name: str) -> Parameter:
    for word, listed in LISTS.items():
        if word in kind:
            return Parameter(name, listed, False, True)
    if kind.endswith("*"):
        return Parameter(name, NUMBERS, False, True)
    found = next((own for word, own in KINDS.items() if word in kind), NUMBERS)
    count = next((own for word, own in COUNTS.items() if word in kind), 1)
    return Parameter(name, found, not kind.startswith("Output"), "Output" in kind, count)


def _form(returns: str, name: str, listed: str) -> Form:
    parameters = [_parameter(kind.strip(), own) for kind, own in re.findall(r"([^,]+?) ?\b(\w+)(?:,|$)", listed)]
    owner, _, own_name = name.rpartition("::")
    if owner in ("Mat", "UMat"):
        parameters.insert(0, Parameter("this", ARRAY, True, own_name == "setTo"))
    elif owner[:1].isupper() and returns != "Ptr" and owner != "BFMatcher":
        parameters.insert(0, Parameter("this", OBJECT))
    return Form(name, parameters, None if returns == "void" else _parameter(returns, ""))


@functools.lru_cache(maxsize=None)
def declared() -> dict[str, list[Form]]:
    """By the name in C++. Overloads that only C++ can call are left out."""
    forms: dict[str, list[Form]] = {}
    lines = cvtap.signatures().decode() + FURTHER_SIGNATURES
    for returns, name, listed in re.findall(r"^(\w+) (?:cv::)?(\S+?)\((.*)\)$", lines, re.MULTILINE):
        if not re.search(r"Mat[&*]", listed):
            forms.setdefault(name, []).append(_form(returns, name, listed))
    return forms
