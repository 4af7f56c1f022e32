export const classes = (...names: unknown[]): string =>
  names.filter((name) => typeof name === 'string').join(' ');

/** Whole numbers from 100 up, and otherwise three significant digits: a scan's values may all be below 1. */
export const rounded = (value: number): number =>
  Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3));

export const countOf = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** The libraries' messages start in lower case, to follow a file's name. */
export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
