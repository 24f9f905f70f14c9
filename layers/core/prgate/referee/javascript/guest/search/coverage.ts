// The probes that the host put into the changed files. Each sets one byte when its line is reached.

import type { Side, Target } from "../protocol.ts";

export let hits = new Uint8Array();

export function installProbes(count: number): void {
  hits = new Uint8Array(count);
  Object.defineProperty(globalThis, "$hits", { value: hits });
}

export const MISSED = 0;
export const ENTERED = 1;
export const REACHED = 2;

/** How near the code that ran since the last reset came to the target's changed lines. */
export function nearness(target: Target, side: Side): number {
  const { start, end, changed } = target.probes[side];
  for (const probe of changed) if (hits[probe]) return REACHED;
  return hits.subarray(start, end).includes(1) ? ENTERED : MISSED;
}

/** Which of the target's branches ran. */
export function pathThrough(target: Target, side: Side): string {
  const { start, end } = target.probes[side];
  return String.fromCharCode.apply(null, hits.subarray(start, Math.min(end, start + 5000)) as unknown as number[]);
}

/** Which of the probes on the way to the changed lines ran, each as one letter. */
export function goalsMet(target: Target, side: Side): string {
  const { goals } = target.probes[side];
  let met = "";
  for (let i = 0; i < goals.length; i++) if (hits[goals[i] as number]) met += String.fromCharCode(65 + i);
  return met;
}
