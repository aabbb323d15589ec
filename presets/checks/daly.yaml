# `elsim validate` compares this scenario with Daly's closed forms. One node fails at the MTBF of Llama 3's
# whole job. Blocking checkpoints, restarts and lost work are the only overheads.
model: {layers: 1, per_layer: {forward: 2s, backward: 4s, params: 1, output: 0B}}
cluster: {nodes: 1, gpus_per_node: 1}
training: {global_batch: 1}
layout: {pp: 1}
until: {time: 1000d}
failures: {node_mtbf: 11135s, repair: 0s}
recovery: {detect: 0s, regroup: 0s, restart: 600s}
policies:
  - {name: p, on_failure: wait, checkpoint: {every: 1116s, mode: blocking, write_time: 60s, read_time: 0s}}
