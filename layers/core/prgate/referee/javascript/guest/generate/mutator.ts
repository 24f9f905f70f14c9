// Makes a new program from one that reached the change: other arguments, or further calls on its objects.

import { isPlain, isPublic, type Rules } from "../execute/describe.ts";
import {
  call,
  calleeName,
  get,
  hoist,
  literal,
  type Place,
  partsOf,
  raw,
  replaceAt,
  some,
  withoutStep,
  withParts,
} from "../execute/programs.ts";
import type { Outcome } from "../execute/run.ts";
import type { Expr, Program, Type } from "../protocol.ts";
import type { Rng } from "./rng.ts";
import { editDate, editString } from "./strings.ts";
import { kindOf, paramAt, type Types, UNKNOWN } from "./types.ts";
import { guessed, type Values } from "./values.ts";

const MAX_STEPS = 40;
const MAX_EXAMPLES = 300;

/** An argument, or a part of one. A call is a site too, for adding and removing arguments. */
export interface Site {
  expr: Expr;
  place: Place;
  type: Type;
  /** The callee and the position. Values that share a slot can take each other's place. */
  slot: string;
  /** Its share of the mutations. The parts of a long list share what one value would get. */
  weight: number;
}

/** What running a program showed of its result, for going on from it. */
export interface Shape {
  promised: boolean;
  callable: boolean;
  /** The public methods with their numbers of parameters, and -1 for a getter. */
  members: [string, number][];
}

export function shapeOf({ value, promised = false, ending }: Outcome, rules: Rules): Shape {
  const members: [string, number][] = [];
  const isObject = ending === "returns" && typeof value === "object" && value !== null;
  const builtIn = [Array, Map, Set, Date, RegExp, Error, Response, Headers, URL].some((type) => value instanceof type);
  for (
    let owner = isObject && !builtIn ? value : null;
    owner && owner !== Object.prototype;
    owner = Object.getPrototypeOf(owner)
  ) {
    for (const [key, field] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
      if (key === "constructor" || !isPublic(key, rules) || members.length > 200) continue;
      if (typeof field.value === "function") members.push([key, field.value.length]);
      else if (field.get && !isPlain(value as object)) members.push([key, -1]);
    }
  }
  return { promised, callable: ending === "returns" && typeof value === "function", members };
}

export function sitesOf(program: Program, types: Types): Site[] {
  const sites: Site[] = [];
  function visit(expr: Expr, place: Place, type: Type, slot: string, share: number): void {
    const isCall = expr.kind === "call" || expr.kind === "new";
    if (slot || isCall) sites.push({ expr, place, type, slot, weight: share * weightOf(expr) });
    const signature = isCall ? types.signature(expr, program) : undefined;
    partsOf(expr).forEach((part, i) => {
      const at = [...place, i];
      if (isCall && i > 0) {
        visit(part, at, (signature && paramAt(signature, i - 1)?.type) ?? UNKNOWN, `${calleeName(expr)}(${i}`, share);
      } else if (expr.kind === "array" || expr.kind === "object") {
        const key = expr.kind === "object" ? expr.keys[i] : "";
        visit(part, at, types.ofPart(expr, type, i), `${slot}.${key}`, share / (expr.parts.length + 1) ** 0.7);
      } else visit(part, at, UNKNOWN, expr.kind === "set" && i > 0 ? `=${expr.key}` : "", share);
    });
  }
  // The last step is nearest to the result.
  program.forEach((step, i) => void visit(step, [i], UNKNOWN, "", i === program.length - 1 ? 1.5 : 1));
  return sites;
}

/** Programs that look at what the last call did to its arguments and to its receiver. */
export function sideEffectChecks(program: Program): Program[] {
  const last = program.at(-1) as Expr;
  const inner = last.kind === "await" ? (last.parts[0] as Expr) : last;
  if (inner.kind !== "call") return [];
  const start = inner === last ? [program.length - 1] : [program.length - 1, 0];
  return inner.parts.flatMap((part, i) => {
    const [expr, place] =
      i === 0 && part.kind === "get" ? [part.parts[0] as Expr, [...start, 0, 0]] : [part, [...start, i]];
    if (!/^(array|object|new|ref)$/.test(expr.kind)) return [];
    const [steps, ref] = hoist(program, place, expr);
    return [[...steps, ref]];
  });
}

/** Text and options have the most ways to vary. */
function weightOf(expr: Expr): number {
  if (expr.kind === "literal" && typeof expr.value === "string") return 3 + Math.min(expr.value.length / 8, 4);
  return expr.kind === "object" ? 3 : expr.kind === "code" ? 0.5 : 1.5;
}

/** The call on whose result this one calls a method, as in `a.first().second()`. */
function linkBefore(expr: Expr): Expr | undefined {
  const callee = expr.kind === "call" ? expr.parts[0] : undefined;
  return callee?.kind === "get" && callee.parts[0]?.kind === "call" ? callee.parts[0] : undefined;
}

export class Mutator {
  /** Values and argument lists from the tests, by slot and by callee. */
  private readonly examples = new Map<string, Expr[]>();
  private readonly calls = new Map<string, Expr[][]>();
  /** Of the examples, those with a property that the change names. */
  private readonly relevant = new Map<string, Expr[]>();
  /** Methods that the tests call in the middle of a chain. */
  private readonly links: string[] = [];
  readonly strings: string[] = [];

  constructor(
    private readonly types: Types,
    private readonly values: Values,
    private readonly rng: Rng,
  ) {}

  learn(program: Program): void {
    const add = <T>(table: Map<string, T[]>, key: string, item: T): void => {
      if (!table.has(key)) table.set(key, []);
      if ((table.get(key) as T[]).length < MAX_EXAMPLES) table.get(key)?.push(item);
    };
    const standsAlone = (exprs: Expr[]): boolean => !some(exprs, (expr) => expr.kind === "ref");
    for (const { expr, slot } of sitesOf(program, this.types)) {
      if (slot && standsAlone([expr])) {
        add(this.examples, slot, expr);
        if (this.isRelevant(expr)) add(this.relevant, slot, expr);
      }
      if (expr.kind === "literal" && typeof expr.value === "string") this.strings.push(expr.value);
      const link = linkBefore(expr);
      if (link && partsOf(link)[0]?.kind === "get") this.links.push(calleeName(link));
      const args = partsOf(expr).slice(1);
      if ((expr.kind === "call" || expr.kind === "new") && standsAlone(args)) add(this.calls, calleeName(expr), args);
    }
  }

  private isRelevant(value: Expr): boolean {
    return some([value], (expr) => expr.kind === "object" && expr.keys.some((key) => this.values.isNamed(key)));
  }

  /** A value that a test passes in this slot, if possible one with a property that the change names. */
  private example(slot: string): Expr | undefined {
    const examples = this.examples.get(slot);
    return examples && this.rng.pickFrom(examples, this.relevant.get(slot) ?? []);
  }

  /**
   * Whether a type or a test backs every value of the program. Where a parameter has no type, the tests'
   * arguments are the better guide: they overrule a guess, for or against.
   */
  vouchesFor(program: Program): boolean {
    const backed = new Set<Expr>();
    for (const { expr, slot, type } of sitesOf(program, this.types)) {
      const declared = this.types.resolve(type);
      const examples = declared.kind === "unknown" && !declared.declared ? this.examples.get(slot) : undefined;
      if (!examples || !kindOf(expr)) continue;
      const alike = examples.filter((example) => !example.guessed && kindOf(example) === kindOf(expr));
      if (!alike.length) return false;
      const hasKeys = (example: Expr): boolean =>
        "keys" in example && "keys" in expr && `${example.keys}` === `${expr.keys}`;
      // A test that passes a number does not show that callers pass NaN.
      if (expr.kind === "object" ? alike.some(hasKeys) : !(expr.kind === "raw" && kindOf(expr) === "number")) {
        backed.add(expr);
      }
    }
    return !some(program, (expr) => expr.guessed && !backed.has(expr));
  }

  mutate(program: Program, sites: Site[], shape: Shape): Program | undefined {
    const { rng } = this;
    this.values.begin(sites.map((site) => site.expr).filter((expr) => expr.kind === "literal"));
    const canGoOn = shape.callable || shape.members.length > 0;
    if (program.length < MAX_STEPS && rng.oneIn(canGoOn ? 3 : 12)) {
      return canGoOn && !rng.oneIn(3) ? this.goOn(program, shape) : this.callBefore(program);
    }
    if (program.length > 1 && rng.oneIn(12)) return withoutStep(program, rng.below(program.length - 1));
    if (!sites.length) return undefined;
    const site = rng.weighted(sites.map((one) => [one.weight, one] as const));
    const changed = this.change(site, program);
    return changed && replaceAt(program, site.place, site.expr.guessed ? guessed(changed) : changed);
  }

  private change(site: Site, program: Program): Expr | undefined {
    const { rng, values } = this;
    const { expr, slot } = site;
    const type = this.types.resolve(site.type);
    const examples = this.examples.get(slot);
    if (examples && rng.oneIn(6)) return this.example(slot);
    // Node parses dates in other formats differently, so only digits are worth changing.
    if (slot === "Date(1" && expr.kind === "literal" && typeof expr.value === "string") {
      return literal(editDate(expr.value, rng));
    }
    const isTyped = type.kind !== "unknown";
    if (slot && !isTyped && !type.declared && rng.oneIn(14)) return values.empty();
    if (type.kind === "number" && rng.oneIn(25)) return guessed(raw(rng.pick(["NaN", "Infinity", "-Infinity"])));
    const isRich = expr.kind === "object" || (expr.kind === "literal" && String(expr.value).length > 8);
    if (slot && rng.oneIn(!isTyped ? 12 : isRich ? 8 : 3)) {
      return isTyped || !examples ? values.of(type) : guessed(values.of(type));
    }
    if (expr.kind === "call" && this.links.length && rng.oneIn(2)) return this.changeChain(expr);
    if (expr.kind === "call" || expr.kind === "new") return this.changeArguments(expr, program);
    if (expr.kind === "array" || expr.kind === "object") return this.changeParts(expr, site);
    if (expr.kind !== "literal") return isTyped ? values.of(type) : undefined;
    const { value } = expr;
    if (typeof value === "boolean") return literal(!value);
    if (typeof value === "number")
      return literal(rng.pick([value + 1, value - 1, -value, value * 2, values.number(), values.number()]));
    if (value === null) return isTyped ? values.of(type) : undefined;
    const other = (): string => {
      if (rng.oneIn(6)) return values.again() ?? value;
      if (this.strings.length && rng.oneIn(examples ? 8 : 2)) return rng.pick(this.strings);
      const example = examples && rng.pick(examples);
      return example?.kind === "literal" && typeof example.value === "string" ? example.value : value;
    };
    const edited = literal(editString(value, rng, () => values.word(), other).slice(0, 2000));
    // A declared type that could not be read may allow only certain strings.
    return type.kind === "unknown" && type.declared ? guessed(edited) : edited;
  }

  /** Puts another call into a chain of method calls, or takes one out. */
  private changeChain(expr: Expr): Expr | undefined {
    const { rng, links } = this;
    const [callee, ...args] = partsOf(expr) as [Expr, ...Expr[]];
    const owner = callee.kind === "get" ? (callee.parts[0] as Expr) : undefined;
    if (!owner || owner.kind === "import") return undefined;
    if (rng.oneIn(6)) return owner;
    const key = rng.pickFrom(
      links,
      links,
      links.filter((name) => this.values.isNamed(name) || this.values.isEntry(name)),
    );
    const lists = this.calls.get(key);
    const longer = lists && call(get(owner, key), rng.pick(lists));
    return longer && call(withParts(callee, [longer]), args);
  }

  private changeArguments(expr: Expr, program: Program): Expr | undefined {
    const { rng } = this;
    const [callee, ...args] = partsOf(expr) as [Expr, ...Expr[]];
    const signature = this.types.signature(expr, program);
    const next = signature && paramAt(signature, args.length);
    const seen = this.example(`${calleeName(expr)}(${args.length + 1}`);
    const [i, j] = [rng.below(args.length), rng.below(args.length)];
    const [one, other] = [args[i], args[j]];
    const lists = this.calls.get(calleeName(expr));
    const changed = rng.weighted<() => Expr[] | undefined>([
      [seen ? 3 : 0, () => seen && [...args, seen]],
      [next ? 3 : 0, () => next && [...args, this.values.of(next.type)]],
      [lists ? 1 : 0, () => lists && rng.pick(lists)],
      [signature && paramAt(signature, args.length - 1)?.optional ? 1 : 0, () => args.slice(0, -1)],
      [
        1,
        () =>
          one && other && i !== j && kindOf(one) === kindOf(other)
            ? args.with(i, other).with(j, rng.pick([one, other]))
            : undefined,
      ],
    ])();
    return changed && withParts(expr, [callee, ...changed]);
  }

  private changeParts(expr: Extract<Expr, { kind: "array" | "object" }>, site: Site): Expr | undefined {
    const { rng, values } = this;
    const { parts } = expr;
    const index = rng.below(parts.length);
    const type = this.types.narrow(expr, site.type);
    if (expr.kind === "array") {
      const fresh = type.kind === "array" && rng.oneIn(2) ? values.of(type.of, 1) : this.example(`${site.slot}.`);
      const added = rng.oneIn(3) ? parts[index] : (fresh ?? parts[index]);
      const grown = added ? parts.toSpliced(rng.below(parts.length + 1), 0, added) : parts;
      return withParts(expr, rng.pick([[], parts.toSpliced(index, 1), parts.toReversed(), grown, grown]));
    }
    if (parts.length && rng.oneIn(5)) {
      const smaller: Expr = { ...expr, keys: expr.keys.toSpliced(index, 1), parts: parts.toSpliced(index, 1) };
      const isSeen = this.examples
        .get(site.slot)
        ?.some((one) => one.kind === "object" && !one.keys.includes(expr.keys[index] ?? ""));
      return type.kind === "unknown" && !isSeen ? guessed(smaller) : smaller;
    }
    if (parts.length && (type.kind !== "object" || type.index) && rng.oneIn(5)) {
      const key = rng.oneIn(2)
        ? values.key()
        : editString(
            expr.keys[index] ?? "",
            rng,
            () => values.word(),
            () => values.key(),
          );
      const renamed: Expr = { ...expr, keys: expr.keys.with(index, key) };
      return expr.keys.includes(key) ? undefined : type.kind === "object" ? renamed : guessed(renamed);
    }
    const donor = (rng.oneIn(type.kind === "object" ? 2 : 4) ? undefined : this.example(site.slot)) ?? values.of(type);
    const makesUp = type.kind === "unknown" && !type.declared && rng.oneIn(4);
    if (donor.kind === "object" && donor.keys.length && !makesUp) return this.merge(expr, donor);
    const value = values.of({ kind: rng.pick(["boolean", "boolean", "string", "number", "any"] as const) }, 2);
    const key = values.near.keys.length && rng.oneIn(2) ? rng.pickEarly(values.near.keys) : values.key();
    return this.merge(expr, guessed({ kind: "object", keys: [key], parts: [value] }));
  }

  /** Copies one property of the donor, or all. Two options that tests only use apart can then meet. */
  private merge(into: Expr, donor: Expr): Expr {
    if (into.kind !== "object" || donor.kind !== "object" || !donor.keys.length) return donor;
    const all = [...donor.keys.keys()];
    const named = all.filter(
      (i) => this.values.isNamed(donor.keys[i] ?? "") || this.isRelevant(donor.parts[i] as Expr),
    );
    const [keys, parts] = [[...into.keys], [...into.parts]];
    for (const from of all.length < 6 && this.rng.oneIn(3) ? all : [this.rng.pickFrom(all, named, named)]) {
      const [key, value] = [donor.keys[from] as string, donor.parts[from] as Expr];
      const at = keys.includes(key) ? keys.indexOf(key) : keys.push(key) - 1;
      const merged = this.merge(parts[at] ?? value, value);
      parts[at] = donor.guessed ? guessed(merged) : merged;
    }
    return { ...into, keys, parts };
  }

  /** A call of a member, with arguments from the tests, or else from its type. */
  private callMember(owner: Expr, program: Program, key: string, count: number): Expr {
    const member = get(owner, key);
    const type = this.types.of(member, program);
    const lists = this.calls.get(key);
    if (lists && (type.kind !== "function" || this.rng.oneIn(2))) return call(member, this.rng.pick(lists));
    if (type.kind === "function" || count < 0) return this.values.use(member, type);
    // Nothing says that a method with no known type is meant for callers.
    return guessed(
      call(
        member,
        this.rng.times(count, () => this.values.of(UNKNOWN)),
      ),
    );
  }

  /** Uses the result further: calls it, or one of its methods. */
  private goOn(program: Program, shape: Shape): Program {
    const { rng, values } = this;
    const last = program.at(-1) as Expr;
    const result: Expr = shape.promised ? { kind: "await", parts: [last] } : last;
    if (shape.callable) {
      const type = this.types.of(result, program);
      const next =
        type.kind === "function"
          ? values.use(result, type)
          : guessed(
              call(
                result,
                rng.times(rng.below(3), () => values.of(UNKNOWN)),
              ),
            );
      return program.with(-1, next);
    }
    const named = shape.members.filter(([key]) => values.isNamed(key) || values.isEntry(key));
    if (values.isNamed("valueOf")) named.push(["valueOf", 0]);
    const tested = shape.members.filter(([key]) => this.calls.has(key));
    const [key, count] = rng.pickFrom(shape.members, named, tested, tested);
    return program.with(-1, this.callMember(result, program, key, count));
  }

  /** Calls another method on the last call's receiver first, or repeats the last call. */
  private callBefore(program: Program): Program | undefined {
    const last = program.at(-1) as Expr;
    const member = last.kind === "call" ? (last.parts[0] as Expr) : last;
    const owner = member.kind === "get" ? member.parts[0] : undefined;
    if (!owner || owner.kind === "import") return last.kind === "call" ? [...program, last] : undefined;
    const [steps, ref] = hoist(program, [program.length - 1, ...(member === last ? [0] : [0, 0])], owner);
    const type = this.types.of(ref, steps);
    const keys =
      "props" in type ? Object.keys(type.props).filter((key) => this.types.member(type, key).kind === "function") : [];
    const tested = keys.filter((key) => this.calls.has(key) || this.values.isEntry(key));
    const added =
      keys.length && !this.rng.oneIn(4)
        ? this.callMember(ref, steps, this.rng.pickFrom(keys, tested), 0)
        : (steps.at(-1) ?? raw("undefined"));
    return this.rng.oneIn(3) ? [...steps, added] : steps.toSpliced(-1, 0, added);
  }
}
