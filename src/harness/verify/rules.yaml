# What `tapibench verify` holds to Mat. A row is a stage, once for each of its `types`. Its images are `a` and `b`,
# which are albums of that type; `scratch` and `total`, which it changes; and those under `inputs`.
#
# exact:     the depths at which it claims to equal Mat, if not at all of them. tests/cli/test_rules.py holds it to that.
# arbitrary: the albums of floats on which OpenCV's own answer is arbitrary, as docs/compiler.md says.
# arbitrary_from_5: those on which it is from OpenCV 5 on.
# arbitrary_without_fma: those on which a product overflows unless it is fused with its sum, as it is on some CPUs only.

# Rows leave a tail for any width of vector. The sides are even, and the height has thirds, as NV12 needs.
size: 78x18
inputs:
  mask: {generate: noise, size: 78x18, type: 8UC1, range: [0, 2]}
  table: {generate: noise, size: 256x1, type: 32FC1}
  chroma: {generate: noise, size: 39x9, type: 8UC2}
  places: {generate: noise, size: 78x18, type: 32FC2, range: [-9, 78]}
  columns: {generate: noise, size: 78x18, type: 32FC1, range: [-9, 87]}
  rows: {generate: noise, size: 78x18, type: 32FC1, range: [-3, 21], seed: 2}
  whole_places: {generate: noise, size: 78x18, type: 16SC2, range: [-3, 21]}
  wild_columns: {values: [[1.5, .nan, .inf, -.inf, 10000000000.0, -1, 3, 4]], type: 32FC1}
  wild_rows: {values: [[1.5, 2, 2, 2, 2, -1, .nan, .inf]], type: 32FC1}
  weights: {generate: noise, size: 78x18, type: 32FC1, range: [0, 1]}
  hues: {generate: noise, size: 78x18, type: 32FC3, range: [0, 400]}
  degrees: {generate: noise, size: 78x18, type: 32FC1, range: [-400, 800]}
  exponents: {generate: noise, size: 78x18, type: 32FC1, range: [-110, 95]}
  colours: {generate: noise, size: 78x18, type: 32FC3, range: [-0.1, 1.1]}
  lab: {generate: noise, size: 78x18, type: 32FC3, range: [-60, 100]}
  bins: {generate: noise, size: 1x30, type: 32FC1, range: [0, 300]}
  plane_of_bins: {generate: noise, size: 7x30, type: 32FC1, range: [0, 300]}
  band: {generate: noise, size: 78x5, type: 8UC1}
  fractions: {generate: noise, size: 78x18, type: 16UC1, range: [0, 1024]}
families:
  arithmetic:
    - {stage: {op: add, in: [a, b]}, types: [8UC3, 16SC1, 32FC1]}
    - {stage: {op: add, in: [a, 0.1], mask: mask}, types: [32FC1]}
    - {stage: {op: subtract, in: [a, b], dtype: 16S}, types: [8UC1, 16UC1]}
    - {stage: {op: subtract, in: [[200.5, 3, -7], a]}, types: [8UC3, 32FC3]}
    - {stage: {op: absdiff, in: [a, b]}, types: [8UC1, 16SC2, 32FC1]}
    - {stage: {op: multiply, in: [a, b]}, types: [8UC1, 16UC1, 16SC1, 32FC1]}
    - {stage: {op: multiply, in: [a, b], scale: 0.004}, types: [8UC1, 32FC1], exact: []}
    - {stage: {op: multiply, in: [a, 1.7]}, types: [8UC3, 16UC1, 32FC1], exact: []}
    - {stage: {op: divide, in: [a, b], scale: 255}, types: [8UC1, 16SC1, 32FC1], exact: []}
    - {stage: {op: divide, in: [a, 4]}, types: [8UC1, 32FC1], exact: [8U]}
    - {stage: {op: addWeighted, in: [a, b], alpha: 2, beta: -1.5, gamma: 0.5},
       types: [8UC3, 16UC1, 32FC1], exact: [], arbitrary_from_5: [large, largest]}
    - {stage: {op: min, in: [a, b]}, types: [8UC1, 32FC1], arbitrary: [nan]}
    - {stage: {op: max, in: [a, 100.5]}, types: [16SC1, 32FC1], arbitrary: [nan]}
    - {stage: {op: pow, power: 2}, types: [8UC1, 16UC1, 32FC1], exact: [8U, 16U, 16S]}
    - {stage: {op: pow, power: 0.45}, types: [32FC1], exact: [], arbitrary: [infinite, nan]}
    - {stage: {op: pow, power: -3}, types: [32FC1], exact: []}
    - {stage: {op: sqrt}, types: [32FC1], exact: []}
    - {stage: {op: magnitude, in: [a, b]}, types: [32FC1], exact: []}
    - {stage: {op: accumulateWeighted, alpha: 0.1, out: total}, types: [8UC1, 32FC1], exact: []}
    - {stage: {op: accumulate, out: total, mask: mask}, types: [8UC1, 32FC1]}
    - {stage: {op: accumulateSquare, out: total}, types: [8UC1, 16UC1, 32FC1], exact: [8U]}
    - {stage: {op: accumulateProduct, in: [a, b], out: total}, types: [8UC1, 32FC1], exact: [8U],
       arbitrary_without_fma: [large, largest]}
    - {stage: {op: scaleAdd, in: [a, b], alpha: -0.7}, types: [8UC3, 16SC1, 32FC1], exact: []}
    - {stage: {op: blendLinear, in: [a, b, weights, rows]}, types: [8UC3, 32FC1], exact: []}
    - {stage: {op: transform, m: [[1.6, -0.45, -0.15, 3], [-0.25, 1.45, -0.2, 0], [-0.05, -0.55, 1.6, -7.25]]},
       types: [8UC3, 16UC3, 32FC3], exact: [8U], arbitrary: [largest], arbitrary_without_fma: [large]}
    - {stage: {op: transform, m: [[0.1, 0.6, 0.3]]}, types: [8UC3, 32FC3], exact: []}
    - {stage: {op: transform, m: [[2, 0, 1], [0, 0.5, -1]]}, types: [8UC2, 32FC2], exact: []}
    - {stage: {op: convertTo, rtype: 8U}, types: [16SC1, 32FC1]}
    - {stage: {op: convertTo, rtype: 32F, alpha: 0.0039, beta: -0.5}, types: [8UC3, 32FC1], exact: []}
    - {stage: {op: convertScaleAbs}, types: [16SC1, 32FC1]}
    - {stage: {op: convertScaleAbs, alpha: 0.5, beta: 3}, types: [8UC1], exact: []}
  functions:
    - {stage: {op: exp}, types: [32FC1], exact: [], arbitrary: [nan]}
    - {stage: {op: exp, in: exponents}, types: [32FC1], exact: []}
    - {stage: {op: log}, types: [32FC1], exact: []}
    - {stage: {op: phase, in: [a, b]}, types: [32FC1], exact: [], arbitrary: [infinite, nan]}
    - {stage: {op: cartToPolar, in: [a, b], angleInDegrees: true},
       types: [32FC2], exact: [], arbitrary: [infinite, nan]}
    - {stage: {op: polarToCart, in: [a, degrees], angleInDegrees: true}, types: [32FC1], exact: []}
    - {stage: {op: polarToCart, in: [a, degrees]}, types: [32FC1], exact: []}
  choices:
    - {stage: {op: compare, in: [a, b], cmpop: EQ}, types: [32FC1]}
    - {stage: {op: compare, in: [a, b], cmpop: NE}, types: [32FC1]}
    - {stage: {op: compare, in: [a, b], cmpop: GT}, types: [32FC1]}
    - {stage: {op: compare, in: [a, b], cmpop: LE}, types: [32FC1]}
    - {stage: {op: compare, in: [a, a], cmpop: NE}, types: [32FC3]}
    - {stage: {op: compare, in: [a, 100], cmpop: NE}, types: [8UC1, 32FC1]}
    - {stage: {op: compare, in: [a, 100.5], cmpop: GE}, types: [8UC1, 16SC1]}
    - {stage: {op: compare, in: [a, b], cmpop: LT}, types: [16UC1]}
    - {stage: {op: inRange, in: [a, [0, 100, 9.5], [255, 129, 200]]}, types: [8UC3, 32FC3]}
    - {stage: {op: threshold, thresh: 100.5, maxval: 200, type: BINARY}, types: [8UC1, 32FC1]}
    - {stage: {op: threshold, thresh: 100, maxval: 300, type: BINARY_INV}, types: [8UC1, 16UC1]}
    - {stage: {op: threshold, thresh: 100, maxval: 0, type: TRUNC}, types: [16SC1, 32FC1]}
    - {stage: {op: threshold, thresh: -1, maxval: 0, type: TOZERO}, types: [8UC1, 32FC1]}
    - {stage: {op: threshold, thresh: 255, maxval: 0, type: TOZERO_INV}, types: [8UC1]}
    - {stage: {op: threshold, thresh: -32768.5, maxval: 0, type: TRUNC}, types: [8UC1, 16UC1, 16SC1]}
    - {stage: {op: threshold, thresh: 0, maxval: 255, type: BINARY|OTSU}, types: [8UC1]}
    - {stage: {op: bitwise_and, in: [a, b], mask: mask}, types: [8UC3, 32FC1]}
    - {stage: {op: bitwise_or, in: [a, 129]}, types: [16UC1]}
    - {stage: {op: bitwise_xor, in: [a, b]}, types: [16SC1]}
    - {stage: {op: bitwise_not}, types: [8UC1, 16SC1, 32FC1]}
    - {stage: {op: LUT, in: [a, table]}, types: [8UC3]}
  layout:
    - {stage: {op: copyTo, mask: mask}, types: [8UC3, 32FC1]}
    - {stage: {op: clone}, types: [16UC2]}
    - {stage: {op: setTo, in: [scratch, [1.5, 300, -2]], mask: mask, out: scratch}, types: [8UC3]}
    - {stage: {op: split}, types: [8UC4]}
    - {stage: {op: merge, in: [a, b, a]}, types: [16SC1]}
    - {stage: {op: extractChannel, coi: 2}, types: [32FC3]}
    - {stage: {op: hconcat, in: [a, b, a]}, types: [8UC3, 32FC1]}
    - {stage: {op: vconcat, in: [a, b]}, types: [8UC3, 32FC1]}
    - {stage: {op: vconcat, in: [a, band, b]}, types: [8UC1]}
    - {stage: {op: repeat, ny: 2, nx: 3}, types: [16UC1]}
    - {stage: {op: insertChannel, in: mask, coi: 1, out: scratch}, types: [8UC3]}
    - {stage: {op: mixChannels, in: [a, b], fromTo: [4, 0, -1, 1, 0, 3]}, types: [8UC3]}
    - {stage: {op: mixChannels, in: scratch, fromTo: [0, 2, 2, 0], out: scratch}, types: [16UC3]}
    - {stage: {op: paste, in: band, corner: [0, 4], out: scratch}, types: [8UC1]}
    - {stage: {op: flip, flipCode: -1}, types: [8UC3]}
    - {stage: {op: rotate, rotateCode: 90_CLOCKWISE}, types: [16UC1]}
    - {stage: {op: transpose}, types: [32FC2]}
    - {stage: {op: copyMakeBorder, top: 1, bottom: 20, left: 3, right: 0, borderType: REFLECT}, types: [8UC1]}
    - {stage: {op: copyMakeBorder, top: 2, bottom: 0, left: 0, right: 5, borderType: CONSTANT, value: 300},
       types: [8UC3]}
  numpy:
    - {stage: {op: ufunc, in: [a, b], function: SUBTRACT}, types: [8UC3, 32FC1]}
    - {stage: {op: ufunc, in: [a, b], function: MULTIPLY}, types: [16UC1, 16SC1]}
    - {stage: {op: ufunc, in: [a, b], function: FLOOR_DIVIDE}, types: [16SC1]}
    - {stage: {op: ufunc, in: [a, b], function: REMAINDER}, types: [16SC1]}
    - {stage: {op: ufunc, in: [a, b], function: MAXIMUM}, types: [32FC1]}
    - {stage: {op: ufunc, in: [a, b], function: NOT_EQUAL}, types: [32FC1]}
    - {stage: {op: ufunc, function: ABSOLUTE}, types: [16SC1]}
    - {stage: {op: ufunc, function: CEIL}, types: [32FC1]}
    - {stage: {op: astype, ddepth: 8U}, types: [16SC1, 32FC1]}
    - {stage: {op: astype, ddepth: 32S}, types: [32FC2]}
    - {stage: {op: where, in: [mask, a, b]}, types: [32FC1]}
    - {stage: {op: full, in: [], size: 9x3, ddepth: 16S, value: -7}, types: [8UC1]}
    - {stage: {op: slice, start: [-2, 1], step: [-3, 2]}, types: [8UC3]}
    - {stage: {op: setSlice, in: [a, band], start: [-1, 2], step: [-1, 3]}, types: [8UC1]}
  blobs:
    - {stage: {op: blobFromImage, size: 40x30, scalefactor: 0.017, mean: [104, 117, 124], swapRB: true},
       types: [8UC3, 8UC1], exact: []}
    - {stage: {op: blobFromImage, size: 30x30, crop: true, ddepth: 8U}, types: [8UC4], exact: []}
    - {stage: {op: blobFromImage, scalefactor: 0.5}, types: [32FC3], exact: []}
    - {stage: {op: blobFromImages, in: [a, b], size: 39x9}, types: [8UC3, 32FC1], exact: [], arbitrary: [largest]}
  colour:
    - {stage: {op: cvtColor, code: BGR2GRAY}, types: [8UC3, 16UC3, 32FC3], exact: [8U, 16U, 16S]}
    - {stage: {op: cvtColor, code: GRAY2BGRA}, types: [16UC1]}
    - {stage: {op: cvtColor, code: BGR2RGBA}, types: [32FC3]}
    - {stage: {op: cvtColor, code: BGR2YCrCb}, types: [8UC3, 32FC3], exact: [8U, 16U, 16S]}
    - {stage: {op: cvtColor, code: YCrCb2RGB}, types: [8UC3]}
    - {stage: {op: cvtColor, code: RGB2YUV}, types: [16UC3]}
    - {stage: {op: cvtColor, code: YUV2BGR}, types: [8UC3, 32FC3], exact: [8U, 16U, 16S],
       arbitrary_without_fma: [largest]}
    - {stage: {op: cvtColor, code: BGR2HSV}, types: [8UC3, 32FC3], exact: [8U, 16U, 16S], arbitrary: [infinite, nan]}
    - {stage: {op: cvtColor, code: RGB2HSV_FULL}, types: [8UC3]}
    - {stage: {op: cvtColor, code: HSV2BGR}, types: [8UC3], exact: []}
    - {stage: {op: cvtColor, in: hues, code: HSV2BGR}, types: [8UC3], exact: []}
    - {stage: {op: cvtColor, code: YUV2RGB_NV12}, types: [8UC1]}
    - {stage: {op: cvtColor, code: YUV2BGRA_NV21}, types: [8UC1]}
    - {stage: {op: cvtColor, code: YUV2GRAY_420}, types: [8UC1]}
    - {stage: {op: cvtColor, code: YUV2BGR_YUYV}, types: [8UC2]}
    - {stage: {op: cvtColor, code: YUV2BGR_UYVY}, types: [8UC2]}
    - {stage: {op: cvtColor, code: YUV2BGR_YVYU}, types: [8UC2]}
    - {stage: {op: cvtColor, code: BGR2HLS}, types: [8UC3], exact: []}
    - {stage: {op: cvtColor, code: RGB2HLS_FULL}, types: [8UC4], exact: []}
    - {stage: {op: cvtColor, code: HLS2BGR}, types: [8UC3], exact: []}
    - {stage: {op: cvtColor, code: BGR2Lab}, types: [8UC3]}
    - {stage: {op: cvtColor, code: LRGB2Lab}, types: [8UC3]}
    - {stage: {op: cvtColor, code: Lab2RGB}, types: [8UC3]}
    - {stage: {op: cvtColor, code: Lab2LBGR}, types: [8UC3]}
    - {stage: {op: cvtColor, in: colours, code: BGR2Lab}, types: [8UC3], exact: []}
    - {stage: {op: cvtColor, in: colours, code: RGB2HLS}, types: [8UC3], exact: []}
    - {stage: {op: cvtColor, in: lab, code: Lab2BGR}, types: [8UC3], exact: []}
    - {stage: {op: cvtColor, code: YUV2BGR_I420}, types: [8UC1]}
    - {stage: {op: cvtColor, code: YUV2RGBA_YV12}, types: [8UC1]}
    - {stage: {op: cvtColor, code: BGR2YUV_I420}, types: [8UC3]}
    - {stage: {op: cvtColor, code: RGB2YUV_YV12}, types: [8UC3]}
    - {stage: {op: applyColorMap, colormap: TURBO}, types: [8UC1, 8UC3]}
    - {stage: {op: demosaicing, code: BayerGB2BGRA}, types: [8UC1, 16UC1]}
    - {stage: {op: cvtColor, code: BayerRG2BGR}, types: [8UC1, 16UC1]}
    - {stage: {op: cvtColorTwoPlane, in: [a, chroma], code: YUV2BGR_NV12}, types: [8UC1]}
  geometry:
    - {stage: {op: resize, dsize: 50x29, interpolation: NEAREST}, types: [8UC3]}
    - {stage: {op: resize, dsize: 50x29}, types: [8UC1, 16UC1, 32FC1], exact: [8U]}
    - {stage: {op: resize, fx: 0.5, fy: 0.5}, types: [8UC3, 16SC1, 32FC1], exact: [8U, 16U, 16S], arbitrary: [largest]}
    - {stage: {op: resize, dsize: 26x6, interpolation: AREA}, types: [8UC1]}
    - {stage: {op: resize, dsize: 31x7, interpolation: AREA}, types: [8UC1], exact: []}
    - {stage: {op: warpAffine, M: [[0.9, 0.3, -4.5], [-0.1, 1.1, 2.5]], borderValue: 300},
       types: [8UC3, 16UC1, 32FC1], exact: [8U]}
    - {stage: {op: warpAffine, M: [[0.9, 0.3, -4.5], [-0.1, 1.1, 2.5]], flags: NEAREST|WARP_INVERSE_MAP, borderMode: WRAP},
       types: [8UC1], exact: [8U]}
    - {stage: {op: warpAffine, M: [[0.9, 0.3, -4.5], [-0.1, 1.1, 2.5]], borderMode: REPLICATE},
       types: [8UC2, 16SC1], exact: [8U]}
    - {stage: {op: warpPerspective, M: [[0.9, 0.3, -4.5], [-0.1, 1.1, 2.5], [0.001, -0.002, 1]], borderMode: REFLECT_101},
       types: [8UC1, 32FC1], exact: [8U]}
    - {stage: {op: warpPerspective, M: [[0.9, 0.3, -4.5], [-0.1, 1.1, 2.5], [0.001, -0.002, 1]], flags: NEAREST},
       types: [16UC1], exact: [8U]}
    - {stage: {op: remap, in: [a, columns, rows], borderMode: REFLECT}, types: [8UC1, 32FC1], exact: [8U]}
    - {stage: {op: warpPerspective, M: [[1, 0, 0], [0, 1, 0], [0, 0.25, 1]], borderValue: 100},
       types: [16UC1, 32FC1], exact: []}
    - {stage: {op: remap, in: [a, wild_columns, wild_rows], borderValue: 100}, types: [8UC1, 32FC1], exact: [8U]}
    - {stage: {op: remap, in: [a, places], interpolation: NEAREST}, types: [8UC3]}
    - {stage: {op: remap, in: [a, whole_places, fractions]}, types: [8UC1]}
    - {stage: {op: pyrDown}, types: [8UC3, 16SC1, 32FC1], exact: [8U, 16U, 16S], arbitrary: [largest]}
    - {stage: {op: pyrUp}, types: [8UC1, 32FC1], exact: [8U, 16U, 16S], arbitrary: [largest]}
  interpolation:
    - {stage: {op: resize, dsize: 101x29, interpolation: CUBIC},
       types: [8UC3, 16UC1, 32FC1], exact: [], arbitrary: [largest]}
    - {stage: {op: resize, dsize: 50x29, interpolation: LANCZOS4},
       types: [8UC1, 32FC1], exact: [8U], arbitrary: [largest]}
    - {stage: {op: resize, dsize: 101x11, interpolation: LINEAR_EXACT}, types: [8UC3, 16UC1], exact: [8U]}
    - {stage: {op: resize, fx: 0.5, fy: 0.5, interpolation: LINEAR_EXACT}, types: [8UC1, 8UC2]}
    - {stage: {op: resize, dsize: 39x29, interpolation: NEAREST_EXACT}, types: [8UC3]}
    - {stage: {op: warpAffine, M: [[0.9, 0.3, -4.5], [-0.1, 1.1, 2.5]], flags: CUBIC, borderValue: 300},
       types: [8UC3, 32FC1], exact: [8U], arbitrary: [largest, infinite, nan]}
    - {stage: {op: warpPerspective, M: [[0.9, 0.3, -4.5], [-0.1, 1.1, 2.5], [0.001, -0.002, 1]], flags: LANCZOS4, borderMode: REFLECT},
       types: [8UC1]}
    - {stage: {op: remap, in: [a, columns, rows], interpolation: CUBIC, borderMode: REPLICATE},
       types: [8UC1, 16UC1], exact: [8U]}
    - {stage: {op: buildPyramid, maxlevel: 2, out: [half, quarter]}, types: [8UC3]}
  filters:
    - {stage: {op: GaussianBlur, ksize: 7x5, sigmaX: 1.5}, types: [8UC1, 16UC1, 32FC1], exact: [8U, 16U]}
    - {stage: {op: blur, ksize: 3x3}, types: [8UC3, 16UC1, 32FC1], exact: [8U], arbitrary: [infinite, nan]}
    - {stage: {op: blur, ksize: 2x1}, types: [8UC1, 8UC3]}
    - {stage: {op: blur, ksize: 21x15, borderType: CONSTANT}, types: [8UC1], exact: []}
    - {stage: {op: boxFilter, ksize: 4x2, ddepth: 32F, normalize: false},
       types: [16SC1, 32FC1], exact: [8U, 16U, 16S], arbitrary: [infinite, nan]}
    - {stage: {op: Sobel, dx: 1, dy: 0, ddepth: 16S}, types: [8UC1]}
    - {stage: {op: Sobel, dx: 1, dy: 1, ksize: 5, scale: 0.25}, types: [32FC1], exact: []}
    - {stage: {op: Scharr, dx: 0, dy: 1, ddepth: 32F, delta: 128}, types: [16UC1]}
    - {stage: {op: Laplacian, ksize: 3, ddepth: 16S}, types: [8UC1]}
    - {stage: {op: Laplacian, ksize: 5}, types: [32FC1], exact: [], arbitrary: [large, largest, infinite, nan]}
    - {stage: {op: filter2D, kernel: [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]},
       types: [8UC3, 32FC1], exact: [8U], arbitrary: [largest]}
    - {stage: {op: sepFilter2D, kernelX: [[0.25, 0.5, 0.25]], kernelY: [[0.1, 0.9]]}, types: [8UC1, 32FC1], exact: []}
    - {stage: {op: adaptiveThreshold, maxValue: 255, adaptiveMethod: MEAN_C, thresholdType: BINARY, blockSize: 5, C: 0},
       types: [8UC1]}
    - {stage: {op: adaptiveThreshold, maxValue: 9, adaptiveMethod: GAUSSIAN_C, thresholdType: BINARY_INV, blockSize: 7, C: 1.5},
       types: [8UC1], exact: []}
  ranks:
    - {stage: {op: erode}, types: [8UC1, 32FC1], arbitrary: [nan]}
    - {stage: {op: dilate, kernel: {shape: ELLIPSE, ksize: 5}, iterations: 2}, types: [16SC1]}
    - {stage: {op: morphologyEx, operation: GRADIENT}, types: [8UC3, 16SC1]}
    - {stage: {op: morphologyEx, operation: TOPHAT, kernel: {shape: CROSS, ksize: 3}}, types: [16UC1]}
    - {stage: {op: medianBlur, ksize: 3}, types: [8UC3, 32FC1], arbitrary: [nan]}
    - {stage: {op: medianBlur, ksize: 5}, types: [8UC1]}
    - {stage: {op: medianBlur, ksize: 7}, types: [8UC3]}
    - {stage: {op: medianBlur, ksize: 15}, types: [8UC1]}
    - {stage: {op: bilateralFilter, d: 5, sigmaColor: 40, sigmaSpace: 3},
       types: [8UC3, 32FC1], exact: [], arbitrary: [largest, infinite, nan]}
    - {stage: {op: bilateralFilter, d: 0, sigmaColor: 9, sigmaSpace: 2, borderType: CONSTANT}, types: [8UC1], exact: []}
    - {stage: {op: Canny, threshold1: 20, threshold2: 60}, types: [8UC1]}
    - {stage: {op: Canny, threshold1: 900, threshold2: 9000, apertureSize: 7, L2gradient: true}, types: [8UC3]}
  reductions:
    - {stage: {op: sum}, types: [8UC3, 16SC1, 32FC1], exact: [8U, 16U, 16S], arbitrary: [largest]}
    - {stage: {op: mean, mask: mask}, types: [16UC1, 32FC2], exact: [8U, 16U, 16S]}
    - {stage: {op: meanBySum}, types: [8UC1]}
    - {stage: {op: meanStdDev}, types: [16SC1, 32FC1], exact: []}
    - {stage: {op: countNonZero}, types: [8UC1, 32FC1]}
    - {stage: {op: minMaxLoc}, types: [8UC1, 32FC1], arbitrary: [nan]}
    - {stage: {op: normalize, alpha: 255, norm_type: MINMAX, dtype: 8U},
       types: [16UC1, 32FC1], exact: [], arbitrary: [nan]}
    - {stage: {op: normalize, alpha: 1000, norm_type: INF}, types: [32FC1], exact: [], arbitrary: [nan]}
    - {stage: {op: normalize, alpha: 1000, norm_type: L1}, types: [32FC1], exact: []}
    - {stage: {op: normalize, alpha: 1000, norm_type: L2}, types: [32FC1], exact: []}
    - {stage: {op: minMaxIdx}, types: [16SC3, 32FC1], arbitrary: [nan]}
    - {stage: {op: norm, mask: mask},
       types: [8UC3, 16SC1, 32FC1], exact: [8U, 16U, 16S], arbitrary_from_5: [large, largest]}
    - {stage: {op: norm, in: [a, b], normType: L1|RELATIVE}, types: [16UC2, 32FC1], exact: [8U, 16U, 16S]}
    - {stage: {op: norm, in: [a, b], normType: L2SQR}, types: [16SC1]}
    - {stage: {op: norm, in: [a, b], normType: INF}, types: [8UC1, 32FC1], exact: [8U, 16U, 16S], arbitrary: [nan],
       arbitrary_from_5: [infinite]}  # Their difference is NaN.
    - {stage: {op: moments}, types: [8UC1], exact: []}
    - {stage: {op: moments, binaryImage: true}, types: [16UC1], exact: []}
    - {stage: {op: integral}, types: [8UC1, 8UC3]}
    - {stage: {op: CLAHE, clipLimit: 2.5, tileGridSize: 4x3}, types: [8UC1], exact: []}
    - {stage: {op: CLAHE, clipLimit: 0, tileGridSize: 2x1}, types: [8UC1], exact: []}
    - {stage: {op: calcBackProject, in: [a, bins], channels: [1], ranges: [10.5, 180], scale: 0.9},
       types: [8UC3, 32FC3], arbitrary: [nan]}
    - {stage: {op: calcBackProject, in: [a, plane_of_bins], channels: [2, 0], ranges: [0, 180, 0, 256]}, types: [8UC3]}
    - {stage: {op: equalizeHist}, types: [8UC1], exact: []}
    - {stage: {op: calcHist, histSize: [50], ranges: [10.5, 255]}, types: [8UC1, 32FC1], arbitrary: [nan]}
