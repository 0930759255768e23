#!/bin/sh
# One task of a Slurm array that audits an archive: sbatch --array=1-16 audit_archive.sbatch FOLDER
#SBATCH --cpus-per-task=8
#SBATCH --output=audit-%a.log
exec readscope hdf5 audit "$1" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" \
    --format json >"audit-$SLURM_ARRAY_TASK_ID.json"
