import type { TextTable } from '../result-table.js';
import { type Markup, markup } from './markup.js';
import { styles } from './styles.js';

/** A PNG for a page, with its caption. */
export interface Picture {
  readonly caption: string;
  /** A PNG to embed, or the name of one that lies beside the page. */
  readonly png: Uint8Array | string;
}

/** Text columns are aligned left. A row's first cell is hidden if it repeats the one above. */
export function table([headings, ...rows]: TextTable, caption?: Markup): Markup {
  const kinds = headings.map((_, i) =>
    i === 0 || rows.some((row) => /^\p{L}{2}/u.test(row[i])) ? markup` class="words"` : undefined,
  );
  const isAgain = rows.map(([first], i) => first === rows[i - 1]?.[0]);
  const start = isAgain.includes(true) ? markup`<tr class="first">` : markup`<tr>`;
  const lines = rows.map((row, n) => {
    const cells = row.map(
      (text, i) =>
        markup`<td${i === 0 && isAgain[n] ? markup` class="again"` : kinds[i]}>${kinds[i] ? text : text.replace(/(?<=^|[ (])-(?=\d)/g, '−')}</td>`,
    );
    return markup`\n${isAgain[n] ? markup`<tr>` : start}${cells}</tr>`;
  });
  return markup`${caption && markup`<p class="caption">${caption}</p>`}<div class="table"><table>
<thead><tr>${headings.map((text, i) => markup`<th scope="col"${kinds[i]}>${text}</th>`)}</tr></thead>
<tbody>${lines}</tbody>
</table></div>`;
}

export function cautions(lines: readonly string[]): Markup {
  return markup`${lines.map((line) => markup`<p class="caution">${line}</p>`)}`;
}

export function list(items: readonly string[]): Markup {
  return markup`<ul>${items.map((text) => markup`<li>${text}</li>`)}</ul>`;
}

export function sourceOf(png: Picture['png']): string {
  if (typeof png === 'string') return png.split('/').map(encodeURIComponent).join('/');
  return `data:image/png;base64,${btoa(Array.from(png, (byte) => String.fromCharCode(byte)).join(''))}`;
}

export function figure({ caption, png }: Picture): Markup {
  return markup`<figure><img alt="${caption}" src="${sourceOf(png)}"><figcaption>${caption}</figcaption></figure>`;
}

/** One HTML page that runs no script. `images` says where its pictures may come from. */
export function page(title: string, body: readonly Markup[], images = markup`data:`): string {
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src ${images}; style-src 'unsafe-inline'">
<title>${title}</title>
<style>${styles}</style>
</head>
<body>
<h1>${title}</h1>
${body}
<footer>For research, not for diagnosis.</footer>
</body>
</html>
`.text;
}
