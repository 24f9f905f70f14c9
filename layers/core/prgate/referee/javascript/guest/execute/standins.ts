// Stand-ins for what the sandbox lacks. They let a module load, and a call that touches one is no witness.

/** What a stand-in turns into as a string. A value that was built from one at import can be told by it. */
export const MARK = "\uf8f0";
/** Code may resolve paths against it. Only a result that shows it is no witness. */
export const CURRENT_FOLDER = `/${MARK}the current folder${MARK}`;

const known = new WeakMap<object, string>();
let latest = "";

/** Notes that the running call needs something that the sandbox lacks. */
export function touch(need: string): void {
  latest = need;
}

/** The latest need since this was last called. If the code failed, that one is the likeliest cause. */
export function takeNeed(): string {
  const need = latest;
  latest = "";
  return need;
}

export function needOf(value: object): string | undefined {
  return known.get(value);
}

/** An object that accepts any use, and gives itself as the result. */
export function standIn(need: string): object {
  // biome-ignore lint/complexity/useArrowFunction: an arrow function cannot be extended or constructed.
  const target = function () {};
  const use = (): object => {
    touch(need);
    return proxy;
  };
  const parent = new Proxy({}, { get: use });
  const proxy: object = new Proxy(target, {
    get(_, key) {
      // Nothing but a stand-in can be an instance of a missing class, so such a test has a true answer.
      if (key === Symbol.hasInstance) return (value: object) => known.has(value) && Boolean(use());
      use();
      if (key === Symbol.toPrimitive) return () => `${MARK}${need}${MARK}`;
      if (key === Symbol.iterator) return () => [proxy, proxy, proxy].values();
      return key === "then" || typeof key === "symbol" ? undefined : proxy;
    },
    set: () => Boolean(use()),
    has: () => Boolean(use()),
    apply: use,
    construct: use,
    // esbuild copies a module's own names onto an object with the module's prototype. Other names end up here.
    getPrototypeOf: () => use() && parent,
    ownKeys: () => use() && Reflect.ownKeys(target),
  });
  known.set(proxy, need);
  return proxy;
}

/** Gives a stand-in for every member that a partial implementation lacks. */
export function partial<T extends object>(need: string, members: T): T {
  const rest = new Proxy(Object.prototype, {
    get(base, key, receiver) {
      if (key in base || typeof key === "symbol" || key === "then" || key === "__esModule") {
        return Reflect.get(base, key, receiver);
      }
      touch(`${key} of ${need}`);
      return standIn(`${key} of ${need}`);
    },
  });
  return Object.setPrototypeOf(members, rest);
}
