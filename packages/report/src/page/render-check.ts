import { markup } from './markup.js';
import { type Picture, figure, list, page } from './parts.js';

export interface CheckPage {
  /** What was checked, and how it went. */
  readonly summary: readonly string[];
  /** In the order in which to show them. */
  readonly cases: readonly {
    readonly name: string;
    readonly problems: readonly string[];
    readonly pictures: readonly Picture[];
  }[];
}

/** An HTML page that shows each case's problems with its overlays. */
export function renderCheckPage({ summary, cases }: CheckPage): string {
  const sections = cases.map(
    ({ name, problems, pictures }) =>
      markup`<section><h2>${name}</h2>${list(problems)}${pictures.map(figure)}</section>\n`,
  );
  return page('tomokit check', [list(summary), ...sections], markup`data: file: 'self'`);
}
