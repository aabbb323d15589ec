# scripts/fit writes this file from measured/recoveries.yaml. `plain` is stock PyTorch or Megatron, and `tuned` is
# what large labs run. docs/recovery.md explains the figures.
plain:
  scheduler: {fixed: 214s, spread: 1.5}
  process_start: {per_doubling: 3.12s, spread: 1.5}
  communicators: {fixed: 49.6s, per_gpu: 0.00191s, spread: 2.0}
  warm_up: {per_doubling: 10.8s, spread: 1.5}
  snapshot: {fixed: 5.73s, rate: 0.648GB/s, spread: 2.2}
  save: {per_doubling: 25.7s, rate: 0.525GB/s, spread: 1.6}
  load: {per_doubling: 25.7s, rate: 0.525GB/s, spread: 1.6}
  move: {fixed: 5.99s, rate: 3.6GB/s, spread: 1.4}
tuned:
  scheduler: {fixed: 214s, spread: 1.5}
  process_start: {fixed: 8.14s, spread: 1.1}
  communicators: {fixed: 15.2s, per_gpu: 0.000115s, spread: 1.1}
  warm_up: {fixed: 28.2s, spread: 1.1}
  snapshot: {fixed: 0.334s, rate: 4.97GB/s, spread: 1.1}
  save: {per_doubling: 3.56s, rate: 1.26GB/s, spread: 1.9}
  load: {per_doubling: 3.56s, rate: 1.26GB/s, spread: 1.9}
