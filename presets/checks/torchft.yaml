# torchft's two experiments, as the PyTorch blog reports them: 30 replica groups, a 1B model and steps of 10.9 s.
# The failures and the length of each run are added to this file. Lines that say "assumed" are our guesses.
model: {layers: 16, per_layer: {forward: 10ms, backward: 20ms, params: 6.25e7, output: 0B}}
cluster:
  nodes: 30
  gpus_per_node: 1 # a replica group is one node
  inter_node: {bandwidth: 100Gbps} # assumed
training: {global_batch: 30, step_time: 10.9s}
layout: {dp: 30}
recovery:
  detect: 5s # their timeout
  ladder: [respawn]
  stack: plain # assumed; the blog does not say how long a group takes to come back
policies: [{like: torchft, stops: group, checkpoint: never}]
