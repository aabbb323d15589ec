# Megatron-LM's arguments, with the defaults and the precedence of its arguments.py and transformer_config.py, and the
# further arguments of Megatron-DeepSpeed. A file that is not Complete may describe a model alone, so an option that it
# leaves out keeps elsim's default.
name: Megatron

defaults:
  Run: on(Complete ?? tensor_model_parallel_size ?? pipeline_model_parallel_size ?? expert_model_parallel_size ??
    context_parallel_size ?? micro_batch_size)
  Tp: tensor_model_parallel_size ?? model_parallel_size ?? 1
  Pp: pipeline_model_parallel_size ?? 1
  Cp: context_parallel_size ?? ds_sequence_parallel_size
  MicroBatch: micro_batch_size ?? batch_size
  Pattern: without(before(hybrid_layer_pattern ?? hybrid_override_pattern, '/'), '|')
  Layers: need(num_layers ?? encoder_num_layers ?? len(Pattern))
  Hidden: need(hidden_size)
  Ffn: ffn_hidden_size ?? (Hidden * 8 / 3 / 64 * 64 if swiglu else 4 * Hidden)
  KnownVocab: >-
    match(tokenizer_type, ['Llama2Tokenizer', 'MixtralTokenizer'], 32000, 'Llama3Tokenizer', 128256, 'GPT2BPETokenizer', 50257,
      'DeepSeekV2Tokenizer', 102400, 'DeepSeekV3Tokenizer', 129280, tokenizer_type, null)
  tokenizer_type: ('GPT2BPETokenizer' if merge_file)
  Vocab: vocab_size ?? KnownVocab
  make_vocab_size_divisible_by: 128 if Complete
  group_query_attention: not Complete
  add_bias_linear: not disable_bias_linear
  hidden_dropout: 0.1
  Latent: on(multi_latent_attention)

  Experts: max(words(num_experts)) if max(words(num_experts)) > (1 if deepspeed else 0)
  ExpertFfn: moe_ffn_hidden_size ?? Ffn
  SharedFfn: moe_shared_expert_intermediate_size ?? 0
  ExpertLayers: python(moe_layer_freq ?? 1)
  OwnSparse: >-
    (layer + 1) % (expert_interval ?? 2) == 0 if deepspeed else
    ExpertLayers[layer] if len(words(ExpertLayers)) > 1 else layer % words(ExpertLayers)[0] == 0
  OwnMlp: match(Pattern[layer], 'E', 'experts', '-', 'dense', ['M', '*', 'G'], 'none') ?? ('experts' if Experts and OwnSparse else 'dense')
  Mlps: ([OwnMlp for layer in Layers])
  Sparse: ('experts' in Mlps)
  Window: words(window_size)[0]
  Skips: python(window_attn_skip_freq)
  OwnWindowed: Window and (Skips[layer] if len(words(Skips)) > 1 else (layer + 1) % Skips if Skips else true)
  Delta: python(linear_attention_freq) if (experimental_attention_variant ?? linear_attention_type) in ['gdn', 'gated_delta_net']
  OwnLinear: Delta[layer] if len(words(Delta)) > 1 else (layer + 1) % Delta
  OwnMixer: >-
    match(Pattern[layer], 'M', 'mamba', 'G', 'linear', '*', 'attention', ['E', '-'], 'none') ??
    ('linear' if OwnLinear else 'window' if OwnWindowed else 'attention')
  Mixers: ([OwnMixer for layer in Layers])
  Linear: ('linear' in Mixers)
  Mamba: ('mamba' in Mixers)

  Fp8: fp8 if fp8 else fp8_format
  M: match(exp_avg_dtype, ['fp32', 'torch.float32'], null, ['bf16', 'torch.bfloat16'], 'bf16',
    ['fp16', 'torch.float16'], 'fp16', ['fp8', 'torch.uint8'], 'fp8')
  V: match(exp_avg_sq_dtype, ['fp32', 'torch.float32'], null, ['bf16', 'torch.bfloat16'], 'bf16',
    ['fp16', 'torch.float16'], 'fp16', ['fp8', 'torch.uint8'], 'fp8')
  Optimizer: match(optimizer, 'dist_muon', 'muon', optimizer, optimizer)
  Zero: >-
    (zero_stage ?? 1) if deepspeed else 3 if use_torch_fsdp2 else
    match(data_parallel_sharding_strategy ?? 'optim_grads_params', 'no_shard', 0, 'optim', 1, 'optim_grads', 2, 'optim_grads_params', 3)
      if use_megatron_fsdp or use_custom_fsdp else 1 if use_distributed_optimizer else 0
  Backend: attention_backend ?? 'auto'
  Flash: use_flash_attn or use_flash_attn_v1 or use_flash_attn_v2 or use_flash_attn_triton
  Modules: words(recompute_modules ?? 'core_attn') + ['moe' if moe_layer_recompute]
  Recomputed: >-
    ['attention' if 'core_attn' in Modules, 'latent' if 'mla_up_proj' in Modules, 'norms' if 'layernorm' in Modules,
     'activation' if 'moe_act' in Modules, 'mlp' if 'mlp' in Modules, 'experts' if 'moe' in Modules]
  Granularity: ('selective' if recompute_activations else 'full' if checkpoint_activations else recompute_granularity)
  ByBlock: Granularity == 'full' and recompute_method == 'block'
  SplitLayers: Layers + (1 if account_for_embedding_in_pipeline_split else 0) + (1 if account_for_loss_in_pipeline_split else 0)
  Chunks: >-
    max([1, SplitLayers / Pp / num_layers_per_virtual_pipeline_stage]) if num_layers_per_virtual_pipeline_stage else
    num_virtual_stages_per_pipeline_rank ?? virtual_pipeline_model_parallel_size
  Graphs: cuda_graph_impl or enable_cuda_graph or external_cuda_graph

keys:
  model.layers: Layers
  model.hidden: Hidden
  model.heads: need(num_attention_heads)
  model.kv_heads: (num_key_value_heads ?? (num_query_groups if group_query_attention)) if not Latent
  model.head_dim: (qk_head_dim ?? 128) if Latent else kv_channels
  model.ffn: Ffn
  model.vocab: padded_vocab_size ?? (round_up(Vocab, make_vocab_size_divisible_by * Tp) if make_vocab_size_divisible_by else Vocab)
  model.gated_mlp: swiglu or quick_geglu
  model.tied_embeddings: not untie_embeddings_and_output_weights
  model.dropout: on(hidden_dropout)
  model.positions: >-
    max_position_embeddings if (position_embedding_type ?? 'learned_absolute') == 'learned_absolute' and
    not (use_rotary_position_embeddings or no_position_embedding or add_position_embedding == false)
  model.norms: 1 if Pattern
  model.qk_norm: on(qk_layernorm) if not Latent
  model.biases: >-
    ['qkv' if add_bias_linear or add_qkv_bias, 'output' if add_bias_linear, 'mlp' if add_bias_linear,
     'norms' if (normalization ?? 'LayerNorm') == 'LayerNorm']
  model.mtp: mtp_num_layers
  model.attention.window: Window if 'window' in Mixers
  model.attention.gate: true if attention_output_gate
  model.attention.latent.q_rank: q_lora_rank if Latent
  model.attention.latent.kv_rank: kv_lora_rank ?? 32 if Latent
  model.attention.latent.rope_dim: qk_pos_emb_head_dim ?? 64 if Latent
  model.attention.latent.value_dim: v_head_dim ?? 128 if Latent
  model.moe.experts: Experts if Sparse
  model.moe.top_k: (topk ?? 1 if deepspeed else moe_router_topk ?? 2) if Sparse
  model.moe.expert_ffn: ExpertFfn if Sparse
  model.moe.shared_experts: (1 if SharedFfn % ExpertFfn else SharedFfn / ExpertFfn) if Sparse
  model.moe.shared_ffn: SharedFfn if Sparse and SharedFfn % ExpertFfn
  model.moe.latent: moe_latent_size if Sparse
  model.recurrent.heads: linear_num_value_heads ?? 32 if Linear else mamba_num_heads ?? 2 * Hidden / (mamba_head_dim ?? 64) if Mamba
  model.recurrent.head_dim: linear_value_head_dim ?? 128 if Linear else mamba_head_dim ?? 64 if Mamba
  model.recurrent.groups: linear_num_key_heads ?? 16 if Linear else mamba_num_groups ?? 8 if Mamba
  model.recurrent.state: linear_key_head_dim ?? 128 if Linear else mamba_state_dim ?? 128 if Mamba
  model.mixers: Mixers
  model.mlps: Mlps

  training.seq_len: seq_length
  training.global_batch: global_batch_size ?? (MicroBatch * (Gpus / (Tp * Pp * (Cp ?? 1))) if Complete)
  training.precision: >-
    ('mxfp8' if fp8_recipe == 'mxfp8' else 'fp8') if Fp8 else 'fp16' if fp16 else 'bf16' if bf16 else 'fp32' if Complete
  training.framework: ('megatron-deepspeed' if deepspeed else 'megatron-core' if Complete)
  training.fp8_weights: true if Fp8 and fp8_param_gather
  training.optimizer: Optimizer if not (M or V or optimizer_cpu_offload)
  training.optimizer.kind: Optimizer if M or V or optimizer_cpu_offload
  training.optimizer.m: M
  training.optimizer.v: V
  training.optimizer.offload: (['m', 'v'] if optimizer_cpu_offload)
  training.bytes_per_param.master: 2 if has(main_params_dtype, '16')
  # With bf16, Megatron accumulates gradients in fp32 unless an option says otherwise.
  training.bytes_per_param.gradients: >-
    4 if (accumulate_allreduce_grads_in_fp32 or bf16 and not has(main_grads_dtype, '16')) and not grad_reduce_in_bf16
  # Transformer Engine chooses its own kernels, whatever use_flash_attn says.
  training.flash_attention: >-
    Flash if deepspeed or transformer_impl == 'local' else
    not Backend in ['unfused', 'local'] if Backend != 'auto' or transformer_impl == 'transformer_engine' or Complete else
    use_flash_attn
  training.overlap.dp: (on(overlap_grad_reduce) if Run else overlap_grad_reduce) if Zero < 2
  training.overlap.tp: on(tp_comm_overlap) if Run else tp_comm_overlap
  training.moe.dispatcher: ('deepep' if Sparse and (moe_token_dispatcher_type == 'flex' or moe_enable_deepep))
  training.moe.overlap: true if Sparse and overlap_moe_expert_parallel_comm
  training.moe.balanced: true if Sparse and moe_router_force_load_balancing
  training.moe.nodes_per_token: moe_router_group_topk if Sparse and moe_token_dispatcher_type == 'flex'
  training.cuda_graphs: ('step' if 'full_iteration' in [cuda_graph_impl, cuda_graph_scope] else 'layers') if Graphs

  layout.tp: Tp if Run
  layout.pp: Pp if Run
  layout.cp: Cp if Run
  layout.ep: expert_model_parallel_size ?? moe_expert_parallel_size if Run and Sparse
  layout.etp: expert_tensor_parallel_size if Run and Sparse and expert_tensor_parallel_size != Tp
  layout.zero: Zero if Run
  layout.micro_batch: MicroBatch if Run
  layout.recompute: >-
    (match(Granularity, 'full', 'full', 'none', 'none', 'selective', 'selective' if len(Modules) == 1 and 'core_attn' in Modules
      else Recomputed) ?? (['experts'] if moe_layer_recompute else 'none')) if Run and not ByBlock
  layout.recompute.layers: need(recompute_num_layers) * (Chunks ?? 1) if Run and ByBlock
  layout.chunks: Chunks if Run
  layout.sequence_parallel: on(sequence_parallel) if Run
  layout.order: (['tp', 'cp', 'pp', 'dp'] if Run and use_tp_pp_dp_mapping)

launch:
  nodes: words(nnodes ?? num_nodes ?? nodes)[0]
  gpus_per_node: nproc_per_node ?? num_gpus ?? words(gpus_per_node ?? gres)[len(words(gpus_per_node ?? gres)) - 1]
  gpus: world_size
  save_every: save_interval
  saves_async: async_save

refuses:
  hybrid_attention_ratio: hybrid_attention_ratio and not Pattern
  decoder_num_layers: decoder_num_layers

not_simulated:
  model_type: model_type and not model_type in ['gpt', 'encoder_or_decoder'] and not Pattern
  overlap_param_gather: Zero == 1 and overlap_grad_reduce and not overlap_param_gather and (Complete or overlap_param_gather == false)
  cp_comm_type: Cp > 1 and cp_comm_type and not 'p2p' in cp_comm_type
  num_distributed_optimizer_instances: num_distributed_optimizer_instances > 1
  experimental_attention_variant: experimental_attention_variant and not Delta
  optimizer_offload_fraction: optimizer_cpu_offload and optimizer_offload_fraction < 1
  recompute_modules: ('shared_experts' in Modules)

notes:
  the layers make no whole number of chunks on each stage, so that number is rounded:
    SplitLayers % (Pp * num_layers_per_virtual_pipeline_stage)
  moe_layer_recompute is simulated as the recomputation of the experts: moe_layer_recompute
  attention_output_gate is simulated as model.attention.gate, which adds parameters: attention_output_gate
  the script gives neither --bf16 nor --fp16, so Megatron trains in fp32: Complete and not (bf16 or fp16 or Fp8)
  the DeepSpeed config that the script names is not read, so check layout.zero: deepspeed and zero_stage == null

optional: [nnodes, num_nodes, nodes, nproc_per_node, num_gpus, gpus_per_node, gres, merge_file, save_interval]
flags: [swiglu, quick_geglu, bf16, fp16, deepspeed, "use_*", "no_*", "disable_*", "untie_*", "overlap_*", "account_for_*",
  sequence_parallel, group_query_attention, multi_latent_attention, qk_layernorm, add_qkv_bias, tp_comm_overlap, "*_gather",
  "*_in_fp32", "*_in_bf16", recompute_activations, checkpoint_activations, "moe_enable_*", "moe_router_force_*", async_save]

harmless: [
  # The launcher and the batch system.
  "*rank", "master_*", "rdzv*", standalone, "max_restarts", tee, "redirects", "hostfile", "launcher", "container*", "no_container*",
  "mpi", "job_name", partition, account, time, output, error, exclusive, "exclude", "ntasks*", "cpus_*", "cpu_bind", "mem", qos,
  "mail_*", "constraint", dependency, "*requeue", "signal", "nodelist", "jobid", wait, label, "kill_on*", export, "open_mode",
  "distributed_*", "*timeout*", "nccl_*", "device*", "reservation", "hint", "overcommit", "env*", "work_*", "exp_*",
  # Files, data, logs, evaluation and checkpoints.
  "*path*", "*_dir", "*_file", "*file_*", "save*", "no_save*", "load*", "no_load*", "*ckpt*", "*checkpoint*", "finetune", "auto_*",
  "*data*", "split", "*tokeniz*", "tiktoken*", "vocab_extra_ids", "*mask*", "reset_*", "*mmap*", "num_workers", "*seed*", "*log*",
  "tensorboard*", "*wandb*", "*mlflow*", "*eval*", "*exit*", "*profil*", "*timer*", "timing*", "*_interval", "*report*",
  "check_*", "no_check*", "*straggler*", "*rerun*", "error_*", "inprocess*", "*ft_*", "*test*", "*_gc*", "adlr*", "*_prob",
  "replication*", "sample_rate", "app_tag*", "name", "trainable", "stage", "*sink_level", "async_*", "*persistent*", "*_storage_*",
  # The optimizer's numbers, initialization and the loss.
  "lr*", "*_lr", "*_lr_*", "train_*", "*weight_decay*", "adam_*", "sgd_*", "muon_*", "clip_grad", "*loss*", hysteresis, "*init*",
  "override_*", "use_checkpoint*", "*dropout*", "*_eps", "*epsilon", "*_scal*", "*_dtype", "*in_fp32", "consumed_*", "skipped_*",
  "*_coeff", "*_noise*", "iteration*", "curr_*", "do_*", "apply_*", "*precision_aware*", "*_warmup*", "*_beta*",
  # Positions, activation functions and routing, which change the arithmetic but hardly its amount.
  "*rotary*", "*rope*", "mscale*", "yarn*", "relative_*", "encoder_seq_length", squared_relu, openai_gelu, "*clamp*", "glu_*",
  "softmax_*", "*norm_*", "moe_router*", "moe_input_*", "moe_shared_expert_gate", "linear_conv*", "mtp_*", "fp8_*", "*_in_bf16",
  # Fused kernels and tuning that elsim takes for granted.
  "*fusion*", "*fused*", "*_grouped_gemm", "use_mcore_models", spec, "te_*", "tp_comm_*", "ddp_*", "*p2p*", "align_*", "no_align*",
  "cuda_graph*", "*_backend", "scatter_gather*", "*_num_sms", "moe_token_drop_policy", "deepspeed_*", "no_pipeline_parallel",
  "*contiguous*", "DDP_impl", "empty_unused*", "pin_*", "data_parallel_size", "transformer_pipeline*", "gradient_reduce*",
  "*_sharding_strategy", "*_gloo_*", "*_schedule", "use_mamba_*", "flash_*", "no_async_*", "max_tokens_*", "microbatch_group*",
  "recompute_num_layers", "use_gpu_*", "use_cpu_*", "*_warning", "*_msc", "*experimental", "parallel_output", "fsdp_*", "*_nccl_*",
  # Other kinds of model, whose defaults a log also lists.
  "bert_*", "vision_*", "img_*", "dino_*", "swin_*", "retro_*", "retriever_*", "biencoder_*", "indexer_*", "ict_*", "classes_*",
  "num_classes", "num_channels", "patch_dim", "head_lr*", "iter_per_*", "inference_*", "rl_*", "grpo_*", "fim_*", "sft_*", "dsa_*"]
