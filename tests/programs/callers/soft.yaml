inputs:
  image: {generate: noise, size: 160x120, type: 8UC1}
stages:
  - {op: GaussianBlur, ksize: 5}
