#!/bin/bash
# Runs a command against a one-node Slurm cluster that listens on loopback only, and then stops it.
# Needs Debian's slurm-wlm and munge, and root. Its files are all in a temporary folder.
#   tools/slurm-loopback.sh npx vitest run apps/cli/test/slurm
set -euo pipefail
PATH=$PATH:/usr/sbin
home=$(mktemp -d)
host=$(hostname -s)
daemons=()
export SLURM_CONF=$home/slurm.conf TOMOKIT_SLURM=loopback

stop() {
  if ((${#daemons[@]} == 3)); then
    timeout 10 scancel --partition=main || true
    for _ in {1..30}; do [[ $(timeout 5 squeue --noheader) ]] && sleep 1 || break; done
  fi
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$home"
}
trap stop EXIT

wait_for() {
  for _ in {1..100}; do eval "$1" && return; sleep 0.2; done
  tail -n 20 "$home"/*.log >&2
  echo "Slurm did not start: $1" >&2
  exit 1
}

free_port() {
  node -e "const s = net.createServer().listen(0, '127.0.0.1', () => { console.log('' + s.address().port); s.close(); })"
}

chmod 755 "$home"
mkdir "$home/state" "$home/spool"
cat >"$SLURM_CONF" <<CONF
ClusterName=loopback
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
SlurmUser=root
# A requeued job waits until its credential has expired.
AuthInfo=socket=$home/munge.socket,cred_expire=10
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=127.0.0.1 CPUs=8
PartitionName=main Nodes=$host Default=YES State=UP
CONF

(umask 077 && head -c 128 /dev/urandom >"$home/munge.key")
munged --foreground --socket="$home/munge.socket" --key-file="$home/munge.key" \
  --pid-file="$home/munged.pid" --seed-file="$home/munged.seed" &>"$home/munged.log" &
daemons+=($!)
wait_for '[[ -S $home/munge.socket ]]'
slurmctld -D &>"$home/slurmctld.log" &
daemons+=($!)
slurmd -D &>"$home/slurmd.log" &
daemons+=($!)
wait_for '[[ $(sinfo --noheader --format=%t) == idle ]]'

"$@"
