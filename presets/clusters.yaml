# Clusters that a scenario can name under `cluster`.
h100-8: {gpu: h100-80gb, nodes: 1, gpus_per_node: 8}
h100-64: {gpu: h100-80gb, nodes: 8, gpus_per_node: 8}
gb200-576: {gpu: gb200, nodes: 144, gpus_per_node: 4, racks: {nodes: 18, nvlink: true}} # eight NVL72 racks
