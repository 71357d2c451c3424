#!/bin/sh
# Run a command beside a throwaway Slurm cluster of one node, then stop the cluster:
#
#   sudo scripts/slurm/cluster.sh scripts/slurm/requeue_check.sh
#
# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2. The cluster has a network
# namespace of its own with only loopback in it, and keeps every file, its key too, in a temporary folder.
set -eu
[ $# -gt 0 ] || { echo "usage: $0 COMMAND [ARG]..." >&2; exit 2; }

if [ -z "${SACTRAIN_SLURM_NAMESPACE:-}" ]; then
  SACTRAIN_SLURM_NAMESPACE=1 exec unshare --net "$0" "$@"
fi
ip link set lo up
# Slurm resolves addresses with AI_ADDRCONFIG, which does not count 127.0.0.1 as having IPv4.
ip address add 127.0.0.2/8 dev lo

dir=$(mktemp -d)
chmod 755 "$dir"
export SLURM_CONF="$dir/slurm.conf"
daemons=

# await SECONDS COMMAND... retries the command until it succeeds.
await() {
  tries=$1
  shift
  until "$@"; do
    tries=$((tries - 1))
    [ "$tries" -gt 0 ] || return 1
    sleep 1
  done
}
node_idle() { [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; }
queue_empty() { [ -z "$(squeue --noheader 2>/dev/null)" ]; }

stop() {
  scancel --user=root 2>/dev/null || true
  await 20 queue_empty || true
  for pid in $daemons; do
    kill "$pid" 2>/dev/null && wait "$pid" || true
  done
  rm -rf "$dir"
}
trap stop EXIT
trap 'exit 1' INT TERM

node=$(hostname -s)
mkdir "$dir/state" "$dir/spool"
cat >"$SLURM_CONF" <<CONF
ClusterName=sactrain
SlurmctldHost=$node(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$dir/munge.socket,cred_expire=10
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=2,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=2048
PartitionName=local Nodes=$node Default=YES State=UP
CONF

mungekey --create --keyfile="$dir/munge.key"
munged --foreground --key-file="$dir/munge.key" --socket="$dir/munge.socket" \
  --pid-file="$dir/munged.pid" --seed-file="$dir/munged.seed" >"$dir/munged.log" 2>&1 &
daemons=$!
await 10 test -S "$dir/munge.socket" || true
for daemon in slurmctld slurmd; do
  "$daemon" -D >"$dir/$daemon.log" 2>&1 &
  daemons="$! $daemons"
done
await 20 node_idle || { tail "$dir"/*.log >&2; echo "$0: the node did not come up." >&2; exit 1; }

"$@"
