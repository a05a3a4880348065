name: autofocus
description: How sharp the middle of a 4K frame is, at two scales, as the spread of its Laplacian.
params: {size: 3840x2160}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3, frames: 2}
stages:
  - {name: middle, op: roi, rect: [$size.w/4, $size.h/4, $size.w/2, $size.h/2]}
  - {name: grey, op: cvtColor, code: BGR2GRAY}
  - {op: Laplacian, ddepth: 16S, ksize: 3}
  - {name: fine, op: meanStdDev}
  - {op: pyrDown, in: grey}
  - {op: Laplacian, ddepth: 16S, ksize: 3}
  - {name: coarse, op: meanStdDev}
