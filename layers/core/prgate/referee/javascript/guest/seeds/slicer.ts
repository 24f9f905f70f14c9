// Cuts one recorded call out of its test, with the earlier steps that it may depend on.

import { calleeName, inline, mapRefs, partsOf, some } from "../execute/programs.ts";
import type { Expr, Program } from "../protocol.ts";
import type { Step } from "./recorder.ts";

const MAX_STEPS = 30;
/** How far back in one test an earlier call on the same object is looked for. */
const WINDOW = 6;
/** Names of functions that commonly change a library's global settings. */
const CONFIGURES = /^(extend|use|set|register|add|config|init|install|define|update|enable|locale|plugin|mixin)/i;

export function refsOf(expr: Expr): number[] {
  const refs: number[] = [];
  some([expr], (part) => void (part.kind === "ref" && refs.push(part.step)));
  return refs;
}

function configures(expr: Expr): boolean {
  let root = partsOf(expr)[0];
  while (root?.kind === "get") root = root.parts[0];
  return (
    root?.kind === "import" && (expr.kind === "set" || (partsOf(expr).length > 1 && CONFIGURES.test(calleeName(expr))))
  );
}

export function slice(steps: Step[], last: number, effects: string[]): Program | undefined {
  const kept = new Set<number>();
  const keep = (index: number): void => {
    if (kept.has(index)) return;
    kept.add(index);
    refsOf((steps[index] as Step).expr).forEach(keep);
  };
  keep(last);
  if (kept.size > MAX_STEPS) return undefined;
  const needed = new Set(kept);
  const { test } = steps[last] as Step;
  for (let index = last - 1, looked = 0; index >= 0 && kept.size < MAX_STEPS && looked < 300; index--) {
    const step = steps[index] as Step;
    if (step.test !== 0 && (step.test !== test || index < last - WINDOW)) continue;
    looked++;
    const { expr } = step;
    if (expr.kind !== "call" && expr.kind !== "set") continue;
    if (configures(expr) || refsOf(expr).some((ref) => needed.has(ref) && steps[ref]?.expr.kind !== "code")) {
      keep(index);
      for (const ref of refsOf(expr)) needed.add(ref);
    }
  }
  const order = [...kept].sort((one, other) => one - other);
  const renumber = (old: number): Expr => ({ kind: "ref", step: effects.length + order.indexOf(old) });
  return inline([
    ...effects.map((module): Expr => ({ kind: "import", module, name: "" })),
    ...order.map((index) => mapRefs((steps[index] as Step).expr, renumber)),
  ]);
}
