# When do redundant copies beat tiered checkpoints, if all policies restart alike? Llama 3.1 70B on H100s.
# Run it with `elsim sweep`. docs/redundancy-or-tiers.md discusses the results.
version: 1
name: redundancy_or_tiers
model: llama-3.1-70b
cluster: {gpu: h100-80gb, nodes: 16, spares: 16, storage: typical}
training: {seq_len: 8192, global_batch: 1024}
layout: {tp: 8, pp: 4, zero: 1, recompute: full} # dp grows with the cluster
until: {time: 7d}
failures: {node_mtbf: 300d, repair: 10min} # with these spares and repairs, no policy waits for nodes
recovery: {stack: tuned, ladder: [{regroup: 80%}, respawn]}
runs: 10

policies:
  - {name: storage, like: checkpoint, on_failure: wait}
  - {name: tiered, on_failure: wait, checkpoint: {tiers: [{in: host, copies: 1, mode: lazy}]}}
  - {like: vanilla, on_failure: wait, redundancy: {send_every: best}}
  - {like: double, on_failure: wait, redundancy: {send_every: best}}

sweep:
  cluster.nodes: [16, 64, 256, 1024]
  failures.node_mtbf: [300d, 60d, 12d]
  cluster.inter_node.bandwidth: [200Gbps, 3200Gbps]
  recovery.stack: [plain, tuned]
