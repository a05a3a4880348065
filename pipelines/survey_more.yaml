name: survey_more
description: The other ops of core and imgproc, once each.
params: {size: 640x480}
inputs:
  colour: {generate: scene, size: $size, type: 8UC3, seed: 1, resident: true}
  gray: {generate: scene, size: $size, type: 8UC1, seed: 2, resident: true}
  real: {generate: noise, size: $size, type: 32FC1, range: [0.5, 4], resident: true}
  signed: {generate: noise, size: $size, type: 32FC1, range: [-1, 1], seed: 3, resident: true}
  complex: {generate: noise, size: $size, type: 32FC2, range: [-1, 1], resident: true}
  places: {generate: scene, size: $size, type: 32FC2, range: [0, 100], resident: true}
  counts: {generate: noise, size: 1x256, type: 32FC1, range: [0, 255], resident: true}
  square: {values: [[4, 1, 0], [1, 3, 1], [0, 1, 2]], type: 32FC1, resident: true}
  holes: {values: [[1, .nan, 3, .nan]], type: 32FC1, resident: true}
  unit: {fill: 5, size: 64x64, type: 32FC1, state: true}
  canvas: {fill: 0, size: $size, type: 8UC3, state: true}
  total: {fill: 0, size: $size, type: 32FC1, state: true}
stages:
  - {op: getPerspectiveTransform, src: [[0, 0], [9, 0], [9, 9], [0, 9]], dst: [[1, 0], [8, 1], [9, 9], [0, 8]], once: true}
  - {op: getAffineTransform, src: [[0, 0], [9, 0], [9, 9]], dst: [[1, 0], [8, 1], [9, 9]], once: true}
  - {op: getRotationMatrix2D, center: [$size.w/2, $size.h/2], angle: 10, once: true}
  - {op: invertAffineTransform, M: getRotationMatrix2D, once: true}
  - {op: getGaussianKernel, ksize: 7, sigma: 1.5, once: true}
  - {op: convertMaps, in: places, dstmap1type: 16SC2}

  - {op: demosaicing, in: gray, code: BayerBG2BGR}
  - {op: applyColorMap, in: gray, colormap: JET}
  - {op: clone, in: gray}
  - {op: insertChannel, in: gray, coi: 1, out: canvas}
  - {name: stamp, op: resize, in: colour, dsize: 8x8, interpolation: NEAREST}
  - {op: paste, corner: [3, 5], out: canvas}
  - {op: mixChannels, in: [colour, gray], fromTo: [0, 2, 1, 1, 2, 0, 3, 3]}
  - {op: ufunc, in: [gray, clone], function: MULTIPLY}
  - {op: astype, in: real, ddepth: 16S}
  - {op: where, in: [ufunc, real, signed]}
  - {op: full, size: 8x8, ddepth: 8U, value: 7}
  - {op: setSlice, in: [gray, full], start: [1, -1], step: [2, -3]}
  - {op: slice, start: [-1, 0], step: [-1, 2]}
  - {op: hconcat, in: [gray, clone]}
  - {op: vconcat, in: [gray, clone, gray]}
  - {op: repeat, in: gray, ny: 2, nx: 2}

  - {op: scaleAdd, in: [real, signed], alpha: 0.3}
  - {op: blendLinear, in: [colour, demosaicing, real, scaleAdd]}
  - {op: phase, in: [signed, real]}
  - {op: cartToPolar, in: [real, signed], angleInDegrees: true}
  - {op: polarToCart, in: [real, phase]}
  - {op: patchNaNs, in: holes, val: 2}
  - {op: idft, in: complex}
  - {op: dct, in: real}
  - {op: transform, in: colour, m: [[1.2, -0.1, -0.1], [-0.1, 1.2, -0.1], [-0.1, -0.1, 1.2]]}
  - {op: perspectiveTransform, in: places, m: getPerspectiveTransform}
  - {op: invert, in: square}
  - {op: setIdentity, in: unit}

  - {op: sqrBoxFilter, in: gray, ksize: 5}
  - {op: spatialGradient, in: gray}
  - {op: warpPolar, in: gray, dsize: 64x128, center: [$size.w/2, $size.h/2], maxRadius: $size.h/2}
  - {op: getRectSubPix, in: gray, patchSize: 32, center: [40.5, 30.25]}
  - {op: buildPyramid, in: gray, maxlevel: 2, out: [half, quarter]}

  - {op: calcBackProject, in: [gray, counts]}
  - {op: accumulate, in: gray, out: total}
  - {op: accumulateSquare, in: gray, out: total}
  - {op: accumulateProduct, in: [gray, clone], out: total}
  - {op: cornerMinEigenVal, in: gray}
  - {op: preCornerDetect, in: gray, ksize: 3}
  - {name: edges, op: Canny, in: [spatialGradient, spatialGradient.dy], threshold1: 100, threshold2: 200}
  - {op: HoughLinesP, in: edges, rho: 1, theta: CV_PI/180, threshold: 30, minLineLength: 20, maxLineGap: 2, allow: mismatch}
  - {op: HoughCircles, in: gray, dp: 1, minDist: 20, param2: 20, maxRadius: 40}

  - {name: bright, op: threshold, in: gray, thresh: 0, maxval: 255, type: BINARY|OTSU, out: [bright, level]}
  - {op: findContours, in: bright, mode: LIST, method: CHAIN_APPROX_SIMPLE}
  - {op: largestContour}
  - {op: contourArea, in: largestContour}
  - {op: boundingRect, in: largestContour}
  - {op: minAreaRect, in: largestContour}
  - {op: boxPoints, center: [minAreaRect.x, minAreaRect.y], size: [minAreaRect.width, minAreaRect.height], angle: minAreaRect.angle}
  - {op: moments, in: gray}
  - {op: connectedComponents, in: bright}
  - {op: connectedComponentsWithStats, in: bright}
  - {op: distanceTransform, in: bright, distanceType: L2, maskSize: MASK_3}
  - {op: findNonZero, in: edges}

  - {op: drawContours, in: [canvas, findContours], color: [0, 255, 0]}
  - {op: fillPoly, in: canvas, pts: [[4, 4], [60, 10], [20, 50]], color: 200}
  - {op: fillConvexPoly, in: canvas, points: [[70, 4], [90, 10], [80, 50]], color: 90}
  - {op: polylines, in: [canvas, largestContour], isClosed: true, color: level}
  - {op: rectangle, in: canvas, rec: boundingRect, color: [0, 0, 255]}
  - {op: line, in: canvas, pt1: [0, 0], pt2: [minAreaRect.x, minAreaRect.y], color: 255}
  - {op: circle, in: canvas, center: [moments.m10/moments.m00, moments.m01/moments.m00], radius: 9, color: 255}
  - {op: ellipse, in: canvas, center: [40, 40], axes: 30x10, angle: 20, color: 99}
  - {op: putText, in: canvas, text: tapibench, org: [4, 30], color: 255}

  - {op: minMaxIdx, in: real}
  - {op: PSNR, in: [colour, demosaicing]}
  - {op: dot, in: [real, phase]}
  - {op: compareHist, in: [real, phase], method: CORREL}
