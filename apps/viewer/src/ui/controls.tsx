import type { Signal } from '@preact/signals';
import type { Finding } from '@tomokit/volume';
import type { ButtonHTMLAttributes, ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { filesOfInput } from '../cases/picked-files.js';
import { attempt } from '../state/alert.js';
import { classes, sentence } from './text.js';

type ButtonProps = ButtonHTMLAttributes<HTMLButtonElement> & {
  readonly does: () => unknown;
  readonly keys?: string;
  /** Ignores a double click's second click, which was meant for the button or case that was there before. */
  readonly once?: true;
};

export function Button({ does, keys, once, ...rest }: ButtonProps): VNode {
  return (
    <button
      title={keys && `Key: ${keys}`}
      {...rest}
      onClick={({ detail }) => (!once || detail < 2) && attempt(does)}
    />
  );
}

interface FileButtonProps {
  readonly onFiles: (files: File[]) => unknown;
  readonly folder?: boolean;
  readonly accept?: string;
  readonly children: ComponentChildren;
}

export function FileButton({ onFiles, folder, accept, children }: FileButtonProps): VNode {
  function take(input: HTMLInputElement): void {
    const files = filesOfInput(input);
    // Otherwise, choosing the same file again would fire no change event.
    input.value = '';
    if (files.length > 0) attempt(() => onFiles(files));
  }
  return (
    <label class="button">
      {children}
      <input
        type="file"
        multiple={!accept}
        accept={accept}
        {...{ webkitdirectory: folder }}
        onChange={({ currentTarget }) => take(currentTarget)}
      />
    </label>
  );
}

interface RowProps {
  readonly chosen: boolean;
  readonly choose: () => unknown;
  readonly children: ComponentChildren;
  /** Controls beside the row's own button. */
  readonly beside?: ComponentChildren;
}

/** An item of a list, which stays in view while the keys step through them. */
export function Row({ chosen, choose, children, beside }: RowProps): VNode {
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => void (chosen && item.current!.scrollIntoView({ block: 'nearest' })), [chosen]);
  return (
    <li ref={item} class={classes('row', chosen && 'chosen')}>
      <Button class="main" aria-current={chosen} does={choose}>
        {children}
      </Button>
      {beside}
    </li>
  );
}

/** A case's name wraps after `_` or `/` and is never truncated, since names may differ at either end. */
export function CaseName({ name }: { name: string }): VNode {
  return (
    <span class="grow name">
      {name.split(/(?<=[_/])/).map((part) => (
        <span>{part}</span>
      ))}
    </span>
  );
}

export function Notes({ notes }: { notes: readonly (Finding | string)[] }): VNode {
  return (
    <>
      {notes.map((note) => (
        <p class={classes('note', typeof note !== 'string' && note.severity === 'warning' && 'warning')}>
          {typeof note === 'string' ? note : sentence(note.message)}
        </p>
      ))}
    </>
  );
}

export function Switch({
  of,
  colour,
  children,
}: {
  of: Signal<boolean>;
  colour?: string;
  children: ComponentChildren;
}): VNode {
  return (
    <label class="line grow">
      <input
        type="checkbox"
        style={{ accentColor: colour }}
        checked={of.value}
        onChange={() => (of.value = !of.value)}
      />
      {children}
    </label>
  );
}
