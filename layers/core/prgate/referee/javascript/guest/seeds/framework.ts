// One stand-in for Vitest, Jest, Mocha, node:test, tap, tape, AVA and uvu. It runs tests and asserts nothing.

type Callable = (...args: unknown[]) => unknown;

const FRAMEWORKS =
  /^(vitest|@jest\/globals|mocha|(node:|bun:)test|tap|tape|ava|uvu|qunit|jasmine|chai|should|expect|sinon|power-assert|(node:)?assert)(\/|$)/;
const isFunction = (value: unknown): value is Callable => typeof value === "function";

/** Accepts any use. With `calls`, it also runs a function that it is given, as `expect(f).toThrow()` would. */
function absorber(calls: boolean, members: Record<string, unknown> = {}, apply?: Callable): Callable {
  const read = (_: unknown, key: string | symbol): unknown => {
    if (key === "then" || key === "__esModule" || typeof key === "symbol") return undefined;
    return Object.hasOwn(members, key) ? members[key] : calls && /throw|reject/i.test(key) ? CALLER : SILENT;
  };
  // esbuild copies a module's names onto an object with the module's prototype.
  const parent = new Proxy({}, { get: read });
  return new Proxy<Callable>(() => {}, {
    get: read,
    getPrototypeOf: () => parent,
    apply(_, __, args) {
      if (apply) return apply(...args);
      try {
        if (calls && isFunction(args[0]) && !args[0].length) Promise.resolve(args[0]()).catch(() => {});
      } catch {
        // The test expects the error.
      }
      return SILENT;
    },
  });
}
const SILENT: Callable = absorber(false);
const CALLER: Callable = absorber(true);

/** Gives a plain function the members of a mock. */
const SPY = new Proxy(Function.prototype, {
  get: (base, key, receiver) => (/^mock/.test(String(key)) ? SILENT : Reflect.get(base, key, receiver)),
});

export class Framework {
  /** The tests that were declared and have not run yet, each with the hooks that come before it. */
  readonly tests: (() => Promise<void>)[] = [];
  /** Hooks that run once for a group. What they record counts as the file's setup. */
  readonly setups: (() => unknown)[] = [];
  private hooks: Callable[] = [];
  private readonly module: Callable;
  readonly globals: Record<string, unknown>;

  constructor() {
    const test = this.declarer((body) => {
      const { hooks } = this;
      this.tests.push(async () => {
        for (const hook of hooks) await hook(context);
        await body(context);
      });
    });
    const describe = this.declarer((body) => {
      const outer = this.hooks;
      try {
        body(context);
      } catch {
        // The other groups can still run.
      }
      this.hooks = outer;
    });
    const beforeEach = (hook: Callable): void => {
      this.hooks = [...this.hooks, hook];
    };
    const before = (hook: Callable): void => void this.setups.push(() => hook(context));
    const mock = absorber(false, { fn: (body: Callable = () => {}) => Object.setPrototypeOf(body, SPY) });
    this.globals = {
      test,
      it: test,
      describe,
      suite: describe,
      context: describe,
      beforeEach,
      before,
      beforeAll: before,
      afterEach: SILENT,
      after: SILENT,
      afterAll: SILENT,
      expect: CALLER,
      assert: CALLER,
      expectTypeOf: SILENT,
      vi: mock,
      jest: mock,
    };
    this.globals.mock = mock;
    const context = absorber(true, this.globals, () => {});
    this.module = absorber(true, this.globals, (...args) => (typeof args[0] === "string" ? test(...args) : undefined));
  }

  replace(specifier: string): unknown {
    return FRAMEWORKS.test(specifier) ? this.module : undefined;
  }

  /** Makes `test` or `describe`, with `.each` and modifiers such as `.only`. */
  private declarer(add: (body: Callable) => void): Callable {
    const declare = (...args: unknown[]): void => {
      const body = args.find(isFunction);
      if (body) add(body);
    };
    const each =
      (spreads: boolean) =>
      (table: unknown, ...cells: unknown[]) =>
      (_: unknown, body: Callable) => {
        for (const row of rowsOf(table, cells))
          add(() => (spreads && Array.isArray(row) ? body(...row) : body(row, SILENT)));
      };
    const members: Record<string, unknown> = { each: each(true), for: each(false) };
    const declarer = absorber(false, members, declare);
    for (const name of ["only", "concurrent", "serial", "sequential"]) members[name] = declarer;
    members.skipIf = members.runIf = () => declarer;
    return declarer;
  }
}

/** The rows of `.each`, from an array or from a table in a template literal. */
function rowsOf(table: unknown, cells: unknown[]): unknown[] {
  if (!Array.isArray(table)) return [];
  if (!("raw" in table)) return table;
  const names = String(table[0])
    .split("|")
    .map((name) => name.trim());
  return Array.from({ length: cells.length / names.length }, (_, row) =>
    Object.fromEntries(names.map((name, column) => [name, cells[row * names.length + column]])),
  );
}
