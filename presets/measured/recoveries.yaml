# Measured stalls, saves, loads, moves and restarts. docs/accuracy.md names the sources.
#
# A case either writes one checkpoint in the mode `write`, or makes one change of nodes and adds up its `phases`.
# The choice of `stack` for each case is model-labelled. The four cases with `fitted: false` are reported but not
# fitted on: they measure a copy that overlaps the next step, and are set up as if training stopped for it.
cases:
  tenplex:
    - {id: tenplex-dp-1.3b, quantity: reshard_memory, seconds: 8.5, job: tenplex-1, stack: plain, policy: peers, add: 2, to: {tp: 4, pp: 2, dp: 2}, phases: [transfer]}
    - {id: tenplex-dp-6.7b, quantity: reshard_memory, seconds: 24.2, job: tenplex-2, stack: plain, policy: peers, add: 2, to: {tp: 4, pp: 2, dp: 2}, phases: [transfer]}
    - {id: tenplex-tp-1.3b, quantity: reshard_memory, seconds: 7.4, job: tenplex-1, stack: plain, policy: peers, add: 2, to: {tp: 8, pp: 2, dp: 1}, phases: [transfer]}
    - {id: tenplex-tp-6.7b, quantity: reshard_memory, seconds: 20.2, job: tenplex-2, stack: plain, policy: peers, add: 2, to: {tp: 8, pp: 2, dp: 1}, phases: [transfer]}
    - {id: tenplex-pp-1.3b, quantity: reshard_memory, seconds: 4.6, job: tenplex-1, stack: plain, policy: peers, add: 2, to: {tp: 4, pp: 4, dp: 1}, phases: [transfer]}
    - {id: tenplex-pp-6.7b, quantity: reshard_memory, seconds: 10.8, job: tenplex-2, stack: plain, policy: peers, add: 2, to: {tp: 4, pp: 4, dp: 1}, phases: [transfer]}
    - {id: tenplex-redeploy-1.3b, quantity: reshard_memory, seconds: 4.8, job: tenplex-1, stack: plain, policy: peers, leave: [0, 1], add: 2, to: {tp: 4, pp: 2, dp: 1}, phases: [transfer]}
    - {id: tenplex-redeploy-6.7b, quantity: reshard_memory, seconds: 15.3, job: tenplex-2, stack: plain, policy: peers, leave: [0, 1], add: 2, to: {tp: 4, pp: 2, dp: 1}, phases: [transfer]}
    - {id: tenplex-cloud-dp-4to8, quantity: reshard_memory, seconds: 19.4, job: tenplex-3, stack: plain, policy: peers, add: 1, to: {tp: 4, pp: 1, dp: 2}, phases: [transfer]}
    - {id: tenplex-cloud-dp-16to32, quantity: reshard_memory, seconds: 31.2, job: tenplex-4, stack: plain, policy: peers, add: 4, to: {tp: 4, pp: 1, dp: 8}, phases: [transfer]}
    - {id: tenplex-cloud-pp-4to8, quantity: reshard_memory, seconds: 11.3, job: tenplex-3, stack: plain, policy: peers, add: 1, to: {tp: 4, pp: 2, dp: 1}, phases: [transfer]}
    - {id: tenplex-cloud-pp-16to32, quantity: reshard_memory, seconds: 6.6, job: tenplex-5, stack: plain, policy: peers, add: 4, to: {tp: 4, pp: 8, dp: 1}, phases: [transfer]}
    - {id: tenplex-cloud-tp-4to8, quantity: reshard_memory, seconds: 18.4, job: tenplex-3, stack: plain, policy: peers, add: 1, to: {tp: 8, pp: 1, dp: 1}, phases: [transfer]}
    - {id: tenplex-cloud-tp-16to32, quantity: reshard_memory, seconds: 7.1, job: tenplex-6, stack: plain, policy: peers, add: 4, to: {tp: 4, pp: 4, dp: 2}, phases: [transfer]}
  bytecheckpoint:
    - {id: bytecheckpoint-405b-stall, quantity: checkpoint_stall, seconds: 0.59, job: bytecheckpoint-1, stack: tuned, write: async}
    - {id: bytecheckpoint-405b-save, quantity: checkpoint_save, seconds: 51.06, job: bytecheckpoint-1, stack: tuned, write: blocking}
    - {id: bytecheckpoint-405b-load, quantity: checkpoint_load, seconds: 129.49, job: bytecheckpoint-1, stack: tuned, policy: checkpoint, lost: [0], add: 1, phases: [load]}
    - {id: bytecheckpoint-7b-stall, quantity: checkpoint_stall, seconds: 0.34, job: bytecheckpoint-2, stack: tuned, write: async}
    - {id: bytecheckpoint-7b-save, quantity: checkpoint_save, seconds: 20.13, job: bytecheckpoint-2, stack: tuned, write: blocking}
    - {id: bytecheckpoint-7b-load, quantity: checkpoint_load, seconds: 265.73, job: bytecheckpoint-2, stack: tuned, policy: checkpoint, lost: [0], add: 1, phases: [load]}
    - {id: bytecheckpoint-4b-stall, quantity: checkpoint_stall, seconds: 0.38, job: bytecheckpoint-3, stack: tuned, write: async}
    - {id: bytecheckpoint-4b-save, quantity: checkpoint_save, seconds: 23.74, job: bytecheckpoint-3, stack: tuned, write: blocking}
    - {id: bytecheckpoint-4b-load, quantity: checkpoint_load, seconds: 12.01, job: bytecheckpoint-3, stack: tuned, policy: checkpoint, lost: [0], add: 1, phases: [load]}
    - {id: bytecheckpoint-4b-reshard, quantity: reshard_storage, seconds: 13.64, job: bytecheckpoint-3, stack: tuned, policy: checkpoint, leave: [8, 9, 10, 11, 12, 13, 14, 15], add: 0, to: {dp: 64}, phases: [load]}
    - {id: bytecheckpoint-4b-dcp-stall, quantity: checkpoint_stall, seconds: 61.37, job: bytecheckpoint-3, stack: plain, write: async}
    - {id: bytecheckpoint-4b-dcp-save, quantity: checkpoint_save, seconds: 236.34, job: bytecheckpoint-3, stack: plain, write: blocking}
    - {id: bytecheckpoint-4b-dcp-load, quantity: checkpoint_load, seconds: 105.74, job: bytecheckpoint-3, stack: plain, policy: checkpoint, lost: [0], add: 1, phases: [load]}
    - {id: bytecheckpoint-4b-dcp-reshard, quantity: reshard_storage, seconds: 91.01, job: bytecheckpoint-3, stack: plain, policy: checkpoint, leave: [8, 9, 10, 11, 12, 13, 14, 15], add: 0, to: {dp: 64}, phases: [load]}
    - {id: bytecheckpoint-70b-stall, quantity: checkpoint_stall, seconds: 0.36, job: bytecheckpoint-4, stack: tuned, write: async}
    - {id: bytecheckpoint-70b-save, quantity: checkpoint_save, seconds: 8.59, job: bytecheckpoint-4, stack: tuned, write: blocking}
    - {id: bytecheckpoint-70b-mcp-stall, quantity: checkpoint_stall, seconds: 4.7, job: bytecheckpoint-4, stack: plain, write: async}
    - {id: bytecheckpoint-70b-mcp-save, quantity: checkpoint_save, seconds: 76.21, job: bytecheckpoint-4, stack: plain, write: blocking}
    - {id: bytecheckpoint-175b-save, quantity: checkpoint_save, seconds: 200, job: bytecheckpoint-5, stack: plain, write: blocking}
  byterobust:
    - {id: byterobust-requeue-2048, quantity: restart_requeue, seconds: 454, job: byterobust-1, stack: plain, rung: restart, policy: checkpoint, lost: [0], add: 1, phases: [restart]}
    - {id: byterobust-hot-update-2048, quantity: restart_in_place, seconds: 46, job: byterobust-1, stack: tuned, rung: respawn, policy: checkpoint, lost: [0], add: 1, phases: [restart]}
    - {id: byterobust-stall-2048, quantity: checkpoint_stall, seconds: 0.04, job: byterobust-1, stack: tuned, write: async, fitted: false}
    - {id: byterobust-requeue-4096, quantity: restart_requeue, seconds: 545, job: byterobust-2, stack: plain, rung: restart, policy: checkpoint, lost: [0], add: 1, phases: [restart]}
    - {id: byterobust-hot-update-4096, quantity: restart_in_place, seconds: 51, job: byterobust-2, stack: tuned, rung: respawn, policy: checkpoint, lost: [0], add: 1, phases: [restart]}
    - {id: byterobust-stall-4096, quantity: checkpoint_stall, seconds: 0.03, job: byterobust-2, stack: tuned, write: async, fitted: false}
    - {id: byterobust-requeue-8192, quantity: restart_requeue, seconds: 635, job: byterobust-3, stack: plain, rung: restart, policy: checkpoint, lost: [0], add: 1, phases: [restart]}
    - {id: byterobust-hot-update-8192, quantity: restart_in_place, seconds: 54, job: byterobust-3, stack: tuned, rung: respawn, policy: checkpoint, lost: [0], add: 1, phases: [restart]}
    - {id: byterobust-stall-8192, quantity: checkpoint_stall, seconds: 0.01, job: byterobust-3, stack: tuned, write: async, fitted: false}
    - {id: byterobust-requeue-16384, quantity: restart_requeue, seconds: 768, job: byterobust-4, stack: plain, rung: restart, policy: checkpoint, lost: [0], add: 1, phases: [restart]}
    - {id: byterobust-hot-update-16384, quantity: restart_in_place, seconds: 65, job: byterobust-4, stack: tuned, rung: respawn, policy: checkpoint, lost: [0], add: 1, phases: [restart]}
    - {id: byterobust-stall-16384, quantity: checkpoint_stall, seconds: 0.02, job: byterobust-4, stack: tuned, write: async, fitted: false}
  torchsnapshot:
    - {id: torchsnapshot-ddp-1x1, quantity: checkpoint_save, seconds: 14.52, job: torchsnapshot-1, stack: tuned, write: blocking}
    - {id: torchsnapshot-ddp-1x8, quantity: checkpoint_save, seconds: 7.61, job: torchsnapshot-2, stack: tuned, write: blocking}
    - {id: torchsnapshot-ddp-2x8, quantity: checkpoint_save, seconds: 4.61, job: torchsnapshot-3, stack: tuned, write: blocking}
    - {id: torchsnapshot-ddp-4x8, quantity: checkpoint_save, seconds: 2.68, job: torchsnapshot-4, stack: tuned, write: blocking}
    - {id: torchsnapshot-torch-save, quantity: checkpoint_save, seconds: 38, job: torchsnapshot-1, stack: plain, write: blocking}
    - {id: torchsnapshot-fsdp-1x2, quantity: checkpoint_save, seconds: 3.6, job: torchsnapshot-5, stack: tuned, write: blocking}
    - {id: torchsnapshot-fsdp-1x4, quantity: checkpoint_save, seconds: 2.1, job: torchsnapshot-6, stack: tuned, write: blocking}
    - {id: torchsnapshot-fsdp-1x8, quantity: checkpoint_save, seconds: 1.6, job: torchsnapshot-7, stack: tuned, write: blocking}
  dcp-ibm:
    - {id: dcp-ibm-7b-save, quantity: checkpoint_save, seconds: 148.8, job: dcp-ibm-1, stack: plain, write: blocking}
    - {id: dcp-ibm-7b-stall, quantity: checkpoint_stall, seconds: 6.3, job: dcp-ibm-1, stack: plain, write: async}
    - {id: dcp-ibm-13b-stall, quantity: checkpoint_stall, seconds: 14, job: dcp-ibm-2, stack: plain, write: async}
  trainmover:
    - {id: trainmover-planned-32, quantity: warm_standby, seconds: 11.5, job: trainmover-1, stack: tuned, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup, transfer]}
    - {id: trainmover-failure-32, quantity: warm_standby, seconds: 19.6, job: trainmover-1, stack: tuned, rung: regroup, policy: gemini, lost: [0], add: 1, phases: [regroup, restart, transfer, load]}
    - {id: trainmover-megatron-32, quantity: restart_in_place, seconds: 80, job: trainmover-1, stack: plain, rung: respawn, policy: checkpoint, lost: [0], add: 1, phases: [restart, load]}
    - {id: trainmover-planned-128, quantity: warm_standby, seconds: 14.5, job: trainmover-2, stack: tuned, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup, transfer]}
    - {id: trainmover-failure-128, quantity: warm_standby, seconds: 20.2, job: trainmover-2, stack: tuned, rung: regroup, policy: gemini, lost: [0], add: 1, phases: [regroup, restart, transfer, load]}
    - {id: trainmover-megatron-128, quantity: restart_in_place, seconds: 190, job: trainmover-2, stack: plain, rung: respawn, policy: checkpoint, lost: [0], add: 1, phases: [restart, load]}
    - {id: trainmover-planned-256, quantity: warm_standby, seconds: 15.5, job: trainmover-3, stack: tuned, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup, transfer]}
    - {id: trainmover-failure-256, quantity: warm_standby, seconds: 20.4, job: trainmover-3, stack: tuned, rung: regroup, policy: gemini, lost: [0], add: 1, phases: [regroup, restart, transfer, load]}
    - {id: trainmover-megatron-256, quantity: restart_in_place, seconds: 230, job: trainmover-3, stack: plain, rung: respawn, policy: checkpoint, lost: [0], add: 1, phases: [restart, load]}
    - {id: trainmover-planned-512, quantity: warm_standby, seconds: 14.2, job: trainmover-4, stack: tuned, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup, transfer]}
    - {id: trainmover-failure-512, quantity: warm_standby, seconds: 20.4, job: trainmover-4, stack: tuned, rung: regroup, policy: gemini, lost: [0], add: 1, phases: [regroup, restart, transfer, load]}
    - {id: trainmover-megatron-512, quantity: restart_in_place, seconds: 260, job: trainmover-4, stack: plain, rung: respawn, policy: checkpoint, lost: [0], add: 1, phases: [restart, load]}
    - {id: trainmover-planned-1024, quantity: warm_standby, seconds: 16.6, job: trainmover-5, stack: tuned, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup, transfer]}
    - {id: trainmover-failure-1024, quantity: warm_standby, seconds: 21.1, job: trainmover-5, stack: tuned, rung: regroup, policy: gemini, lost: [0], add: 1, phases: [regroup, restart, transfer, load]}
    - {id: trainmover-megatron-1024, quantity: restart_in_place, seconds: 300, job: trainmover-5, stack: plain, rung: respawn, policy: checkpoint, lost: [0], add: 1, phases: [restart, load]}
    - {id: trainmover-8192-total, quantity: downtime, seconds: 388.2, job: trainmover-6, stack: plain, rung: restart, policy: checkpoint, lost: [0], add: 1, phases: [restart, load]}
    - {id: trainmover-8192-restart, quantity: restart_requeue, seconds: 294.6, job: trainmover-6, stack: plain, rung: restart, policy: checkpoint, lost: [0], add: 1, phases: [restart]}
    - {id: trainmover-8192-load, quantity: checkpoint_load, seconds: 93.6, job: trainmover-6, stack: plain, policy: checkpoint, lost: [0], add: 1, phases: [load]}
    - {id: trainmover-8192-nccl, quantity: comm_setup, seconds: 65.4, job: trainmover-6, stack: plain, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup]}
    - {id: trainmover-64-nccl, quantity: comm_setup, seconds: 50.44, job: trainmover-7, stack: plain, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup]}
    - {id: trainmover-1024-nccl, quantity: comm_setup, seconds: 51, job: trainmover-5, stack: plain, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup]}
    - {id: trainmover-slow-load-20b, quantity: checkpoint_load, seconds: 320, job: trainmover-8, stack: plain, policy: checkpoint, lost: [0], add: 1, phases: [load]}
    - {id: trainmover-slow-load-39b, quantity: checkpoint_load, seconds: 750, job: trainmover-9, stack: plain, policy: checkpoint, lost: [0], add: 1, phases: [load]}
  megascale:
    - {id: megascale-init-default, quantity: comm_setup, seconds: 1047, job: megascale-1, stack: plain, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup]}
  ft-hsdp:
    - {id: ft-hsdp-nccl-16384, quantity: comm_setup, seconds: 17, job: ft-hsdp-1, stack: plain, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup]}
    - {id: ft-hsdp-cold-16384, quantity: restart_requeue, seconds: 200, job: ft-hsdp-1, stack: plain, rung: restart, policy: checkpoint, lost: [0], add: 1, phases: [restart]}
    - {id: ft-hsdp-nccl-22528, quantity: comm_setup, seconds: 30, job: ft-hsdp-2, stack: plain, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup]}
    - {id: ft-hsdp-cold-22528, quantity: restart_requeue, seconds: 300, job: ft-hsdp-2, stack: plain, rung: restart, policy: checkpoint, lost: [0], add: 1, phases: [restart]}
    - {id: ft-hsdp-nccl-65536, quantity: comm_setup, seconds: 100, job: ft-hsdp-3, stack: plain, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup]}
    - {id: ft-hsdp-cold-65536, quantity: restart_requeue, seconds: 600, job: ft-hsdp-3, stack: plain, rung: restart, policy: checkpoint, lost: [0], add: 1, phases: [restart]}
    - {id: ft-hsdp-nccl-98304, quantity: comm_setup, seconds: 200, job: ft-hsdp-4, stack: plain, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup]}
    - {id: ft-hsdp-cold-98304, quantity: restart_requeue, seconds: 900, job: ft-hsdp-4, stack: plain, rung: restart, policy: checkpoint, lost: [0], add: 1, phases: [restart]}
    - {id: ft-hsdp-warm, quantity: restart_in_place, seconds: 600, job: ft-hsdp-4, stack: plain, rung: respawn, policy: checkpoint, lost: [0], add: 1, phases: [restart]}
  ncclx:
    - {id: ncclx-baseline-96k, quantity: comm_setup, seconds: 265, job: ft-hsdp-4, stack: plain, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup]}
    - {id: ncclx-96k, quantity: comm_setup, seconds: 24, job: ft-hsdp-4, stack: tuned, rung: regroup, policy: peers, leave: [0], add: 1, phases: [regroup]}

# Few sources state their whole job. Model dimensions, batches, recomputation and most link speeds are assumed, and
# storage is `typical` unless it is given here.
jobs:
  tenplex-1: {model: {like: gpt-2, layers: 24, hidden: 2064, heads: 24, vocab: 50257, positions: 1024}, cluster: {gpu: {memory: 48GB, tflops: 155, memory_bandwidth: 768GB/s, multiprocessors: 84, generation: ampere}, nodes: 2, spares: 2, gpus_per_node: 4, intra_node: {bandwidth: 25GB/s}, inter_node: {bandwidth: 100Gbps}, host: {pcie: 25GB/s}}, training: {seq_len: 1024, global_batch: 128, precision: fp16, framework: megatron-lm, flash_attention: false}, layout: {tp: 4, pp: 2, dp: 1, micro_batch: 8, recompute: full}}
  tenplex-2: {model: {like: gpt-2, layers: 32, hidden: 4096, heads: 32, vocab: 50257, positions: 1024}, cluster: {gpu: {memory: 48GB, tflops: 155, memory_bandwidth: 768GB/s, multiprocessors: 84, generation: ampere}, nodes: 2, spares: 2, gpus_per_node: 4, intra_node: {bandwidth: 25GB/s}, inter_node: {bandwidth: 100Gbps}, host: {pcie: 25GB/s}}, training: {seq_len: 1024, global_batch: 128, precision: fp16, framework: megatron-lm, flash_attention: false}, layout: {tp: 4, pp: 2, dp: 1, micro_batch: 8, recompute: full}}
  tenplex-3: {model: {like: gpt-2, layers: 24, hidden: 1536, heads: 16, vocab: 50257, positions: 1024}, cluster: {gpu: v100-16gb, nodes: 1, spares: 1, gpus_per_node: 4, intra_node: {bandwidth: 12GB/s}, inter_node: {bandwidth: 25Gbps}}, training: {seq_len: 1024, global_batch: 128, precision: fp16, framework: megatron-lm, flash_attention: false}, layout: {tp: 4, pp: 1, dp: 1, micro_batch: 8, recompute: full}}
  tenplex-4: {model: {like: gpt-2, layers: 24, hidden: 1536, heads: 16, vocab: 50257, positions: 1024}, cluster: {gpu: v100-16gb, nodes: 4, spares: 4, gpus_per_node: 4, intra_node: {bandwidth: 12GB/s}, inter_node: {bandwidth: 25Gbps}}, training: {seq_len: 1024, global_batch: 128, precision: fp16, framework: megatron-lm, flash_attention: false}, layout: {tp: 4, pp: 1, dp: 4, micro_batch: 8, recompute: full}}
  tenplex-5: {model: {like: gpt-2, layers: 24, hidden: 1536, heads: 16, vocab: 50257, positions: 1024}, cluster: {gpu: v100-16gb, nodes: 4, spares: 4, gpus_per_node: 4, intra_node: {bandwidth: 12GB/s}, inter_node: {bandwidth: 25Gbps}}, training: {seq_len: 1024, global_batch: 128, precision: fp16, framework: megatron-lm, flash_attention: false}, layout: {tp: 4, pp: 4, dp: 1, micro_batch: 8, recompute: full}}
  tenplex-6: {model: {like: gpt-2, layers: 24, hidden: 1536, heads: 16, vocab: 50257, positions: 1024}, cluster: {gpu: v100-16gb, nodes: 4, spares: 4, gpus_per_node: 4, intra_node: {bandwidth: 12GB/s}, inter_node: {bandwidth: 25Gbps}}, training: {seq_len: 1024, global_batch: 128, precision: fp16, framework: megatron-lm, flash_attention: false}, layout: {tp: 2, pp: 4, dp: 2, micro_batch: 8, recompute: full}}
  bytecheckpoint-1: {model: llama-3.1-405b, cluster: {gpu: h100-80gb, nodes: 1120, spares: 1}, training: {seq_len: 4096, global_batch: 4480, framework: megatron-core}, layout: {tp: 8, pp: 16, dp: 70, zero: 1, recompute: full}}
  bytecheckpoint-2: {model: llama-2-7b, cluster: {gpu: a100-80gb, nodes: 186, spares: 1}, training: {seq_len: 4096, global_batch: 1488, framework: fsdp}, layout: {dp: 1488, zero: 2, recompute: full}}
  bytecheckpoint-3: {model: {like: gpt-2, layers: 32, hidden: 3200, heads: 32, vocab: 1024, positions: 4096}, cluster: {gpu: a100-80gb, nodes: 16, spares: 1}, training: {seq_len: 4096, global_batch: 128, framework: fsdp}, layout: {dp: 128, zero: 2, recompute: full}}
  bytecheckpoint-4: {model: llama-2-70b, cluster: {gpu: h100-80gb, nodes: 600, spares: 1}, training: {seq_len: 4096, global_batch: 2400, framework: megatron-core}, layout: {tp: 4, pp: 8, dp: 150, zero: 1, recompute: full}}
  bytecheckpoint-5: {model: gpt-3-175b, cluster: {gpu: a100-80gb, nodes: 512, spares: 1}, training: {seq_len: 2048, global_batch: 2048, framework: megatron-core}, layout: {tp: 8, pp: 8, dp: 64, zero: 1, recompute: full}}
  byterobust-1: {model: llama-2-70b, cluster: {gpu: {memory: 48GB, tflops: 119.5, memory_bandwidth: 864GB/s, multiprocessors: 92, generation: ampere}, nodes: 128, spares: 1, gpus_per_node: 16, intra_node: {bandwidth: 30GB/s}, inter_node: {bandwidth: 3200Gbps, nics: 8}, host: {memory: 2TB, pcie: 30GB/s}}, training: {seq_len: 4096, global_batch: 512}, layout: {tp: 8, pp: 8, dp: 32, zero: 1, recompute: full}}
  byterobust-2: {model: llama-2-70b, cluster: {gpu: {memory: 48GB, tflops: 119.5, memory_bandwidth: 864GB/s, multiprocessors: 92, generation: ampere}, nodes: 256, spares: 1, gpus_per_node: 16, intra_node: {bandwidth: 30GB/s}, inter_node: {bandwidth: 3200Gbps, nics: 8}, host: {memory: 2TB, pcie: 30GB/s}}, training: {seq_len: 4096, global_batch: 1024}, layout: {tp: 8, pp: 8, dp: 64, zero: 1, recompute: full}}
  byterobust-3: {model: {like: llama-3.1-405b, layers: 80, vocab: 32000}, cluster: {gpu: {memory: 48GB, tflops: 119.5, memory_bandwidth: 864GB/s, multiprocessors: 92, generation: ampere}, nodes: 512, spares: 1, gpus_per_node: 16, intra_node: {bandwidth: 30GB/s}, inter_node: {bandwidth: 3200Gbps, nics: 8}, host: {memory: 2TB, pcie: 30GB/s}}, training: {seq_len: 4096, global_batch: 1024}, layout: {tp: 8, pp: 16, dp: 64, zero: 1, recompute: full}}
  byterobust-4: {model: {like: llama-3.1-405b, layers: 80, vocab: 32000}, cluster: {gpu: {memory: 48GB, tflops: 119.5, memory_bandwidth: 864GB/s, multiprocessors: 92, generation: ampere}, nodes: 1024, spares: 1, gpus_per_node: 16, intra_node: {bandwidth: 30GB/s}, inter_node: {bandwidth: 3200Gbps, nics: 8}, host: {memory: 2TB, pcie: 30GB/s}}, training: {seq_len: 4096, global_batch: 2048}, layout: {tp: 8, pp: 16, dp: 128, zero: 1, recompute: full}}
  torchsnapshot-1: {model: {layers: 20, per_layer: {forward: 10ms, backward: 20ms, params: 250000000, output: 0B}}, cluster: {gpu: a100-40gb, nodes: 1, gpus_per_node: 1, inter_node: {bandwidth: 400Gbps, nics: 1}, host: {pcie: 12GB/s}}, training: {global_batch: 1, precision: fp32, optimizer: sgd, bytes_per_param: {weights: 4, gradients: 4, master: 0, moments: 0}}, layout: {dp: 1}}
  torchsnapshot-2: {model: {layers: 20, per_layer: {forward: 10ms, backward: 20ms, params: 250000000, output: 0B}}, cluster: {gpu: a100-40gb, nodes: 1, gpus_per_node: 8, inter_node: {bandwidth: 400Gbps, nics: 4}, host: {pcie: 12GB/s}}, training: {global_batch: 8, precision: fp32, optimizer: sgd, bytes_per_param: {weights: 4, gradients: 4, master: 0, moments: 0}}, layout: {dp: 8}}
  torchsnapshot-3: {model: {layers: 20, per_layer: {forward: 10ms, backward: 20ms, params: 250000000, output: 0B}}, cluster: {gpu: a100-40gb, nodes: 2, gpus_per_node: 8, inter_node: {bandwidth: 400Gbps, nics: 4}, host: {pcie: 12GB/s}}, training: {global_batch: 16, precision: fp32, optimizer: sgd, bytes_per_param: {weights: 4, gradients: 4, master: 0, moments: 0}}, layout: {dp: 16}}
  torchsnapshot-4: {model: {layers: 20, per_layer: {forward: 10ms, backward: 20ms, params: 250000000, output: 0B}}, cluster: {gpu: a100-40gb, nodes: 4, gpus_per_node: 8, inter_node: {bandwidth: 400Gbps, nics: 4}, host: {pcie: 12GB/s}}, training: {global_batch: 32, precision: fp32, optimizer: sgd, bytes_per_param: {weights: 4, gradients: 4, master: 0, moments: 0}}, layout: {dp: 32}}
  torchsnapshot-5: {model: {layers: 20, per_layer: {forward: 10ms, backward: 20ms, params: 97373859, output: 0B}}, cluster: {gpu: a100-40gb, nodes: 1, gpus_per_node: 2, inter_node: {bandwidth: 400Gbps, nics: 2}, host: {pcie: 12GB/s}}, training: {global_batch: 2, precision: fp32, optimizer: sgd, bytes_per_param: {weights: 4, gradients: 4, master: 0, moments: 0}}, layout: {dp: 2, zero: 3}}
  torchsnapshot-6: {model: {layers: 20, per_layer: {forward: 10ms, backward: 20ms, params: 97373859, output: 0B}}, cluster: {gpu: a100-40gb, nodes: 1, gpus_per_node: 4, inter_node: {bandwidth: 400Gbps, nics: 4}, host: {pcie: 12GB/s}}, training: {global_batch: 4, precision: fp32, optimizer: sgd, bytes_per_param: {weights: 4, gradients: 4, master: 0, moments: 0}}, layout: {dp: 4, zero: 3}}
  torchsnapshot-7: {model: {layers: 20, per_layer: {forward: 10ms, backward: 20ms, params: 97373859, output: 0B}}, cluster: {gpu: a100-40gb, nodes: 1, gpus_per_node: 8, inter_node: {bandwidth: 400Gbps, nics: 4}, host: {pcie: 12GB/s}}, training: {global_batch: 8, precision: fp32, optimizer: sgd, bytes_per_param: {weights: 4, gradients: 4, master: 0, moments: 0}}, layout: {dp: 8, zero: 3}}
  dcp-ibm-1: {model: llama-2-7b, cluster: {gpu: a100-80gb, nodes: 16}, training: {global_batch: 256, framework: fsdp}, layout: {dp: 128, zero: 3, shard_group: 8, recompute: full}}
  dcp-ibm-2: {model: llama-2-13b, cluster: {gpu: a100-80gb, nodes: 16}, training: {global_batch: 256, framework: fsdp}, layout: {dp: 128, zero: 3, shard_group: 8, recompute: full}}
  trainmover-1: {model: {like: gpt-2, layers: 48, hidden: 4096, heads: 32, vocab: 50257, positions: 2048}, cluster: {gpu: a100-80gb, nodes: 4, spares: 1}, training: {seq_len: 2048, global_batch: 64}, layout: {tp: 8, pp: 1, dp: 4, zero: 1, recompute: full}}
  trainmover-2: {model: gpt-3-175b, cluster: {gpu: a100-80gb, nodes: 16, spares: 1}, training: {seq_len: 2048, global_batch: 64}, layout: {tp: 8, pp: 8, dp: 2, zero: 1, recompute: full}}
  trainmover-3: {model: gpt-3-175b, cluster: {gpu: a100-80gb, nodes: 32, spares: 1}, training: {seq_len: 2048, global_batch: 128}, layout: {tp: 8, pp: 8, dp: 4, zero: 1, recompute: full}}
  trainmover-4: {model: gpt-3-175b, cluster: {gpu: a100-80gb, nodes: 64, spares: 1}, training: {seq_len: 2048, global_batch: 256}, layout: {tp: 8, pp: 8, dp: 8, zero: 1, recompute: full}}
  trainmover-5: {model: gpt-3-175b, cluster: {gpu: a100-80gb, nodes: 128, spares: 1}, training: {seq_len: 2048, global_batch: 512}, layout: {tp: 8, pp: 8, dp: 16, zero: 1, recompute: full}}
  trainmover-6: {model: gpt-3-175b, cluster: {gpu: a100-80gb, nodes: 1024, spares: 1}, training: {seq_len: 2048, global_batch: 4096}, layout: {tp: 8, pp: 8, dp: 128, zero: 1, recompute: full}}
  trainmover-7: {model: {like: gpt-2, layers: 48, hidden: 4096, heads: 32, vocab: 50257, positions: 2048}, cluster: {gpu: a100-80gb, nodes: 8, spares: 1}, training: {seq_len: 2048, global_batch: 64}, layout: {tp: 8, pp: 1, dp: 8, zero: 1, recompute: full}}
  trainmover-8: {model: {like: gpt-2, layers: 44, hidden: 6144, heads: 48, vocab: 50257, positions: 2048}, cluster: {gpu: a100-80gb, nodes: 4, spares: 1, storage: {write: 8GB/s, read: 8GB/s}}, training: {seq_len: 2048, global_batch: 64}, layout: {tp: 8, dp: 4, zero: 1, recompute: full}}
  trainmover-9: {model: {like: gpt-2, layers: 48, hidden: 8192, heads: 64, vocab: 50257, positions: 2048}, cluster: {gpu: a100-80gb, nodes: 4, spares: 1, storage: {write: 8GB/s, read: 8GB/s}}, training: {seq_len: 2048, global_batch: 64}, layout: {tp: 8, dp: 4, zero: 1, recompute: full}}
  megascale-1: {model: llama-3.1-405b, cluster: {gpu: a100-80gb, nodes: 256, spares: 1}, training: {seq_len: 8192, global_batch: 256}, layout: {tp: 8, pp: 16, dp: 16, zero: 1, recompute: full}}
  ft-hsdp-1: {model: llama-3.1-405b, cluster: {gpu: h100-80gb, nodes: 2048, spares: 1}, training: {seq_len: 8192, global_batch: 2048}, layout: {tp: 8, pp: 16, dp: 128, zero: 1, recompute: full}}
  ft-hsdp-2: {model: llama-3.1-405b, cluster: {gpu: h100-80gb, nodes: 2816, spares: 1}, training: {seq_len: 8192, global_batch: 2816}, layout: {tp: 8, pp: 16, dp: 176, zero: 1, recompute: full}}
  ft-hsdp-3: {model: llama-3.1-405b, cluster: {gpu: h100-80gb, nodes: 8192, spares: 1}, training: {seq_len: 8192, global_batch: 8192}, layout: {tp: 8, pp: 16, dp: 512, zero: 1, recompute: full}}
  ft-hsdp-4: {model: llama-3.1-405b, cluster: {gpu: h100-80gb, nodes: 12288, spares: 1}, training: {seq_len: 8192, global_batch: 12288}, layout: {tp: 8, pp: 16, dp: 768, zero: 1, recompute: full}}
