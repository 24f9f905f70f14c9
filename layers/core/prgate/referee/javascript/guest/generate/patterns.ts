// Finds strings that tell an edited regular expression from its old form.
// Matching is far cheaper than a call of the changed code, so hundreds of strings can be tried.

import { inspect } from "../execute/host.ts";
import type { Rng } from "./rng.ts";
import { editString, sample } from "./strings.ts";

const MAX_PAIRS = 4;
const TRIES = 600;
const MAX_FOUND = 24;

/** How much of their start and their end two patterns share. */
function likeness(one: string, other: string): number {
  const most = Math.min(one.length, other.length);
  let [start, end] = [0, 0];
  while (start < most && one[start] === other[start]) start++;
  while (start + end < most && one.at(-1 - end) === other.at(-1 - end)) end++;
  return (start + end) / Math.max(one.length, other.length);
}

/** `known` are strings that the code is known to be given. */
export function separate(patterns: string[], known: string[], rng: Rng): string[] {
  const few = patterns.slice(0, 12);
  const pairs = few
    .flatMap((one, i) => few.slice(i + 1).map((other) => ({ both: [one, other], alike: likeness(one, other) })))
    .filter(({ alike }) => alike > 0.15)
    .sort((one, other) => other.alike - one.alike)
    .slice(0, MAX_PAIRS);
  const found = new Set<string>();
  for (const { both } of pairs) {
    const enough = found.size + MAX_FOUND / pairs.length;
    const match = (): string => sample(rng.pick(both), rng);
    // A pattern that does not compile, or backtracks without end, ends only its own pair's turn.
    inspect(() => {
      const compiled = both.map((source) => new RegExp(source, /\\[pPu]\{/.test(source) ? "u" : ""));
      for (let i = 0; i < TRIES / pairs.length && found.size < enough; i++) {
        const start = known.length && rng.oneIn(3) ? rng.pick(known) : match();
        const text = rng.oneIn(2) ? start : editString(start, rng, match, match);
        const [one, other] = compiled.map((pattern) => pattern.exec(text)?.[0]);
        if (one !== other) found.add(text);
      }
    }, undefined);
  }
  return [...found];
}
