// The three functions that the host provides, and running code under a limit on its work.

interface Host {
  /** Runs promise jobs until none is left or `ticks` are used. Returns all ticks so far, negated if it stopped early. */
  $drain(ticks: number): number;
  /** Tells the watchdog which input is starting. Returns 0 once the step's time is up. */
  $beat(unit: number): number;
  $read(source: number): string;
}

const host = globalThis as unknown as Partial<Host>;
const { $drain, $beat, $read } = host as Host;
delete host.$drain;
delete host.$beat;
delete host.$read;

export const beat = (unit: number): boolean => $beat(unit) !== 0;
export const read = $read;

/** The work done so far. The engine counts a tick for every 10,000 calls and loop turns. */
export let ticks = 0;

export const HANGS = "does not finish";
export const WAITS = "never settles";
export const UNSETTLED = new Error(WAITS);
const INSPECT_TICKS = 25;
const MAX_TIMERS = 500;

interface Timer {
  at: number;
  every: number | undefined;
  run: () => void;
}
const timers = new Map<number, Timer>();
let lastTimer = 0;
/** Milliseconds of virtual time since the input started. */
export let elapsed = 0;

export function addTimer(run: () => void, delay: unknown, repeats: boolean): number {
  const wait = Math.max(Number(delay) || 0, 1);
  timers.set(++lastTimer, { at: elapsed + wait, every: repeats ? wait : undefined, run });
  return lastTimer;
}

export function removeTimer(id: unknown): void {
  timers.delete(Number(id));
}

function nextTimer(): (() => void) | undefined {
  let first: [number, Timer] | undefined;
  for (const entry of timers) if (!first || entry[1].at < first[1].at) first = entry;
  if (!first) return undefined;
  const [id, timer] = first;
  elapsed = timer.at;
  if (timer.every) timer.at += timer.every;
  else timers.delete(id);
  return timer.run;
}

/** For the guest's own look at a result, which can run the judged code's getters and proxies. */
export function inspect<T>(look: () => T, fallback: T): T {
  const result = contain(INSPECT_TICKS, look);
  return "value" in result ? result.value : fallback;
}

/** A top-level `await`: runs jobs and timers until the value settles, while its module waits on the stack. */
export function settle(value: unknown): unknown {
  let read: (() => unknown) | undefined;
  Promise.resolve(value).then(
    (result) => {
      read = () => result;
    },
    (error) => {
      read = () => {
        throw error;
      };
    },
  );
  for (let fired = 0; $drain(0) > 0 && !read && fired < MAX_TIMERS; fired++) {
    const timer = nextTimer();
    if (timer) Promise.resolve().then(timer);
    else break;
  }
  if (!read) throw UNSETTLED;
  return read();
}

export type Contained<T> = { value: T } | { error: unknown } | { limit: string };

/** Runs `work` to its end, with timers that fire at once. An endless loop in it stops only `work`. */
export function contain<T>(limit: number, work: () => T | Promise<T>): Contained<T> {
  let result: Contained<T> | undefined;
  timers.clear();
  elapsed = 0;
  ticks = Math.abs($drain(1));
  const end = ticks + limit;
  let job: (() => unknown) | undefined = async () => {
    try {
      result = { value: await work() };
    } catch (error) {
      result = { error };
    }
  };
  for (let fired = 0; job && !result; fired++) {
    if (fired > MAX_TIMERS) return { limit: "keeps setting timers" };
    Promise.resolve().then(job);
    const used = $drain(Math.max(end - ticks, 1));
    ticks = Math.abs(used);
    if (used < 0 && !result) return { limit: ticks >= end ? HANGS : "runs out of memory" };
    job = nextTimer();
  }
  return result ?? { limit: WAITS };
}
