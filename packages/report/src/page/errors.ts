import type { Evaluation } from '@tomokit/experiments';
import { rounded } from '../figures/plot.js';
import type { Strip } from '../pictures/strip.js';
import { reportingOf } from '../tasks/index.js';
import type { Document } from './document.js';
import { type Markup, markup } from './markup.js';
import { sourceOf } from './parts.js';

/** A panel's side, in the units of the SVG that is drawn over it. */
const side = 100;

function drawPanel({ panels, rings, sideMm }: Strip, n: number): Markup {
  const { title, letters } = panels[n];
  const units = (mm: number): number => rounded((mm * side) / sideMm);
  const circles = rings
    .filter(({ panel }) => panel === n)
    .map(
      ({ rightMm, downMm, radiusMm, kind }) =>
        markup`<circle class="${kind}" cx="${side / 2 + units(rightMm)}" cy="${side / 2 + units(downMm)}" r="${Math.max(1, units(radiusMm))}"/>`,
    );
  const power = 10 ** Math.floor(Math.log10(sideMm / 3));
  const barMm = power * [5, 2, 1].find((factor) => factor * power <= sideMm / 3)!;
  const edge =
    n > 0
      ? markup`<path class="edge" d="M0 0V100"/>`
      : markup`<path d="M4 96h${units(barMm)}"/><text x="4" y="93">${Number(barMm.toPrecision(1))} mm</text>`;
  return markup`<svg x="${n * side}" width="${side}" height="${side}">${circles}${edge}<text x="3" y="8">${title}</text><g text-anchor="middle"><text x="5" y="52">${letters[0]}</text><text x="95" y="52">${letters[1]}</text><text x="50" y="8">${letters[2]}</text><text x="50" y="97">${letters[3]}</text></g></svg>`;
}

function drawStrip(strip: Strip): Markup {
  const { caption, png, panels } = strip;
  return markup`<figure><div class="strip"><img alt="${caption}" src="${sourceOf(png)}"><svg viewBox="0 0 ${side * panels.length} ${side}" aria-hidden="true">${panels.map((_, n) => drawPanel(strip, n))}</svg></div><figcaption>${caption}</figcaption></figure>\n`;
}

/** The pictures of errors, under a heading that says how many of the errors are pictured. */
export function errorsOf(document: Document, evaluation: Evaluation, strips: readonly Strip[] = []): Markup {
  const heading = reportingOf(evaluation).errors(document, evaluation, strips.length);
  return strips.length === 0
    ? markup``
    : markup`${heading}<div class="strips ${evaluation.task}">${strips.map(drawStrip)}</div>`;
}
