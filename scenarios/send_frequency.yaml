# How often to send redundant copies, on a slow network with nodes that fail often: Llama 2 7B on 32 A100s and
# 25 Gbps Ethernet.
#
# A stage waits if a send is due while the previous one is still in progress, so sending too often shows up as
# `redundancy` time. Sending too seldom shows up as `lost_work`: after a failure, payload `state` rolls back
# to its last send, and payload `gradients` to its last send within the current step.
version: 1
name: send_frequency
model: llama-2-7b
cluster:
  gpu: a100-80gb
  nodes: 8
  gpus_per_node: 4
  spares: 2
  inter_node: {bandwidth: 25Gbps}
  storage: {write: 1GB/s, read: 2GB/s}
training:
  seq_len: 4096
  global_batch: 128
layout: {tp: 4, pp: 8, dp: 1}
until: {time: 3d}
failures: {node_mtbf: 24h, repair: 30min} # preemptible machines: the job is hit every 3 hours
recovery: {stack: tuned, ladder: [regroup]}
runs: 10
seed: 1

policies:
  - {name: checkpoint, on_failure: wait, checkpoint: {every: auto}}
  - &base {name: gradients-1, like: vanilla, on_failure: wait, checkpoint: {every: 2h}, redundancy: {send_every: 1}}
  - {<<: *base, name: gradients-8, redundancy: {send_every: 8 microbatches}}
  - {<<: *base, name: gradients-32, redundancy: {send_every: 32 microbatches}}
  - {<<: *base, name: gradients-128, redundancy: {send_every: 128 microbatches}}
  - {<<: *base, name: state-1, redundancy: {payload: state, send_every: 1 step}}
  - {<<: *base, name: state-3, redundancy: {payload: state, send_every: 3 steps}}
  - {<<: *base, name: state-10, redundancy: {payload: state, send_every: 10 steps}}
  - {<<: *base, name: state-30, redundancy: {payload: state, send_every: 30 steps}}
  - {<<: *base, name: state-100, redundancy: {payload: state, send_every: 100 steps}}
