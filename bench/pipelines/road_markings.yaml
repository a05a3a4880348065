name: road_markings
description: A bird's-eye view of the road from a YUYV camera, and the markings on it.
params: {size: 1280x720}
inputs:
  frame: {generate: scene, size: $size, type: YUYV, frames: 4}
stages:
  - {op: cvtColor, code: YUV2GRAY_YUYV}
  - {name: above, op: warpPerspective, M: [[-0.52, -1.5, 975], [0, -1.95, 880], [0, -0.0024, 1]]}
  - {op: Sobel, ddepth: 16S, dx: 1, dy: 0, ksize: 5}
  - {op: convertScaleAbs, alpha: 1/8}
  - {op: normalize, alpha: 0, beta: 255, norm_type: MINMAX}
  - {name: markings, op: threshold, thresh: 0, maxval: 255, type: BINARY|OTSU}
