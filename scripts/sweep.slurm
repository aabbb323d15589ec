#!/usr/bin/env bash
# Runs one shard of a sweep as a task of a Slurm job array. Build elsim, and then run in the project's folder:
#
#   sbatch --array=0-7 scripts/sweep.slurm 8 results/big SCENARIO [options of elsim sweep]
#   ./elsim merge results/big/shard-* --out results/big
#
# A task that is requeued or submitted again resumes from its finished runs.
# Set ELSIM to use another executable than build/elsim.
#SBATCH --job-name=elsim
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=1
#SBATCH --requeue
set -euo pipefail

if [ $# -lt 3 ] || [ -z "${SLURM_ARRAY_TASK_ID:-}" ]; then
  echo "usage: sbatch --array=0-<SHARDS - 1> scripts/sweep.slurm SHARDS FOLDER SCENARIO [options]" >&2
  exit 2
fi
# The number of shards is an argument, not the array's size, so that a single shard can be submitted again.
shards=$1 folder=$2
shift 2

exec "${ELSIM:-build/elsim}" sweep "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" \
  --jobs "${SLURM_CPUS_PER_TASK:-1}" --out "$folder/shard-$SLURM_ARRAY_TASK_ID"
