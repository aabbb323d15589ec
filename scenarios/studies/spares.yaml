# How many spares to keep, and whether to wait or shrink when they run out: Llama 3.1 8B on 128 H100s.
# Run it with `elsim sweep`.
#
# More spares never lower goodput. `paid_goodput` charges for them, so it peaks at some number of spares.
version: 1
name: spares
model: llama-3.1-8b
cluster:
  gpu: h100-80gb
  nodes: 16
  gpus_per_node: 8
  price_per_gpu_hour: 2.5
training: {seq_len: 8192, global_batch: 1024}
layout: {tp: 2, pp: 1, dp: 64, zero: 1}
until: {time: 60d}
recovery: {stack: plain}
failures: {node_mtbf: 240d, repair: 133h} # the rate and the mean repair time of the InfiniteHBD trace
runs: 40

policies:
  - {name: wait, like: checkpoint, on_failure: wait}
  - {name: shrink, like: checkpoint, on_failure: shrink}

sweep:
  cluster.spares: [0, 1, 2, 3, 4]
  show: [goodput, paid_goodput]
