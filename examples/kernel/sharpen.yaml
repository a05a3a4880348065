name: own_kernel
description: A kernel of one's own between OpenCV calls, checked against filter2D.
params: {size: 1920x1080}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3}
stages:
  - {op: cvtColor, code: BGR2GRAY}
  - op: kernel
    source: sharpen.cl
    args: [0.5]
    local: 16x16
    same_as: {op: filter2D, kernel: [[0, -0.5, 0], [-0.5, 3, -0.5], [0, -0.5, 0]], borderType: REPLICATE}
  - {op: threshold, thresh: 128, maxval: 255, type: BINARY}
