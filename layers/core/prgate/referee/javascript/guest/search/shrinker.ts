// Makes a witness as small as it can be while it still shows the same kind of difference.

import { describe, isPublic, type Rules } from "../execute/describe.ts";
import { get, inline, literal, partsOf, replaceAt, withoutStep, withParts } from "../execute/programs.ts";
import { type Site, sitesOf } from "../generate/mutator.ts";
import type { Types } from "../generate/types.ts";
import type { Expr, Program } from "../protocol.ts";
import type { Pair } from "./witnesses.ts";

const LONG = 100;

type Test = (program: Program) => boolean;

function* shorterStrings(text: string): Generator<string> {
  const characters = [...text];
  for (let size = characters.length; size >= 1 && characters.length / size <= 40; size >>= 1) {
    for (let at = 0; at < characters.length; at += size) yield characters.toSpliced(at, size).join("");
  }
}

function* simplerValues({ expr, type }: Site, program: Program, types: Types): Generator<Expr> {
  const declared = types.resolve(type);
  // A declared type that could not be read may require every part of the value.
  const isOpaque = declared.kind === "unknown" && declared.declared;
  const parts = partsOf(expr);
  if (expr.kind === "literal" && typeof expr.value === "string" && !isOpaque) {
    for (const text of shorterStrings(expr.value)) yield literal(text);
  } else if (expr.kind === "literal" && typeof expr.value === "number" && !isOpaque) {
    const { value } = expr;
    const isSimpler = (other: number): boolean => String(other).length < String(value).length;
    yield* [1, 0, 2, 10, 100, Math.trunc(value), Math.abs(value)].filter(isSimpler).map(literal);
  } else if (expr.kind === "array") {
    if (parts.length > 3)
      yield* [parts.slice(0, parts.length >> 1), parts.slice(parts.length >> 1)].map((half) => withParts(expr, half));
    for (let i = 0; i < parts.length; i++) yield withParts(expr, parts.toSpliced(i, 1));
  } else if (expr.kind === "object" && !isOpaque) {
    for (let i = 0; i < parts.length; i++)
      yield { ...expr, keys: expr.keys.toSpliced(i, 1), parts: parts.toSpliced(i, 1) };
  } else if (expr.kind === "call" || expr.kind === "new") {
    const last = types.signature(expr, program)?.params[parts.length - 2];
    if (parts.length > 1 && (last?.optional || last?.rest)) yield withParts(expr, parts.slice(0, -1));
  }
}

/** Removes the steps that the difference does not need. */
export function dropSteps(start: Program, test: Test): Program {
  let program = start;
  for (let step = program.length - 2; step >= 0; step--) {
    const shorter = withoutStep(program, step);
    if (shorter && test(shorter)) program = shorter;
  }
  const inlined = inline(program);
  return inlined.length < program.length && test(inlined) ? inlined : program;
}

/** Leads from a long result to the part of it that differs, so that a reader sees the difference at once. */
export function narrow(start: Program, [old, next]: Pair, rules: Rules): Program {
  let last = start.at(-1) as Expr;
  let [before, after] = [old.value, next.value];
  const isPart = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;
  for (let depth = 0; depth < 8 && isPart(before) && isPart(after) && describe(before, rules).length > LONG; depth++) {
    const [one, other] = [before, after];
    const keys = [...Object.keys(one), ...Object.keys(other)].filter((key) => isPublic(key, rules));
    const key = keys.find((name) => describe(one[name], rules) !== describe(other[name], rules));
    if (key === undefined) break;
    last = get(depth || !old.promised ? last : { kind: "await", parts: [last] }, key);
    [before, after] = [one[key], other[key]];
  }
  return start.with(-1, last);
}

export function shrinkValues(start: Program, types: Types, test: Test): Program {
  let program = start;
  let sites = sitesOf(program, types);
  for (let index = 0; index < sites.length; index++) {
    const site = sites[index] as Site;
    for (const value of simplerValues(site, program, types)) {
      const candidate = replaceAt(program, site.place, { ...value, guessed: site.expr.guessed });
      if (!test(candidate)) continue;
      program = candidate;
      sites = sitesOf(program, types);
      index--;
      break;
    }
  }
  return program;
}
