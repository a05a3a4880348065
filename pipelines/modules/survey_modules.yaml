name: survey_modules
description: Each op of the optional modules once, and one that OpenCV 5 lacks.
params: {size: 640x480, camera: [[300, 0, $size.w/2], [0, 300, $size.h/2], [0, 0, 1]]}
inputs:
  frame: {generate: scene, size: $size, type: 8UC1, frames: 4}
  left: {generate: scene, size: $size, type: 8UC1, seed: 2, resident: true}
  street: {generate: scene, size: 160x240, type: 8UC3, resident: true}
  real: {generate: noise, size: $size, type: 32FC1, range: [0.5, 4], resident: true}
stages:
  - {name: right, op: warpAffine, in: left, M: [[1, 0, -3], [0, 1, 0]], borderMode: REFLECT, once: true, run_on: cpu}
  - {op: initUndistortRectifyMap, cameraMatrix: $camera, distCoeffs: [-0.2, 0.05, 0, 0], size: $size, once: true}
  - {op: "fisheye::initUndistortRectifyMap", K: $camera, D: [0.1, 0, 0, 0], P: $camera, size: $size, once: true}
  - {op: undistort, in: left, cameraMatrix: $camera, distCoeffs: [-0.2, 0.05, 0, 0]}

  - {op: convertFp16, in: real}

  - {op: FAST, in: left, threshold: 20}
  - {name: corners, op: "KeyPoint::convert"}
  - {op: ORB, in: left, nfeatures: 200, nlevels: 2}
  - {name: others, op: ORB, in: right, nfeatures: 200, nlevels: 2}
  - {op: BFMatcher, in: [ORB.descriptors, others.descriptors], normType: HAMMING}
  - {op: knnMatch, in: [ORB.descriptors, others.descriptors], normType: HAMMING, k: 3}

  - {op: calcOpticalFlowPyrLK, in: [left, right, corners]}
  - {op: calcOpticalFlowFarneback, in: [left, right]}
  - {op: DISOpticalFlow, in: [left, right], preset: ULTRAFAST}
  - {op: BackgroundSubtractorMOG2, in: frame}
  - {op: BackgroundSubtractorKNN, in: frame}

  - {op: CascadeClassifier, in: left, filename: haarcascade_frontalface_default.xml, minNeighbors: 0}
  # OpenCV's kernels take only a grey image without padding, and hang on PoCL 3.1.
  - {op: HOGDescriptor, in: street, hitThreshold: -3, winStride: 8, padding: 8}

  - {op: StereoBM, in: [left, right], numDisparities: 16, blockSize: 9, textureThreshold: 0}
  - {op: StereoSGBM, in: [left, right]}
  - {op: reprojectImageTo3D, Q: [[1, 0, 0, -80], [0, 1, 0, -60], [0, 0, 0, 300], [0, 0, 10, 1]]}
