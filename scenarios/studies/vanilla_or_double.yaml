# One copy or two, by failure rate and bandwidth: Llama 2 7B on 32 A100s. Run it with `elsim sweep`.
#
# A second copy costs bandwidth at every step, and pays only when neighbours fail together. Here one failure in
# five coincides with another, as in the InfiniteHBD trace. With independent failures, `double` has little
# to gain.
version: 1
name: vanilla_or_double
model: llama-2-7b
cluster:
  gpu: a100-80gb
  nodes: 8
  gpus_per_node: 4
  spares: 2
  storage: {write: 1GB/s, read: 2GB/s}
training: {seq_len: 4096, global_batch: 128}
layout: {tp: 4, pp: 8, dp: 1}
until: {time: 3d}
recovery: {stack: tuned, ladder: [regroup]}
failures:
  repair: 30min
  bursts: {node_mtbf: 24h, size: [1, 1, 1, 1, 1, 1, 1, 1, 2]}
runs: 20

policies:
  - {like: checkpoint, on_failure: wait}
  - {like: vanilla, on_failure: wait, redundancy: {send_every: 128 microbatches}} # once a step
  - {like: double, on_failure: wait, redundancy: {send_every: 128 microbatches}}

sweep:
  failures.bursts.node_mtbf: [12h, 48h, 192h, 768h]
  cluster.inter_node.bandwidth: [25Gbps, 100Gbps, 400Gbps, 1600Gbps]
