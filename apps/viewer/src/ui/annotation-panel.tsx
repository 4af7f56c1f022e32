import { sphereFromPoints } from '@tomokit/annotations';
import { distanceBetween } from '@tomokit/volume';
import type { VNode } from 'preact';
import { serverFault } from '../cases/connection.js';
import type { Session } from '../cases/session.js';
import { type Work, awaitingMarks } from '../cases/work.js';
import { isInside } from '../display/plane.js';
import { finishCase } from '../state/cases.js';
import {
  adjustMark,
  chooseMark,
  chosenMark,
  ends,
  marking,
  redo,
  removeMark,
  toggleMarking,
  undo,
} from '../state/marking.js';
import { cursor, jumpToLesion, scan } from '../state/view.js';
import { Button, Notes, Row } from './controls.js';
import { classes, countOf } from './text.js';

function statusOf({ read, aneurysms: { length } }: Work): string {
  if (!read) return 'Unread';
  return length > 0 ? `Read: ${countOf(length, 'aneurysm')}` : 'Read: no aneurysm';
}

function Adjust({ index, ignored }: { index: number; ignored?: true }): VNode {
  return (
    <li class="adjust">
      <div class="line">
        {ends.map((end) => (
          <Button class="grow" does={() => adjustMark(index)({ [end]: cursor.value })}>
            {end === 'neck' ? 'Neck' : 'Dome'} to crosshair
          </Button>
        ))}
      </div>
      <label class="line">
        <input
          type="checkbox"
          checked={Boolean(ignored)}
          onChange={() => adjustMark(index)({ ignored: !ignored || undefined })}
        />
        Treated or uncertain: ignore it
      </label>
    </li>
  );
}

function Aneurysms({ session }: { session: Session }): VNode {
  const work = session.work.value;
  return (
    <ol aria-label="Aneurysms">
      {work.aneurysms.map(({ neck, dome, ignored }, i) => (
        <>
          <Row
            chosen={i === chosenMark.value}
            choose={() => chooseMark(i)}
            beside={
              <Button
                class="quiet"
                aria-label={`Remove aneurysm ${i + 1}`}
                keys="Delete"
                does={() => removeMark(i)}
              >
                Remove
              </Button>
            }
          >
            <b class="aneurysm tag">A{i + 1}</b>
            <span class="grow">{distanceBetween(neck, dome).toFixed(1)} mm</span>
            {ignored && <span class="dim">ignored</span>}
            {!isInside(scan.value!.grid, sphereFromPoints(neck, dome).centre) && (
              <span class="warning">outside the scan</span>
            )}
          </Row>
          {i === chosenMark.value && <Adjust index={i} ignored={ignored} />}
        </>
      ))}
      {awaitingMarks(work).map((one) => (
        <Row
          chosen={false}
          choose={() => jumpToLesion(one.centre, one.sizeMm)}
          beside={
            <Button
              class="quiet"
              does={() => session.edit({ verdicts: work.verdicts.filter((other) => other !== one) })}
            >
              Take back
            </Button>
          }
        >
          <span class="warning">Accepted, not yet marked</span>
        </Row>
      ))}
    </ol>
  );
}

/** A CT is seldom read for aneurysms, so on a CT the panel is collapsed until it is used. */
export function AnnotationPanel({ session, isCt }: { session: Session; isCt: boolean }): VNode {
  const [work, isChanged] = [session.work.value, session.isChanged.value];
  const [offers, saving] = [session.offers.value, session.saving.value];
  const isInUse =
    marking.value ??
    (work.read ||
      work.aneurysms.length + offers.length > 0 ||
      session.canUndo.value ||
      session.canRedo.value);
  if (isCt && !isInUse) {
    return (
      <section>
        <Button class="quiet" keys="M" does={toggleMarking}>
          Mark an aneurysm
        </Button>
      </section>
    );
  }
  const save = session.byDownload ? 'Download' : 'Save';
  return (
    <section aria-label="Annotation">
      <div class="line">
        <h2 class="grow">Annotation</h2>
        <span class={classes('status', work.read && 'read')} role="status">
          {statusOf(work)}
          {isChanged && <span class="warning"> · {saving === 'under way' ? 'saving…' : 'unsaved'}</span>}
        </span>
      </div>
      <Notes notes={session.notes.value} />
      {session.fault.value && <p class="note warning">Its annotation is not shown: {session.fault.value}</p>}
      {offers.map((offer) => (
        <div class="note warning">
          <p>{offer.note}</p>
          <Button class="quiet" does={() => session.take(offer)}>
            Copy its marks here
          </Button>
        </div>
      ))}
      <Aneurysms session={session} />
      <div class="line">
        <Button class="grow" keys="M" aria-pressed={Boolean(marking.value)} does={toggleMarking}>
          Mark an aneurysm
        </Button>
        <Button keys="Ctrl+Z" disabled={!session.canUndo.value && !marking.value?.neck} does={undo}>
          Undo
        </Button>
        <Button keys="Ctrl+Shift+Z" disabled={!session.canRedo.value} does={redo}>
          Redo
        </Button>
      </div>
      <div class="line">
        {work.read ? (
          <Button class="grow" once does={() => session.edit({ read: false })}>
            Mark as unread
          </Button>
        ) : (
          <Button class="grow" keys="Ctrl+Enter" once does={finishCase}>
            Mark as read{work.aneurysms.length === 0 && ': no aneurysm'}
          </Button>
        )}
        <Button
          class={classes(isChanged && 'primary')}
          keys="Ctrl+S"
          disabled={!isChanged && !session.byDownload}
          does={() => session.save()}
        >
          {save}
        </Button>
      </div>
      {isChanged && !session.byDownload && (saving === 'failed' || serverFault.value) && (
        <Button class="quiet" does={() => session.download()}>
          Download instead
        </Button>
      )}
    </section>
  );
}
