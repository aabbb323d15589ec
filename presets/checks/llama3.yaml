# The 54 days of Llama 3's training that its paper describes (arXiv 2407.21783, section 3.3). Lines that say
# "assumed" are our guesses. The run is made with each software stack.
model: llama-3.1-405b
cluster:
  gpu: h100-80gb
  nodes: 2048
  spares: 32 # assumed
  storage: {write: 2TB/s, read: 2TB/s}
training: {seq_len: 8192, global_batch: 2048}
layout: {tp: 8, pp: 16, dp: 128, zero: 1, recompute: full} # zero and recompute are assumed
until: {time: 54d}
failures:
  like: llama-3
  repair: 24h # assumed
  maintenance: {every: 27.5h, for: 10min} # 47 planned stops, whose length is assumed
recovery: {ladder: [restart]} # assumed, as is the default detection time
policies: [{like: checkpoint, on_failure: wait}] # the checkpoint's mode and interval are assumed
runs: 2
