import type { TextTable } from '../tables.js';
import { type Markup, markup } from './markup.js';
import { styles } from './styles.js';

export interface Picture {
  readonly caption: string;
  /** A PNG to embed, or the name of one that lies beside the page. */
  readonly png: Uint8Array | string;
}

export function table([headings, ...rows]: TextTable): Markup {
  return markup`<div class="table"><table>
<thead><tr>${headings.map((text) => markup`<th scope="col">${text}</th>`)}</tr></thead>
<tbody>${rows.map((row) => markup`\n<tr>${row.map((text) => markup`<td>${text}</td>`)}</tr>`)}</tbody>
</table></div>`;
}

export function list(items: readonly string[]): Markup {
  return markup`<ul>${items.map((text) => markup`<li>${text}</li>`)}</ul>`;
}

function sourceOf(png: Picture['png']): string {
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
