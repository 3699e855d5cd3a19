import type { Restore, Written } from "./history.js";

/** Says what the restores took away, and when. */
export class Timeline {
  constructor(private readonly restores: readonly Restore[]) {}

  /** Infinity if the row lasted. */
  undoneAt({ database, at }: Written): number {
    return (
      this.restores.find((each) => each.database === database && each.copiedAt < at && at < each.at)?.at ?? Infinity
    );
  }

  /** Whether the row was in its database just before this time. */
  holds(row: Written, time: number): boolean {
    return row.at <= time && time <= this.undoneAt(row);
  }

  lasted(row: Written): boolean {
    return this.undoneAt(row) === Infinity;
  }

  /** Whether both were in their database at some time. */
  together(one: Written, other: Written): boolean {
    return this.holds(one, other.at) || this.holds(other, one.at);
  }

  wasRestored(database: string, before: number): boolean {
    return this.restores.some((restore) => restore.database === database && restore.at < before);
  }

  /** When each life of a database ended: at each restore, and last at Infinity. */
  endsOf(database: string): number[] {
    return [...this.restores.filter((restore) => restore.database === database).map(({ at }) => at), Infinity];
  }
}
