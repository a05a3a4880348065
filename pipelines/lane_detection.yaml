name: lane_detection
description: Finds straight edges in the road ahead, and draws them.
params: {size: 1280x720}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3}
  road: {fill: 0, size: $size, type: 8UC1}
stages:
  - op: fillPoly
    in: road
    pts: [[0, $size.h], [round(0.4*$size.w), round(0.3*$size.h)], [round(0.6*$size.w), round(0.3*$size.h)], [$size.w, $size.h]]
    color: 255
    once: true
    run_on: cpu
  - {op: cvtColor, in: frame, code: BGR2GRAY}
  - {op: GaussianBlur, ksize: 5}
  - {op: Canny, threshold1: 50, threshold2: 150}
  - {op: bitwise_and, src2: road}
  # OpenCV's kernel is another algorithm than its CPU code, and finds other lines.
  - {name: lines, op: HoughLinesP, rho: 1, theta: CV_PI/180, threshold: 30, minLineLength: 20, maxLineGap: 5, allow: mismatch}
  - {op: line, in: [frame, lines], color: [0, 0, 255], thickness: 3}
