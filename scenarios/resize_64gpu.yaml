# What planned changes of size cost when nothing fails: Llama 3.1 8B, data-parallel on up to 64 H100s.
#
# `restart` saves a checkpoint, restarts and loads it. The others move state between live GPUs: `shrink` only
# changes dp, `replan` searches for the fastest layout, and `vanilla` also has to send its copies again.
version: 1
name: resize_64gpu
model: llama-3.1-8b
cluster:
  gpu: h100-80gb
  nodes: 8
  gpus_per_node: 8
  storage: {write: 10GB/s, read: 20GB/s}
  price_per_gpu_hour: 2.5
training:
  seq_len: 8192
  global_batch: 256
layout: {tp: 2, pp: 1, dp: 32, zero: 1}
until: {time: 6h}
recovery: {stack: plain}
events:
  - {at: 1h, resize: 7}
  - {at: 2h, resize: 4}
  - {at: 3h, resize: 6}
  - {at: 4h, resize: 8}

policies:
  - {name: restart, like: checkpoint}
  - {name: shrink, redundancy: peers, on_failure: shrink}
  - {name: replan, redundancy: peers, on_failure: replan}
  - {name: vanilla, like: vanilla, redundancy: {send_every: 8 microbatches}}
