import type { ClaimedCase } from './claim.js';
import { type RowChange, updateTable } from './table.js';

/** Keeps `cohort.csv` up to date during a run. */
export interface TableKeeper {
  /** Call it before a case's files are replaced, so that a crash leaves no `ok` beside the earlier figures. */
  readonly expectChange: (name: string) => Promise<void>;
  readonly put: (change: RowChange) => Promise<void>;
  readonly flush: () => Promise<void>;
}

/** Rows are written in batches, as rewriting the table for every case would take quadratic time. */
const mostBatches = 12;

/** Keeps the rows of a run's cases, of `rowCount` in all. A row may lag behind its case, and then says `pending`. */
export function keepTable(
  out: string,
  cases: readonly ClaimedCase<{ readonly name: string }>[],
  rowCount: number,
): TableKeeper {
  const batchSize = Math.ceil(rowCount / mostBatches);
  const names = cases.map(({ name }) => name);
  const shownOk = new Set(cases.filter(({ earlier }) => earlier?.status === 'ok').map(({ name }) => name));
  const held = new Set<string>();
  let changes: RowChange[] = [];
  const statusOf = (name: string, status: string) => ({ row: { case: name, status }, isPartial: true });

  async function write(): Promise<void> {
    await updateTable(out, changes);
    changes = [];
  }

  return {
    async expectChange(name) {
      held.delete(name);
      if (!shownOk.has(name)) return;
      const at = names.indexOf(name);
      for (const next of names.slice(at, at + batchSize).filter((one) => shownOk.delete(one))) {
        changes.push(statusOf(next, 'pending'));
        if (next !== name) held.add(next);
      }
      await write();
    },
    async put(change) {
      const { case: name, status } = change.row;
      const isUnchanged = change.isPartial && status === 'ok' && shownOk.has(name);
      held.delete(name);
      if (!isUnchanged && changes.push(change) >= batchSize) await write();
    },
    flush() {
      // These were marked `pending` in advance, but the run stopped before it changed them.
      for (const name of held) changes.push(statusOf(name, 'ok'));
      held.clear();
      return write();
    },
  };
}
