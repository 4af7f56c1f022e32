import { views } from '@tomokit/report/internal';
import { attempt } from './alert.js';
import { finishCase, stepCase } from './cases.js';
import { stepStop } from './evaluation.js';
import {
  chosenMark,
  judge,
  placePoint,
  redo,
  removeMark,
  session,
  stopMarking,
  toggleMarking,
  undo,
} from './marking.js';
import { chosenDetection, stepDetection } from './results.js';
import { runModel } from './run.js';
import * as view from './view.js';

export interface Shortcut {
  /** As `nameOf` gives them. */
  readonly keys: readonly string[];
  readonly does: string;
  /** Called with the index in `keys` of the key that was pressed. */
  readonly run: (key: number) => unknown;
  readonly withoutScan?: true;
}

/** For a pair of keys: forwards, then back. */
const stepping = (step: (steps: number) => unknown) => (key: number) => step(key === 0 ? 1 : -1);
const slices = (count: number) => stepping((steps) => view.stepSlice(view.activeView.value, count * steps));

function toggle3d(): void {
  view.overview.value = view.overview.value === '3D' ? views[view.scan.value!.look.isCt ? 1 : 0] : '3D';
}

export const shortcuts: Readonly<Record<string, readonly Shortcut[]>> = {
  Look: [
    { keys: ['↑', '↓'], does: 'One slice on or back', run: slices(1) },
    { keys: ['PageUp', 'PageDown'], does: 'Ten slices', run: slices(10) },
    {
      keys: ['+', '-'],
      does: 'Zoom',
      run: stepping((steps) => view.zoomShown(1.25 ** steps)),
    },
    { keys: ['0'], does: 'Fit the scan; reset the MIP and 3D', run: view.fitScan },
    { keys: ['1', '2', '3', '4'], does: 'Enlarge a pane, or return', run: view.toggleEnlarged },
    { keys: ['W'], does: 'Next window', run: view.nextPreset },
    { keys: [']', '['], does: 'Thicker or thinner MIP slab', run: stepping(view.stepSlab) },
    { keys: ['V'], does: 'MIP or 3D', run: toggle3d },
    {
      keys: ['H'],
      does: 'Hide or show overlays',
      run: () => (view.showsOverlays.value = !view.showsOverlays.value),
    },
  ],
  Review: [
    { keys: ['R'], does: 'Run the model', run: runModel },
    { keys: ['N', 'P'], does: 'Next or previous detection', run: stepping(stepDetection) },
    {
      keys: ['A', 'X'],
      does: 'Accept or reject it',
      run: (key) => judge(chosenDetection.value, key === 0 ? 'accepted' : 'rejected'),
    },
    {
      keys: ['→', '←'],
      does: "Next or previous of an evaluation's mistakes",
      run: stepping(stepStop),
      withoutScan: true,
    },
    { keys: ['.', ','], does: 'Next or previous case', run: stepping(stepCase), withoutScan: true },
    { keys: ['?'], does: 'This help', run: () => (view.showsHelp.value = true), withoutScan: true },
  ],
  Annotate: [
    { keys: ['M'], does: 'Mark an aneurysm: neck, then dome', run: toggleMarking },
    { keys: ['C'], does: 'Place the point at the crosshair', run: () => placePoint(view.cursor.value) },
    { keys: ['Escape'], does: 'Stop marking', run: stopMarking },
    {
      keys: ['Delete', 'Backspace'],
      does: 'Remove the chosen aneurysm',
      run: () => removeMark(chosenMark.value),
    },
    { keys: ['Ctrl+Z'], does: 'Undo', run: undo },
    { keys: ['Ctrl+Shift+Z', 'Ctrl+Y'], does: 'Redo', run: redo },
    { keys: ['Ctrl+S'], does: 'Save', run: () => session.value!.save() },
    // Needs Ctrl, so that a slip of one finger cannot mark a case as healthy.
    { keys: ['Ctrl+Enter'], does: 'Mark as read, save and go on', run: finishCase },
  ],
};

const aliases: Record<string, string> = {
  ArrowUp: '↑',
  ArrowDown: '↓',
  ArrowLeft: '←',
  ArrowRight: '→',
  '=': '+',
};

function nameOf({ key, ctrlKey, metaKey, shiftKey, altKey }: KeyboardEvent): string {
  const name = aliases[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  // AltGr, which some keyboards need for a bracket, counts as Ctrl with Alt.
  if (altKey) return /[[\]]/.test(key) ? key : '';
  return ctrlKey || metaKey ? `Ctrl+${shiftKey ? 'Shift+' : ''}${name}` : name;
}

const takesArrows = 'select, input[type=range]';
/** Whether the pointer, and not Tab, last chose where the focus is. */
let isPointing = false;
export const onPoint = (): void => void (isPointing = true);

/** A menu or slider keeps the arrow keys only for a reader who came to it by the keyboard. */
function belongsToControl(target: EventTarget | null, name: string): boolean {
  if (!(target instanceof Element) || name === 'Ctrl+S') return false;
  if (target.closest('dialog[open], input[type=number], input[type=search]')) return true;
  return !isPointing && target.matches(takesArrows) && /^([↑↓←→]|Page.*)$/.test(name);
}

export function onKey(event: KeyboardEvent): void {
  const [{ target }, name] = [event, nameOf(event)];
  if (event.key === 'Tab') isPointing = false;
  const shortcut = Object.values(shortcuts)
    .flat()
    .find(({ keys }) => keys.includes(name));
  if (!shortcut || belongsToControl(target, name)) return;
  event.preventDefault();
  if (target instanceof HTMLElement && target.matches(takesArrows) && (isPointing || name === 'Escape'))
    target.blur();
  if (event.repeat && !/^([↑↓←→+-]|Page.*)$/.test(name)) return;
  if (view.scan.value || shortcut.withoutScan) attempt(() => shortcut.run(shortcut.keys.indexOf(name)));
}
