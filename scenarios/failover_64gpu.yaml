# One bad day for Llama 2 70B on 64 H100s, under five recovery policies.
#
# The day is scripted. At real on-premises rates (about 4 failures in 1,000 node-days) 64 GPUs fail once a
# month, so a random day would show nothing. The day's goodput depends on where each failure happens to fall
# between two checkpoints, so read the table of what each incident costs, which does not. For a forecast,
# replace `events` with `failures` and simulate several months.
version: 1
name: failover_64gpu
model: llama-2-70b
cluster:
  gpu: h100-80gb
  nodes: 8
  gpus_per_node: 8
  storage: {write: 10GB/s, read: 20GB/s}
  price_per_gpu_hour: 2.5
training:
  seq_len: 4096
  global_batch: 128
layout: {tp: 4, pp: 8, dp: 2, zero: 1} # each node holds a whole stage, so dp peers fail together
until: {time: 24h}
recovery: {detect: 30s, stack: plain, ladder: [regroup]} # all policies restart alike, with stock software

# After each incident the job runs on the nodes that are left, and grows back when the others return.
events:
  - {at: 2h20m, fail: [3], repair: 1h} # one node: vanilla and double recover from memory
  - {at: 7h40m, fail: [0, 1], repair: 1h} # two neighbours: only double recovers from memory
  - {at: 13h10m, fail: [5, 6, 7], repair: 1h} # three neighbours: both need the checkpoint
  - {at: 18h, resize: 6} # a planned shrink
  - {at: 20h, resize: 8} # a planned return to full size

policies:
  - checkpoint
  - vanilla # sends gradients at the automatic interval
  - double
  - {name: vanilla-best, like: vanilla, redundancy: {send_every: best}} # weighs the sends against what they save
  - {name: double-best, like: double, redundancy: {send_every: best}}
