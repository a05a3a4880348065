name: rules
description: One stage for each of the compiler's costlier or rarer rules, for bench/rules.py.
params: {size: 1920x1080}
inputs:
  colour: {generate: scene, size: $size, type: 8UC3, seed: 1, resident: true}
  other: {generate: scene, size: $size, type: 8UC3, seed: 2, resident: true}
  gray: {generate: scene, size: $size, type: 8UC1, seed: 3, resident: true}
  real: {generate: noise, size: $size, type: 32FC1, range: [0.1, 1], resident: true}
  weights: {generate: noise, size: $size, type: 32FC1, range: [0.1, 1], seed: 2, resident: true}
  bins: {generate: noise, size: 1x32, type: 32FC1, range: [0, 255], resident: true}
  canvas: {fill: 0, size: $size, type: 8UC3, state: true}
  total: {fill: 0, size: $size, type: 32FC1, state: true}
stages:
  - {op: hconcat, in: [colour, other]}
  - {op: vconcat, in: [colour, other]}
  - {op: mixChannels, in: colour, fromTo: [0, 2, 1, 1, 2, 0]}
  - {op: insertChannel, in: gray, coi: 1, out: canvas}
  - {op: repeat, in: gray, ny: 2, nx: 2}
  - {op: blobFromImage, in: colour, size: 640x640, scalefactor: 1/255, swapRB: true}

  - {op: transform, in: colour, m: [[1.6, -0.45, -0.15], [-0.25, 1.45, -0.2], [-0.05, -0.55, 1.6]]}
  - {op: blendLinear, in: [colour, other, real, weights]}
  - {op: scaleAdd, in: [real, weights], alpha: 0.7}
  - {op: accumulateSquare, in: gray, out: total}
  - {op: phase, in: [real, weights]}
  - {op: cartToPolar, in: [real, weights]}
  - {op: polarToCart, in: [real, weights]}
  - {op: exp, in: real}
  - {op: log, in: real}
  - {op: applyColorMap, in: gray, colormap: TURBO}
  - {op: calcBackProject, in: [gray, bins], channels: [0], ranges: [0, 256]}

  - {name: to_lab, op: cvtColor, in: colour, code: BGR2Lab}
  - {name: from_lab, op: cvtColor, in: to_lab, code: Lab2BGR}
  - {name: to_hls, op: cvtColor, in: colour, code: BGR2HLS}
  - {name: from_hls, op: cvtColor, in: to_hls, code: HLS2BGR}
  - {name: to_i420, op: cvtColor, in: colour, code: BGR2YUV_I420}
  - {name: from_i420, op: cvtColor, in: to_i420, code: YUV2BGR_I420}
  - {op: demosaicing, in: gray, code: BayerBG2BGR}

  - {name: cubic_resize, op: resize, in: colour, dsize: 1280x720, interpolation: CUBIC}
  - {name: lanczos_resize, op: resize, in: colour, dsize: 1280x720, interpolation: LANCZOS4}
  - {name: exact_resize, op: resize, in: colour, dsize: 1280x720, interpolation: LINEAR_EXACT}
  - {name: cubic_warp, op: warpAffine, in: colour, M: [[0.98, 0.17, -60], [-0.17, 0.98, 170]], flags: CUBIC}
  - {op: buildPyramid, in: colour, maxlevel: 3, out: [half, quarter, eighth]}

  - {op: CLAHE, in: gray, clipLimit: 2}
  - {op: bilateralFilter, in: colour, d: 9, sigmaColor: 75, sigmaSpace: 75}
  - {name: median_7, op: medianBlur, in: gray, ksize: 7}
  - {name: median_15, op: medianBlur, in: gray, ksize: 15}

  - {op: moments, in: gray}
  - {op: norm, in: [colour, other]}
  - {op: integral, in: gray}
