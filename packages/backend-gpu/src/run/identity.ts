const identities = new WeakMap<object, number>();
let lastIdentity = 0;

/** A number that stands for an object in a key. */
export function identityOf(thing: object): number {
  if (!identities.has(thing)) identities.set(thing, ++lastIdentity);
  return identities.get(thing)!;
}
