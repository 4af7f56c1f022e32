import { markup } from './markup.js';

export const styles = markup`
:root { color: #111; background: #fff; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #8886; }
h3 { margin: 2rem 0 0.5rem; }
h2, h3, h3 + .note, caption { break-after: avoid; }
.table { overflow-x: auto; }
.result { margin: 1.6rem 0; }
table { border-collapse: collapse; border-bottom: 1.5px solid; font-size: 0.93rem; font-variant-numeric: tabular-nums; }
.caption { margin: 0 0 0.3rem; break-after: avoid; }
th, td { padding: 0.2rem 0.6rem; text-align: right; }
td { white-space: nowrap; }
th { border-top: 1.5px solid; border-bottom: 1px solid; vertical-align: bottom; }
tr, figure, .result:not(:has(tr:nth-child(25))) { break-inside: avoid; }
tr.first td { border-top: 1px solid #ccc; }
th:first-child, td:first-child { padding-left: 0; }
.words { text-align: left; }
.again { color: transparent; }
.beside { display: flex; flex-wrap: wrap; gap: 1rem 2rem; align-items: center; }
figure { margin: 1rem 0; }
img, svg { max-width: 100%; }
figure > svg { height: auto; }
figcaption, footer, .policy, .note { font-size: 0.87rem; color: #444; }
.note { margin: 0.4rem 0; }
.card { display: grid; grid-template-columns: 9rem minmax(0, 1fr); gap: 0.3rem 1rem; font-size: 0.93rem; }
.card + .card, .note + .card { padding-top: 1rem; border-top: 1px solid #ccc; }
.card dt { font-weight: 600; }
.card dd { grid-column: 2; margin: 0; }
.caution { padding: 0.5rem 0.8rem; border: 2px solid #d55e00; font-weight: 600; }
.figures, .strips { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 27rem), 1fr)); gap: 0 2rem; }
.strips figure { margin: 0.5rem 0; }
.strip { position: relative; }
.strip img { display: block; width: 100%; }
.strip > svg { position: absolute; inset: 0; fill: #fff; font: 7.5px Arial, sans-serif; }
.organs .strip > svg { font-size: 6px; }
.strip text { stroke: #000; stroke-width: 1.2; paint-order: stroke; }
.strip path, .strip circle { fill: none; stroke: #fff; stroke-width: 1; }
.strip .edge { stroke-width: 2; }
.strip .aneurysm { stroke: #2a9df4; stroke-width: 1.3; }
.strip .detection { stroke: #e69f00; stroke-dasharray: 3 2; }
.key { display: inline-block; width: 0.8em; height: 0.8em; margin-right: 0.3em; print-color-adjust: exact; }
.key + .key { margin-left: 1em; }
footer { margin-top: 2.5rem; }
@page { margin: 15mm; }
@media print {
  :root { font-size: 11px; }
  body { max-width: none; margin: 0; padding: 0; }
  .table { overflow-x: visible; }
}
`;
