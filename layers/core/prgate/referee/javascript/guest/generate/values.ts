// Makes values of a type, and whole calls of an export, from corner cases and the change's constants.

import { array, call, construct, get, literal, raw } from "../execute/programs.ts";
import type { Constants, Entry, Expr, Param, Program, Signature, Target, Type } from "../protocol.ts";
import { separate } from "./patterns.ts";
import type { Rng } from "./rng.ts";
import { sample } from "./strings.ts";
import { type Types, UNKNOWN } from "./types.ts";

const STRINGS = [
  "",
  "a",
  "b",
  "abc",
  " ",
  " a ",
  "A",
  "Hello World",
  "0",
  "1",
  "12",
  "-1",
  "1.5",
  "a,b",
  "a.b",
  "a/b",
  "a-b",
  "a_b",
  "fooBar",
  "a\nb",
  "é",
  "/",
  "/a/b/",
  "a=1&b=2",
  "<b>",
  "{}",
  "null",
  "2024-02-29",
  "a@example.com",
  "https://example.com/a?b=1#c",
  "a\r\nb",
  "😀",
  "%20",
  "constructor",
  "__proto__",
];
const NUMBERS = [0, 0, 1, 1, 2, 3, -1, -2, 5, 10, 100, 0.5, 1.5, -0.5, 2.675, 60, 255, 1000, 1024, 12345.678];
const DATES = [
  "2024-02-29T12:30:45.678Z",
  "2023-12-31T23:59:59.999Z",
  "2024-01-01T00:00:00Z",
  "2021-03-07T08:05:00Z",
  "1969-07-20T20:17:00Z",
];
const KEYS = ["a", "b", "c", "id", "0", "length"];
const INHERITED = ["toString", "constructor", "__proto__"];
const ODD_KEYS = [...INHERITED, "", "a.b", "a b", "A"];
const URLS = ["https://example.com/", "https://example.com/a/b?c=1&d=2#e", "http://localhost:3000/a%20b/"];
/** Unusual objects, which only a parameter that accepts anything is given. */
const ODDITIES = [
  "NaN",
  "Infinity",
  "1n",
  "Symbol.iterator",
  "/a/g",
  "Object.create(null)",
  "({ [Symbol.iterator]: 1 })",
  "new Uint8Array([1, 2])",
  "new Date(NaN)",
  'new Error("a")',
  'Object("a")',
  "({ 0: 1, length: 1 })",
];
/** The values that fixes are most often about. No type vouches for them. */
const EMPTY = ["null", "undefined", '""', "0", "false", "[]", "({})", "NaN", "Infinity", "-1", "true", "() => 1"];
const ANY: Type = { kind: "any" };
const PLAIN: Type[] = [{ kind: "number" }, { kind: "number" }, { kind: "string" }, { kind: "string" }];
const RECORD: Type = { kind: "object", props: {}, index: ANY };
const MAX_DEPTH = 4;

export const guessed = (expr: Expr): Expr => ({ ...expr, guessed: true });
export const code = (source: string): Expr => ({ kind: "code", source, keys: [], parts: [] });

export class Values {
  /** What each type variable stands for in the call being made. */
  private readonly variables = new Map<string, Type>();
  /** Values that the call already has. Using one again makes keys match and ranges meet. */
  private recent: Expr[] = [];
  private oddities = 0;
  /** Strings on which the patterns of the changed lines disagree. */
  private separating: string[] = [];
  readonly near: Constants;
  readonly far: Constants;

  constructor(
    private readonly types: Types,
    private readonly rng: Rng,
    private readonly target: Target,
  ) {
    // Code that looks at prototypes is about keys which every object inherits.
    const isAboutKeys = target.near.names.some((name) => /^(create|prototype|hasOwn|hasOwnProperty)$/.test(name));
    this.near = { ...target.near, strings: [...target.near.strings, ...(isAboutKeys ? INHERITED : [])] };
    this.far = target.far;
  }

  /** Looks for strings that the old and the new patterns match differently. `known` are strings of the tests. */
  separatePatterns(known: string[]): void {
    this.separating = separate(this.near.patterns, known, this.rng);
  }

  /** A constant of the change, or a match of one of its patterns. */
  word(): string {
    const { rng, near, far } = this;
    if (this.separating.length && rng.oneIn(2)) return rng.pick(this.separating);
    const from = rng.oneIn(3) || !(near.strings.length + near.patterns.length) ? far : near;
    const code = rng.oneIn(6) ? (rng.pick(from.numbers) ?? 0) : 0;
    if (code > 1) return code > 8 && code < 0xffff && rng.oneIn(2) ? String.fromCharCode(code) : String(code);
    if (from.patterns.length && (!from.strings.length || rng.oneIn(2))) return sample(rng.pick(from.patterns), rng);
    return from.strings.length && !rng.oneIn(12) ? rng.pickEarly(from.strings) : rng.pick(STRINGS);
  }

  /** Whether the changed lines, or the conditions that lead to them, have this name. */
  isNamed(name: string): boolean {
    return this.near.names.includes(name) || this.near.strings.includes(name);
  }

  /** Whether the target is reached through a member of this name. */
  isEntry(name: string): boolean {
    return this.target.entries.some(({ members }) => members.includes(name));
  }

  /** A missing or empty value, whatever the type. */
  empty(): Expr {
    return guessed(raw(this.rng.pickEarly(EMPTY)));
  }

  string(): string {
    const { rng } = this;
    return rng.weighted<() => string>([
      [4, () => this.word()],
      [4, () => rng.pick(STRINGS)],
      [3, () => rng.times(2 + rng.below(3), () => (rng.oneIn(3) ? rng.pick(STRINGS) : this.word())).join("")],
      [1, () => this.key()],
      [0.5, () => "a".repeat(Math.min(Math.abs(Math.trunc(this.number())), 300))],
    ])();
  }

  number(): number {
    const { rng } = this;
    const base = rng.pickFrom(NUMBERS, NUMBERS, this.near.numbers, this.far.numbers);
    return rng.oneIn(3) ? base + rng.pick([-1, 1]) : rng.oneIn(12) ? base * rng.pick([-1, 2, 10, 0.5, 1000]) : base;
  }

  key(): string {
    const { near, far } = this;
    const words = near.strings.filter((word) => /^[\w$.-]+$/.test(word));
    return this.rng.pickFrom(KEYS, KEYS, ODD_KEYS, near.keys, words, far.keys);
  }

  /** Another string of the same call, so that one argument can be made a part of another. */
  again(): string | undefined {
    const found = this.rng.pick(this.recent);
    return found?.kind === "literal" && typeof found.value === "string" ? found.value : undefined;
  }

  /** Starts a new call, in which the given values may be used again. */
  begin(recent: Expr[] = []): void {
    this.variables.clear();
    this.recent = recent;
  }

  of(declared: Type, depth = 0): Expr {
    const type = this.types.resolve(declared);
    const { rng } = this;
    const inner = (part: Type | undefined): Expr => this.of(part ?? ANY, depth + 1);
    if (depth > MAX_DEPTH + 3) return guessed(raw("undefined"));
    switch (type.kind) {
      case "string":
      case "number": {
        const again = this.recent.filter((one) => one.kind === "literal" && typeof one.value === type.kind);
        if (again.length && rng.oneIn(4)) return rng.pick(again);
        const made = literal(type.kind === "string" ? this.string() : this.number());
        this.recent.push(made);
        return made;
      }
      case "key":
        return literal(this.key());
      case "boolean":
        return literal(rng.oneIn(2));
      case "bigint":
        return raw(`${BigInt(Math.trunc(this.number()))}n`);
      case "symbol":
        return raw('Symbol.for("a")');
      case "undefined":
        return raw("undefined");
      case "literal":
        return literal(type.value);
      case "union":
        return type.of.length ? inner(rng.pick(type.of)) : raw("undefined");
      case "tuple":
        return array(type.of.map(inner));
      case "array":
        return array(rng.times(this.length(depth), () => inner(type.of)));
      case "object":
        return this.object(type.props, type.index, depth);
      case "function":
        return this.callback(type.overloads[0], depth);
      case "class":
        return code("class {}");
      case "instance":
        return this.instance(type.module, type.name, depth);
      case "builtin":
        return this.builtin(type.name, type.of, depth);
      case "variable":
        if (!this.variables.has(type.name)) this.variables.set(type.name, rng.pick([...PLAIN, RECORD, ANY, ANY]));
        return this.of(this.variables.get(type.name) ?? ANY, depth);
      case "unknown": {
        // For a declared type that could not be read, only what the function does with the value is tried.
        if (!type.guess && type.declared) return guessed(this.of(rng.pick([RECORD, { kind: "string" }]), depth + 2));
        if (!type.guess || (!type.declared && rng.oneIn(12))) return guessed(this.anything(depth));
        const made = this.of(type.guess, depth);
        // A guessed object has only the properties that the old code reads. A real one may have the new ones too.
        return type.declared || (made.kind === "object" && this.target.readsMore) ? guessed(made) : made;
      }
      default:
        return this.anything(depth);
    }
  }

  args(signature: Signature, depth = 0): Expr[] {
    const { params } = signature;
    const required = params.findLastIndex((param) => !param.optional && !param.rest) + 1;
    const count = this.rng.oneIn(2) ? params.length : required + this.rng.below(params.length - required + 1);
    return params
      .slice(0, depth > MAX_DEPTH ? required : count)
      .flatMap((param) => this.rng.times(param.rest ? this.length(depth) : 1, () => this.of(param.type, depth)));
  }

  /** A use of a value of this type: a call, a construction, or the value itself. */
  use(value: Expr, type: Type): Expr {
    if (type.kind === "builtin" && type.name === "RegExp") return call(get(value, "test"), [literal(this.string())]);
    if (!("overloads" in type) || !type.overloads.length) return value;
    const args = this.args(this.rng.pick(type.overloads));
    return { kind: type.kind === "class" ? "new" : "call", parts: [value, ...args] };
  }

  program({ module, name, members }: Entry): Program {
    this.begin();
    let value: Expr = { kind: "import", module, name };
    let type = this.types.exported(module, name);
    for (const member of members) {
      const isOwn = type.kind !== "class" || Object.hasOwn(type.props, member);
      value = get(isOwn ? value : this.use(value, type), member);
      type = this.types.of(value, []);
    }
    // An object of functions is used by calling one, if possible one that the change mentions.
    const keys = type.kind === "object" && !this.rng.oneIn(8) ? Object.keys(type.props) : [];
    if (keys.length)
      value = get(
        value,
        this.rng.pickFrom(
          keys,
          keys.filter((key) => this.near.names.includes(key)),
        ),
      );
    return [this.use(value, this.types.of(value, []))];
  }

  private length(depth: number): number {
    return depth > MAX_DEPTH ? 0 : this.rng.pick(depth > 1 ? [0, 1, 1, 2] : [0, 1, 1, 2, 2, 3, 3, 5]);
  }

  private anything(depth: number): Expr {
    const { rng } = this;
    const builtin = (name: string): Type => ({ kind: "builtin", name, of: [] });
    if (rng.oneIn(depth ? 10 : 4)) return raw(ODDITIES[this.oddities++ % ODDITIES.length] ?? "NaN");
    const nested = depth > 2 ? 0 : 1;
    const type = rng.weighted<Type>([
      [3, { kind: "number" }],
      [3, { kind: "string" }],
      [1, { kind: "boolean" }],
      [1.5, { kind: "literal", value: null }],
      [1.5, { kind: "undefined" }],
      [3 * nested, { kind: "array", of: rng.pick([...PLAIN, ANY, ANY]) }],
      [3 * nested, RECORD],
      [1.5 * nested, builtin(rng.pick(["Set", "Map", "Date"]))],
      [0.5, { kind: "function", overloads: [] }],
    ]);
    return this.of(type, depth);
  }

  private object(props: Record<string, Param>, index: Type | undefined, depth: number): Expr {
    const chosen = new Map<string, Type>();
    for (const [key, prop] of Object.entries(props)) {
      const wanted = this.isNamed(key)
        ? !this.rng.oneIn(4)
        : this.rng.oneIn(Math.max(this.far.names.includes(key) ? 2 : 6, Object.keys(props).length >> 1));
      if (!prop.optional || (wanted && depth <= MAX_DEPTH)) chosen.set(key, prop.type);
    }
    for (const key of index ? this.rng.times(this.length(depth), () => this.key()) : []) {
      if (index && !Object.hasOwn(props, key)) chosen.set(key, index);
    }
    return {
      kind: "object",
      keys: [...chosen.keys()],
      parts: [...chosen.values()].map((type) => this.of(type, depth + 1)),
    };
  }

  private callback(signature: Signature | undefined, depth: number): Expr {
    const { rng } = this;
    const returns = this.types.resolve(signature?.returns ?? UNKNOWN);
    const isAsync = returns.kind === "builtin" && returns.name === "Promise";
    const start = isAsync ? "async " : "";
    if (rng.oneIn(8)) return code(`${start}() => { throw new Error("failed"); }`);
    if (signature?.params.length !== 0 && !rng.oneIn(3)) {
      if (returns.kind === "boolean") return code(rng.pick(["(x) => !x", "(x) => x > 1", "(x) => Boolean(x)"]));
      if (/^(any|unknown|variable)$/.test(returns.kind)) return code("(x) => x");
      if (this.types.fits(literal("a b"), returns)) return code("(x) => String(x)");
      if (returns.kind === "number") return code("(x) => Number(x) || 0");
    }
    const result = this.of(isAsync ? (returns.of[0] ?? ANY) : returns, depth + 1);
    return { kind: "code", source: `${start}() => result`, keys: ["result"], parts: [result] };
  }

  private instance(module: string, name: string, depth: number): Expr {
    const type = this.types.exported(module, name);
    const signature = type.kind === "class" ? this.rng.pick(type.overloads) : undefined;
    if (!signature) return guessed(this.object({}, undefined, depth));
    return { kind: "new", parts: [{ kind: "import", module, name }, ...this.args(signature, depth + 1)] };
  }

  private builtin(name: string, [first = ANY, second = ANY]: Type[], depth: number): Expr {
    const { rng } = this;
    const list = (of: Type): Expr => this.of({ kind: "array", of }, depth);
    const headers = (): Expr => this.object({}, { kind: "string" }, depth);
    const url = (): Expr => literal(rng.pick(URLS) + (rng.oneIn(3) ? this.word() : ""));
    const makers: Record<string, (() => Expr) | undefined> = {
      Iterable: () => list(first),
      Set: () => construct(name, list(first)),
      Map: () => construct(name, list({ kind: "tuple", of: [first, second] })),
      Date: () => construct(name, literal(rng.pick(DATES))),
      RegExp: () => raw(rng.pick(["/a/", "/a/g", "/\\d+/", "/^$/i"])),
      Error: () => construct(name, literal(this.string())),
      Promise: () => call(get(raw("Promise"), "resolve"), [this.of(first, depth + 1)]),
      Uint8Array: () =>
        construct(name, array(rng.times(this.length(depth), () => literal(rng.pick([0, 1, 97, 128, 255]))))),
      URL: () => construct(name, url()),
      URLSearchParams: () => construct(name, headers()),
      Headers: () => construct(name, headers()),
      Request: () => construct(name, url(), { kind: "object", keys: ["headers"], parts: [headers()] }),
      Response: () => construct(name, literal(this.string())),
    };
    return makers[name]?.() ?? guessed(raw("undefined"));
  }
}
