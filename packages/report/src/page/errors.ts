import type { Evaluation } from '@tomokit/experiments';
import { rounded } from '../figures/plot.js';
import { listMistakes } from '../pictures/mistakes.js';
import { errorKinds } from '../pictures/organ-errors.js';
import type { Strip } from '../pictures/strip.js';
import type { Document } from './document.js';
import { type Markup, markup } from './markup.js';
import { sourceOf } from './parts.js';

/** Of a panel, in the units of the drawing over it. */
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

/** The pictures of what went wrong, with the count of those that have none. */
export function errorsOf(document: Document, evaluation: Evaluation, strips: readonly Strip[] = []): Markup {
  const gallery = markup`<div class="strips ${evaluation.task}">${strips.map(drawStrip)}</div>`;
  if (evaluation.task === 'organs') {
    const { length } = evaluation.cases.filter(({ status }) => status === 'scored');
    const keys = errorKinds.map(
      ({ name, colour }) =>
        markup`<span class="key" style="background: rgb(${colour.join()})"></span>${name}`,
    );
    return strips.length === 0
      ? markup``
      : markup`<h3>Errors of each case</h3><p class="note">${strips.length} of ${length} cases, from the lowest mean Dice up. Each plane is the one that cuts the most wrong voxels.<br>${keys}</p>${gallery}`;
  }
  const mistakes = listMistakes(evaluation);
  document.attach({
    name: 'mistakes',
    title: 'Misses and false positives',
    rows: [
      ['Number', 'Case', 'Kind', 'x, mm', 'y, mm', 'z, mm', 'Diameter, mm', 'Score'],
      ...mistakes.map((one) => [
        one.number,
        one.case,
        one.kind,
        ...one.centre,
        one.diameterMm ?? NaN,
        one.score ?? NaN,
      ]),
    ],
  });
  if (strips.length === 0) return markup``;
  const misses = mistakes.filter(({ kind }) => kind === 'miss').length;
  const shown =
    strips.length < mistakes.length
      ? `${strips.length} of ${mistakes.length} are pictured; tables/mistakes.csv lists all`
      : 'All are pictured';
  return markup`<h3>Misses and false positives</h3>
<p class="note">Misses: ${misses}, from the largest down. False positives: ${mistakes.length - misses}, from the highest score down. ${shown}.
A solid blue ring is a reference aneurysm, a dashed orange one the false positive. MIP: the axial maximum over a slab half as thick as a panel is wide. Positions are in RAS.</p>${gallery}`;
}
