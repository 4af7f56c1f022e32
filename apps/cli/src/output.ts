import type { Finding } from '@tomokit/volume';

/** Replaces control characters, so that text from a file cannot send escape codes to the terminal. */
const printable = (text: string): string => text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');

/** A command's result, on standard output: `data` with `--json`, and otherwise `lines`. */
export function printResult(options: { json?: boolean }, data: object, lines: string | string[]): void {
  process.stdout.write(
    `${options.json ? JSON.stringify(data, null, 2) : printable([lines].flat().join('\n'))}\n`,
  );
}

/** A line on standard error, which replaces any progress bar. */
export function printNote(text: string): void {
  process.stderr.write(`${process.stderr.isTTY ? '\r\x1b[K' : ''}${printable(text)}\n`);
}

/** Notes and warnings about `subject`, a case or a file, on standard error. */
export function printFindings(subject: string, findings: readonly Finding[]): void {
  for (const { severity, message } of findings) printNote(`${severity}: ${subject}: ${message}`);
}

/** The listeners that print a library's findings and status lines. */
export const printing = {
  onFinding: ({ severity, message }: Finding): void => printNote(`${severity}: ${message}`),
  onStatus: printNote,
};

/** Rows as lines, with their columns lined up. */
export function alignColumns(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, i) => (widths[i] = Math.max(widths[i] ?? 0, cell.length)));
  return rows.map((row) =>
    row
      .map((cell, i) => cell.padEnd(widths[i]))
      .join('  ')
      .trimEnd(),
  );
}

/** Wraps a text to 100 columns. A longer word is not broken. */
export function wrapText(text: string, firstIndent: string, indent: string): string[] {
  const lines = text.match(/\S.{0,95}(?= |$)|\S+/g) ?? [];
  return lines.map((line, i) => (i === 0 ? firstIndent : indent) + line);
}
