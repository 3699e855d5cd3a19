import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "./cluster.js";
import type { Recorder } from "./recorder.js";

/** `Date.now()` counts whole milliseconds, and the times of Postgres's rows do not. */
const CLOCK_MARGIN_MS = 2;

/** Copies whole databases, and puts the copies in their place. */
export class Backups {
  readonly #copiedAt = new Map<string, number>();

  constructor(
    private readonly cluster: Cluster,
    private readonly recorder: Recorder,
  ) {}

  get exist(): boolean {
    return this.#copiedAt.size > 0;
  }

  /** Replaces the last copy of each. */
  async copy(databases: string[]): Promise<void> {
    const { administer, clone } = this.cluster;
    for (const name of databases) await administer(`drop database if exists ${name}_copy`);
    const at = await this.#close(databases);
    for (const name of databases) {
      await clone(`${name}_copy`, name);
      this.#copiedAt.set(name, at);
    }
    for (const name of databases) await administer(`alter database ${name} allow_connections true`);
  }

  /** Gives whether anything was taken away. */
  async restore(databases: string[]): Promise<boolean> {
    const { administer, clone, read } = this.cluster;
    for (const name of databases) await clone(`${name}_restored`, `${name}_copy`);
    const at = await this.#close(databases);
    const restores = databases.map((database) => ({ database, at, copiedAt: this.#copiedAt.get(database)! }));
    this.recorder.restores.push(...restores);
    const swap = (name: string): string => `
      alter database ${name} rename to ${name}_replaced;
      alter database ${name}_restored rename to ${name};
      alter database ${name}_replaced allow_connections true;`;
    await administer(databases.map(swap).join(""));

    let rows = 0;
    for (const restore of restores) {
      const replaced = `${restore.database}_replaced`;
      rows += await read(replaced, (client) => this.recorder.keepTakenAway(client, restore));
      await administer(`drop database ${replaced} with (force)`);
    }
    return rows > 0;
  }

  /** Cuts every connection and refuses new ones. Gives a time after every row so far, and before every later one. */
  async #close(databases: string[]): Promise<number> {
    const { administer } = this.cluster;
    for (const name of databases) await administer(`alter database ${name} allow_connections false`);
    const names = databases.map((name) => `'${name}'`).join(", ");
    // A connection that is still starting is not in pg_stat_activity, but holds a lock on its database.
    const cut = `
      select pg_terminate_backend(pid) from (
        select pid from pg_stat_activity where datname in (${names})
        union select pid from pg_locks join pg_database d on classid = d.tableoid and objid = d.oid where datname in (${names})
      ) connected`;
    while ((await administer(cut)).rows.length > 0) await sleep(5);
    await sleep(CLOCK_MARGIN_MS);
    const at = Date.now();
    await sleep(CLOCK_MARGIN_MS);
    return at;
  }
}
