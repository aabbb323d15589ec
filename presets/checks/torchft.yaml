# torchft's experiment, as the PyTorch blog reports it: 30 replica groups, a 1B model, 6,249 steps of 10.9 s,
# a failure every 60 s. Lines that say "assumed" are our guesses.
model: {layers: 16, per_layer: {forward: 10ms, backward: 20ms, params: 6.25e7, output: 0B}}
cluster:
  nodes: 30
  gpus_per_node: 1 # a replica group is one node
  inter_node: {bandwidth: 100Gbps} # assumed
training: {global_batch: 30, step_time: 10.9s}
layout: {dp: 30}
until: {time: 68114s}
failures:
  node_mtbf: 1776s # assumed exponential; with 29.6 groups up, one fails every 60 s
  repair: 24s # chosen to leave 29.6 groups up on average, so that figure is an input and not a prediction
recovery: {detect: 5s, regroup: 0s} # assumed; the 10.9 s include each step's quorum
policies: [{like: torchft, checkpoint: never}]
