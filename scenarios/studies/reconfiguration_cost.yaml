# What it costs to lose one node and go on without it, by cluster and model size. Run it with `elsim sweep`.
#
# The planner chooses the layout, both before and after the failure. The times to detect, regroup and restart
# are set to 0, since they would add much the same amount to every cell. The downtime that remains is the time
# that stock software takes to move or load the state.
version: 1
name: reconfiguration_cost
model: llama-2-7b
cluster:
  gpu: h100-80gb
  nodes: 4
  gpus_per_node: 8
  storage: {write: 10GB/s, read: 20GB/s}
training: {seq_len: 4096, global_batch: 256}
until: {time: 3h}
events: [{at: 2h, fail: [1]}]
recovery: {detect: 0s, regroup: 0s, restart: 0s, stack: plain}

policies: [checkpoint, vanilla]

sweep:
  cluster.nodes: [6, 8, 12, 16]
  model: [llama-2-7b, llama-2-13b, llama-2-70b]
  show: [downtime_s, transfer_bytes]
