import { TomokitError } from '@tomokit/volume';
import { checkText, groupBy } from '@tomokit/volume/internal';
import { markup } from '../page/markup.js';
import { slug } from '../result-table.js';
import { type Figure, curve, markers, numberAxis, plot, shortened } from './plot.js';

/** The lines of one run's `metrics.jsonl`. */
export interface TrainingLog {
  readonly name: string;
  readonly records: readonly Readonly<Record<string, unknown>>[];
}

const quantities = {
  'validation.dice': 'Validation Dice',
  'validation.sensitivity': 'Validation sensitivity',
  'validation.falsePositivesPerCase': 'False positives per case',
  loss: 'Training loss',
  dice: 'Training Dice',
  kappa: 'Training kappa',
};
const byLabel = { 'validation.labelDice': 'Validation Dice by label', organDice: 'Training Dice by organ' };
const mostPoints = 100;

/** Parses the text of `metrics.jsonl`. Skips a last line that a running or killed job left unfinished. */
export function parseTrainingLog(text: string): TrainingLog['records'] {
  checkText(text);
  const lines = text.split(/\r\n?|\n/);
  const records = lines.flatMap((line, i): TrainingLog['records'] => {
    try {
      return line.trim() ? [{ ...(JSON.parse(line) as object) }] : [];
    } catch (cause) {
      if (i > 0 && i === lines.length - 1) return [];
      throw new TomokitError('bad-input', `line ${i + 1} is not JSON, so this is no training log`, { cause });
    }
  });
  if (records.some(({ step }) => typeof step === 'number')) return records;
  throw new TomokitError('bad-input', 'no line has a step, so this is no training log');
}

/** Averages neighbouring steps, since single batches are too noisy to read. */
function smoothed(pairs: readonly unknown[][]): number[][] {
  const all = pairs.filter((pair): pair is number[] => pair.every(Number.isFinite)).sort(([a], [b]) => a - b);
  const count = Math.min(mostPoints, all.length);
  return Array.from({ length: count }, (_, i) => {
    const run = all.slice(Math.floor((i * all.length) / count), Math.floor(((i + 1) * all.length) / count));
    return [0, 1].map((k) => run.reduce((sum, pair) => sum + pair[k], 0) / run.length);
  });
}

/** One figure, or none if no curve has a point. Each curve is a name and its [step, value] pairs. */
function curvesFigure(
  title: string,
  curves: readonly (readonly [string, unknown[][]])[],
  note = '',
): Figure[] {
  const lines = curves.map(([, pairs]) => smoothed(pairs));
  const [steps, values] = [0, 1].map((k) => lines.flat().map((point) => point[k]));
  if (steps.length === 0) return [];
  const figure = plot(
    {
      name: slug(title),
      title,
      note: `${note}A long log is shown as ${mostPoints} means of neighbouring steps.`,
      x: numberAxis('Step', [0, 5, ...steps]),
      y: numberAxis(title, [0, title === quantities.loss ? 0 : 1, ...values]),
      size: [380, 190],
      legend: curves.map(([name]) => shortened(name)),
      keys: 'lines',
    },
    (x, y) =>
      markup`${lines.map((points, i) => {
        const pixels = points.map(([step, value]) => [x(step), y(value)]);
        return points.length > 0 ? [curve(`M${pixels.join('L')}`, i), markers(pixels.slice(-1), i)] : '';
      })}`,
  );
  return [figure];
}

const valueAt = (line: unknown, path: string): unknown =>
  path.split('.').reduce((part, key) => (part as Record<string, unknown> | undefined)?.[key], line);

/** A figure for each quantity that any of the runs logged. */
export function trainingFigures(logs: readonly TrainingLog[]): Figure[] {
  return [
    ...Object.entries(quantities).flatMap(([path, title]) =>
      curvesFigure(
        title,
        logs.map(({ name, records }) => [name, records.map((line) => [line.step, valueAt(line, path)])]),
      ),
    ),
    ...Object.entries(byLabel).flatMap(([path, title]) => {
      const scores = logs
        .flatMap(({ records }) => records)
        .flatMap((line) =>
          Object.entries({ ...(valueAt(line, path) as Record<string, unknown>) }).map(([label, dice]) => ({
            label,
            pair: [line.step, dice],
          })),
        );
      return curvesFigure(
        title,
        groupBy(scores, ({ label }) => label).map((own) => [own[0].label, own.map(({ pair }) => pair)]),
        logs.length > 1 ? 'The runs are pooled. ' : '',
      );
    }),
  ];
}
