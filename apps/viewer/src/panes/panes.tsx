import { views } from '@tomokit/report/internal';
import type { VNode } from 'preact';
import { type OpenScan, enlarged, overview } from '../state/view.js';
import { SlicePane } from './slice-pane.js';
import { SolidPane } from './solid-pane.js';

const overviews = [...views, '3D'] as const;

function OverviewChoice(): VNode {
  return (
    <select
      aria-label="Fourth pane"
      value={overviews.indexOf(overview.value)}
      onChange={({ currentTarget }) => (overview.value = overviews[currentTarget.selectedIndex])}
    >
      {overviews.map((one, i) => (
        <option value={i}>{one === '3D' ? one : `${one.title} MIP`}</option>
      ))}
    </select>
  );
}

export function Panes({ owner }: { owner: OpenScan }): VNode {
  const fourth = overview.value;
  const panes = [
    ...views.map((view, i) => <SlicePane key={view.title} owner={owner} view={view} pane={i} />),
    fourth === '3D' ? (
      <SolidPane key="3D" owner={owner}>
        <OverviewChoice />
      </SolidPane>
    ) : (
      <SlicePane key={`${fourth.title} MIP`} owner={owner} view={fourth} pane={3}>
        <OverviewChoice />
      </SlicePane>
    ),
  ];
  return <div class="panes">{panes.filter((_, i) => (enlarged.value ?? i) === i)}</div>;
}
