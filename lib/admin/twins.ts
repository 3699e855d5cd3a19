import { groupBy } from "./paging.js";

/** What remains of an id when the ways in which programs spell one UUID, or people one name, are taken out. */
function plain(id: string): string {
  const folded = id.normalize("NFKC").trim().toLowerCase();
  return /^\{?(?:[\da-f]-?){32}\}?$/.test(folded) ? folded.replace(/[{}-]/g, "") : folded;
}

/** The ids that are most likely this one, spelt otherwise. Ids are compared as bytes, so to factline they are others. */
export function twinsOf(id: string, among: readonly string[]): string[] {
  const wanted = plain(id);
  return among.filter((other) => other !== id && plain(other) === wanted);
}

export function twinsAmong(ids: readonly string[]): string[][] {
  return [...groupBy(ids, plain).values()].filter((spellings) => spellings.length > 1);
}
