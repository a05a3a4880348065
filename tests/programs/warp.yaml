params: {type: 8UC1}
inputs:
  image: {generate: noise, size: 160x120, type: $type}
stages:
  - {op: warpAffine, M: [[0.9, 0.3, -4.5], [-0.1, 1.1, 2.5]]}
