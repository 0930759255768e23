#!/usr/bin/env bash
# Starts a Slurm of one node, and runs the manual's examples under it. For scripts/test-package,
# whose namespaces leave it only a loopback and end it afterwards.
set -euo pipefail
examples=/usr/share/doc/readscope/examples
work=$(mktemp -d)
cd "$work"
mkdir -p state spool archive /run/munge
chown munge /run/munge
export SLURM_CONF=$work/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldLogFile=$work/controller.log
SlurmdLogFile=$work/node.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost CPUs=32
PartitionName=all Nodes=localhost Default=YES
END
echo CgroupPlugin=cgroup/v1 >cgroup.conf
trap '[ $? = 0 ] || tail -n 20 "$work"/*.log' EXIT
setpriv --reuid munge --regid munge --clear-groups munged --force
slurmctld
slurmd
sinfo --version

python3 "$examples/make_samples.py" .
for number in {1..20}; do
    cp sample.h5 "archive/$number.h5"
done
sbatch --wait --array=1-16 "$examples/audit_archive.sbatch" "$work/archive"
readscope hdf5 audit --merge audit-*.json >merged.txt
readscope hdf5 audit "$work/archive" | diff - merged.txt
echo "The array's 16 shards merge into the audit of the whole."

# The ranks of a step share a trace, and the next step replaces it.
for way in preload:4 ptrace:3; do
    srun --ntasks "${way#*:}" readscope record --engine "${way%:*}" -o job.trace -- cksum matrix.bin
    readscope report job.trace --by process --include matrix.bin --format json | python3 -c '
import json, os, sys
report = json.load(sys.stdin)
assert report["complete"], report["warnings"]
assert [(row["rank"], row["read_bytes"]) for row in report["rows"]] == [
    (rank, os.path.getsize("matrix.bin")) for rank in range(int(sys.argv[1]))], report["rows"]' "${way#*:}"
done
scontrol shutdown
