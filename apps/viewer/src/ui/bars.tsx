// The bars above and below the panes.
import { useSignal } from '@preact/signals';
import { spacingMm } from '@tomokit/volume';
import type { VNode } from 'preact';
import { useEffect, useMemo } from 'preact/hooks';
import { nearestVoxel } from '../display/plane.js';
import { showError } from '../state/alert.js';
import { marking } from '../state/marking.js';
import {
  type OpenScan,
  cursor,
  enlarged,
  fitScan,
  showChannel,
  shownChannel,
  shownLens,
  showsOnlySolid,
  showsOverlays,
  slabMm,
  slabsMm,
} from '../state/view.js';
import { latestOnly } from '../workers/threads.js';
import { Button, Switch } from './controls.js';
import { rounded } from './text.js';

function WindowField({ part, title }: { part: 'width' | 'level'; title: string }): VNode {
  const { windowing } = shownLens.value;
  const showInUse = (field: HTMLInputElement): void =>
    void (field.value = `${rounded(windowing.value[part])}`);
  function take(field: HTMLInputElement): void {
    const value = field.valueAsNumber;
    if (value > (part === 'width' ? 0 : -Infinity))
      windowing.value = { width: windowing.value.width, level: windowing.value.level, [part]: value };
  }
  /** Enter and Escape leave the field, so that the keyboard shortcuts work again. */
  function leave(field: HTMLInputElement, key: string): void {
    if (key === 'Escape') showInUse(field);
    if (key === 'Escape' || key === 'Enter') field.blur();
  }
  return (
    <label class="line">
      {title}
      <input
        type="number"
        step="any"
        value={rounded(windowing.value[part])}
        onChange={({ currentTarget }) => take(currentTarget)}
        onBlur={({ currentTarget }) => showInUse(currentTarget)}
        onKeyDown={({ currentTarget, key }) => leave(currentTarget, key)}
      />
    </label>
  );
}

function ChannelMenu({ owner }: { owner: OpenScan }): VNode {
  const asked = useSignal<number>();
  const show = useMemo(
    () =>
      latestOnly(async (index: number) => {
        await showChannel(owner, index).catch(showError);
        if (asked.value === index) asked.value = undefined;
      }),
    [owner],
  );
  return (
    <label class="line">
      Channel
      <select
        value={asked.value ?? shownChannel.value!.index}
        onChange={({ currentTarget }) => show((asked.value = +currentTarget.value))}
      >
        {owner.channels!.names.map((name, i) => (
          <option value={i}>{name}</option>
        ))}
      </select>
    </label>
  );
}

export function Toolbar({ owner }: { owner: OpenScan }): VNode {
  const [{ windowing }, { look }] = [shownLens.value, shownChannel.value!];
  return (
    <div class="toolbar line" role="group" aria-label="Display">
      {owner.channels && <ChannelMenu owner={owner} />}
      <fieldset class="line" disabled={showsOnlySolid.value}>
        <label class="line">
          Window
          <select
            value={look.presets.findIndex((preset) => preset === windowing.value)}
            onChange={({ currentTarget }) => (windowing.value = look.presets[+currentTarget.value])}
          >
            {look.presets.map(({ name }, i) => (
              <option value={i}>{name}</option>
            ))}
            <option value={-1} hidden>
              Custom
            </option>
          </select>
        </label>
        <WindowField part="width" title="Width" />
        <WindowField part="level" title="Level" />
      </fieldset>
      <label class="line">
        Slab
        <select
          value={slabMm.value}
          disabled={enlarged.value === 3}
          onChange={({ currentTarget }) => (slabMm.value = +currentTarget.value)}
        >
          {slabsMm.map((mm) => (
            <option value={mm}>{mm ? `MIP ${mm} mm` : 'One slice'}</option>
          ))}
        </select>
      </label>
      <Switch of={showsOverlays}>Overlays</Switch>
      <Button keys="0" does={fitScan}>
        Fit
      </Button>
    </div>
  );
}

export function Prompt(): VNode | null {
  if (!marking.value) return null;
  return (
    <p class="prompt" role="status">
      {marking.value.neck ? 'Now click the tip of the dome, on any slice.' : 'Click the centre of the neck.'}{' '}
      <kbd>Esc</kbd> stops.
    </p>
  );
}

export function StatusBar({ owner: { grid, stored, worker } }: { owner: OpenScan }): VNode {
  const { look } = shownChannel.value!;
  const value = useSignal<number>();
  const ask = useMemo(
    () =>
      latestOnly(
        async (voxel: Parameters<typeof worker.valueAt>[0]) =>
          void (value.value = await worker.valueAt(voxel)),
      ),
    [],
  );
  useEffect(() => ask(nearestVoxel(grid, cursor.value)), [cursor.value, look]);
  const spacing = spacingMm(stored.affine).map((mm) => Number(mm.toFixed(2)));
  return (
    <footer class="line dim number">
      <span>
        RAS{' '}
        <output aria-label="Position">
          {cursor.value.map((mm) => mm.toFixed(1).replace('-0.0', '0.0')).join(', ')}
        </output>{' '}
        mm
      </span>
      <span>
        Voxel <output aria-label="Voxel">{nearestVoxel(stored, cursor.value).join(', ')}</output>
      </span>
      <span>
        Value <output aria-label="Value">{value.value === undefined ? '' : rounded(value.value)}</output>
        {look.isCt && ' HU'}
      </span>
      <span class="grid">
        {stored.size.join('×')} at {spacing.join('×')} mm
      </span>
    </footer>
  );
}
