/** Changes every field of a date. It goes back, so that whatever a schema caches meanwhile expires early, not late. */
const SHIFT_MS = -(((400 * 24 + 1) * 60 + 1) * 60_000 + 1001);

/**
 * Runs `work` with `Date` showing another time: two parses in a row would agree on a value made from today's date. The
 * real `Date` is back before anything is awaited, so no other code sees the change.
 */
export function atAnotherTime<T>(work: () => T): T {
  const real = Date;
  const now = (): number => real.now() + SHIFT_MS;
  const shifted = new Proxy(real, {
    get: (target, key) => (key === "now" ? now : (Reflect.get(target, key) as unknown)),
    construct: (target, args, kind) => Reflect.construct(target, args.length > 0 ? args : [now()], kind) as Date,
  });
  Reflect.set(globalThis, "Date", shifted);
  try {
    return work();
  } finally {
    Reflect.set(globalThis, "Date", real);
  }
}

/** Blocks, because a timer would never fire in a host's test that fakes them. */
export function awaitNextMillisecond(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1.1);
}
