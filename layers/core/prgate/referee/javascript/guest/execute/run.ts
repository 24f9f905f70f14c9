// Runs one program on one version, and says what came of it.

import type { Plan, Program, Side } from "../protocol.ts";
import { describeError, describeResult, forComparison, type Rules } from "./describe.ts";
import * as environment from "./environment.ts";
import { contain, HANGS, ticks, UNSETTLED, WAITS } from "./host.ts";
import { CompileError, LinkError, Loader } from "./loader.ts";
import { type Import, print } from "./programs.ts";
import { mayPollute, saveBuiltIns } from "./prototypes.ts";
import { MARK, takeNeed } from "./standins.ts";

export const CALL_TICKS = 25;
/** A call that seems endless is given this much before it counts as such. */
export const PATIENT_TICKS = 500;
const LOAD_TICKS = 1500;
const OVERFLOWS = "overflows the stack";
const FLOODS = "prints without end";
/** Limits that a small input reaches only if the code would never return in Node either. */
export const ENDLESS = [HANGS, WAITS, OVERFLOWS, FLOODS, "runs out of memory"];
/** The engine's own wording, in a result that quotes a caught error or a stack. */
const ENGINE_WORDS =
  /cannot (read|set) property|not a function|is not (iterable|defined|initialized)|not an object|cannot convert|in JSON at|unexpected (token|end of)|expecting (property|'|hex)|malformed UTF|invalid array length|circular reference|Date value is NaN|call stack size|out of memory|\\n {4}at /;

const OWN_WORDS: Rules = { hidden: new Set(), isEngineError: () => false };

export interface Outcome {
  /** "crashes" is an error from the engine, and "throws" is one from a `throw` in the code. */
  ending: "returns" | "throws" | "crashes" | "limit";
  text: string;
  /** What the sandbox lacks for this call. With it, the outcome is no evidence. */
  need: string;
  value?: unknown;
  promised?: boolean;
  ticks: number;
}

export interface Compiled {
  imports: Import[];
  mayPollute: boolean;
  run: (...imported: unknown[]) => Promise<[unknown]>;
}

const AsyncFunction = (async () => {}).constructor as FunctionConstructor;

export function compile(program: Program, { imports, statements, last } = print(program)): Compiled | undefined {
  const body = `"use strict"; ${statements.join("\n")}\nreturn [${last}];`;
  try {
    const run = AsyncFunction(...imports.keys(), body) as Compiled["run"];
    return { imports: [...imports.values()], mayPollute: mayPollute(body), run };
  } catch {
    return undefined; // A function from a test can use syntax that is only valid where it stood.
  }
}

export function differ(old: Outcome, next: Outcome): boolean {
  if (old.need || next.need || old.text === next.text) return false;
  if (old.ending === next.ending && (old.ending === "crashes" || old.ending === "limit")) return false;
  return forComparison(old.text) !== forComparison(next.text);
}

function limitBehind(error: unknown): string {
  if (error === UNSETTLED) return WAITS;
  if (environment.flooded) return FLOODS;
  if (!environment.isEngineError(error)) return "";
  if (/call stack|stack overflow/.test(error.message)) return OVERFLOWS;
  return /out of memory|string too long|invalid string length/.test(error.message) ? "runs out of memory" : "";
}

/** One version with its module state, which lasts from call to call. */
export class Version {
  readonly rules: Rules;
  private readonly loader: Loader;
  private readonly failures = new Map<string, Outcome>();

  constructor(plan: Plan, side: Side, probed: boolean) {
    this.loader = new Loader(plan.modules[side], probed);
    this.rules = { hidden: new Set(plan.hidden), isEngineError: environment.isEngineError };
  }

  /** Imports a module. Returns the failure, if there is one. */
  load(path: string, checkImports = false): Outcome | undefined {
    if (this.loader.has(path)) return undefined;
    let failure = this.failures.get(path);
    if (failure) return failure;
    const attempt = (): Outcome =>
      this.guard(LOAD_TICKS, undefined, () => {
        this.loader.load(path);
        const missing = checkImports && this.loader.missingImport(path);
        if (missing) throw Object.assign(new LinkError(missing), { name: "SyntaxError" });
        return { ending: "returns", text: "" };
      });
    failure = attempt();
    if (failure.ending !== "returns" && environment.needBehind(failure.value) === "a DOM") {
      environment.addDomStandIns();
      failure = attempt();
    }
    if (failure.ending === "returns") return undefined;
    this.failures.set(path, failure);
    return failure;
  }

  /** `started` is called once the imports are done. */
  run(compiled: Compiled, variant = 0, limit = CALL_TICKS, started?: () => void): Outcome {
    environment.reset(variant);
    for (const { module } of compiled.imports) {
      const failure = this.load(module);
      if (failure) return { ...failure, need: failure.need || `${module}, which ${failure.text} as it is imported` };
    }
    environment.reset(variant);
    started?.();
    const restore = compiled.mayPollute ? saveBuiltIns() : undefined;
    return this.guard(limit, restore, async () => {
      const imported = compiled.imports.map(({ module, name }) => this.loader.exported(module, name));
      const [result] = await compiled.run(...imported);
      if (!(result instanceof Promise)) {
        return { ending: "returns", text: await describeResult(result, this.rules), value: result };
      }
      const value = await result;
      return {
        ending: "returns",
        text: `Promise { ${await describeResult(value, this.rules)} }`,
        value,
        promised: true,
      };
    });
  }

  private guard(
    limit: number,
    restore: (() => void) | undefined,
    work: () => Omit<Outcome, "need" | "ticks"> | Promise<Omit<Outcome, "need" | "ticks">>,
  ): Outcome {
    takeNeed();
    const start = ticks;
    const result = contain(limit, async () => {
      try {
        return await work();
      } catch (error) {
        const reached = limitBehind(error);
        if (reached) return { ending: "limit" as const, text: reached };
        const ending = environment.isEngineError(error) ? ("crashes" as const) : ("throws" as const);
        const rules = error instanceof LinkError || error instanceof CompileError ? OWN_WORDS : this.rules;
        return { ending, text: `throws ${describeError(error, rules)}`, value: error };
      }
    });
    restore?.();
    const outcome: Outcome = {
      ...("value" in result
        ? result.value
        : { ending: "limit", text: "limit" in result ? result.limit : "cannot be read" }),
      need: takeNeed(),
      ticks: ticks - start,
    };
    if (outcome.ending === "limit") return outcome;
    if (environment.printed) outcome.text = `prints ${JSON.stringify(environment.printed)}, then ${outcome.text}`;
    if (outcome.ending === "crashes") outcome.need = environment.needBehind(outcome.value) || outcome.need;
    if (outcome.value instanceof LinkError) outcome.need = "";
    if (outcome.value instanceof CompileError) {
      outcome.need = outcome.value.isUnsupported ? `syntax that the sandbox lacks (${outcome.value.message})` : "";
    }
    if (outcome.text.includes(MARK)) outcome.need ||= outcome.text.split(MARK)[1] || "a missing module";
    if (ENGINE_WORDS.test(outcome.text)) outcome.need ||= "the wording of Node's own errors";
    return outcome;
  }
}
