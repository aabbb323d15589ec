# The config.json files of Hugging Face. The defaults and the shapes are those of the transformers library, version 5.
name: Hugging Face

defaults:
  Layers: need(num_hidden_layers ?? n_layer ?? n_layers ?? num_layers ?? len(layers_block_type))
  Hidden: need(hidden_size ?? n_embd ?? d_model)
  Heads: need(num_attention_heads ?? n_head ?? n_heads)
  KvHeads: num_key_value_heads ?? num_kv_heads
  HeadDim: need(qk_nope_head_dim) if kv_lora_rank else head_dim
  Vocab: need(vocab_size)
  Activation: hidden_act ?? hidden_activation ?? activation_function ?? 'silu'
  Gated: Activation in ['silu', 'swish'] or has(Activation, 'glu')
  Ffn: intermediate_size ?? n_inner ?? ffn_dim ?? ffn_hidden_size ?? (need(intermediate_size) if Gated and 'dense' in Mlps)
  # Version 4 of transformers leaves this key out of a file if it is true.
  Tied: tie_word_embeddings ?? (Unknown and transformers_version)
  Norms: 2
  QkNorm: on(use_qk_norm ?? qk_layernorm)
  AttentionBias: attention_bias
  QkvBias: AttentionBias
  MlpBias: mlp_bias
  NormBias: false
  Positions: null

  # The kind of each layer.
  Window: sliding_window if use_sliding_window ?? true
  GlobalEvery: sliding_window_pattern ?? 0
  OwnType: (layer_types ?? layers_block_type)[layer]
  OwnUsualMixer: ('window' if Window and (not GlobalEvery or (layer + 1) % GlobalEvery) else 'attention')
  OwnMixer: >-
    match(OwnType, ['full_attention', 'attention'], 'attention', ['moe', 'mlp'], 'none',
      ['sliding_attention', 'chunked_attention', 'deepseek_sparse_attention'], 'window' if Window else 'attention',
      ['linear_attention', 'mamba', 'conv'], Recurrence ?? 'unknown') ?? OwnUsualMixer
  Mixers: ([OwnMixer for layer in Layers])
  OwnSparse: >-
    match(mlp_layer_types[layer], 'dense', false, ['sparse', 'moe', 'hash_moe'], true) ??
    (layer >= (first_k_dense_replace ?? num_dense_layers ?? 0) and not layer in mlp_only_layers and
      (layer + 1) % (decoder_sparse_step ?? 1) == 0 and
      (moe_layer_freq[layer] if len(words(moe_layer_freq)) > 1 else layer % (moe_layer_freq ?? 1) == 0))
  OwnMlp: ('experts' if Experts > 1 and OwnSparse else 'dense')
  Mlps: ([OwnMlp for layer in Layers])
  Sparse: ('experts' in Mlps)

  StatedExperts: num_local_experts ?? n_routed_experts ?? num_experts
  Experts: StatedExperts
  TopK: need(num_experts_per_tok ?? num_experts_per_token)
  ExpertFfn: moe_intermediate_size
  SharedExperts: n_shared_experts ?? num_shared_experts
  SharedFfn: shared_expert_intermediate_size ?? shared_intermediate_size ?? moe_shared_expert_intermediate_size
  SharedAlike: SharedFfn % (ExpertFfn ?? Ffn) == 0

keys:
  model.layers: Layers
  model.hidden: Hidden
  model.heads: Heads
  model.kv_heads: KvHeads if not kv_lora_rank
  model.head_dim: HeadDim
  model.ffn: Ffn
  model.vocab: Vocab
  model.gated_mlp: Gated
  model.tied_embeddings: Tied
  model.qk_norm: QkNorm
  model.norms: Norms
  model.dropout: on(resid_pdrop ?? hidden_dropout)
  model.positions: Positions
  model.biases: (['qkv' if QkvBias, 'output' if AttentionBias, 'mlp' if MlpBias, 'norms' if NormBias])
  model.attention.window: Window if 'window' in Mixers
  model.attention.gate: on(AttentionGate ?? attn_output_gate ?? attention_output_gate)
  model.attention.value_dim: v_head_dim if v_head_dim and not kv_lora_rank
  model.attention.params: AttentionParams
  model.attention.latent.q_rank: q_lora_rank if kv_lora_rank
  model.attention.latent.kv_rank: kv_lora_rank if kv_lora_rank
  model.attention.latent.rope_dim: need(qk_rope_head_dim) if kv_lora_rank
  model.attention.latent.value_dim: need(v_head_dim) if kv_lora_rank
  model.attention.windowed.heads: WindowHeads if 'window' in Mixers
  model.attention.windowed.kv_heads: WindowKvHeads if 'window' in Mixers
  model.attention.windowed.head_dim: WindowHeadDim if 'window' in Mixers
  model.attention.windowed.value_dim: WindowValueDim if 'window' in Mixers
  model.moe.experts: Experts if Sparse
  model.moe.top_k: TopK if Sparse
  model.moe.expert_ffn: ExpertFfn ?? need(Ffn) if Sparse
  model.moe.shared_experts: ((SharedFfn / (ExpertFfn ?? Ffn) if SharedAlike else 1) if SharedFfn else SharedExperts ?? 0) if Sparse
  model.moe.shared_ffn: SharedFfn if Sparse and SharedFfn and not SharedAlike
  model.moe.latent: ExpertWidth if Sparse
  model.recurrent.heads: need(StateHeads) if Recurrence in Mixers
  model.recurrent.head_dim: need(StateHeadDim) if Recurrence in Mixers
  model.recurrent.groups: need(StateGroups) if Recurrence in Mixers
  model.recurrent.state: need(State) if Recurrence in Mixers
  model.recurrent.rank: StateRank if Recurrence in Mixers
  model.mixers: Mixers
  model.mlps: Mlps

refuses:
  layer_types: ('unknown' in Mixers)
  q_lora_rank: q_lora_rank and not kv_lora_rank and not AttentionParams
  hidden_size_per_layer_input: hidden_size_per_layer_input
  num_kv_shared_layers: num_kv_shared_layers
  is_encoder_decoder: is_encoder_decoder
  word_embed_proj_dim: word_embed_proj_dim and word_embed_proj_dim != Hidden

# A family replaces some of the defaults above. Those that are often nested in a larger config have all their dimensions,
# since such a config leaves out whatever has its default.
families:
  llama: &llama
    {num_hidden_layers: 32 if Nested, hidden_size: 4096, num_attention_heads: 32, intermediate_size: 11008, vocab_size: 32000}
  mistral: &mistral
    {<<: *llama, intermediate_size: 14336, num_key_value_heads: 8, sliding_window: 4096}
  ministral: *mistral
  ministral3: {num_key_value_heads: 8, head_dim: 128}
  mixtral: {Experts: need(StatedExperts), num_key_value_heads: 8}
  phi: {Gated: false, AttentionBias: true, MlpBias: true, NormBias: true, Norms: 1}
  phi3: {}
  phimoe: {Experts: need(StatedExperts), num_key_value_heads: 8}
  olmo: {Norms: 0}
  olmo2: {QkNorm: true}
  olmo3: {QkNorm: true, sliding_window: 4096, sliding_window_pattern: 4}
  olmoe: {Experts: need(StatedExperts), QkNorm: true}
  granite: {}
  granitemoe: {Experts: need(StatedExperts)}
  granitemoeshared: {Experts: need(StatedExperts)}
  internlm2: {}
  baichuan: {}
  bitnet: {Gated: true}
  mllama_text_model: {CrossLayers: cross_attention_layers, num_key_value_heads: 8}
  exaone: {}
  exaone4: &exaone {GlobalEvery: 4, sliding_window: 4096}
  smollm3: {Tied: "tie_word_embeddings ?? true", num_key_value_heads: 4, use_sliding_window: false}
  seed_oss: {num_key_value_heads: 8, head_dim: 128}
  stablelm: {}
  apertus: {Gated: false}
  arcee: {Gated: false, Ffn: need(intermediate_size)}
  nemotron: {Gated: false, NormBias: true}
  starcoder2: {Gated: false, Tied: "tie_word_embeddings ?? true", num_key_value_heads: 2, NormBias: true}
  cohere: &cohere {Tied: "tie_word_embeddings ?? true", Norms: 1}
  cohere2: {<<: *cohere, sliding_window: 4096, sliding_window_pattern: 4}
  ernie4_5: &ernie {Tied: "tie_word_embeddings ?? true", num_key_value_heads: 2, head_dim: 128}
  glm: &glm {num_key_value_heads: 2, head_dim: 128}
  glm4: {<<: *glm, Norms: 4}
  chatglm:
    {KvHeads: multi_query_group_num if multi_query_attention, HeadDim: kv_channels, Vocab: need(padded_vocab_size)}
  qwen: {Ffn: need(intermediate_size) / 2, HeadDim: kv_channels, QkvBias: true}

  gemma: &gemma
    {Gated: true, Tied: "tie_word_embeddings ?? true", head_dim: 256, num_hidden_layers: 28 if Nested, hidden_size: 3072,
     num_attention_heads: 16, num_key_value_heads: 16, intermediate_size: 24576, vocab_size: 256000}
  gemma2: &gemma2
    {<<: *gemma, Norms: 4, num_hidden_layers: 26 if Nested, hidden_size: 2304, num_attention_heads: 8,
     num_key_value_heads: 4, intermediate_size: 9216, sliding_window: 4096, sliding_window_pattern: 2}
  gemma3_text: &gemma3
    {<<: *gemma2, QkNorm: true, vocab_size: 262208, sliding_window_pattern: "_sliding_window_pattern ?? 6"}
  gemma3: *gemma3
  vaultgemma: {<<: *gemma2, Norms: 2}
  gemma4_text: &gemma4
    <<: *gemma3
    num_hidden_layers: 30 if Nested
    vocab_size: 262144
    sliding_window: 512
    hidden_size_per_layer_input: 256
    HeadDim: global_head_dim ?? per_layer_config.head_dim ?? 512
    KvHeads: per_layer_config.num_key_value_heads ?? (num_global_key_value_heads if attention_k_eq_v) ?? num_key_value_heads
    WindowHeadDim: head_dim
    WindowKvHeads: num_key_value_heads
    AttentionParams: Hidden * HeadDim * (2 * Heads + KvHeads) if attention_k_eq_v
    Experts: need(num_experts) if enable_moe_block
    ExpertFfn: need(moe_intermediate_size ?? expert_intermediate_size)
    TopK: need(top_k_experts)
    SharedFfn: intermediate_size
  gemma4_unified_text: {<<: *gemma4, hidden_size_per_layer_input: 0}

  gpt2: &gpt2
    {Gated: false, Tied: "tie_word_embeddings ?? true", AttentionBias: "attention_bias ?? true", MlpBias: true, NormBias: true,
     Positions: "need(n_positions ?? max_position_embeddings)"}
  gpt_bigcode: {<<: *gpt2, KvHeads: "1 if multi_query ?? true"}
  opt: *gpt2
  bloom: {<<: *gpt2, Positions: null, Hidden: "need(hidden_size ?? n_embed)"}
  gpt_neox: {<<: *gpt2, Positions: null, Tied: "tie_word_embeddings ?? false"}
  gptj: {Gated: false, MlpBias: true, NormBias: true, Norms: 1}
  mpt: {Gated: false, Tied: "tie_word_embeddings ?? true", Ffn: "Hidden * (expansion_ratio ?? 4)", KvHeads: attn_config.kv_n_heads}
  falcon:
    {Gated: false, Tied: "tie_word_embeddings ?? true", NormBias: true, AttentionBias: bias, MlpBias: bias,
     KvHeads: "num_kv_heads if new_decoder_architecture else (1 if multi_query ?? true)",
     Norms: "num_ln_in_parallel_attn ?? (1 if (parallel_attn ?? true) and not new_decoder_architecture else 2)"}

  qwen2: &qwen2
    {QkvBias: true, AttentionBias: false, use_sliding_window: false, num_hidden_layers: 32 if Nested, hidden_size: 4096,
     num_attention_heads: 32, num_key_value_heads: Heads, vocab_size: 151936,
     OwnUsualMixer: "'window' if Window and layer >= (max_window_layers ?? 28) else 'attention'"}
  qwen2_vl: *qwen2
  qwen2_vl_text: *qwen2
  qwen2_5_vl: *qwen2
  qwen2_5_vl_text: *qwen2
  mimo: *qwen2
  qwen3: &qwen3 {<<: *qwen2, QkvBias: attention_bias, AttentionBias: attention_bias, QkNorm: true, head_dim: 128}
  qwen3_vl_text: *qwen3
  qwen2_moe:
    <<: &sparse {Experts: need(StatedExperts), ExpertFfn: need(moe_intermediate_size)}
    QkvBias: true
    use_sliding_window: false
    shared_expert_intermediate_size: 5632
  qwen3_moe: &qwen3_moe {<<: *sparse, QkNorm: true, use_sliding_window: false, num_key_value_heads: 4}
  qwen3_vl_moe_text: *qwen3_moe
  olmo_hybrid: &delta
    {Recurrence: "'linear'", StateHeads: linear_num_value_heads, StateHeadDim: linear_value_head_dim,
     StateGroups: linear_num_key_heads, State: linear_key_head_dim,
     OwnUsualMixer: "'linear' if (layer + 1) % (full_attention_interval ?? 4) else 'attention'"}
  qwen3_5_text: &qwen3_5 {<<: *delta, QkNorm: true, AttentionGate: true, head_dim: 256, num_key_value_heads: 4,
     linear_num_key_heads: 16, linear_num_value_heads: 32, linear_key_head_dim: 128, linear_value_head_dim: 128}
  qwen3_5_moe_text: &qwen3_next {<<: [*sparse, *qwen3_5], num_key_value_heads: 2, shared_expert_intermediate_size: 512}
  qwen3_next: *qwen3_next

  deepseek_v2: {<<: *sparse, kv_lora_rank: 512, q_lora_rank: 1536, n_shared_experts: 2}
  deepseek_v3: &deepseek {<<: *sparse, kv_lora_rank: 512, q_lora_rank: 1536, n_shared_experts: 1, first_k_dense_replace: 3}
  kimi_k2: *deepseek
  glm4_moe_lite: {<<: *deepseek, q_lora_rank: 768, first_k_dense_replace: 1}
  minicpm3:
    {Tied: "tie_word_embeddings ?? true", kv_lora_rank: 256, q_lora_rank: 768, qk_rope_head_dim: 32, v_head_dim: Hidden / Heads}
  # An indexer picks the keys that each query sees, so the attention takes as long as with a window of that many.
  deepseek_v32: &indexed
    <<: *deepseek
    Window: need(index_topk)
    Indexer: need(index_n_heads) * (need(index_head_dim) * q_lora_rank + Hidden) + Hidden * index_head_dim
    AttentionParams: >-
      Hidden * (q_lora_rank + kv_lora_rank + qk_rope_head_dim + Heads * v_head_dim) +
      Heads * (q_lora_rank * (HeadDim + qk_rope_head_dim) + kv_lora_rank * (HeadDim + v_head_dim)) +
      sum([Indexer for layer in Layers] if not indexer_types else
        [Indexer if indexer_types[layer] == 'full' else 0 for layer in Layers]) / Layers
  glm_moe_dsa: {<<: *indexed, q_lora_rank: 2048}
  deepseek_v4: &deepseek4
    <<: *sparse
    n_shared_experts: 1
    num_key_value_heads: 1
    HeadDim: need(head_dim)
    Window: need(sliding_window) + need(index_topk)
    OwnMixer: ('window')
    OwnRatio: >-
      compress_ratios[layer] ??
      match(OwnType, 'sliding_attention', 0, 'compressed_sparse_attention', 4, 'heavily_compressed_attention', 128)
    Indexer: 4 * Hidden * need(index_head_dim) + need(index_n_heads) * (q_lora_rank * index_head_dim + Hidden)
    OwnCompressor: 4 * Hidden * HeadDim + Indexer if need(OwnRatio) == 4 else (2 * Hidden * HeadDim if OwnRatio else 0)
    AttentionParams: >-
      (Hidden + Heads * HeadDim) * need(q_lora_rank) + Hidden * HeadDim +
      (Heads * HeadDim + need(o_groups) * Hidden) * need(o_lora_rank) +
      2 * (2 + need(hc_mult)) * hc_mult * hc_mult * Hidden + sum([OwnCompressor for layer in Layers]) / Layers
  deepseek_ref: *deepseek4

  llama4_text:
    {num_hidden_layers: 48 if Nested, hidden_size: 5120, num_attention_heads: 40, num_key_value_heads: 8, head_dim: 128,
     vocab_size: 202048, num_local_experts: 16, num_experts_per_tok: 1, Ffn: "intermediate_size_mlp ?? 16384",
     ExpertFfn: "intermediate_size ?? 8192", SharedExperts: 1, QkNorm: false, Window: attention_chunk_size, GlobalEvery: 4,
     attention_chunk_size: 8192,
     OwnSparse: "layer in moe_layers if moe_layers else (layer + 1) % (interleave_moe_layer_step ?? 1) == 0"}
  gpt_oss:
    {Experts: need(StatedExperts), TopK: "need(num_experts_per_tok ?? experts_per_token)", MlpBias: true, head_dim: 64,
     num_key_value_heads: 8, sliding_window: 128, GlobalEvery: 2}
  dbrx:
    {KvHeads: "attn_config.kv_n_heads ?? 1", Ffn: need(ffn_config.ffn_hidden_size), Experts: need(ffn_config.moe_num_experts),
     TopK: need(ffn_config.moe_top_k)}
  glm4_moe: &glm_moe {<<: *sparse, num_key_value_heads: 8, n_shared_experts: 1, first_k_dense_replace: 1}
  glm4v_moe_text: *glm_moe
  solar_open: {<<: *glm_moe, first_k_dense_replace: 0, head_dim: 128}
  hy_v3: {<<: *glm_moe, head_dim: 128, SharedExperts: "num_shared_experts ?? 1"}
  dots1: {<<: *qwen2, QkvBias: false, ExpertFfn: need(moe_intermediate_size)}
  exaone_moe: {<<: [*sparse, *exaone], num_shared_experts: 1, first_k_dense_replace: 1}
  afmoe:
    {<<: *sparse, Norms: 4, QkNorm: true, AttentionGate: true, head_dim: 128, num_shared_experts: 2, num_dense_layers: 1,
     GlobalEvery: "global_attn_every_n_layers ?? 4"}
  ernie4_5_moe:
    {<<: *ernie, head_dim: null, num_key_value_heads: 4, Experts: need(moe_num_experts), TopK: need(moe_k),
     ExpertFfn: need(moe_intermediate_size), SharedExperts: "moe_num_shared_experts ?? 2",
     OwnSparse: "layer >= (moe_layer_start_index ?? 1) and (layer + 1) % (moe_layer_interval ?? 1) == 0 and
       not (moe_layer_end_index >= 0 and layer > moe_layer_end_index)"}
  minimax_m2: {Experts: need(StatedExperts), num_key_value_heads: 8, head_dim: 128}
  minimax_m3_vl_text: &minimax3
    {Gated: true, Experts: need(StatedExperts), ExpertFfn: need(intermediate_size), Ffn: need(dense_intermediate_size),
     SharedFfn: need(shared_intermediate_size), num_key_value_heads: 4, head_dim: 128}
  minimax_m3: *minimax3
  minimax_m3_vl: *minimax3
  laguna:
    <<: *sparse
    head_dim: 128
    num_key_value_heads: 8
    shared_expert_intermediate_size: 512
    first_k_dense_replace: 1
    Heads: max([num_attention_heads_per_layer[layer] if OwnMixer == 'attention' for layer in Layers]) if
      num_attention_heads_per_layer else need(num_attention_heads)
    WindowHeads: max([num_attention_heads_per_layer[layer] if OwnMixer == 'window' for layer in Layers]) if
      num_attention_heads_per_layer
  mimo_v2_flash: &mimo2
    <<: *sparse
    head_dim: 192
    v_head_dim: 128
    num_key_value_heads: 4
    sliding_window: 128
    OwnUsualMixer: ('window' if need(hybrid_layer_pattern[layer]) else 'attention')
    first_k_dense_replace: 0 if moe_layer_freq else 1
    WindowHeads: swa_num_attention_heads
    WindowKvHeads: swa_num_key_value_heads ?? 2 * KvHeads
    WindowHeadDim: swa_head_dim
    WindowValueDim: swa_v_head_dim ?? v_head_dim
  mimo_v2: *mimo2

  nemotron_h:
    Gated: false
    Norms: 1
    num_key_value_heads: 8
    HeadDim: head_dim ?? attention_head_dim ?? 128
    Ffn: need(intermediate_size)
    Recurrence: ('mamba')
    OwnSymbol: hybrid_override_pattern[layer] ?? need(hybrid_override_pattern)
    OwnUsualMixer: match(OwnSymbol, 'M', 'mamba', '*', 'attention', ['E', '-'], 'none')
    OwnMlp: ('none' if OwnMixer != 'none' else 'experts' if (OwnType ?? OwnSymbol) in ['moe', 'E'] else 'dense')
    Experts: need(StatedExperts)
    ExpertFfn: need(moe_intermediate_size)
    ExpertWidth: moe_latent_size
    SharedFfn: need(moe_shared_expert_intermediate_size)
    StateHeads: mamba_num_heads
    StateHeadDim: mamba_head_dim
    StateGroups: n_groups ?? mamba_n_groups
    State: ssm_state_size ?? mamba_state_dim
  bamba: &bamba
    {Recurrence: "'mamba'", num_key_value_heads: 8, StateHeads: mamba_n_heads, StateGroups: mamba_n_groups, State: mamba_d_state,
     StateHeadDim: "(mamba_d_ssm ?? (mamba_expand ?? 2) * Hidden) / need(mamba_n_heads)",
     OwnUsualMixer: "'attention' if layer in attn_layer_indices else 'mamba'"}
  granitemoehybrid:
    {<<: *bamba, num_key_value_heads: Heads, Experts: need(StatedExperts), ExpertFfn: need(intermediate_size),
     SharedFfn: need(shared_intermediate_size), Ffn: SharedFfn}
  falcon_h1: {<<: *bamba, Recurrence: "'mamba+attention'", OwnMixer: Recurrence, mamba_d_ssm: 1024}
  jamba:
    {<<: *bamba, StateHeads: Heads, StateHeadDim: "(mamba_expand ?? 2) * Hidden / Heads", StateGroups: 1,
     StateRank: "round_up(Hidden, 16) / 16 if (mamba_dt_rank ?? 'auto') == 'auto' else mamba_dt_rank",
     OwnMixer: "'attention' if layer % need(attn_layer_period) == need(attn_layer_offset) else 'mamba'",
     Experts: need(StatedExperts), OwnSparse: layer % need(expert_layer_period) == need(expert_layer_offset)}
  mamba2:
    {Recurrence: "'mamba'", OwnMixer: Recurrence, OwnMlp: "'none'", Norms: 1, Heads: need(num_heads), StateHeads: Heads,
     StateHeadDim: head_dim, StateGroups: n_groups, State: state_size}
  minimax:
    {Experts: need(StatedExperts), num_key_value_heads: 8, Recurrence: "'linear'", StateHeads: Heads, StateGroups: Heads,
     State: "head_dim ?? Hidden / Heads", StateHeadDim: State,
     OwnUsualMixer: "'attention' if need(attn_type_list[layer]) else 'linear'"}
  kimi_linear:
    {<<: *sparse, kv_lora_rank: 512, first_k_dense_replace: 1, SharedExperts: "n_shared_experts ?? num_shared_experts ?? 1",
     Gated: true, Recurrence: "'linear'", StateHeads: "linear_attn_config.num_heads ?? linear_num_heads", StateGroups: StateHeads,
     State: "linear_attn_config.head_dim ?? linear_head_dim", StateHeadDim: State,
     StateRank: State if not linear_attn_config.use_full_rank_gate, AttentionGate: mla_use_output_gate,
     ExpertWidth: routed_expert_hidden_size,
     OwnUsualMixer: "'linear' if (layer + 1) in (linear_attn_config.kda_layers ?? need(layer_types)) else 'attention'"}

# In a known family, a key that no formula reads is refused if its name matches one of these.
dimensions:
  ["*_size", "*_sizes", "*_dim", "*_dims", "*_rank", "*head*", "*layer*", "*expert*", "*_width", "*_pattern", "*_ratio", "*_freq",
   "*num_*", "n_*", "*moe*", "*mamba*", "*ssm*", "*lora*", "*linear*", "*ffn*", "*block*", "*latent*", "*_mult", "*hybrid*"]

harmless: [
  # Records of how the file was saved, and settings for generation.
  "_*", architectures, type_vocab_size, model_type, "auto_map*", "*_version", "*dtype*", "*fp32*", "*float*", bf16, fp16, "*quantiz*",
  "compression_config*", "use_cache", "cache_*", "output_*", "return_*", "id2label*", "label2id*", "num_labels", "task_specific*",
  "summary_*", "*token_id*", "*token_ind*", "*_token", "tokenizer*", "max_tokenizer*", "*_length", "*_penalty", "num_beam*",
  "num_return*", temperature, top_k, top_p, typical_p, do_sample, is_decoder, "num_logits_to_keep", "pretraining_tp", ep_size,
  "gradient_checkpointing", "unsloth*", "is_llama_config", "*_kernels", "use_flash*", "*chunk_size*", "*init*", "rescale_*",
  "vision_*", "visual*", "audio_*", "img_*", "embd_layer*", use_mambapy, use_associative_scan, "transformers*", "lm_head",
  # Positions, scales and regularization.
  "*rope*", "*rotary*", "mrope*", "*max_position*", "max_seq*", "seq_length", n_ctx, n_positions, "position_embedding_type",
  "nope_*", "mla_use_nope", "*alibi*", "*_eps", "*epsilon", "*drop*", "*scal*", "*multiplier*", "*softcap*", "*clip*", "*_limit",
  "*_alpha*", "*_beta*", "mup_*", dim_model_base, "*loss*", "*jitter*", "time_step*", "*temperature*", "*upcast*", "*bound",
  # Norms and biases, which are far less than 1% of a model, and the order of operations.
  "*norm*", "*bias*", "*_act", "*act_fn*", activation, "*parallel_residual", "*sink*", "*conv*", "use_bidirectional_attention",
  "linear_a_log*", "linear_dt*", "linear_allow*", "gating*", "attn_res_*",
  # How tokens are routed.
  "*router*", "*routing*", "route_*", "scor*_func", "topk_*", n_group, "num_expert_group*", "num_limited_groups", seq_aux,
  "load_balance*", use_grouped_mm, num_hash_layers, "moe_shared_expert_overlap", "moe_use_aux_free", "moe_capacity",
  # Figures that repeat what other keys say, or that only choose which keys are attended to.
  max_window_layers, sliding_window_size, "sliding_windows", qk_head_dim, expand, mamba_d_head, "vocab_size_per_layer_input",
  "ffn_config.hidden_size", "ffn_config.moe_normalize*", "linear_attn_config.full_attn_layers", block_size, "compress_rates*",
  "hc_sinkhorn*", "index_*", "indexer_*", "sparse_attention_config*", "use_mla", "attn_type_list", "mlp_expansion_factor",
  # Layers for multi-token prediction are left out, as transformers leaves them out.
  num_nextn_predict_layers, "mtp_*", "*_mtp*"]
