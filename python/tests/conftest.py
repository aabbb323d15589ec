import copy

import pytest

# Every result of this job has a closed form. Four nodes run one stage each, and a step takes 15 s.
PLAIN = {
    "model": {"layers": 4, "per_layer": {"forward": "1s", "backward": "2s", "params": 1e9, "output": "0B"}},
    "cluster": {
        "gpu": {"memory": "100TB", "tflops": 1000, "memory_bandwidth": "1TB/s"},
        "nodes": 4,
        "gpus_per_node": 1,
        "intra_node": {"bandwidth": "500GB/s", "latency": "0s", "efficiency": 1},
        "inter_node": {"bandwidth": "1e3PB/s", "latency": "0s", "efficiency": 1},
        "host": {"memory": "100TB", "memory_bandwidth": "1e6PB/s", "pcie": "1e6PB/s"},
    },
    "training": {"seq_len": 1000, "global_batch": 2},
    "layout": {"pp": 4},
    "until": {"time": "1h"},
    "recovery": {"detect": "0s", "regroup": "0s", "restart": "0s"},
}


@pytest.fixture
def plain():
    return copy.deepcopy(PLAIN)
