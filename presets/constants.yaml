# scripts/fit fits these constants to the runs in measured/. A name begins with the GPU generation or
# the framework that the constant applies to, or with "all".
all.ramp: 66.5 # A matrix product takes as long as if its inner dimension were this much longer.
all.network: 0.866 # Traffic reaches this share of the NICs' bandwidth.
all.spread: 0.0176 # A GPU's speed deviates from the mean by this share.
all.expert_load: 1.07 # The busiest expert gets this multiple of the mean number of tokens.
all.expert_ramp: 175 # The experts' grouped products add this to `ramp`.
all.deepep_sorting: 0.755 # With DeepEP, sorting tokens for the experts moves this multiple of the least bytes.
all.alltoall_sorting: 2.42 # The same with an all-to-all, which sorts them twice.
all.expert_overlap: 0.614 # With `moe.overlap`, this share of the experts' traffic can be hidden.
all.host_ms: 1.11 # The host takes this time to launch a layer's forward or backward pass.
all.host_experts_ms: 1.93 # A layer with experts takes the host this much longer.
all.softmax_dims: 0.44 # This share of flash attention's time does not depend on the heads' width.
all.old_attention: 0.449 # Kernels that predate Hopper reach this share of its attention speed.
all.fp8_matmul: 0.964 # An fp8 product reaches this multiple of the 16-bit share of its peak.
all.fp8_cast: 1.11 # Casts to fp8 move this multiple of the bytes of one pass over the input.
all.mxfp8_cast: 0.739 # The same for mxfp8.
all.compiled_pointwise: 1.46 # With `compile`, this takes the place of `pointwise` below.
all.runtime_gb: 2.44 # The device context, communicators and workspaces take this memory.
volta.matmul: 0.713 # A large matrix product reaches this share of the peak FLOP/s.
volta.nvlink: 0.68 # Traffic reaches this share of the intra-node bandwidth.
ampere.matmul: 0.81
ampere.attention: 0.5 # Flash attention reaches this share of the peak FLOP/s.
ampere.nvlink: 0.815
hopper.matmul: 0.722
hopper.attention: 0.417
hopper.nvlink: 0.743
blackwell.matmul: 0.558
blackwell.attention: 0.487
blackwell.nvlink: 0.769
cdna3.matmul: 0.536
cdna3.attention: 0.381
megatron-core.pointwise: 0.757 # Norms, sums and activations move this multiple of the bytes that a fused kernel would.
megatron-core.interference: 0.323 # A transfer delays the computation beside it by this share of its own time.
megatron-lm.pointwise: 1.44
megatron-lm.softmax: 1.32 # Without flash attention, softmax moves this multiple of the bytes that a fused kernel would.
megatron-deepspeed.pointwise: 1.48
megatron-deepspeed.softmax: 1.29
megatron-deepspeed.allocator_slack: 0.709 # The allocator holds this much extra memory for each byte of activations.
fsdp.pointwise: 2.03
fsdp.fp8_cast: 0.882
fsdp.interference: 0.4

# These are the mean absolute errors of step time on each source, when the fit leaves it out.
held_out.automodel: 0.1807
held_out.bigscience-a100: 0.1404
held_out.bridge: 0.1139
held_out.deepseek-v3: 0.2044
held_out.dgxc: 0.0420
held_out.dgxc-25.05: 0.0997
held_out.dlperf: 0.1037
held_out.korthikanti22: 0.0529
held_out.llama3: 0.0892
held_out.llm-foundry: 0.0631
held_out.llmq: 0.0503
held_out.mcore-recipes: 0.1028
held_out.megatron-moe: 0.0509
held_out.megatron-sc21: 0.0322
held_out.nanotron: 0.1055
held_out.primus: 0.0785
held_out.torchtitan: 0.0880
held_out.vtrain: 0.1920
held_out.zero-bubble: 0.0376

# These are the errors on a site's other runs after calibrating on three, with its source left out.
calibrated.all_factors: 0.0687
calibrated.one_factor: 0.0747
