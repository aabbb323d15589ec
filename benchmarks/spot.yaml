# GPT-2 XL on 32 one-GPU spot nodes. The benchmark sets `failures.trace` to Bamboo's p3 trace.
model: {layers: 48, hidden: 1600, heads: 25, vocab: 50257, gated_mlp: false, tied_embeddings: true}
cluster: {gpu: v100-16gb, nodes: 32, gpus_per_node: 1, inter_node: {bandwidth: 10Gbps}}
training: {seq_len: 1024, global_batch: 256, precision: fp16, flash_attention: false}
layout: {pp: 8, dp: 4, recompute: full}
until: {time: 11.4h}
policies: [vanilla]
