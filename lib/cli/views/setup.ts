import type { RegistryChanges } from "../../ledger/registry.js";
import { SCHEMA_VERSION } from "../../postgres/schema/files.js";
import type { MigrateResult } from "../../postgres/schema/migrate.js";
import { counted } from "../format.js";

export function migrationLines({ applied, repaired, version }: MigrateResult): string[] {
  const newer = version > SCHEMA_VERSION ? " A newer release made it, and this one runs on it." : "";
  return [
    ...applied.map((name) => `applied ${name}`),
    ...repaired.map((problem) => `repaired: ${problem}`),
    `The schema is ${applied.length ? "now" : "already"} at version ${version}.${newer}`,
  ];
}

export function changesLines({ tenants, factTypes, consumers, identities, notes = [] }: RegistryChanges): string[] {
  return [
    `New or changed: ${counted(tenants, "tenant")}, ${counted(factTypes, "fact type")}, ` +
      `${counted(consumers, "consumer")}, ${counted(identities, "identity", "identities")}.`,
    ...notes,
  ];
}
