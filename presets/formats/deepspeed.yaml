# DeepSpeed's JSON, with the defaults of its runtime/config.py and runtime/zero/config.py. It has no model. The word
# "auto" leaves a value to Hugging Face's trainer, so it counts as missing.
name: DeepSpeed
marks: [[train_batch_size, train_micro_batch_size_per_gpu, zero_optimization.stage]]

defaults:
  Tp: tensor_parallel.autotp_size if tensor_parallel.autotp_size else 1
  Cp: sequence_parallel_size ?? 1
  Dp: Gpus / (Tp * Cp)
  Batch: train_batch_size if train_batch_size != 'auto'
  MicroBatch: train_micro_batch_size_per_gpu if train_micro_batch_size_per_gpu != 'auto'
  Rounds: (gradient_accumulation_steps ?? 1) if gradient_accumulation_steps != 'auto'
  Bf16: bf16.enabled ?? bfloat16.enabled
  Zero: zero_optimization.stage ?? 0
  Offloads: zero_optimization.offload_optimizer.device or zero_optimization.cpu_offload

keys:
  training.global_batch: Batch ?? MicroBatch * Rounds * Dp
  training.precision: ('fp16' if fp16.enabled == true or fp16.enabled and not Bf16 else 'bf16' if Bf16 else 'fp32')
  training.framework: ('megatron-deepspeed')
  training.optimizer: ('muon' if has(optimizer.type, 'muon') else 'sgd' if optimizer.type == 'sgd') if not Offloads
  training.optimizer.offload: (['m', 'v'] if Offloads)
  training.bytes_per_param.gradients: 4 if data_types.grad_accum_dtype == 'fp32' or Bf16 and Zero == 0
  training.overlap.dp: on(zero_optimization.overlap_comm ?? Zero == 3)
  layout.tp: Tp
  layout.pp: 1
  layout.cp: Cp
  layout.zero: Zero
  layout.shard_group: zero_optimization.mics_shard_size if zero_optimization.mics_shard_size > 0
  layout.micro_batch: MicroBatch ?? (Batch / Dp / Rounds if train_micro_batch_size_per_gpu != 'auto')
  layout.recompute: ('none')

not_simulated:
  zero_optimization.zero_hpz_partition_size: zero_optimization.zero_hpz_partition_size > 1
  zero_optimization.offload_optimizer.device: zero_optimization.offload_optimizer.device == 'nvme'

notes:
  "the training script decides on recomputation; if it has any, add --set layout.recompute=full": true
  the precision is left to the trainer, so check training.precision: Bf16 == 'auto' or fp16.enabled == 'auto'

harmless: ["optimizer.*", "scheduler.*", "fp16.*", "bf16.*", gradient_clipping, "*prescale*", "gradient_predivide_factor",
  steps_per_print, wall_clock_breakdown, "dump_state", "memory_breakdown", "flops_profiler.*", "tensorboard.*", "wandb.*",
  "csv_monitor.*", "comms_logger.*", "checkpoint.*", "aio.*", "zero_allow_untested_optimizer", "zero_force_*",
  "activation_checkpointing.*", "*bucket_size", "*.contiguous_gradients", "*.reduce_scatter", "*.allgather_partitions",
  "*.stage3_*", "*.sub_group_size", "*.pin_memory", "*.round_robin_gradients", "*.ignore_unused_parameters", "*.buffer_*"]
