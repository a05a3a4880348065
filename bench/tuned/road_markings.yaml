name: road_markings_tuned
description: "A bird's-eye view of the road from a YUYV camera, and the markings on it."
params: {size: 1280x720}
inputs:
  frame: {generate: scene, size: $size, type: YUYV, frames: 4}
stages:
  - {name: cvtColor, op: cvtColor, in: frame, out: cvtColor, code: YUV2GRAY_YUYV}
  - {name: above, op: warpPerspective, in: cvtColor, out: above, M: [[-0.52, -1.5, 975], [0, -1.95, 880], [0, -0.0024, 1]], run_on: cpu}
  - {name: Sobel, op: Sobel, in: above, out: Sobel, ddepth: 16S, dx: 1, dy: 0, ksize: 5}
  - {name: convertScaleAbs, op: convertScaleAbs, in: Sobel, out: convertScaleAbs, alpha: 1/8}
  - {name: normalize, op: normalize, in: convertScaleAbs, out: normalize, alpha: 0, beta: 255, norm_type: MINMAX}
  - {name: markings, op: threshold, in: normalize, out: markings, thresh: 0, maxval: 255, type: BINARY|OTSU}
outputs: [markings]
