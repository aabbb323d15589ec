# Llama 3.1 8B for 20 billion tokens on 32 rented A100s that fail often. docs/first-study.md works through it.
version: 1
name: first_study
model: llama-3.1-8b
cluster:
  gpu: a100-80gb
  nodes: 4
  gpus_per_node: 8
  inter_node: {bandwidth: 200Gbps}
  storage: {write: 1GB/s, read: 2GB/s}
  price_per_gpu_hour: 1.8
training: {seq_len: 8192, global_batch: 64}
layout: {tp: 4, pp: 4, dp: 2, zero: 1}
until: {tokens: 20B}
recovery: {stack: tuned, ladder: [regroup]}
failures: {node_mtbf: 48h, repair: 1h}
policies: [checkpoint, vanilla, double]
