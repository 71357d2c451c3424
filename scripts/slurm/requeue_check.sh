#!/bin/sh
# Submit a small sweep to the Slurm on PATH, stop one task midway and requeue it, and
# check that the table and the policies equal those of a local run. Works in the current folder.
set -eu
dir=$(mktemp -d "$PWD/requeue check's \$name.XXXXXX")
cd "$dir"
cat >sweep.toml <<'TOML'
data = ["builtin:pendulum"]
seeds = 2

[base]
env = "pendulum"
hidden = [16, 16]
batch = 64
steps = 40000
behavior_steps = 500
episodes = 10

[grid]
polyak = [0.05]
TOML

job=$(sactrain sweep submit sweep.toml --out cluster --time 10 --memory 500M --json | sed 's/.*"array_job":"\([0-9]*\)".*/\1/')
first_task_has_checkpoint() {
  [ "$(squeue --noheader --jobs="${job}_1" --format=%t)" = R ] &&
    [ "$(find cluster/trials -name 'step-000008000.*' 2>/dev/null)" ]
}
until first_task_has_checkpoint; do
  [ "$(squeue --noheader --jobs="$job")" ] || { echo "The job ended before it could be requeued. See $dir." >&2; exit 1; }
  sleep 0.2
done
scontrol requeue "${job}_1"
while [ "$(squeue --noheader --name=sactrain-trials,sactrain-report)" ]; do sleep 1; done

cat cluster/slurm/jobs-1/trials-1.log
grep -q '^Resuming' cluster/slurm/jobs-1/trials-1.log
sactrain sweep run sweep.toml --out local >local.txt
cmp cluster/report.csv local/report.csv
for trial in local/trials/*; do
  cmp "$trial/policy.safetensors" "cluster/${trial#local/}/policy.safetensors"
done
cat cluster/slurm/jobs-1/report.log
echo "The requeued sweep equals the local one."
rm -r "$dir"
