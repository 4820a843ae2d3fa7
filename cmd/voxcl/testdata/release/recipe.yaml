steps:
  - median: {size: [1, 3, 3]}
  - gaussian:
      sigma: {nucleus: 0.3um, default: [0, 1, 1]}
      edge: mirror
  - bin: {size: [1, 2, 2]}
