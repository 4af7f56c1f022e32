import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { shortcuts } from '../state/shortcuts.js';
import { showsHelp } from '../state/view.js';

const pointer = [
  { keys: ['Click'], does: 'Move the crosshair; in a MIP, to the brightest point' },
  { keys: ['Wheel'], does: 'Slices; with Ctrl, zoom' },
  { keys: ['Right drag'], does: 'Window: across is width, down is level' },
  { keys: ['Middle drag', 'Shift+drag'], does: 'Pan' },
  { keys: ['Drag'], does: "Move the chosen aneurysm's neck ■ or dome ●; turn the 3D view" },
];

export function Help(): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current!.showModal(), []);
  return (
    <dialog ref={dialog} aria-label="Help" onClose={() => (showsHelp.value = false)}>
      <form class="line" method="dialog">
        <h1 class="grow">Keys and pointer</h1>
        <button>Close</button>
      </form>
      <div class="columns">
        {Object.entries({ ...shortcuts, Pointer: pointer }).map(([title, rows]) => (
          <section>
            <h2>{title}</h2>
            <dl>
              {rows.map(({ keys, does }) => (
                <>
                  <dt>
                    {keys.map((key) => (
                      <kbd>{key}</kbd>
                    ))}
                  </dt>
                  <dd>{does}</dd>
                </>
              ))}
            </dl>
          </section>
        ))}
      </div>
      <p class="dim">
        For research, not for diagnosis. The patient's right is on the left. On a Mac, ⌘ stands for Ctrl.{' '}
        <a href="licences.txt" target="_blank">
          Licences
        </a>
      </p>
    </dialog>
  );
}
