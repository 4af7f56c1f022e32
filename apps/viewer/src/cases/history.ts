import { type ReadonlySignal, computed, signal } from '@preact/signals';

/** The steps that undo and redo go through. */
export interface History<Step> {
  readonly now: ReadonlySignal<Step>;
  readonly canUndo: ReadonlySignal<boolean>;
  readonly canRedo: ReadonlySignal<boolean>;
  /**
   * Starts an undo step that can be revised, as during a drag. The returned function sets the step's value.
   * Once anything else has changed the history, it does nothing and returns false.
   */
  begin(): (step: Step) => boolean;
  move(steps: number): void;
  restart(steps: readonly Step[]): void;
}

export function startHistory<Step>(first: Step): History<Step> {
  const state = signal<{ steps: readonly Step[]; at: number }>({ steps: [first], at: 0 });
  return {
    now: computed(() => state.value.steps[state.value.at]),
    canUndo: computed(() => state.value.at > 0),
    canRedo: computed(() => state.value.at < state.value.steps.length - 1),
    begin() {
      let last = state.value;
      const kept = last.steps.slice(0, last.at + 1);
      return (step) => {
        if (state.value !== last) return false;
        state.value = last = { steps: [...kept, step], at: kept.length };
        return true;
      };
    },
    move(by) {
      const { steps, at } = state.value;
      if (at + by in steps) state.value = { steps, at: at + by };
    },
    restart: (steps) => void (state.value = { steps, at: steps.length - 1 }),
  };
}
