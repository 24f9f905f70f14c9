// One stand-in for Vitest, Jest, Mocha, node:test, tap, tape, AVA and uvu. It runs tests and asserts nothing.

type Callable = (...args: unknown[]) => unknown;

const FRAMEWORKS =
  /^(vitest|@jest\/globals|mocha|(node:|bun:)test|tap|tape|ava|uvu|qunit|jasmine|chai|should|expect|power-assert|(node:)?assert)(\/|$)/;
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
  get: (base, key, receiver) =>
    typeof key === "symbol" || key === "then" || key in base ? Reflect.get(base, key, receiver) : SILENT,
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
    // Mocha's `this`, and AVA's `t.context`.
    const shared = { timeout: SILENT, slow: SILENT, retries: SILENT, skip: SILENT };
    const members: Record<string, unknown> = {};
    const test = this.declarer(members, (body, extra) => {
      const { hooks } = this;
      this.tests.push(async () => {
        // A hook at the top of a file also runs for the tests above it.
        for (const hook of new Set([...this.hooks, ...hooks])) await hook.call(shared, context);
        await body.call(shared, context, ...extra);
      });
    });
    const describe = this.declarer({}, (body) => {
      const outer = this.hooks;
      try {
        body.call(shared, context);
      } catch {
        // The other groups can still run.
      }
      this.hooks = outer;
    });
    const beforeEach = (hook: Callable): void => {
      this.hooks = [...this.hooks, hook];
    };
    const before = (hook: Callable): void => void this.setups.push(() => hook.call(shared, context));
    Object.assign(members, {
      beforeEach,
      before: absorber(false, { each: beforeEach }, before as Callable),
      macro: (macro: unknown) => (isFunction(macro) ? macro : Reflect.get(Object(macro), "exec")),
    });
    const fn = (body: unknown) => Object.setPrototypeOf(isFunction(body) ? body : () => {}, SPY);
    const mock = absorber(false, { fn, spy: fn, stub: fn, fake: fn, createSpy: fn });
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
      jasmine: mock,
      sinon: mock,
      spyOn: SILENT,
      xit: SILENT,
      xdescribe: SILENT,
    };
    this.globals.mock = mock;
    const context = absorber(true, { ...this.globals, context: shared }, () => {});
    // The module is itself `test` in AVA and tape, and `assert` or `should` in others.
    const exports = { only: test, serial: test, macro: members.macro, ...this.globals };
    this.module = absorber(true, exports, (...args) => (args.some(isFunction) ? test(...args) : SILENT));
    Object.defineProperty(Object.prototype, "should", { get: () => SILENT, set() {}, configurable: true });
  }

  replace(specifier: string): unknown {
    if (specifier === "sinon") return Object.create(this.globals.sinon as object);
    return FRAMEWORKS.test(specifier) ? this.module : undefined;
  }

  /** Makes `test` or `describe`, with `.each` and modifiers such as `.only`. */
  private declarer(members: Record<string, unknown>, add: (body: Callable, extra: unknown[]) => void): Callable {
    const declare = (...args: unknown[]): void => {
      const at = args.findIndex(isFunction);
      if (at >= 0) add(args[at] as Callable, args.slice(at + 1));
    };
    const each =
      (spreads: boolean) =>
      (table: unknown, ...cells: unknown[]) =>
      (_: unknown, body: Callable) => {
        for (const row of rowsOf(table, cells))
          add(() => (spreads && Array.isArray(row) ? body(...row) : body(row, SILENT)), []);
      };
    Object.assign(members, { each: each(true), for: each(false) });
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
