// Decides whether a difference is evidence, and whether a working caller could have met it.

import { describe, isPlain } from "../execute/describe.ts";
import { some } from "../execute/programs.ts";
import { CALL_TICKS, compile, differ, ENDLESS, type Outcome, PATIENT_TICKS, Version } from "../execute/run.ts";
import type { Plan, Program, Side } from "../protocol.ts";

export type Pair = [Outcome, Outcome];

/** An input on which the work of correct code stays far below the sandbox's limits. */
function isSmall(program: Program): boolean {
  return !some(program, (expr) => {
    if (expr.kind === "raw") return /Infinity|NaN/.test(expr.source);
    if (expr.kind !== "literal") return false;
    return typeof expr.value === "string"
      ? expr.value.length > 60 || /\d{4}/.test(expr.value)
      : Math.abs(Number(expr.value)) > 20;
  });
}

/** Whether the two outcomes are a difference in behaviour. */
export function disagree([old, next]: Pair): boolean {
  if (!differ(old, next)) return false;
  const stuck = [old, next].find((outcome) => outcome.ending === "limit");
  const other = stuck === old ? next : old;
  return !stuck || (ENDLESS.includes(stuck.text) && other.ticks <= 3);
}

/** Runs a program from a fresh state under two clocks and seeds. Gives nothing unless both runs agree. */
export function repeatable(plan: Plan, side: Side, program: Program): Outcome | undefined {
  const compiled = compile(program);
  if (!compiled) return undefined;
  const first = new Version(plan, side, false).run(compiled, 0, PATIENT_TICKS);
  const second = new Version(plan, side, false).run(compiled, 1, first.ending === "limit" ? CALL_TICKS : PATIENT_TICKS);
  if (first.need || second.need) return undefined;
  if (first.ending === "limit") return second.ending === "limit" && isSmall(program) ? first : undefined;
  return first.text === second.text ? first : undefined;
}

function onlyAdds(old: unknown, next: unknown, version: Version, depth = 0): boolean {
  if (typeof old !== "object" || typeof next !== "object" || !old || !next || !isPlain(old) || depth > 8) {
    return describe(old, version.rules) === describe(next, version.rules);
  }
  return Object.entries(old).every(([key, value]) => onlyAdds(value, Reflect.get(next, key), version, depth + 1));
}

/** Why code that works today might not notice this difference. Empty if it could. */
export function caveatOf(program: Program, [old, next]: Pair, version: Version): string {
  if (old.ending === "crashes" || old.ending === "limit") return "the old code failed on this input";
  if (/\bNaN\b|\[object Object\]|Date\(invalid\)/.test(old.text)) return "the old code made no sense of this input";
  if (old.value instanceof RegExp) return "the two patterns may match the same strings";
  const isCall = some(program, (expr) => expr.kind === "call" || expr.kind === "new");
  return !isCall && onlyAdds(old.value, next.value, version) ? "the value only gains properties" : "";
}
