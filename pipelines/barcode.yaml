name: barcode
description: Locates the largest patch of upright bars, and frames it.
params: {size: 1280x720}
inputs:
  photo: {generate: scene, size: $size, type: 8UC3}
stages:
  - {name: gray, op: cvtColor, code: BGR2GRAY}
  - {name: across, op: Scharr, in: gray, ddepth: 32F, dx: 1, dy: 0}
  - {name: down, op: Scharr, in: gray, ddepth: 32F, dx: 0, dy: 1}
  - {op: subtract, in: [across, down]}
  - {op: convertScaleAbs}
  - {op: blur, ksize: 9}
  - {op: threshold, thresh: 0, maxval: 255, type: BINARY|OTSU}
  - {op: morphologyEx, operation: CLOSE, kernel: 21x7}
  - {op: erode, iterations: 4}
  - {op: dilate, iterations: 4}
  - {op: findContours, mode: EXTERNAL, method: CHAIN_APPROX_SIMPLE}
  - {op: largestContour}
  - {name: box, op: minAreaRect}
  - {name: corners, op: boxPoints, center: [box.x, box.y], size: [box.width, box.height], angle: box.angle}
  - {op: drawContours, in: [photo, corners], color: [0, 255, 0], thickness: 3}
outputs: [photo, box]
