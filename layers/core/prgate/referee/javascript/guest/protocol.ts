// What the host sends and receives. The host's side of these types is in ../protocol.py.

export type Side = "old" | "new";
export const SIDES: readonly Side[] = ["old", "new"];

export interface Module {
  /** The number of its compiled source, for `read`. */
  source: number;
  /** The same source with coverage probes, for a changed file. */
  probed?: number;
  /** For each specifier, the path that it resolves to. Any other specifier gets a stand-in. */
  imports: Record<string, string>;
  /** Whether it is a test or a test's helper, and so was rewritten to record its calls. */
  test?: boolean;
}

export interface Param {
  type: Type;
  optional?: boolean;
  rest?: boolean;
  /** In plain JavaScript, a caller may leave any argument out. */
  untyped?: boolean;
}

export interface Signature {
  params: Param[];
  returns: Type;
}

export type Type =
  | { kind: "any" | "string" | "number" | "boolean" | "bigint" | "symbol" | "undefined" | "key" }
  | { kind: "literal"; value: string | number | boolean | null }
  | { kind: "union" | "tuple"; of: Type[] }
  | { kind: "array"; of: Type }
  | { kind: "object"; props: Record<string, Param>; index?: Type }
  | { kind: "function"; overloads: Signature[] }
  | { kind: "class"; overloads: Signature[]; props: Record<string, Param> }
  | { kind: "instance"; module: string; name: string; props: Record<string, Param> }
  | { kind: "builtin"; name: string; of: Type[] }
  | { kind: "variable"; name: string }
  | { kind: "named"; id: string }
  /** No type could be read. `declared` says that there is one. `guess` comes from how the value is used. */
  | { kind: "unknown"; declared?: boolean; guess?: Type };

/** An export through which a target can be reached. */
export interface Entry {
  module: string;
  name: string;
  /** The way from the export to the target, such as a class and its method. */
  members: string[];
}

export interface Target {
  /** Probes: the range inside the target, those on its changed lines, and those on the way to and from them. */
  probes: Record<Side, { start: number; end: number; changed: number[]; goals: number[] }>;
  entries: Entry[];
  /** Whether the changed code runs at import, so that any use of the module may show it. */
  always: boolean;
  /** Whether the new code reads a property that the old code does not. */
  readsMore: boolean;
  /** Constants of the changed lines and of the conditions that lead to them, then of the code around them. */
  near: Constants;
  far: Constants;
}

export interface Constants {
  strings: string[];
  numbers: number[];
  patterns: string[];
  /** Names of properties, variables and functions, and error messages. */
  names: string[];
  /** Of the names, the properties that are read. */
  keys: string[];
}

export interface TestFile {
  side: Side;
  path: string;
  /** Modules that it imports for their side effects. */
  effects: string[];
}

export interface Plan {
  modules: Record<Side, Record<string, Module>>;
  targets: Target[];
  tests: TestFile[];
  probes: number;
  /** The type of each export, by `module#name`. */
  exports: Record<string, Type>;
  types: Record<string, Type>;
  /** Members that are private, or that only one version has. They are neither called nor compared. */
  hidden: string[];
  /** Internal names that changed together with their callers. They are not called directly. */
  adapted: string[];
  /** The same, for names that keep their parameters. A direct call is tried, and holds nothing. */
  internal: string[];
}

export type Expr = (
  | { kind: "literal"; value: string | number | boolean | null }
  /** Source that needs no parts, such as `undefined`, `NaN` or a regular expression. */
  | { kind: "raw"; source: string }
  | { kind: "array"; parts: Expr[] }
  | { kind: "object"; keys: string[]; parts: Expr[] }
  /** A function or class. `keys` names the outer variables that it uses. */
  | { kind: "code"; source: string; keys: string[]; parts: Expr[] }
  /** An empty `name` imports the module for its side effects. */
  | { kind: "import"; module: string; name: string }
  | { kind: "ref"; step: number }
  /** The first part is the callee, and the others are the arguments. */
  | { kind: "call" | "new"; parts: Expr[] }
  | { kind: "get" | "set"; key: string; parts: Expr[] }
  | { kind: "await"; parts: Expr[] }
) & {
  /** Set on a value that no type and no test vouches for. */
  guessed?: boolean;
};

/** One input. Its result is the value of the last step. */
export type Program = Expr[];

export interface Witness {
  program: Program;
  /** Why a working caller might never meet this difference. Empty if one could. */
  caveat: string;
}

export interface SearchReply {
  inputs: number;
  disagreements: number;
  witnesses: Witness[];
  obstacle: string;
  /** The missing module that stopped some inputs, as a reason. */
  lacking: string;
}
