// Keeping asynchronous work in order.

/**
 * Wraps a task so that starting it cancels its earlier run, and a late answer never shows. The
 * promise of a cancelled run follows the run that replaced it.
 * @template Result
 * @param {(signal: AbortSignal) => Promise<Result>} task Checks the signal before it draws.
 */
export function latestOnly(task) {
  let running = new AbortController();
  /** @type {Promise<Result>} */
  let latest;
  return () => {
    running.abort();
    running = new AbortController();
    const { signal } = running;
    latest = task(signal).then(
      (result) => (signal.aborted ? latest : result),
      (error) => (signal.aborted ? latest : Promise.reject(error)),
    );
    return latest;
  };
}

/**
 * Waits for a time, or until the signal.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    setTimeout(resolve, signal.aborted ? 0 : milliseconds);
    signal.addEventListener("abort", () => resolve(), { once: true });
  });
}

/**
 * Wraps a costly check, so that it rests between runs. A call during a rest runs when that ends.
 * @param {number} milliseconds
 * @param {() => Promise<unknown>} task Never rejects.
 */
export function withRests(milliseconds, task) {
  let [isBusy, isDue] = [false, false];
  return async () => {
    isDue = true;
    if (isBusy) return;
    isBusy = true;
    while (isDue) {
      isDue = false;
      await task();
      await new Promise((resolve) => setTimeout(resolve, milliseconds));
    }
    isBusy = false;
  };
}
