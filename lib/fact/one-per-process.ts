/**
 * State that all copies of the package in a process share. Copies may be of different versions, so what is kept under a
 * name may gain optional members, and needs a new name for any other change.
 */
export function onePerProcess<T>(name: string, make: () => T): T {
  return ((globalThis as Record<symbol, T | undefined>)[Symbol.for(`factline.${name}`)] ??= make());
}
