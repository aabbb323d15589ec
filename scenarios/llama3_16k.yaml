# Llama 3.1 405B on 16,384 H100s for 54 days, with the mix of faults that Meta reports for that run: 419 unplanned
# interruptions (arXiv 2407.21783). Meta reports an effective training time above 90%. tp, pp, dp and the batch are
# Meta's; its interleaved schedule is faster than the 1F1B here. The racks, the storage, the repair time, the spares
# and the ladder are our assumptions.
version: 1
name: llama3_16k
model: llama-3.1-405b
cluster:
  gpu: h100-80gb
  nodes: 2048
  gpus_per_node: 8
  spares: 32
  racks: {nodes: 16, oversubscription: 2}
  storage: {write: 100GB/s, read: 200GB/s}
  price_per_gpu_hour: 2.5
training:
  seq_len: 8192
  global_batch: 2048
layout: {tp: 8, pp: 16, dp: 128, zero: 1, recompute: full} # double's buffers need the recomputation to fit
until: {time: 54d}
failures: {like: llama-3, repair: 24h}
recovery: {stack: tuned, ladder: [{regroup: 80%}, respawn]}

policies:
  - {like: checkpoint, on_failure: wait}
  - {like: vanilla, on_failure: wait}
  - {like: double, on_failure: wait}
  - gemini
  - byterobust
