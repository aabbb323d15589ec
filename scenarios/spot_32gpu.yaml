# GPT-2 XL on 32 spot instances of one V100 each, where a preemption comes about every nine minutes.
#
# The rates are what `elsim trace` fits to the 11.4 hours of AWS p3 instances that Bamboo recorded
# (p3-trace.csv in github.com/uclasystem/bamboo), with AWS's two minutes of notice added. The four pipelines
# each hold the whole optimizer (ZeRO 0), so that policies can recover from data-parallel peers.
#
# Two minutes are enough to move off a node, so the policies that can do so need hardly any recovery. All
# policies start in the same layout, which is chosen to suit Bamboo.
version: 1
name: spot_32gpu
model: {like: gpt-2, layers: 48, hidden: 1600, heads: 25}
cluster:
  gpu: v100-16gb
  nodes: 32
  gpus_per_node: 1
  inter_node: {bandwidth: 10Gbps, latency: 50us}
  host: {memory: 61GiB}
  storage: {write: 1GB/s, read: 2GB/s}
  price_per_gpu_hour: 0.92
training:
  seq_len: 1024
  global_batch: 256
  precision: fp16
  flash_attention: false
layout: {pp: 8, dp: 4, zero: 0, recompute: selective} # without recomputation Bamboo does not fit
until: {time: 6h}
recovery: {detect: 10s, stack: tuned, ladder: [regroup]}

failures:
  repair: {distribution: lognormal, mean: 36.7min, median: 14min}
  preemptions: {node_mtbf: 7h, notice: 2min}
  bursts: {node_mtbf: 2.13h, size: [2, 2, 2, 3, 3, 3, 3, 4, 4, 6], notice: 2min}
runs: 3

policies:
  - checkpoint
  - vanilla
  - double
  - bamboo
  - oobleck
  - recycle
  - torchft
  - varuna
  # As published, these two wait for replacements. They replan here, since all 32 nodes are rarely up at once.
  - {name: gemini-replan, like: gemini, on_failure: replan}
  - {name: checkfreq-replan, like: checkfreq, on_failure: replan}
