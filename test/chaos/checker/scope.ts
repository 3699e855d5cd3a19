import type { Scope, Stored } from "./history.js";

/** "maybe" is for a fact that reached the ledger while the scope was being edited. */
export type Visibility = "yes" | "no" | "maybe";

export function covers({ factTypes }: Scope, factType: string): boolean {
  return factTypes === "*" || factTypes.includes(factType);
}

export function visibility(scopes: readonly Scope[], { tenantId, factType, position }: Stored): Visibility {
  let answer: Visibility = "no";
  for (const scope of scopes) {
    if (position <= (scope.earliest[tenantId] ?? 0)) break;
    const here = covers(scope, factType) ? "yes" : "no";
    answer = position > (scope.latest[tenantId] ?? 0) || here === answer ? here : "maybe";
  }
  return answer;
}
