# The YAML files of NeMo 1 and its launcher, with the defaults of megatron_gpt_config.yaml.
name: NeMo
marks: [[model.num_layers, model.micro_batch_size, model.hidden_size]]

defaults:
  Tp: model.tensor_model_parallel_size ?? 1
  Layers: need(model.num_layers)
  Vocab: >-
    model.override_vocab_size ?? (50257 if model.tokenizer.type in ['GPT2BPETokenizer', 'gpt2'] else
      128256 if has(model.tokenizer.type, 'Llama-3') else 32000 if has(model.tokenizer.type, 'Mixtral-8x7B'))
  Sparse: model.num_moe_experts > 1
  Bias: model.bias ?? true
  Precision: trainer.precision ?? model.precision
  Distributed: model.optim.name in ['distributed_fused_adam', 'mcore_distributed_optim']
  Chunks: model.virtual_pipeline_model_parallel_size
  ByBlock: model.activations_checkpoint_granularity == 'full' and model.activations_checkpoint_method == 'block'

keys:
  model.layers: Layers
  model.hidden: need(model.hidden_size)
  model.heads: need(model.num_attention_heads)
  model.kv_heads: model.num_query_groups ?? (1 if model.attention_type == 'multiquery')
  model.head_dim: model.kv_channels
  model.ffn: model.ffn_hidden_size
  model.vocab: round_up(Vocab, (model.make_vocab_size_divisible_by ?? 128) * Tp)
  model.gated_mlp: has(model.activation, 'glu')
  model.tied_embeddings: on(model.share_embeddings_and_output_weights ?? true)
  model.dropout: on(model.hidden_dropout ?? 0.1)
  model.positions: model.max_position_embeddings if (model.position_embedding_type ?? 'learned_absolute') == 'learned_absolute'
  model.qk_norm: on(model.qk_layernorm)
  model.biases: >-
    ['qkv' if Bias or model.qkv_bias, 'output' if Bias, 'mlp' if Bias, 'norms' if has(model.normalization ?? 'layernorm', 'layernorm')]
  model.attention.window: words(model.window_size)[0]
  model.moe.experts: model.num_moe_experts if Sparse
  model.moe.top_k: model.moe_router_topk ?? 2 if Sparse
  training.seq_len: model.encoder_seq_length ?? model.data.seq_length
  training.global_batch: model.global_batch_size
  training.precision: ('fp8' if model.fp8 else 'bf16' if has(Precision, 'bf16') else 'fp16' if has(Precision, '16') else 'fp32')
  training.framework: ('megatron-core' if model.mcore_gpt or model.transformer_engine else 'megatron-lm')
  training.fp8_weights: true if model.fp8 and model.fp8_params
  training.bytes_per_param.gradients: 4 if not has(model.optim.grad_sync_dtype, '16')
  training.flash_attention: model.mcore_gpt or model.transformer_engine or model.use_flash_attention
  training.overlap.dp: Distributed and (model.optim.overlap_grad_sync ?? true)
  training.overlap.tp: on(model.ub_tp_comm_overlap)
  layout.tp: Tp
  layout.pp: model.pipeline_model_parallel_size ?? 1
  layout.cp: model.context_parallel_size
  layout.ep: model.expert_model_parallel_size if Sparse
  layout.zero: 3 if model.fsdp else 1 if Distributed else 0
  layout.micro_batch: model.micro_batch_size
  layout.recompute: model.activations_checkpoint_granularity ?? 'none' if not ByBlock
  layout.recompute.layers: need(model.activations_checkpoint_num_layers) * (Chunks ?? 1) if ByBlock
  layout.chunks: Chunks
  layout.sequence_parallel: on(model.sequence_parallel)

launch:
  nodes: trainer.num_nodes
  gpus_per_node: trainer.devices
  save_every: trainer.val_check_interval if trainer.val_check_interval >= 1
  saves_async: exp_manager.checkpoint_callback_params.async_save

refuses:
  model.hybrid_override_pattern: model.hybrid_override_pattern

harmless: [defaults, name, "hydra.*", "run.*", "trainer.*", "exp_manager.*", "model.data.*", "model.optim.*", "model.tokenizer.*",
  "model.nsys_profile.*", "*fusion*", "*init*", "*dropout", "*_eps*", "*epsilon", "*rotary*", "*scal*", "*_amp_*", "*.fp8_*",
  "*.seed", "*.hysteresis", "*_process", "*layer_norm*", "*.normalize_*", "*.transformer_block_type", "*p2p*", "*.grad*",
  "*log*", "*.gc_*", "*.reduce_amax", "*.ub_tp_*", "*checkpoint*", "*ckpt*", "*_path", "*.moe_router*", "*_coeff",
  "*.moe_token_dispatcher_type", "*.moe_grouped_gemm", "*.fsdp_*", "*.tp_comm_*", "*.sharp", "*.openai_gelu", "*wgrad*",
  "*.use_te_rng_tracker", "*.seq_len_interpolation_factor", "*.name", "*_centered_gamma", "*.deterministic_mode"]
