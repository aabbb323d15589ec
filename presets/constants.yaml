# scripts/fit fits these constants to the runs in measured/. A name begins with the GPU generation or
# the framework that the constant applies to, or with "all".
all.ramp: 65.3 # A matrix product takes as long as if its inner dimension were this much longer.
all.network: 0.836 # Traffic reaches this share of the NICs' bandwidth.
all.spread: 0.0159 # A GPU's speed deviates from the mean by this share.
all.expert_load: 1.07 # The busiest expert gets this multiple of the mean number of tokens.
all.expert_ramp: 167 # The experts' grouped products add this to `ramp`.
all.deepep_sorting: 0.656 # With DeepEP, sorting tokens for the experts moves this multiple of the least bytes.
all.alltoall_sorting: 2.39 # The same with an all-to-all, which sorts them twice.
all.expert_overlap: 0.624 # With `moe.overlap`, this share of the experts' traffic can be hidden.
all.host_ms: 1.17 # The host takes this time to launch a layer's forward or backward pass.
all.host_experts_ms: 1.85 # A layer with experts takes the host this much longer.
all.softmax_dims: 0.409 # This share of flash attention's time does not depend on the heads' width.
all.old_attention: 0.466 # Kernels that predate Hopper reach this share of its attention speed.
all.fp8_matmul: 0.962 # An fp8 product reaches this multiple of the 16-bit share of its peak.
all.fp8_cast: 0.988 # Casts to fp8 move this multiple of the bytes of one pass over the input.
all.mxfp8_cast: 0.736 # The same for mxfp8.
all.compiled_pointwise: 1.46 # With `compile`, this takes the place of `pointwise` below.
all.runtime_gb: 2.39 # The device context, communicators and workspaces take this memory.
volta.matmul: 0.716 # A large matrix product reaches this share of the peak FLOP/s.
volta.nvlink: 0.688 # Traffic reaches this share of the intra-node bandwidth.
ampere.matmul: 0.801
ampere.attention: 0.502 # Flash attention reaches this share of the peak FLOP/s.
ampere.nvlink: 0.813
hopper.matmul: 0.717
hopper.attention: 0.402
hopper.nvlink: 0.761
blackwell.matmul: 0.557
blackwell.attention: 0.469
blackwell.nvlink: 0.766
cdna3.matmul: 0.532
cdna3.attention: 0.378
megatron-core.pointwise: 0.691 # Norms, sums and activations move this multiple of the bytes that a fused kernel would.
megatron-core.interference: 0.318 # A transfer delays the computation beside it by this share of its own time.
megatron-lm.pointwise: 1.68
megatron-lm.softmax: 1.18 # Without flash attention, softmax moves this multiple of the bytes that a fused kernel would.
megatron-deepspeed.pointwise: 1.47
megatron-deepspeed.softmax: 1.27
megatron-deepspeed.allocator_slack: 0.712 # The allocator holds this much extra memory for each byte of activations.
fsdp.pointwise: 2
fsdp.fp8_cast: 0.878
fsdp.interference: 0.398

# These are the mean absolute errors of step time on each source, when the fit leaves it out.
held_out.automodel: 0.1790
held_out.bigscience-a100: 0.1380
held_out.bridge: 0.1141
held_out.deepseek-v3: 0.2056
held_out.dgxc: 0.0448
held_out.dgxc-25.05: 0.0979
held_out.dlperf: 0.1015
held_out.korthikanti22: 0.0530
held_out.llama3: 0.0861
held_out.llm-foundry: 0.0623
held_out.llmq: 0.0572
held_out.mcore-recipes: 0.1002
held_out.megatron-moe: 0.0538
held_out.megatron-sc21: 0.0260
held_out.nanotron: 0.0881
held_out.primus: 0.0837
held_out.torchtitan: 0.0874
held_out.vtrain: 0.1922
held_out.zero-bubble: 0.0354

# These are the errors on a site's other runs after calibrating on three, with its source left out.
calibrated.all_factors: 0.0696
calibrated.one_factor: 0.0744
calibrated.runs: 169
