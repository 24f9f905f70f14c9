// Builds, walks and prints programs. What is printed is what is run, so a witness can be pasted.

import type { Expr, Program } from "../protocol.ts";
import { keySource } from "./describe.ts";

export type Import = Extract<Expr, { kind: "import" }>;
/** A step's number, then the index of each part on the way down. */
export type Place = number[];

const RESERVED =
  /^(default|class|function|new|delete|in|of|do|if|for|try|catch|finally|this|null|true|false|void|typeof|with|switch|case|return|import|export|enum|await|yield|let|const|var|while|throw|break|continue|else|extends|instanceof|super|static|package|public|private|interface|eval|arguments)$/;

export const raw = (source: string): Expr => ({ kind: "raw", source });
export const call = (callee: Expr, args: Expr[]): Expr => ({ kind: "call", parts: [callee, ...args] });
export const get = (object: Expr, key: string): Expr => ({ kind: "get", key, parts: [object] });
export const construct = (name: string, ...args: Expr[]): Expr => ({ kind: "new", parts: [raw(name), ...args] });
export const array = (parts: Expr[]): Expr => ({ kind: "array", parts });
export const partsOf = (expr: Expr): Expr[] => ("parts" in expr ? expr.parts : []);
export const withParts = (expr: Expr, parts: Expr[]): Expr => ({ ...expr, parts }) as Expr;

export function literal(value: string | number | boolean | null): Expr {
  return typeof value === "number" && !Number.isFinite(value) ? raw(String(value)) : { kind: "literal", value };
}

export function some(exprs: Expr[], test: (expr: Expr) => boolean | undefined): boolean {
  return exprs.some((expr) => test(expr) || ("parts" in expr && some(expr.parts, test)));
}

/** Whether the program uses one of these members or exports. A default export goes by its module's path. */
export function uses(program: Program, names: string[]): boolean {
  return some(program, (expr) => {
    if (expr.kind === "import") return names.includes(expr.name === "default" ? expr.module : expr.name);
    return "key" in expr && names.includes(expr.key);
  });
}

export function replaceAt(exprs: Expr[], [index = 0, ...rest]: Place, replacement: Expr): Expr[] {
  const old = exprs[index] as Expr;
  return exprs.with(index, rest.length ? withParts(old, replaceAt(partsOf(old), rest, replacement)) : replacement);
}

export function mapRefs(expr: Expr, replace: (step: number) => Expr): Expr {
  if (expr.kind === "ref") return replace(expr.step);
  if (!("parts" in expr)) return expr;
  return withParts(
    expr,
    expr.parts.map((part) => mapRefs(part, replace)),
  );
}

/** Moves each step that is used exactly once to where it is used. */
export function inline(program: Program): Program {
  const counts = program.map(() => 0);
  some(program, (expr) => void (expr.kind === "ref" && counts.splice(expr.step, 1, (counts[expr.step] ?? 0) + 1)));
  const values: Expr[] = [];
  const steps: Program = [];
  program.forEach((step, index) => {
    const expr = mapRefs(step, (earlier) => values[earlier] as Expr);
    values.push(counts[index] === 1 ? expr : { kind: "ref", step: steps.push(expr) - 1 });
  });
  return steps;
}

/** The program without one step. Nothing if a later step uses it. */
export function withoutStep(program: Program, step: number): Program | undefined {
  if (some(program, (expr) => expr.kind === "ref" && expr.step === step)) return undefined;
  const renumber = (old: number): Expr => ({ kind: "ref", step: old > step ? old - 1 : old });
  return program.toSpliced(step, 1).map((expr) => mapRefs(expr, renumber));
}

/** Makes the part at `place` of the last step a step of its own. Returns the program and a reference to it. */
export function hoist(program: Program, place: Place, expr: Expr): [Program, Expr] {
  if (expr.kind === "ref") return [program, expr];
  const ref: Expr = { kind: "ref", step: program.length - 1 };
  return [replaceAt(program, place, ref).toSpliced(-1, 0, expr), ref];
}

/** The name of the function, class or method that a call uses. */
export function calleeName(expr: Expr): string {
  const callee = partsOf(expr)[0];
  if (callee?.kind === "import") return callee.name === "default" ? callee.module : callee.name;
  return callee?.kind === "get" ? callee.key : callee?.kind === "raw" ? callee.source : "";
}

export interface Printed {
  imports: Map<string, Import>;
  statements: string[];
  last: string;
}

function localName(expr: Import, isClass: boolean): string {
  const parts = expr.module.replace(/(@[\d.]+.*|\.\w+)$/, "").split("/");
  const stem = parts.findLast((part) => !/^(index|src|lib|dist)$/.test(part)) ?? "main";
  const name =
    expr.name === "default"
      ? stem.replace(isClass ? /(?:^|[^\w$]+)(.?)/g : /[^\w$]+(.?)/g, (_, next) => next.toUpperCase())
      : expr.name;
  return RESERVED.test(name) || !/^[A-Za-z_$][\w$]*$/.test(name) || name in globalThis
    ? `$${name.replace(/\W/g, "")}`
    : name;
}

export function print(program: Program): Printed {
  const imports = new Map<string, Import>();
  const used = new Set<number>();

  function importName(expr: Import): string {
    const isConstructed = (one: Expr): boolean =>
      one.kind === "new" && one.parts[0]?.kind === "import" && one.parts[0].module === expr.module;
    let name = localName(expr, expr.name === "default" && some(program, isConstructed));
    for (let taken = imports.get(name); taken; taken = imports.get(name)) {
      if (taken.module === expr.module && taken.name === expr.name) return name;
      name += "_";
    }
    imports.set(name, expr);
    return name;
  }

  function operand(expr: Expr): string {
    const bare =
      !/^(literal|object|code|await|set|raw)$/.test(expr.kind) ||
      (expr.kind === "raw" && /^[A-Z]\w*$/.test(expr.source));
    return bare ? source(expr) : `(${source(expr)})`;
  }

  function source(expr: Expr): string {
    if (expr.kind === "literal") return JSON.stringify(expr.value);
    if (expr.kind === "raw") return expr.source;
    if (expr.kind === "import") return importName(expr);
    if (expr.kind === "ref") return used.add(expr.step) && `v${expr.step + 1}`;
    const { parts } = expr;
    const first = parts[0] as Expr;
    switch (expr.kind) {
      case "array":
        return `[${parts.map(source).join(", ")}]`;
      case "object": {
        const key = (name = ""): string => (name === "__proto__" ? '["__proto__"]' : keySource(name));
        return parts.length
          ? `{ ${parts.map((part, i) => `${key(expr.keys[i])}: ${source(part)}`).join(", ")} }`
          : "{}";
      }
      case "code": {
        const outer = expr.keys.map((key, i) => [key, source(parts[i] as Expr)]).filter(([key, text]) => key !== text);
        if (!outer.length) return expr.source;
        return `((${outer.map(([key]) => key).join(", ")}) => ${expr.source})(${outer.map(([, text]) => text).join(", ")})`;
      }
      case "call":
        return `${operand(first)}(${parts.slice(1).map(source).join(", ")})`;
      case "new": {
        const callee = some([first], (part) => part.kind === "call") ? `(${source(first)})` : operand(first);
        return `new ${callee}(${parts.slice(1).map(source).join(", ")})`;
      }
      case "await":
        return `await ${operand(first)}`;
      default: {
        const key = keySource(expr.key);
        const member =
          operand(first) + (key === expr.key ? `.${key}` : `[${/^(0|[1-9]\d{0,8})$/.test(expr.key) ? expr.key : key}]`);
        return expr.kind === "get" ? member : `${member} = ${source(parts[1] as Expr)}`;
      }
    }
  }

  const texts = program.map((step) => (step.kind === "object" ? operand(step) : source(step)));
  const last = texts.pop() ?? "undefined";
  const statements = texts
    .map((text, step) => (used.has(step) ? `const v${step + 1} = ${text};` : `${text};`))
    .filter((_, step) => program[step]?.kind !== "import" || used.has(step));
  return { imports, statements, last };
}

/** The program as a person would paste it, in the repository's root. */
export function pasteable(program: Program): { setup: string; call: string } {
  const { imports, statements, last } = print(program);
  const lines = [...imports].map(([local, { module, name }]) => {
    const installed = /^node_modules\/(.+?)@[^/]+(\/.*)$/.exec(module);
    const path = JSON.stringify(installed ? `./node_modules/${installed[1]}${installed[2]}` : `./${module}`);
    const binding = local === name ? name : `${keySource(name)}: ${local}`;
    return name ? `const { ${binding} } = await import(${path});` : `await import(${path});`;
  });
  return { setup: lines.join("\n"), call: [...statements, last].join("\n") };
}
