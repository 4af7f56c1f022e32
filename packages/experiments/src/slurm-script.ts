export interface ScriptOptions {
  /** The folder to run in, and the one for logs. */
  readonly cwd: string;
  readonly logs: string;
  /** How often a task may go back in the queue for lack of time. */
  readonly maxRequeues: number;
  readonly isArray: boolean;
}

/** One word for the shell, whatever it holds. */
const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/**
 * A job script that runs one task's command, chosen by its array index. USR1 warns that time is nearly up:
 * the command gets TERM, so that it saves its work, and the job is requeued. Slurm's own TERM causes no
 * requeue, or a cancelled job would come back. After a pre-emption, Slurm requeues the job itself.
 */
export function slurmScript(
  tasks: readonly (readonly [name: string, command: readonly string[]])[],
  { cwd, logs, maxRequeues, isArray }: ScriptOptions,
): string {
  const choices = tasks.map(
    ([name, command], index) =>
      `  ${index}) log=${quoted(`${logs}/${name}.log`)}; set -- ${command.map(quoted).join(' ')} ;;`,
  );
  return `#!/bin/bash
cd ${quoted(cwd)} || exit
case ${isArray ? '$SLURM_ARRAY_TASK_ID' : 0} in
${choices.join('\n')}
esac
exec >>"$log" 2>&1 || exit
restarts=\${SLURM_RESTART_COUNT:-0}
# The last task has the id of the whole array, which must not be requeued with it.
job=${isArray ? '${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID' : '$SLURM_JOB_ID'}
export SLURM_CPUS_PER_TASK=\${SLURM_CPUS_PER_TASK:-$SLURM_CPUS_ON_NODE}
echo "Job $job on $SLURMD_NODENAME, start $((restarts + 1))"

late=
trap 'late=1; kill -TERM "$child"' USR1
trap : TERM
"$@" &
child=$!
# A signal ends the wait, but not the command.
while wait "$child"; status=$?; kill -0 "$child" 2>/dev/null; do :; done

if [[ $late && $status != 0 ]]; then
  if ((restarts < ${maxRequeues})); then
    echo 'Out of time: going back in the queue'
    scontrol requeue "$job"
  else
    echo 'Out of time, and requeued too often: run the command again to go on'
  fi
fi
exit "$status"
`;
}
