// The globals that judged code sees: a set clock, seeded randomness, virtual timers and a captured console.

import { Rng } from "../generate/rng.ts";
import { bufferClass } from "./buffer.ts";
import { addTimer, elapsed, removeTimer } from "./host.ts";
import { CURRENT_FOLDER, partial, standIn, touch } from "./standins.ts";
import * as web from "./web.ts";

const world = globalThis as unknown as Record<string, unknown>;
const MAX_OUTPUT = 64 << 10;
/** 2025-06-15 15:06:40 UTC, and another moment that differs in every field. */
const MOMENTS = [1_750_000_000_000, 1_794_451_275_123];
const ISO_DATE =
  /^\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01])([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?)?)?$/;
/** Variables that are as a rule unset, so that code which reads one here does what it does elsewhere. */
const LOG_SWITCH = /^NODE_ENV$|(^|_)(DEBUG|LOG|TRACE|VERBOSE)(_|$)/;
const DOM =
  "window document navigator location history localStorage sessionStorage self Element HTMLElement Node customElements matchMedia requestAnimationFrame getComputedStyle XMLHttpRequest DOMParser FileReader Image MutationObserver ResizeObserver IntersectionObserver".split(
    " ",
  );
const NOT_PROVIDED =
  "Intl fetch WebAssembly WebSocket ReadableStream WritableStream TransformStream TextEncoderStream TextDecoderStream CompressionStream DecompressionStream Blob File FormData Event EventTarget CustomEvent MessageChannel BroadcastChannel AbortController AbortSignal Atomics crypto".split(
    " ",
  );

let now = 0;
let rng = new Rng(0);
export let printed = "";
export let flooded = false;
const thrownByCode = new WeakSet<object>();

/** Starts an input. A result that is the same for both variants depends on neither clock nor randomness. */
export function reset(variant: number): void {
  now = MOMENTS[variant] ?? 0;
  rng = new Rng(variant + 1);
  printed = "";
  flooded = false;
}

/** Whether the engine made this error. Its message is then not the one that Node would give. */
export function isEngineError(error: unknown): error is Error {
  return error instanceof Error && !thrownByCode.has(error);
}

/** What the sandbox lacks, if that is why this was thrown. */
export function needBehind(error: unknown): string {
  const name = isEngineError(error) ? /^'?(\w+)'? is not defined/.exec(error.message)?.[1] : undefined;
  if (!name) return "";
  if (DOM.includes(name) || /^(HTML|SVG|CSS|DOM)|Event$/.test(name)) return "a DOM";
  return /^(_*[A-Z][A-Z_\d]+|Deno|Bun|Temporal|chrome|\$|jQuery)$/.test(name) ? `the global ${name}` : "";
}

/** Lets a module load that reads the DOM as it is imported. */
export function addDomStandIns(): void {
  for (const name of DOM) defineStandIn(name, "a DOM");
}

function defineStandIn(name: string, need: string): void {
  const value = standIn(need);
  Object.defineProperty(world, name, { value, configurable: true, writable: true });
}

function replaceConstructor(name: string, handler: ProxyHandler<ErrorConstructor>): void {
  const original = world[name] as ErrorConstructor;
  world[name] = original.prototype.constructor = new Proxy(original, handler);
}

function installErrors(): void {
  const mark = (error: object): object => {
    thrownByCode.add(error);
    return error;
  };
  for (const kind of ["", "Type", "Range", "Syntax", "Reference", "URI", "Eval", "Aggregate"]) {
    replaceConstructor(`${kind}Error`, {
      construct: (target, args, derived) => mark(Reflect.construct(target, args, derived)),
      apply: (target, _, args) => mark(Reflect.construct(target, args)),
    });
  }
}

function installDates(): void {
  const checkFormat = (text: unknown): void => {
    if (typeof text === "string" && /\d/.test(text) && !ISO_DATE.test(text)) touch("Node's own date formats");
  };
  const { parse } = Date;
  const asText = Date.prototype.toString;
  Date.now = () => now + elapsed;
  Date.parse = (text) => {
    checkFormat(text);
    return parse(text);
  };
  Date.prototype.toString = function (this: Date) {
    return asText.call(this).replace(/GMT\+0000$/, "$& (Coordinated Universal Time)");
  };
  replaceConstructor("Date", {
    construct(target, args, derived) {
      if (args.length === 1) checkFormat(args[0]);
      return Reflect.construct(target, args.length ? args : [now + elapsed], derived);
    },
    apply: () => String(new Date()),
  });
}

function installLocaleHooks(): void {
  for (const type of [String, Number, BigInt, Date, Array]) {
    const members = type.prototype as unknown as Record<string, (...args: unknown[]) => unknown>;
    for (const name of Object.getOwnPropertyNames(members).filter((key) => /locale/i.test(key))) {
      const original = members[name];
      members[name] = function (this: unknown, ...args: unknown[]) {
        touch("Intl");
        return original?.apply(this, args);
      };
    }
  }
  for (const name of ["$1", "$2", "$3", "$4", "lastMatch"]) {
    Object.defineProperty(RegExp, name, { get: () => touch(`RegExp.${name}`) });
  }
}

function print(text: string): boolean {
  if (printed.length > MAX_OUTPUT) {
    flooded = true;
    throw new RangeError("too much output");
  }
  printed += text;
  return true;
}

function timer(repeats: boolean) {
  return (run: (...args: unknown[]) => void, delay?: unknown, ...args: unknown[]) => {
    const id = addTimer(() => run(...args), delay, repeats);
    const handle = { ref: () => handle, unref: () => handle, [Symbol.toPrimitive]: () => id };
    return handle;
  };
}

export function install(describe: (value: unknown) => string): void {
  installErrors();
  installDates();
  installLocaleHooks();
  for (const name of NOT_PROVIDED) defineStandIn(name, name);
  Math.random = () => rng.fraction();
  const log = (...values: unknown[]): void => {
    print(`${values.map((value) => (typeof value === "string" ? value : describe(value))).join(" ")}\n`);
  };
  const variables = new Proxy({} as Record<string | symbol, unknown>, {
    get(set, name) {
      if (!(name in set) && !LOG_SWITCH.test(String(name))) touch("environment variables");
      return set[name];
    },
  });
  Object.assign(world, web, {
    global: globalThis,
    Buffer: bufferClass(),
    // Warnings and errors are log records, which promise callers nothing.
    console: new Proxy({ log } as Record<string | symbol, unknown>, { get: (set, key) => set[key] ?? (() => {}) }),
    performance: partial("performance", { now: () => (now % 1000) + elapsed }),
    process: partial("process", {
      env: variables,
      version: "v22.0.0",
      versions: { node: "22.0.0" },
      browser: undefined,
      platform: "linux",
      cwd: () => CURRENT_FOLDER,
      stdout: partial("process", { isTTY: undefined, write: (text: unknown) => print(String(text)) }),
      stderr: partial("process", { isTTY: undefined, write: () => true }),
      nextTick: (run: (...args: unknown[]) => void, ...args: unknown[]) => queueMicrotask(() => run(...args)),
      emitWarning() {},
    }),
    setTimeout: timer(false),
    setInterval: timer(true),
    setImmediate: (run: () => void, ...args: unknown[]) => timer(false)(run, 0, ...args),
    clearTimeout: removeTimer,
    clearInterval: removeTimer,
    clearImmediate: removeTimer,
  });
}
