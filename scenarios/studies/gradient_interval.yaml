# Where the interval between gradient sends matters, and where it does not. Run it with `elsim sweep`.
#
# Llama 2 7B trains on 32 A100s with long steps, and a node fails about every 40 minutes. A send inside a step
# costs time only once it fills the network. It saves work only if the interrupted step can go on, for which the
# layout has to stay. So `waits` gains from frequent sends, and `replans` cannot.
version: 1
name: gradient_interval
model: llama-2-7b
cluster:
  gpu: a100-80gb
  nodes: 8
  gpus_per_node: 4
  inter_node: {bandwidth: 100Gbps}
training: {seq_len: 4096, global_batch: 2048}
layout: {tp: 4, pp: 8, dp: 1}
until: {time: 1d}
recovery: {stack: tuned, ladder: [regroup]}
failures: {node_mtbf: 5h, repair: 1min}
runs: 10

policies:
  - {name: waits, like: vanilla, on_failure: wait}
  - {name: replans, like: vanilla, on_failure: templates}

sweep:
  policies.*.redundancy.send_every:
    [8 microbatches, 32 microbatches, 128 microbatches, 512 microbatches, 2048 microbatches]
  show: [goodput, time_s.redundancy, time_s.lost_work]
