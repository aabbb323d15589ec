#!/bin/bash
# A made-up launch script for Llama 3.1 8B, which docs/first-study.md imports.
#SBATCH --nodes=4
#SBATCH --gpus-per-node=8
TP=${TP:-4}
PP=4

MODEL=(--num-layers 32 --hidden-size 4096 --ffn-hidden-size 14336 --num-attention-heads 32
  --group-query-attention --num-query-groups 8 --swiglu --normalization RMSNorm --position-embedding-type rope
  --disable-bias-linear --untie-embeddings-and-output-weights --hidden-dropout 0 --vocab-size 128256)
TRAINING=(--seq-length 8192 --micro-batch-size 1 --global-batch-size $((SLURM_NNODES * 16)) --bf16
  --save checkpoints --save-interval 2000)
LAYOUT=(--tensor-model-parallel-size "$TP" --pipeline-model-parallel-size "$PP" --sequence-parallel
  --use-distributed-optimizer --overlap-grad-reduce --overlap-param-gather)

srun torchrun --nnodes "$SLURM_NNODES" --nproc-per-node 8 pretrain_gpt.py "${MODEL[@]}" "${TRAINING[@]}" "${LAYOUT[@]}"
