name: survey
description: The commonest ops once each, to show which run on this device and whether they are right.
params: {size: 640x480}
inputs:
  colour: {generate: scene, size: $size, type: 8UC3, seed: 1, resident: true}
  gray: {generate: scene, size: $size, type: 8UC1, seed: 2, resident: true}
  small: {generate: noise, size: $size, type: 8UC1, range: [1, 15], resident: true}
  real: {generate: noise, size: $size, type: 32FC1, range: [0.5, 4], resident: true}
  complex: {generate: noise, size: $size, type: 32FC2, range: [-1, 1], resident: true}
  places: {generate: scene, size: $size, type: 32FC2, range: [0, 100], resident: true}
  table: {generate: noise, size: 256x1, type: 8UC1, resident: true}
  patch: {generate: noise, size: 16x16, type: 8UC1, resident: true}
  luma: {generate: scene, size: 640x480, type: 8UC1, resident: true}
  chroma: {generate: scene, size: 320x240, type: 8UC2, resident: true}
  matrix: {generate: noise, size: 128x128, type: 32FC1, resident: true}
  canvas: {fill: 0, size: $size, type: 8UC1, state: true}
  average: {fill: 0, size: $size, type: 32FC1, state: true}
stages:
  - {op: cvtColor, in: colour, code: BGR2GRAY}
  - {op: cvtColorTwoPlane, in: [luma, chroma], code: YUV2BGR_NV12}
  - {op: convertTo, in: gray, rtype: 32F, alpha: 1/255}
  - {op: copyTo, in: gray}
  - {op: setTo, in: canvas, value: 7}
  - {op: split, in: colour, out: [blue, green, red]}
  - {op: merge, in: [red, green, blue]}
  - {op: extractChannel, in: colour, coi: 1}
  - {op: LUT, in: [gray, table]}
  - {op: flip, in: gray, flipCode: 1}
  - {op: rotate, in: gray, rotateCode: ROTATE_90_CLOCKWISE}
  - {op: transpose, in: gray}
  - {op: copyMakeBorder, in: gray, top: 8, bottom: 8, left: 8, right: 8, borderType: REFLECT}
  - {op: roi, in: colour, rect: [4, 4, 32, 32]}

  - {op: add, in: [gray, small]}
  - {op: subtract, in: [gray, small]}
  - {op: multiply, in: [small, small]}
  - {op: divide, in: [gray, small]}
  - {op: absdiff, in: [gray, small]}
  - {op: addWeighted, in: [gray, small], alpha: 0.7, beta: 0.3}
  - {op: min, in: [gray, 100]}
  - {op: max, in: [gray, 100]}
  - {op: bitwise_and, in: [gray, small]}
  - {op: bitwise_or, in: [gray, small]}
  - {op: bitwise_xor, in: [gray, small]}
  - {op: bitwise_not, in: gray}
  - {op: compare, in: [gray, 128], cmpop: GT}
  - {op: inRange, in: [colour, [40, 40, 40], [160, 160, 160]]}
  - {op: convertScaleAbs, in: real, alpha: 50}
  - {op: normalize, in: real, alpha: 0, beta: 1, norm_type: MINMAX}
  - {op: magnitude, in: [real, convertTo]}
  - {op: pow, in: real, power: 2.2}
  - {op: sqrt, in: real}
  - {op: exp, in: real}
  - {op: log, in: real}
  - {op: dft, in: complex}
  - {op: mulSpectrums, in: [dft, complex]}
  - {op: gemm, in: [matrix, matrix]}

  - {op: GaussianBlur, in: gray, ksize: 7, sigmaX: 1.5}
  - {op: blur, in: gray, ksize: 5}
  - {op: boxFilter, in: gray, ddepth: 32F, ksize: 5, normalize: false}
  - {op: medianBlur, in: gray, ksize: 3}
  - {op: bilateralFilter, in: gray, d: 5, sigmaColor: 30, sigmaSpace: 3}
  - {op: filter2D, in: gray, kernel: [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]}
  - {op: sepFilter2D, in: real, kernelX: [0.25, 0.5, 0.25], kernelY: [-1, 0, 1]}
  - {op: Sobel, in: gray, ddepth: 16S, dx: 1, dy: 0}
  - {op: Scharr, in: gray, ddepth: 16S, dx: 0, dy: 1}
  - {op: Laplacian, in: gray, ddepth: 16S}
  - {op: erode, in: gray}
  - {op: dilate, in: gray}
  - {op: morphologyEx, in: gray, operation: OPEN, kernel: {shape: ELLIPSE, ksize: 5}}

  - {op: resize, in: colour, fx: 0.7, fy: 0.7}
  - {op: warpAffine, in: gray, M: [[0.98, 0.17, 0], [-0.17, 0.98, 10]]}
  - {op: warpPerspective, in: gray, M: [[1, 0.05, 0], [0.02, 1, 0], [0.0001, 0, 1]]}
  - {op: remap, in: [gray, places]}
  - {op: pyrDown, in: gray}
  - {op: pyrUp, in: gray}

  - {op: threshold, in: gray, thresh: 128, maxval: 255, type: BINARY}
  - {op: adaptiveThreshold, in: gray, maxValue: 255, adaptiveMethod: MEAN_C, thresholdType: BINARY, blockSize: 11, C: 2}
  - {op: equalizeHist, in: gray}
  - {op: CLAHE, in: gray, clipLimit: 2}
  - {op: calcHist, in: gray}
  - {op: integral, in: gray}
  - {op: accumulateWeighted, in: [gray, average], alpha: 0.1}
  - {op: Canny, in: GaussianBlur, threshold1: 50, threshold2: 150}
  - {op: cornerHarris, in: gray, blockSize: 2, ksize: 3, k: 0.04}
  - {op: goodFeaturesToTrack, in: gray, maxCorners: 50, qualityLevel: 0.05, minDistance: 8}
  - {op: HoughLines, in: Canny, rho: 1, theta: CV_PI/180, threshold: 40}
  - {op: matchTemplate, in: [gray, patch], method: TM_CCORR_NORMED}

  - {op: mean, in: gray}
  - {op: meanBySum, in: gray}
  - {op: sum, in: gray}
  - {op: meanStdDev, in: gray}
  - {op: minMaxLoc, in: real}
  - {op: norm, in: gray}
  - {op: countNonZero, in: threshold}
  - {op: reduce, in: gray, dim: 0, rtype: SUM, dtype: 32S}
