plain:
  scheduler: {fixed: 215s}
  process_start: {per_doubling: 3.1s}
  communicators: {fixed: 49.6s, per_gpu: 1.91ms}
  warm_up: {per_doubling: 10.8s}
  snapshot: {fixed: 5.73s, rate: 0.648GB/s}
  save: {per_doubling: 25.7s, rate: 0.525GB/s}
  load: {per_doubling: 25.7s, rate: 0.525GB/s}
  move: {fixed: 6s, rate: 3.6GB/s}
tuned:
  scheduler: {fixed: 215s}
  process_start: {fixed: 8s}
  communicators: {fixed: 15.2s, per_gpu: 0.115ms}
  warm_up: {fixed: 28s}
  snapshot: {fixed: 0.328s, rate: 5.29GB/s}
  save: {per_doubling: 3.52s, rate: 1.26GB/s}
  load: {per_doubling: 3.52s, rate: 1.26GB/s}
