# The YAML files of GPT-NeoX, with the defaults of its neox_args.py and the MLP of its transformer.py.
name: GPT-NeoX
marks:
  - [num_layers]
  - [pipe_parallel_size, model_parallel_size, pos_emb, no_weight_tying, train_micro_batch_size_per_gpu, zero_optimization.stage]

defaults:
  Tp: model_parallel_size ?? 1
  Pp: max([1, pipe_parallel_size])
  Dp: Gpus / (Tp * Pp)
  Rounds: gradient_accumulation_steps ?? gas ?? 1
  Layers: need(num_layers)
  Hidden: need(hidden_size)
  # Older versions had `mlp_type: llama`, whose intermediate_size was the inner size itself.
  Llama: mlp_type == 'llama'
  Gated: Llama or activation in ['swiglu', 'geglu', 'reglu', 'bilinear', 'glu']
  Width: intermediate_size ?? (expansion_factor ?? 4) * Hidden / 1
  Ffn: (intermediate_size ?? round_up(Hidden * 8 / 3, 256)) if Llama else round_up(Width / 3, 256) if Gated else round_up(Width, 256)
  Vocab: >-
    50277 if has(vocab_file, '20B_tokenizer') else
    match(tokenizer_type ?? 'GPT2BPETokenizer', ['GPT2BPETokenizer', 'HFGPT2Tokenizer'], 50257, tokenizer_type, null)
  Sparse: moe_num_experts > 1
  Bf16: precision == 'bfloat16' or bf16.enabled or fp16.type == 'bfloat16'
  Offloads: zero_optimization.cpu_offload or zero_optimization.offload_optimizer.device

keys:
  model.layers: Layers
  model.hidden: Hidden
  model.heads: need(num_attention_heads)
  model.kv_heads: num_kv_heads
  model.ffn: Ffn
  model.vocab: padded_vocab_size ?? round_up(Vocab, (make_vocab_size_divisible_by ?? 128) * Tp)
  model.gated_mlp: Gated
  model.tied_embeddings: not no_weight_tying
  model.dropout: on(hidden_dropout)
  model.positions: max_position_embeddings if (pos_emb ?? 'learned') == 'learned'
  model.qk_norm: on(use_qk_layernorm)
  model.biases: >-
    ['qkv' if use_bias_in_attn_linear ?? true, 'output' if use_bias_in_attn_linear ?? true,
     'mlp' if (use_bias_in_mlp ?? true) and not Llama, 'norms' if has(norm ?? 'layernorm', 'layernorm') and (use_bias_in_norms ?? true)]
  model.moe.experts: moe_num_experts if Sparse
  model.moe.top_k: moe_top_k ?? 1 if Sparse
  model.mlps: (['dense' if layer % (moe_expert_interval ?? expert_interval ?? 1) else 'experts' for layer in Layers] if Sparse)
  training.seq_len: seq_length
  training.global_batch: train_batch_size ?? train_micro_batch_size_per_gpu * Rounds * Dp
  training.precision: ('bf16' if Bf16 else 'fp16' if precision == 'fp16' or fp16.enabled else 'fp32')
  training.framework: ('megatron-deepspeed')
  training.optimizer.offload: (['m', 'v'] if Offloads)
  training.bytes_per_param.gradients: 4 if data_types.grad_accum_dtype == 'fp32' or fp32_allreduce
  training.flash_attention: ('flash' in attention_config)
  training.overlap.dp: zero_optimization.overlap_comm and Pp == 1
  layout.tp: Tp
  layout.pp: Pp
  layout.zero: zero_optimization.stage ?? zero_stage ?? 0
  layout.micro_batch: train_micro_batch_size_per_gpu ?? train_batch_size / Dp / Rounds
  layout.recompute: ('full' if checkpoint_activations else 'none')
  layout.sequence_parallel: on(sequence_parallel)

launch:
  nodes: num_nodes
  gpus_per_node: num_gpus
  gpus: global_num_gpus
  save_every: checkpoint_factor ?? save_interval

not_simulated:
  partition_activations: partition_activations and Tp > 1

refuses:
  attention_config: ('mamba' in attention_config or 'rwkv' in attention_config or 'gmlp' in attention_config or 'amlp' in attention_config)

harmless: ["optimizer.*", "fp16.*", "bf16.*", "*bucket_size", "*.contiguous_gradients", "*.reduce_scatter", "*.allgather_partitions",
  "*.stage3_*", "*.sub_group_size", "*init*", "*fusion*", "rotary_*", "*_eps*", "*dropout", "gpt_j_*", "output_layer_parallelism",
  "*lr*", "warmup*", "train_iters", "weight_decay", gradient_clipping, "*data*", split, "*path*", "*_dir", "*_file", "*log*",
  "*wandb*", "eval*", "steps_per_print", wall_clock_breakdown, "*checkpoint*", "*save*", "load", "finetune", seed, num_workers,
  "distributed_backend", "*_each_layer", "mlp_multiple_of", "launcher", "deepspeed_*", hostfile, "apply_*", "*in_fp32", "profile*",
  "moe_router_type", "moe_jitter_eps", "pipe_partition_method", "use_flashattn_swiglu", "*_norm", "no_*", "mmap_*"]
