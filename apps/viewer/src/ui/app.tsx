import { Fragment, type VNode } from 'preact';
import { serverFault } from '../cases/connection.js';
import type { CaseSource } from '../cases/source.js';
import { Panes } from '../panes/panes.js';
import { alert, attempt } from '../state/alert.js';
import { cases, current, failure, neighbour, openCase, stepCase } from '../state/cases.js';
import { session } from '../state/marking.js';
import { openFiles } from '../state/open.js';
import { result } from '../state/results.js';
import { type OpenScan, scan, showsHelp } from '../state/view.js';
import { AnnotationPanel } from './annotation-panel.js';
import { Prompt, StatusBar, Toolbar } from './bars.js';
import { Button, FileButton, Notes } from './controls.js';
import { Help } from './help.js';
import { ModelPanel } from './model-panel.js';
import { ResultPanel, StoredNotes } from './result-panel.js';
import { sentence } from './text.js';
import { Worklist } from './worklist.js';

function Header(): VNode {
  return (
    <header class="line">
      <span class="brand">tomokit</span>
      {cases.value.length > 1 && (
        <>
          <Button class="quiet" keys="," disabled={!neighbour(-1)} does={() => stepCase(-1)}>
            ‹ Previous case
          </Button>
          <Button class="quiet" keys="." disabled={!neighbour(1)} does={() => stepCase(1)}>
            Next case ›
          </Button>
        </>
      )}
      <h1 class="grow name">{current.value?.name ?? 'Viewer'}</h1>
      <FileButton onFiles={openFiles}>Open files…</FileButton>
      <FileButton folder onFiles={openFiles}>
        Open a folder…
      </FileButton>
      <Button keys="?" does={() => (showsHelp.value = true)}>
        Help
      </Button>
    </header>
  );
}

function Failure({ source, message }: { source: CaseSource; message: string }): VNode {
  // The decoder's error lists a folder's DICOM series when it cannot choose among them.
  const listed = source.isDropped ? [...message.matchAll(/^ +series (\d+):/gm)] : [];
  const series = new Set(listed.map(([, number]) => +number));
  const fills = message.includes('--fill-nan') ? [0, -1024] : [];
  return (
    <div class="placard" role="alert">
      <h2>This scan cannot be opened</h2>
      <p class="cause">{message}</p>
      <div class="line">
        {[...series].map((number) => (
          <Button does={() => openCase(source, { series: number })}>Open series {number}</Button>
        ))}
        {fills.map((value) => (
          <Button does={() => openCase(source, { fillNonFinite: value })}>Show them as {value}</Button>
        ))}
        {series.size + fills.length === 0 && <Button does={() => openCase(source)}>Try again</Button>}
      </div>
    </div>
  );
}

function Stage(): VNode {
  const [source, owner] = [current.value, scan.value];
  if (source && failure.value) return <Failure source={source} message={failure.value} />;
  if (owner) {
    return (
      <Fragment key={owner}>
        <Toolbar owner={owner} />
        <Panes owner={owner} />
        <Prompt />
        <StatusBar owner={owner} />
      </Fragment>
    );
  }
  return source ? (
    <div class="placard" role="status">
      <p class="dim">Reading the scan…</p>
    </div>
  ) : (
    <div class="placard empty">
      <h2>Drop a scan here</h2>
      <p>NIfTI, NRRD, MetaImage or a DICOM folder, with its .mrk.json if it has one.</p>
      <p class="dim">It stays on this computer. For research, not for diagnosis.</p>
    </div>
  );
}

function ScanPanel({ owner: { findings, dicom } }: { owner: OpenScan }): VNode | null {
  const source = current.value!;
  const series = (source.isDropped && dicom?.series) || [];
  if (findings.length + series.length === 0) return null;
  return (
    <section aria-label="Scan">
      <h2>Scan</h2>
      {series.length > 1 && (
        <div class="line">
          <select
            class="grow"
            aria-label="Series"
            value={dicom!.number}
            onChange={({ currentTarget }) =>
              attempt(() => openCase(source, { series: +currentTarget.value }))
            }
          >
            {series.map(({ number, title }) => (
              <option value={number}>{sentence(title)}</option>
            ))}
          </select>
        </div>
      )}
      {series.length > 0 && <p class="dim small">Its downloads are named {dicom!.pseudonym}.</p>}
      <Notes notes={findings} />
    </section>
  );
}

function Sidebar(): VNode {
  const owner = scan.value;
  return (
    <aside>
      {owner && <ScanPanel owner={owner} />}
      <ModelPanel />
      {owner && <StoredNotes owner={owner} />}
      {owner && result.value && <ResultPanel owner={owner} found={result.value} />}
      {owner && session.value && <AnnotationPanel session={session.value} isCt={owner.look.isCt} />}
    </aside>
  );
}

export function App(): VNode {
  return (
    <>
      <Header />
      <Worklist />
      <main>
        <Stage />
        {serverFault.value && (
          <p class="alert server" role="alert">
            {serverFault.value}
          </p>
        )}
        {alert.value && (
          <div class="alert line" role="alert">
            <p class="cause grow">{alert.value}</p>
            <button class="quiet" onClick={() => (alert.value = undefined)}>
              Dismiss
            </button>
          </div>
        )}
      </main>
      <Sidebar />
      {showsHelp.value && <Help />}
    </>
  );
}
