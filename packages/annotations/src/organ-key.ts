/** What two names of one organ have in common. */
export interface OrganKey {
  readonly organ: string;
  /** `l` or `r`. */
  readonly side?: string;
}

const sideWord = /^(left|lt?|right|rt?)$/;

/** `kidney_left`, `Left Kidney` and `KidneyL` give one key. Singular and plural are alike. */
export function organKey(name: string): OrganKey {
  const words: string[] =
    name
      .normalize()
      .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  const at = words.length > 1 ? words.findIndex((word) => sideWord.test(word)) : -1;
  const organ = words.filter((_, i) => i !== at).join('');
  return { organ: organ.replace(/s$/, ''), side: words[at]?.[0] };
}
