// Turns a result into the text that is compared and shown. It runs in Node too, to check witnesses there.

import { needOf, touch } from "./standins.ts";

const MAX_DEPTH = 8;
const MAX_VALUES = 2000;
const MAX_YIELDED = 40;
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
/** Encloses text that is shown and not compared, such as a class's name. */
const ASIDE = "\uf8f1";

export interface Rules {
  hidden: ReadonlySet<string>;
  isEngineError(error: unknown): boolean;
}

export const isPublic = (name: string, rules: Rules): boolean => !/^[_$#]/.test(name) && !rules.hidden.has(name);
export const keySource = (key: string): string => (IDENTIFIER.test(key) ? key : JSON.stringify(key));
export const forDisplay = (text: string): string => text.replaceAll(ASIDE, "");

/** Leaves out names, and the last digits of a fraction, which depend on the maths library. */
export function forComparison(text: string): string {
  return text
    .replace(/\uf8f1[^\uf8f1]*\uf8f1/g, "")
    .replace(/\d+\.\d{9,}/g, (digits) => String(Number(Number(digits).toPrecision(12))));
}

export function isPlain(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) return true;
  // Libraries make dictionaries from a prototype that is empty and has none of its own.
  return Object.getPrototypeOf(prototype) === null && !Reflect.ownKeys(prototype).length;
}

export function describeError(error: unknown, rules: Rules): string {
  if (!(error instanceof Error)) return describe(error, rules);
  return rules.isEngineError(error) || !error.message ? error.name : `${error.name}: ${error.message}`;
}

export function describe(root: unknown, rules: Rules): string {
  const parents: unknown[] = [];
  let count = 0;
  let instances = 0;

  const list = (values: Iterable<unknown>): string => Array.from(values, show).join(", ");
  const fields = (value: object, keys: string[]): string[] =>
    keys.sort().map((key) => `${keySource(key)}: ${show(Reflect.get(value, key))}`);
  const braces = (parts: string[]): string => (parts.length ? `{ ${parts.join(", ")} }` : "{}");

  function instance(value: object): string {
    const name = `${ASIDE}${value.constructor?.name ?? "Object"} ${ASIDE}`;
    // What an object holds of other objects' insides is rarely a promise to callers.
    if (instances > 1) return `${name}{…}`;
    instances++;
    const keys = Object.keys(value).filter((key) => isPublic(key, rules));
    const parts = fields(
      value,
      keys.filter((key) => typeof Reflect.get(value, key) !== "function"),
    );
    for (const method of ["toJSON", "toString"]) {
      const own = Reflect.get(value, method);
      if (typeof own !== "function" || own === Object.prototype.toString || rules.hidden.has(method)) continue;
      try {
        parts.push(`${method}(): ${show(own.call(value))}`);
      } catch {
        // The object has no such form in this state.
      }
    }
    instances--;
    return name + braces(parts);
  }

  function object(value: object): string {
    if (Array.isArray(value)) return value.length > MAX_VALUES ? `Array(${value.length})` : `[${list(value)}]`;
    if (isPlain(value)) {
      const keys = Object.keys(value);
      // A React element has fields for its development tools.
      return braces(fields(value, "$$typeof" in value ? keys.filter((key) => isPublic(key, rules)) : keys));
    }
    if (value instanceof Date) return `Date(${Number.isNaN(value.getTime()) ? "invalid" : value.toISOString()})`;
    // Two patterns can be written differently and match the same.
    if (value instanceof RegExp) return parents.length > 1 ? `${ASIDE}${value}${ASIDE}` : String(value);
    if (value instanceof Error) return `[${describeError(value, rules)}]`;
    if (value instanceof Map) return `Map [${list(value)}]`;
    if (value instanceof Set) return `Set [${list(value)}]`;
    if (value instanceof Promise) return "Promise";
    if (value instanceof URL || value instanceof URLSearchParams)
      return `${value.constructor.name}(${show(`${value}`)})`;
    if (value instanceof Headers) return `Headers [${list(value)}]`;
    if (value instanceof Response) return `Response ${braces(fields(value, ["status", "headers"]))}`;
    if (value instanceof Request) return `Request ${braces(fields(value, ["method", "url", "headers"]))}`;
    if (value instanceof ArrayBuffer) return `ArrayBuffer [${new Uint8Array(value).join(", ")}]`;
    if (ArrayBuffer.isView(value) && "join" in value)
      return `${value.constructor.name} [${(value as Uint8Array).join(", ")}]`;
    return instance(value);
  }

  function show(value: unknown): string {
    if (typeof value === "string") return JSON.stringify(value);
    if (typeof value === "bigint") return `${value}n`;
    if (value === null || (typeof value !== "object" && typeof value !== "function")) return String(value);
    const need = needOf(value);
    if (need && !instances) touch(need);
    if (need || typeof value === "function") return "[Function]";
    if (parents.includes(value)) return "[Circular]";
    if (parents.length >= MAX_DEPTH || ++count > MAX_VALUES) return "…";
    parents.push(value);
    const text = object(value);
    parents.pop();
    return text;
  }

  return show(root);
}

/** Like `describe`, but first reads what a caller would: an iterator's items, or a response's body. */
export async function describeResult(value: unknown, rules: Rules): Promise<string> {
  if (typeof value !== "object" || value === null || needOf(value)) return describe(value, rules);
  if (value instanceof Response && !value.bodyUsed) {
    return `${describe(value, rules)} with the body ${JSON.stringify(await value.text())}`;
  }
  const iterator = value as AsyncIterableIterator<unknown>;
  if (typeof iterator.next !== "function" || !(Symbol.iterator in value || Symbol.asyncIterator in value)) {
    return describe(value, rules);
  }
  const items: string[] = [];
  try {
    while (items.length < MAX_YIELDED) {
      const item = await iterator.next();
      if (item.done) break;
      items.push(describe(item.value, rules));
    }
  } catch (error) {
    items.push(`then throws ${describeError(error, rules)}`);
  }
  return `yields [${items.join(", ")}]`;
}
