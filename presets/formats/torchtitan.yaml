# The TOML files of torchtitan, with the defaults of its job_config.py.
name: torchtitan

defaults:
  training.local_batch_size: training.batch_size ?? 8
  training.seq_len: 2048
  Tp: parallelism.tensor_parallel_degree ?? training.tensor_parallel_degree ?? 1
  Pp: parallelism.pipeline_parallel_degree ?? experimental.pipeline_parallel_degree ?? 1
  Cp: parallelism.context_parallel_degree ?? experimental.context_parallel_degree ?? 1
  Ep: parallelism.expert_parallel_degree ?? 1
  Replicas: parallelism.data_parallel_replicate_degree ?? training.data_parallel_replicate_degree ?? 1
  StatedShards: parallelism.data_parallel_shard_degree ?? training.data_parallel_shard_degree ?? -1
  Dp: Gpus / (Tp * Pp * Cp)
  Shards: (StatedShards if StatedShards > 0 else Dp / Replicas) * Cp
  Schedule: (parallelism.pipeline_parallel_schedule ?? experimental.pipeline_parallel_schedule ?? '1F1B') if Pp > 1
  Mx: ('mx' in model.converters or 'quantize.linear.mx' in model.converters)
  Fp8: ('float8' in model.converters or 'quantize.linear.float8' in model.converters or float8.enable_float8_linear)
  Pure: training.dtype == 'bfloat16'
  activation_checkpoint.mode: ('selective')
  activation_checkpoint.selective_ac_option: 2

keys:
  training.seq_len: training.seq_len
  training.global_batch: training.global_batch_size if training.global_batch_size > 0 else training.local_batch_size * Dp
  training.precision: ('mxfp8' if Mx else 'fp8' if Fp8 else 'fp32' if training.mixed_precision_param == 'float32' else 'bf16')
  training.framework: ('fsdp')
  training.compile: compile.enable or training.compile
  training.optimizer: optimizer.name if not training.enable_cpu_offload
  training.optimizer.offload: (['m', 'v'] if training.enable_cpu_offload)
  training.bytes_per_param.gradients: 4 if not Pure and training.mixed_precision_reduce != 'bfloat16'
  training.bytes_per_param.master: 0 if Pure
  training.bytes_per_param.moments: 4 if Pure
  training.overlap.tp: true if parallelism.enable_async_tensor_parallel or experimental.enable_async_tensor_parallel
  training.moe.balanced: true if debug.moe_force_load_balance and Ep > 1
  layout.tp: Tp
  layout.pp: Pp
  layout.cp: Cp
  layout.ep: Ep
  layout.etp: parallelism.expert_tensor_parallel_degree ?? 1 if Ep > 1 and Tp > 1
  layout.zero: 3 if Shards > 1 else 0
  layout.shard_group: Shards if Shards > 1 and Replicas > 1
  layout.micro_batch: (parallelism.pipeline_parallel_microbatch_size ?? 1) if Pp > 1 else training.local_batch_size
  layout.recompute: >-
    match(activation_checkpoint.mode, 'none', 'none', 'full', 'full', 'memory_budget', 'selective',
      'selective', 'full' if activation_checkpoint.selective_ac_option == 1 else 'selective')
  layout.schedule: >-
    match(Schedule, '1F1B', null, 'GPipe', 'gpipe', 'DualPipeV', 'zero-bubble', 'ZBVZeroBubble', 'zero-bubble',
      ['Interleaved1F1B', 'InterleavedZeroBubble', 'LoopedBFS'], null)
  layout.chunks: 2 if Schedule in ['Interleaved1F1B', 'InterleavedZeroBubble', 'LoopedBFS']

launch:
  flavor: join(join(model.name ?? 'llama3', '/'), model.flavor ?? 'debugmodel')
  gpus: Replicas * StatedShards * Tp * Pp * Cp if StatedShards > 0
  save_every: checkpoint.interval ?? 500 if checkpoint.enable or checkpoint.enable_checkpoint
  saves_async: has(checkpoint.async_mode, 'async')

not_simulated:
  parallelism.fsdp_reshard_after_forward: parallelism.fsdp_reshard_after_forward == 'never'
  parallelism.pipeline_parallel_schedule: Schedule in ['InterleavedZeroBubble', 'LoopedBFS', 'DualPipeV', 'ZBVZeroBubble']
  activation_checkpoint.mode: activation_checkpoint.mode == 'memory_budget'

notes:
  "every n-th layer is recomputed, which is simulated as recomputation by operator; layout.recompute: {layers: N} is exact":
    activation_checkpoint.mode == 'selective' and not activation_checkpoint.selective_ac_option in ['op', 1]

harmless: ["job.*", "profiling.*", "metrics.*", "model.*_path", "model.print_*", "model.norm_type", "optimizer.*", "lr_scheduler.*",
  "training.dataset*", "training.steps", "training.max_norm", "training.warmup_steps", "training.gc_*", "training.seed",
  "checkpoint.*", "compile.*", "quantize.*", "float8.*", "mx.*", "comm.*", "validation.*", "debug.*", "memory_estimation.*",
  "activation_checkpoint.*", "parallelism.context_parallel_rotate_method", "parallelism.*_less_layers"]

flavors:
  llama3/8B: llama-3.1-8b
  llama3/70B: llama-3.1-70b
  llama3/405B: llama-3.1-405b
  llama2/7B: llama-2-7b
  llama2/13B: llama-2-13b
  llama2/70B: llama-2-70b
  llama4/17bx16e: &llama4
    {layers: 48, hidden: 5120, heads: 40, kv_heads: 8, ffn: 16384, vocab: 202048,
     moe: {experts: 16, top_k: 1, expert_ffn: 8192, shared_experts: 1}}
  llama4/17bx128e: {<<: *llama4, mlps: [dense, experts], moe: {experts: 128, top_k: 1, expert_ffn: 8192, shared_experts: 1}}
  deepseek_v3/16B:
    {like: deepseek-v3, layers: 27, hidden: 2048, heads: 16, ffn: 10944, vocab: 102400, attention: {latent: {q_rank: 0}},
     moe: {experts: 64, top_k: 6, expert_ffn: 1408, shared_experts: 2, dense_layers: 1}}
  deepseek_v3/236B:
    {like: deepseek-v3, layers: 60, hidden: 5120, ffn: 12288, vocab: 102400,
     moe: {experts: 160, top_k: 6, expert_ffn: 1536, shared_experts: 2, dense_layers: 1}}
  deepseek_v3/671B: deepseek-v3
  qwen3/0.6B: qwen3-0.6b
  qwen3/1.7B: {like: qwen3-0.6b, hidden: 2048, ffn: 6144}
  qwen3/4B: {like: qwen3-0.6b, layers: 36, hidden: 2560, heads: 32, ffn: 9728}
  qwen3/8B: {like: qwen3-0.6b, layers: 36, hidden: 4096, heads: 32, ffn: 12288, tied_embeddings: false}
  qwen3/14B: {like: qwen3-0.6b, layers: 40, hidden: 5120, heads: 40, ffn: 17408, tied_embeddings: false}
  qwen3/32B: {like: qwen3-0.6b, layers: 64, hidden: 5120, heads: 64, ffn: 25600, tied_embeddings: false}
  qwen3/30B-A3B: qwen3-30b-a3b
  qwen3/235B-A22B: {like: qwen3-30b-a3b, layers: 94, hidden: 4096, heads: 64, moe: {expert_ffn: 1536}}
