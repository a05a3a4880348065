# Names that would break or alter generated code, and every way in which an input can reach an exported class.
name: '*/ x" class\'
inputs:
  class: {generate: scene, size: 160x120, type: 8UC1}
  '*/ x"': {generate: noise, size: 160x120, type: 8UC1, range: [0, 40], resident: true}
  'a??/': {values: [[1, 0, 2], [0, 1, 3]], type: 64FC1}
  total: {generate: noise, size: 160x120, type: 32FC1, state: true}
stages:
  - {name: ')opencl"', op: blur, in: '*/ x"', ksize: 3, once: true}
  - {name: "#error no\\", op: subtract, in: [class, ')opencl"'], out: class}
  - {name: "1 größe", op: warpAffine, M: 'a??/', flags: CUBIC}
  - {name: '1_gr e', op: accumulateWeighted, alpha: 0.5, out: total}
  - {name: return, op: meanStdDev, in: class, out: [int, cv]}
  - {name: '{kept}', op: roi, in: class, rect: [8, 8, 32, 16]}
outputs: [class, total, int, cv, '{kept}']
