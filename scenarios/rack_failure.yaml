# What losing a whole rack costs, and where copies must be kept to survive it.
#
# Llama 2 70B runs on 16 nodes in four racks, with a fifth rack spare. Each rack holds two pipeline stages,
# so a copy on the neighbouring stage may fail together with its source. The day is scripted.
version: 1
name: rack_failure
model: llama-2-70b
cluster:
  gpu: h100-80gb
  nodes: 16
  spares: 4
  gpus_per_node: 8
  racks: {nodes: 4, oversubscription: 2}
  price_per_gpu_hour: 2.5
training:
  seq_len: 4096
  global_batch: 128
layout: {tp: 8, pp: 8, dp: 2, zero: 1}
until: {time: 12h}
recovery: {stack: plain, ladder: [regroup]}

events:
  - {at: 3h20m, fail_rack: 1, repair: 3h}
  - {at: 8h50m, fail_rack: 2, repair: 3h}

policies:
  - checkpoint
  - vanilla # the second stage's copy is in the same rack
  - double # one of the two copies is in another rack, at twice the traffic
  - {name: vanilla-rack, like: vanilla, redundancy: {across: rack}} # the copy is in the previous rack
