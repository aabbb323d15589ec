# ByteRobust's three-month job on 9,600 GPUs (arXiv 2509.16293). Lines that say "assumed" are our guesses.
model: llama-3.1-70b # assumed; the paper says dense, Llama-like and over 70B
cluster:
  gpu: h100-80gb
  nodes: 1200
  spares: 32 # assumed
  storage: typical # assumed
training: {seq_len: 8192, global_batch: 2400} # assumed
layout: {tp: 8, pp: 8, dp: 150, zero: 1, recompute: full} # assumed
until: {time: 90d}
failures:
  like: byterobust
  software: {node_mtbf: 3375d} # its 20 hot updates count as crashes, beside the 12 rollbacks
  repair: 12h # assumed
recovery: {stack: tuned}
policies: [byterobust]
runs: 2
