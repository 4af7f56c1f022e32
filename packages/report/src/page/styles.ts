import { markup } from './markup.js';

export const styles = markup`
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #8886; }
h3 { margin: 1.5rem 0 0.5rem; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.7rem; border-bottom: 1px solid #8884; text-align: right; }
th:first-child, td:first-child { padding-left: 0; text-align: left; }
.beside { display: flex; flex-wrap: wrap; gap: 1rem 2rem; align-items: center; }
figure { margin: 1rem 0; break-inside: avoid; }
img, svg { max-width: 100%; }
figcaption, footer, .policy { font-size: 0.9rem; opacity: 0.8; }
footer { margin-top: 2.5rem; }
`;
