storage.per_node_gb: 3.87
storage.exponent: 0.654
