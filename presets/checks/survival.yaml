# `elsim validate` counts the node losses that each policy survives in this scenario. There are sixteen
# stages, one on each node and without dp peers, so a lost stage can be restored only from a copy.
model: {layers: 16, per_layer: {forward: 1s, backward: 2s, params: 1e8, output: 0B}}
cluster: {nodes: 16, gpus_per_node: 1}
training: {global_batch: 16}
layout: {pp: 16}
policies: [vanilla, double, gemini]
