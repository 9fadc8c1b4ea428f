/** @type {(ms: number) => Promise<void>} */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Makes a gate that runs at most `limit` tasks at a time, in the order in which they come.
 * @param {number} limit
 */
export function gate(limit) {
  /** @type {((value?: unknown) => void)[]} */
  const waiting = [];
  let free = limit;
  /** @type {<T>(task: () => Promise<T>) => Promise<T>} */
  const pass = async (task) => {
    if (free > 0) free--;
    else await new Promise((resolve) => waiting.push(resolve));
    try {
      return await task();
    } finally {
      const next = waiting.shift();
      if (next) next();
      else free++;
    }
  };
  return pass;
}

/**
 * Wraps `send` so that one value travels at a time. Of those that come meanwhile, only the last follows.
 * @template T
 * @param {(value: T) => Promise<void>} send It must not fail.
 * @param {() => void} settled Called when nothing is left to send.
 */
export function latestOnly(send, settled) {
  /** @type {T[]} */
  let pending = [];
  /** @type {Promise<void> | undefined} */
  let sending;
  async function sendAll() {
    for (let next; (next = pending.pop()) !== undefined;) await send(next);
    sending = undefined;
    settled();
  }
  return {
    busy: () => sending !== undefined,
    finished: async () => sending,
    drop: () => (pending = []),
    /** @param {T} value */
    offer(value) {
      pending = [value];
      sending ??= sendAll();
    },
  };
}
