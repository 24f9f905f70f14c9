// The parts of Node's own modules that pure code commonly uses. Every other member is a stand-in.

import { CURRENT_FOLDER, partial, touch } from "./standins.ts";

function checked(path: unknown): string {
  if (typeof path !== "string") touch("node:path");
  return String(path);
}

function normalize(path: string): string {
  const absolute = checked(path).startsWith("/");
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === ".." && parts.length && parts.at(-1) !== "..") parts.pop();
    else if (part && part !== "." && !(part === ".." && absolute)) parts.push(part);
  }
  const body = parts.join("/") || (absolute ? "" : ".");
  return (absolute ? "/" : "") + body + (body && path.endsWith("/") ? "/" : "");
}

function basename(path: string, suffix = ""): string {
  const name = checked(path).replace(/\/+$/, "").split("/").at(-1) ?? "";
  if (suffix === path) return "";
  return suffix && name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
}

function pathModule(): object {
  const members = {
    sep: "/",
    delimiter: ":",
    normalize,
    basename,
    isAbsolute: (path: string) => checked(path).startsWith("/"),
    join: (...parts: string[]) => normalize(parts.map(checked).filter(Boolean).join("/")),
    extname: (path: string) => (basename(path) === ".." ? "" : (/.(\.[^.]*)$/s.exec(basename(path))?.[1] ?? "")),
    dirname: (path: string) => /^(.+)\/[^/]+\/*$/s.exec(checked(path))?.[1] ?? (path[0] === "/" ? "/" : "."),
    resolve(...given: string[]) {
      const parts = [CURRENT_FOLDER, ...given.map(checked)];
      const start = parts.findLastIndex((part) => part.startsWith("/"));
      const path = normalize(parts.slice(start).join("/")).replace(/(.)\/$/, "$1");
      if (start === 0 && !path.startsWith(CURRENT_FOLDER)) touch("the current folder");
      return path;
    },
  };
  return Object.assign(partial("node:path", members), { posix: members });
}

type Listener = ((...args: unknown[]) => unknown) & { listener?: unknown };

function eventsModule(): object {
  const registry = new WeakMap<object, Map<unknown, Listener[]>>();
  const tableOf = (emitter: object): Map<unknown, Listener[]> => {
    if (!registry.has(emitter)) registry.set(emitter, new Map());
    return registry.get(emitter) as Map<unknown, Listener[]>;
  };
  const listeners = (emitter: object, event: unknown): Listener[] => tableOf(emitter).get(event) ?? [];
  function EventEmitter(): void {}
  function on(this: object, event: unknown, listener: Listener): object {
    if (typeof listener !== "function" || event === "newListener") touch("node:events");
    tableOf(this).set(event, [...listeners(this, event), listener]);
    return this;
  }
  function off(this: object, event: unknown, listener: unknown): object {
    const all = listeners(this, event);
    const index = all.findLastIndex((one) => one === listener || one.listener === listener);
    if (index >= 0) tableOf(this).set(event, all.toSpliced(index, 1));
    return this;
  }
  Object.assign(EventEmitter.prototype, {
    on,
    off,
    addListener: on,
    removeListener: off,
    once(event: unknown, listener: Listener) {
      const once = (...args: unknown[]): unknown => off.call(this, event, once) && listener.apply(this, args);
      return on.call(this, event, Object.assign(once, { listener }));
    },
    emit(event: unknown, ...args: unknown[]) {
      const all = listeners(this, event);
      if (event === "error" && !all.length) throw args[0];
      for (const listener of all) listener.apply(this, args);
      return all.length > 0;
    },
    listenerCount(event: unknown) {
      return listeners(this, event).length;
    },
    setMaxListeners() {
      return this;
    },
  });
  for (const name of "removeAllListeners prependListener prependOnceListener listeners eventNames".split(" ")) {
    EventEmitter.prototype[name] = () => touch("node:events");
  }
  return Object.assign(EventEmitter, { EventEmitter, once: () => touch("node:events") });
}

function assertModule(): object {
  // A failed assertion is worded by Node, so only one that holds is run for real.
  const ok = (value: unknown): void => {
    if (value) return;
    touch("node:assert");
    throw new Error("The assertion failed");
  };
  const strictEqual = (actual: unknown, expected: unknown): void => ok(Object.is(actual, expected));
  return partial("node:assert", Object.assign(ok, { ok, strictEqual, equal: strictEqual }));
}

function utilModule(): object {
  return partial("node:util", {
    TextEncoder,
    TextDecoder,
    deprecate: (work: unknown) => work,
    debuglog: () => () => {},
    inherits(child: { prototype: object }, parent: { prototype: object }) {
      Object.setPrototypeOf(child.prototype, parent.prototype);
    },
  });
}

export const BUILTINS: Record<string, (() => unknown) | undefined> = Object.assign(Object.create(null), {
  path: pathModule,
  "path/posix": pathModule,
  events: eventsModule,
  assert: assertModule,
  "assert/strict": assertModule,
  util: utilModule,
  url: () => partial("node:url", { URL, URLSearchParams }),
  buffer: () => partial("node:buffer", { Buffer: Reflect.get(globalThis, "Buffer") }),
  process: () => Reflect.get(globalThis, "process"),
});
