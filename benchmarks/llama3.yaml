# Llama 3.1 405B on 16,384 GPUs for 54 days with double redundancy: about 420 failures, with enough spares.
model: llama-3.1-405b
cluster:
  gpu: h100-80gb
  nodes: 2048
  spares: 32
  racks: {nodes: 16, oversubscription: 2}
  storage: {write: 100GB/s, read: 200GB/s}
training: {seq_len: 8192, global_batch: 2048}
layout: {tp: 8, pp: 16, dp: 128, zero: 1, recompute: full}
until: {time: 54d}
failures: {node_mtbf: 6335h, repair: 2h}
policies: [{like: double, on_failure: shrink}]
