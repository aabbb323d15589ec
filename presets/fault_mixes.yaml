# Published mixes of faults. Each node_mtbf is the source's node-days divided by its count for that class.
# No source says how long a corruption goes unnoticed, so one hour is assumed.

# Llama 3 (arXiv 2407.21783, Table 5): 419 interruptions on 2,048 nodes in 54 days.
llama-3:
  node_mtbf: 316d # 350 faults of GPUs, hosts and the network
  software: {node_mtbf: 1975d} # 56
  hangs: {node_mtbf: 15800d} # 7
  corruptions: {node_mtbf: 18430d, unnoticed: 1h} # 6

# FT-HSDP (arXiv 2602.00277, Table 1, read in a summary): 678 interruptions at 2.3 in 1,000 node-days.
ft-hsdp:
  node_mtbf: 554d # 532 faults of nodes, GPUs and the network, or of unknown cause
  software: {node_mtbf: 6140d} # 48
  hangs: {node_mtbf: 4830d} # 61
  corruptions: {node_mtbf: 7970d, unnoticed: 1h} # 37

# ByteRobust (arXiv 2509.16293, Table 4): 155 unplanned incidents on 1,200 nodes in three months.
byterobust:
  node_mtbf: 844d # 128 evictions of a faulty node
  software: {node_mtbf: 9000d} # 12 rollbacks of code
  hangs: {node_mtbf: 7200d} # 15 evictions of a whole suspect group
