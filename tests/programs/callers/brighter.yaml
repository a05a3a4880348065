inputs:
  image: {generate: noise, size: 160x120, type: 8UC1}
stages:
  - {op: convertTo, rtype: 32F, beta: 9}
