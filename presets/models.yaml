# Model presets, with the dimensions that their publishers give.
llama-2-7b: {layers: 32, hidden: 4096, heads: 32, ffn: 11008, vocab: 32000}
llama-2-13b: {layers: 40, hidden: 5120, heads: 40, ffn: 13824, vocab: 32000}
llama-2-70b: {layers: 80, hidden: 8192, heads: 64, kv_heads: 8, ffn: 28672, vocab: 32000}
llama-3.1-8b: {layers: 32, hidden: 4096, heads: 32, kv_heads: 8, ffn: 14336, vocab: 128256}
llama-3.1-70b: {layers: 80, hidden: 8192, heads: 64, kv_heads: 8, ffn: 28672, vocab: 128256}
llama-3.1-405b: {layers: 126, hidden: 16384, heads: 128, kv_heads: 8, ffn: 53248, vocab: 128256}
mistral-7b: {layers: 32, hidden: 4096, heads: 32, kv_heads: 8, ffn: 14336, vocab: 32000, attention: {window: 4096}}
gpt-2: &gpt
  {layers: 12, hidden: 768, heads: 12, vocab: 50257, positions: 1024, gated_mlp: false, tied_embeddings: true,
   biases: [qkv, output, mlp, norms]}
gpt-3-175b: {<<: *gpt, layers: 96, hidden: 12288, heads: 96, positions: 2048}
gemma-2-9b:
  {layers: 42, hidden: 3584, heads: 16, kv_heads: 8, head_dim: 256, ffn: 14336, vocab: 256000, norms: 4,
   tied_embeddings: true, attention: {window: 4096, global_every: 2}}
olmo-3-32b:
  {layers: 64, hidden: 5120, heads: 40, kv_heads: 8, ffn: 27648, vocab: 100278,
   attention: {window: 4096, global_every: 4}}
qwen2.5-7b: {layers: 28, hidden: 3584, heads: 28, kv_heads: 4, ffn: 18944, vocab: 152064, biases: [qkv]}
qwen3-0.6b:
  {layers: 28, hidden: 1024, heads: 16, kv_heads: 8, head_dim: 128, ffn: 3072, vocab: 151936, qk_norm: true,
   tied_embeddings: true}

mixtral-8x7b:
  {layers: 32, hidden: 4096, heads: 32, kv_heads: 8, ffn: 14336, vocab: 32000, moe: {experts: 8, top_k: 2}}
qwen3-30b-a3b:
  {layers: 48, hidden: 2048, heads: 32, kv_heads: 4, head_dim: 128, vocab: 151936, qk_norm: true,
   moe: {experts: 128, top_k: 8, expert_ffn: 768}}
deepseek-v3: # without its multi-token prediction layer
  {layers: 61, hidden: 7168, heads: 128, head_dim: 128, ffn: 18432, vocab: 129280,
   attention: {latent: {q_rank: 1536, kv_rank: 512, rope_dim: 64, value_dim: 128}},
   moe: {experts: 256, top_k: 8, expert_ffn: 2048, shared_experts: 1, dense_layers: 3}}
trinity-large-400b:
  {layers: 60, hidden: 3072, heads: 48, kv_heads: 8, head_dim: 128, ffn: 12288, vocab: 200192, norms: 4, qk_norm: true,
   attention: {window: 4096, global_every: 4, gate: true},
   moe: {experts: 256, top_k: 4, expert_ffn: 3072, shared_experts: 1, dense_layers: 6}}
deepseek-proxy-2t: # a stand-in from AMD's Primus, not a released model
  {layers: 96, hidden: 8192, heads: 64, kv_heads: 8, vocab: 100352,
   moe: {experts: 448, top_k: 16, expert_ffn: 1920, shared_experts: 1}}
