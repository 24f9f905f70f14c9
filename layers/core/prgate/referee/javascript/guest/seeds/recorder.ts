// Records the calls that a test makes, each as an expression that can be run again without the test.
// The host has rewritten the test, so that its calls, member accesses and functions pass through here.

import { isPlain } from "../execute/describe.ts";
import { array, call, construct, get, literal, raw } from "../execute/programs.ts";
import { needOf } from "../execute/standins.ts";
import { code, guessed } from "../generate/values.ts";
import type { Expr } from "../protocol.ts";

type Callable = (...args: unknown[]) => unknown;
type Scope = (name: string) => unknown;

export interface Step {
  expr: Expr;
  /** The test that made it, or 0 for the file's own setup. */
  test: number;
  /** For each target, how near the step came to its changed lines. */
  nearness: number[];
}

const MAX_STEPS = 6000;
const MAX_SIZE = 400;
const RECORDED_CLASSES = ["Request", "Response"];
const isObject = (value: unknown): value is object =>
  (typeof value === "object" && value !== null) || typeof value === "function";

/** Thrown for a value that cannot be written as source. */
const UNWRITABLE = Symbol();

export class Recorder {
  steps: Step[] = [];
  test = 0;
  /** Where each object came from. */
  private origins = new WeakMap<object, Expr>();
  private readonly functions = new WeakMap<object, [() => unknown, Scope]>();
  private readonly writing = new Set<unknown>();
  private depth = 0;
  private size = 0;

  /** `measure` says how near the code came to each target since it was last called. */
  constructor(private readonly measure: () => number[]) {}

  /** Starts the recording of a test file. */
  begin(): void {
    this.steps = [];
    this.test = 0;
    this.origins = new WeakMap();
    for (const name of RECORDED_CLASSES) this.origins.set(Reflect.get(globalThis, name), raw(name));
  }

  /** The functions that a rewritten test calls. */
  readonly hooks = {
    $call: (callee: unknown): unknown => (this.isTracked(callee) ? this.wrap(callee as Callable) : callee),
    $on: (owner: unknown): unknown =>
      isObject(owner) && this.origins.has(owner) && !this.depth ? this.watch(owner) : owner,
    /** `original` returns the function as it was before the rewriting, and `scope` reads a variable beside it. */
    $function: (value: object, original: () => unknown, scope: Scope): object => {
      this.functions.set(value, [original, scope]);
      return value;
    },
  };

  imported(module: string, exports: unknown): unknown {
    if (!isObject(exports) || needOf(exports)) return exports;
    const isEsm = Reflect.get(exports, "__esModule");
    const root: Expr = { kind: "import", module, name: "default" };
    if (!isEsm) this.remember(exports, root);
    for (const name of Object.keys(exports)) {
      this.remember(Reflect.get(exports, name), isEsm ? { kind: "import", module, name } : get(root, name));
    }
    // esbuild turns JSX into calls after the rewriting, so these calls are wrapped here.
    if (!/jsx(-dev)?-runtime/.test(module)) return exports;
    return Object.fromEntries(
      Object.entries(exports).map(([name, value]) => [name, /^jsx/.test(name) ? this.hooks.$call(value) : value]),
    );
  }

  private isTracked(callee: unknown): boolean {
    if (typeof callee !== "function" || this.depth) return false;
    return this.functions.has(callee) ? /^class\b/.test(String(callee)) : this.origins.has(callee);
  }

  private remember(value: unknown, origin: Expr): void {
    if (isObject(value) && !this.origins.has(value) && !needOf(value)) this.origins.set(value, origin);
  }

  private wrap(callee: Callable): Callable {
    const written = (args: unknown[]): Expr[] => [callee, ...args].map((value) => this.write(value));
    return new Proxy(callee, {
      apply: (_, self, args) =>
        this.record(
          () => ({ kind: "call", parts: written(args) }),
          () => callee.apply(self, args),
        ),
      construct: (_, args) =>
        this.record(
          () => ({ kind: "new", parts: written(args) }),
          () => Reflect.construct(callee, args),
        ) as object,
    });
  }

  /** Stands for `owner` in one member access, and records a getter, a setter or a method call. */
  private watch(owner: object): object {
    const origin = this.origins.get(owner) as Expr;
    return new Proxy(
      {},
      {
        get: (_, key) => {
          if (typeof key === "symbol" || key === "should") return Reflect.get(owner, key);
          const isData =
            "value" in (Object.getOwnPropertyDescriptor(owner, key) ?? {}) ||
            typeof findMember(owner, key)?.value === "function";
          const value = isData
            ? Reflect.get(owner, key)
            : this.record(
                () => get(origin, key),
                () => Reflect.get(owner, key),
              );
          this.remember(value, get(origin, key));
          if (typeof value !== "function") return value;
          const written = (args: unknown[]): Expr[] => args.map((arg) => this.write(arg));
          const method = new Proxy(this.wrap(value as Callable), {
            apply: (_target, _self, args) =>
              this.record(
                () => call(get(origin, key), written(args)),
                () => value.apply(owner, args),
              ),
          });
          this.origins.set(method, get(origin, key));
          return method;
        },
        set: (_, key, value) => {
          this.record(
            () => ({ kind: "set", key: String(key), parts: [origin, this.write(value)] }),
            () => Reflect.set(owner, key, value),
          );
          return true;
        },
        deleteProperty: (_, key) => Reflect.deleteProperty(owner, key),
      },
    );
  }

  private add(expr: Expr): [Step, Expr] {
    const step: Step = { expr, test: this.test, nearness: [] };
    return [step, { kind: "ref", step: this.steps.push(step) - 1 }];
  }

  private record(describe: () => Expr, run: () => unknown): unknown {
    if (this.depth || this.steps.length > MAX_STEPS) return run();
    this.depth++;
    try {
      this.size = 0;
      let expr: Expr;
      try {
        expr = describe();
      } catch {
        return run();
      }
      const [step, ref] = this.add(expr);
      this.measure();
      try {
        const result = run();
        this.follow(result, ref);
        return result;
      } finally {
        step.nearness = this.measure();
      }
    } finally {
      this.depth--;
    }
  }

  private follow(result: unknown, ref: Expr): void {
    if (result instanceof Promise) {
      const settle = (value?: unknown): void => {
        const [step, awaited] = this.add({ kind: "await", parts: [ref] });
        step.nearness = this.measure();
        this.follow(value, awaited);
      };
      result.then(settle, () => settle());
    }
    if (!isObject(result) || this.origins.has(result) || needOf(result)) return;
    this.origins.set(result, ref);
    // A test can take these out by destructuring, which is not rewritten.
    for (const [key, field] of Object.entries(Object.getOwnPropertyDescriptors(result)).slice(0, 20)) {
      if (typeof field.value === "function") this.remember(field.value, get(ref, key));
    }
  }

  /** Must be called after a test that was stopped in the middle of a call. */
  recover(): void {
    this.depth = 0;
    this.writing.clear();
  }

  private write(value: unknown): Expr {
    if (++this.size > MAX_SIZE) throw UNWRITABLE;
    if (value === undefined) return raw("undefined");
    if (typeof value === "bigint") return raw(`${value}n`);
    if (typeof value === "symbol") return raw(`Symbol.for(${JSON.stringify(value.description ?? "")})`);
    if (!isObject(value)) return literal(value as string);
    const origin = this.origins.get(value);
    if (origin) return origin;
    if (this.writing.has(value)) throw UNWRITABLE;
    this.writing.add(value);
    try {
      if (needOf(value)) throw UNWRITABLE;
      return typeof value === "function" ? this.writeFunction(value as Callable) : this.writeObject(value);
    } catch (error) {
      // The rest of a call is worth having, even if a mock or a callback in it is lost.
      if (typeof value !== "function") throw error;
      return guessed(code("() => {}"));
    } finally {
      this.writing.delete(value);
    }
  }

  private writeObject(value: object): Expr {
    const list = (items: Iterable<unknown>): Expr => array(Array.from(items, (item) => this.write(item)));
    if (Array.isArray(value)) return list(value);
    if (isPlain(value)) {
      const keys = Object.keys(value);
      return { kind: "object", keys, parts: keys.map((key) => this.write(Reflect.get(value, key))) };
    }
    const { name } = value.constructor;
    if (Reflect.get(globalThis, name) !== value.constructor) throw UNWRITABLE;
    if (value instanceof RegExp) return raw(String(value));
    if (value instanceof Date) return construct(name, literal(value.toJSON() ?? Number.NaN));
    if (value instanceof Error) return construct(name, literal(value.message));
    if (value instanceof URL || value instanceof URLSearchParams) return construct(name, literal(String(value)));
    if (value instanceof Map || value instanceof Set || value instanceof Headers || ArrayBuffer.isView(value)) {
      return construct(name, list(value as Iterable<unknown>));
    }
    throw UNWRITABLE;
  }

  private writeFunction(value: Callable): Expr {
    if (Reflect.get(globalThis, value.name) === value) return raw(value.name);
    const [original, scope] = this.functions.get(value) ?? [];
    const outer = new Map<string, unknown>();
    const read = (name: string): unknown => {
      try {
        return scope?.(name);
      } catch {
        return undefined;
      }
    };
    const source = (original ? String(original).replace(/^\(\) => /, "") : asExpression(value))
      .replace(/^\s*(await )?(\(0, import_\w+\.)?(expect|assert|t)\b[.()].*;$/gm, "")
      .replace(/\/\* @__PURE__ \*\/ /g, "")
      .replace(/\(0, (import_\w+)\.([\w$]+)\)|\b(import_\w+)\.([\w$]+)/g, (_, ...groups: (string | undefined)[]) => {
        const [module = "", name = ""] = groups.slice(0, 4).filter(Boolean);
        const local = name === "default" ? module.slice("import_".length) : name;
        outer.set(local, Reflect.get(Object(read(module)), name));
        return local;
      })
      .replace(/\n\s*/g, "\n");
    if (source.length > 1500 || /\[native code\]|\$(call|on|function)\(/.test(source)) throw UNWRITABLE;
    const words = source.replace(/"(?:\\.|[^"\\])*"/g, "").match(/(?<![.\w$])[A-Za-z_$][\w$]*/g) ?? [];
    for (const name of new Set(words)) {
      const found =
        outer.has(name) || name in globalThis || /^(this|arguments|null|true|false|exports|require|module)$/.test(name)
          ? undefined
          : read(name);
      if (found !== undefined && found !== value) outer.set(name, found);
    }
    const keys: string[] = [];
    const parts: Expr[] = [];
    for (const [name, found] of outer) {
      try {
        parts.push(this.write(found));
        keys.push(name);
      } catch {
        // The name may be a parameter that hides the outer variable. If it is not, the call fails on both sides.
      }
    }
    const [, ref] = this.add({
      kind: "code",
      source: /\/\/|`/.test(source) ? source : source.replace(/\n+/g, " "),
      keys,
      parts,
    });
    this.origins.set(value, ref);
    return ref;
  }
}

function findMember(owner: object | null, key: string): PropertyDescriptor | undefined {
  return owner
    ? (Object.getOwnPropertyDescriptor(owner, key) ?? findMember(Object.getPrototypeOf(owner), key))
    : undefined;
}

/** The source of a function that was not marked: a method of an object, which needs the keyword added. */
function asExpression(value: Callable): string {
  const source = String(value);
  if (/^(async )?(function\b|\(|[\w$]+ =>)|^class\b/.test(source)) return source;
  return source.replace(/^(async )?(\*?)[\w$]+\(/, "$1function$2 (");
}
