# scripts/fit fits these constants to the runs in measured/. A name begins with the GPU generation or
# the framework that the constant applies to, or with "all".
all.ramp: 85 # A matrix product takes as long as if its inner dimension were this much longer.
all.network: 0.819 # Traffic reaches this share of the NICs' bandwidth.
all.spread: 0.0137 # A GPU's speed deviates from the mean by this share.
all.expert_load: 1.17 # The busiest expert gets this multiple of the mean number of tokens.
all.dispatch_us: 59.3 # The host adds this time to a layer's forward pass.
all.runtime_gb: 2.51 # The device context, communicators and workspaces take this memory.
volta.matmul: 0.693 # A large matrix product reaches this share of the peak FLOP/s.
volta.nvlink: 0.658 # Traffic reaches this share of the intra-node bandwidth.
ampere.matmul: 0.801
ampere.attention: 0.589 # Flash attention reaches this share of the peak FLOP/s.
ampere.nvlink: 0.779
hopper.matmul: 0.693
hopper.attention: 0.425
hopper.nvlink: 0.756
megatron-core.pointwise: 0.978 # Norms, sums and activations move this multiple of the bytes that a fused kernel would.
megatron-core.interference: 0.293 # A transfer delays the computation beside it by this share of its own time.
megatron-lm.pointwise: 1.21
megatron-lm.softmax: 1.32 # Without flash attention, softmax moves this multiple of the bytes that a fused kernel would.
megatron-deepspeed.pointwise: 1.42
megatron-deepspeed.softmax: 1.26
megatron-deepspeed.allocator_slack: 0.704 # The allocator holds this much extra memory for each byte of activations.
fsdp.pointwise: 2.13
fsdp.attention_share: 0.637 # Attention runs at this share of the GPU generation's usual speed.
fsdp.interference: 0.344

# These are the mean absolute errors of step time on each source, when the fit leaves it out.
held_out.bigscience-a100: 0.1421
held_out.dgxc: 0.0851
held_out.dlperf: 0.1254
held_out.korthikanti22: 0.0495
held_out.llama3: 0.1087
held_out.llm-foundry: 0.1011
held_out.megatron-moe: 0.0406
held_out.megatron-sc21: 0.0322
held_out.vtrain: 0.1910
