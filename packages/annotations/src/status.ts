// What a reader's words say of an aneurysm: whether it is treated or uncertain.
const word = (pattern: string): string => `(?<![a-z])(?:${pattern})(?![a-z])`;
const anyCase = (pattern: string, flags = '') => new RegExp(pattern, `i${flags}`);

const mark = word('treated|uncertain|ignored?');
const negation = word("not?|non|un|never|neither|nor|[a-z]{2,6}n['’]t");
const filler = 'yet|been|being|previously|already|ever|longer|to|surgically|endovascularly';
const clauseEnd = '(?=[ )]{0,3}(?:[\\n;,.|]|$))';

const denied = anyCase(
  [
    `(?:${negation}|${word('be|yet')})[ _-]{1,3}(?:(?:${filler})[ _-]){0,3}${mark}`,
    `${mark}[ :=?(,_–-]{1,5}(?:no?|non|none|false|never|not yet)${clauseEnd}`,
    `${mark} {0,3}[:=] {0,3}0(?:\\.0+)?${clauseEnd}`,
    `${word('treated')} (?:conservatively|later|afterwards)`,
    `${word('conservatively|later')} treated`,
  ].join('|'),
  'g',
);
const affirmed = anyCase(`(${mark})[ :=?(]{1,5}(?:y|yes|true|1)${clauseEnd}`, 'g');
const marks = anyCase(mark);
const doubts = anyCase(
  `${negation}(?!\\.? ?\\d)|\\?|${word('false|unknown|n/a|will|planned|after|near|next to|beside|adjacent')}`,
);

const claims = (note: string): string => note.replace(denied, ' ').replace(affirmed, '$1');

/** Whether a name or note says treated, uncertain or ignore. "Not yet treated" and "treated: no" do not. */
export const saysIgnore = (note: string): boolean => marks.test(claims(note));

/** Whether a note has such a word in a phrase that may mean the opposite, as in "not sure if treated". */
export const isUnclear = (note: string): boolean =>
  claims(note)
    .split(/[\n;,|]/)
    .some((clause) => marks.test(clause) && doubts.test(clause));

const otherWords = anyCase(
  word(
    'coil(?:s|ed|ing)?|clip(?:s|ped|ping)?|stent(?:ed|ing)?|emboli[sz](?:ed|ation)|operated|occluded|flow.?diverter|' +
      'false.?positive|fp|rejected|excluded?|deleted|negative|infundibulum|possible|doubtful|unsure|equivocal',
  ),
);

/** Whether a status suggests treated or uncertain in other words, such as "coiled" or "possible". */
export const hintsAtIgnore = (status: string): boolean => otherWords.test(status) && !marks.test(status);
