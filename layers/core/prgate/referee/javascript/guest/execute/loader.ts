// Loads one version's modules. The host has resolved every import and compiled every file to CommonJS.

import type { Module } from "../protocol.ts";
import { BUILTINS } from "./builtins.ts";
import { read, settle } from "./host.ts";
import { MARK, standIn, touch } from "./standins.ts";

export type Exports = Record<string, unknown>;
type Factory = (this: unknown, ...args: unknown[]) => void;

/** Compiled once, and shared by both versions and by every fresh state. */
const factories = new Map<number, Factory>();
const compile = Function;

/** Thrown for a file that esbuild refused, or that uses syntax which the engine lacks. */
export class CompileError extends SyntaxError {
  /** Whether the file may be valid, and only the sandbox cannot run it. */
  get isUnsupported(): boolean {
    return /not supported|await|the compiler|the engine/i.test(this.message);
  }
}

/** An import of a file or a name that is not there. No stand-in can be the cause of it. */
export class LinkError extends Error {}

function factoryOf(source: number): Factory {
  let factory = factories.get(source);
  if (!factory) {
    const text = read(source);
    if (text.startsWith("\0")) throw new CompileError(text.slice(1));
    try {
      const names = "exports, require, module, __filename, __dirname, $meta, $await";
      factory = compile(`return function (${names}) { return function () {${text}\n}.call(this) }`)() as Factory;
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      throw new CompileError("the engine cannot parse it");
    }
    factories.set(source, factory);
  }
  return factory;
}

export interface Hooks {
  /** Answers an import in a test, in place of the module. */
  replace(specifier: string): unknown;
  /** Is told of each module that a test imports. */
  imported(path: string, exports: unknown): unknown;
}

/** One state of one version: each module is evaluated at most once. */
export class Loader {
  private readonly loaded = new Map<string, { exports: unknown }>();

  constructor(
    private readonly modules: Record<string, Module>,
    private readonly probed: boolean,
    private readonly hooks?: Hooks,
  ) {}

  has(path: string): boolean {
    return this.loaded.has(path);
  }

  load(path: string): unknown {
    const known = this.loaded.get(path);
    if (known) return known.exports;
    const found = this.modules[path];
    if (!found) throw new Error(`Cannot find module './${path}'`);
    const module = { exports: {} };
    this.loaded.set(path, module);
    const require = Object.assign((specifier: string) => this.require(found, specifier), {
      resolve: standIn("require.resolve"),
      cache: {},
    });
    const place = `/${MARK}its own path${MARK}`;
    const meta = {
      url: `file://${place}`,
      dirname: place,
      filename: place,
      env: Reflect.get(globalThis, "process").env,
    };
    try {
      const factory = factoryOf((this.probed ? found.probed : undefined) ?? found.source);
      factory.call(module.exports, module.exports, require, module, place, place, meta, settle);
    } catch (error) {
      this.loaded.delete(path);
      throw error;
    }
    return module.exports;
  }

  /** The value that `const { name } = await import(path)` gives in Node. */
  exported(path: string, name: string): unknown {
    const exports = this.load(path) as Exports | undefined;
    return name === "default" && !exports?.__esModule ? exports : exports?.[name];
  }

  /** The first name that the module imports from another ES module which does not export it. */
  missingImport(path: string): string | undefined {
    const module = this.modules[path];
    const text = module ? read(module.source) : "";
    for (const [, local, specifier = ""] of text.matchAll(/var (import_\w+) = (?:__toESM\()?require\("(.+?)"\)/g)) {
      const from = module?.imports[specifier] ?? "";
      const exports = this.loaded.get(from)?.exports as Exports | undefined;
      if (!exports?.__esModule || from.startsWith("node_modules/")) continue;
      for (const [, name = ""] of text.matchAll(new RegExp(`\\b${local}\\.([\\w$]+)`, "g"))) {
        if (!(name in exports)) return `The requested module '${specifier}' does not provide an export named '${name}'`;
      }
    }
    return undefined;
  }

  private require(from: Module, specifier: string): unknown {
    const replaced = from.test ? this.hooks?.replace(specifier) : undefined;
    if (replaced) return replaced;
    const path = Object.hasOwn(from.imports, specifier) ? from.imports[specifier] : undefined;
    // An empty path is a file of the repository that only the other version has.
    if (path === "") throw new LinkError(`Cannot find module '${specifier}'`);
    if (path === undefined) return this.builtin(specifier);
    try {
      const exports = this.load(path);
      return from.test && this.hooks && !this.modules[path]?.test ? this.hooks.imported(path, exports) : exports;
    } catch (error) {
      // A package may fail for want of the real Node. The code that does not use it can still be run.
      if (!path.startsWith("node_modules/") && !(error instanceof CompileError && !this.modules[path]?.probed))
        throw error;
      const exports = standIn(`the module ${specifier}, which does not load here`);
      this.loaded.set(path, { exports });
      return exports;
    }
  }

  private builtin(specifier: string): unknown {
    const name = specifier.replace(/^node:/, "");
    const make = BUILTINS[name];
    if (!make) {
      touch(`the module ${specifier}`);
      return standIn(`the module ${specifier}`);
    }
    if (!this.loaded.has(`node:${name}`)) this.loaded.set(`node:${name}`, { exports: make() });
    return this.loaded.get(`node:${name}`)?.exports;
  }
}
