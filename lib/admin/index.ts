export { createAdmin } from "./admin.js";
export type { AdminOptions, RemoteLedger } from "./reach.js";
export { readRegistryFile } from "./registry-file.js";
export type { EraseTarget, Erasure } from "./erase.js";
export { type Gauges, readGauges } from "./gauges.js";
export type { PartName } from "./parts.js";
export { type Finding, FINDINGS, type ReconcileOptions, type Reconciliation } from "./reconcile/report.js";
export type * from "./types.js";
