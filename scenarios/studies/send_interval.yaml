# How the interval between sends of the state affects goodput on a slow network: Llama 2 7B on 32 A100s.
# Run it with `elsim sweep`.
#
# Sending too often holds up the steps, and sending too seldom loses more work at each failure.
version: 1
name: send_interval
model: llama-2-7b
cluster:
  gpu: a100-80gb
  nodes: 8
  gpus_per_node: 4
  spares: 2
  inter_node: {bandwidth: 25Gbps}
  storage: {write: 1GB/s, read: 2GB/s}
training: {seq_len: 4096, global_batch: 128}
layout: {tp: 4, pp: 8, dp: 1}
until: {time: 3d}
recovery: {stack: tuned, ladder: [regroup]}
failures: {node_mtbf: 24h, repair: 30min} # preemptible machines: the job is hit every 3 hours
runs: 10

policies:
  - {like: vanilla, on_failure: wait, checkpoint: {every: 2h}, redundancy: {payload: state}}
  - {like: double, on_failure: wait, checkpoint: {every: 2h}, redundancy: {payload: state}}

sweep:
  policies.*.redundancy.send_every: [2 steps, 4 steps, 8 steps, 16 steps, 32 steps, 64 steps, 128 steps]
  show: [goodput, time_s.redundancy, time_s.lost_work]
