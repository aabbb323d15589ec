# Two weeks of an incident log, replayed against Llama 2 70B on 128 H100s.
#
# The log is fictional. Replace it with your own, which you can inspect first with `elsim trace`.
version: 1
name: incident_log
model: llama-2-70b
cluster:
  gpu: h100-80gb
  nodes: 16
  gpus_per_node: 8
  price_per_gpu_hour: 2.5
training:
  seq_len: 4096
  global_batch: 128
layout: {zero: 1} # each policy starts in the fastest layout that fits
until: {time: 14d}
recovery: {stack: plain, ladder: [{regroup: 80%}, respawn]}

failures:
  trace: incidents.csv
  trace_nodes: 16 # the log names only the nodes that failed; gpu-05 is node 5
  window: {from: 2026-03-01, to: 2026-03-15} # the days that the log covers, including quiet ones

policies: [checkpoint, vanilla, double]
