// Finds the declared type of each part of a program, and checks values against it.

import { partsOf } from "../execute/programs.ts";
import type { Expr, Param, Plan, Program, Signature, Type } from "../protocol.ts";

export const UNKNOWN: Type = { kind: "unknown" };
const RAW_KINDS: [RegExp, string][] = [
  [/^undefined$/, "undefined"],
  [/^(NaN|-?Infinity|-0)$/, "number"],
  [/^-?\d+n$/, "bigint"],
  [/^Symbol/, "symbol"],
  [/^\//, "RegExp"],
];

/** What `typeof` would say, or the name of a built-in class. Empty if only running it can tell. */
export function kindOf(expr: Expr): string {
  if (expr.kind === "literal") return expr.value === null ? "null" : typeof expr.value;
  if (expr.kind === "raw") return RAW_KINDS.find(([pattern]) => pattern.test(expr.source))?.[1] ?? "";
  if (expr.kind === "new") return expr.parts[0]?.kind === "raw" ? expr.parts[0].source : "";
  return expr.kind === "array" || expr.kind === "object" ? expr.kind : expr.kind === "code" ? "function" : "";
}

export function paramAt(signature: Signature, index: number): Param | undefined {
  const last = signature.params.at(-1);
  return signature.params[index] ?? (last?.rest ? last : undefined);
}

export class Types {
  constructor(private readonly plan: Plan) {}

  resolve(type: Type): Type {
    let found = type;
    for (let hops = 0; found.kind === "named"; hops++) found = (hops < 9 && this.plan.types[found.id]) || UNKNOWN;
    return found;
  }

  exported(module: string, name: string): Type {
    return this.resolve(this.plan.exports[`${module}#${name}`] ?? UNKNOWN);
  }

  member(owner: Type, key: string): Type {
    const found = "props" in owner && Object.hasOwn(owner.props, key) ? owner.props[key] : undefined;
    return this.resolve(found?.type ?? UNKNOWN);
  }

  /** The type of what an expression gives. */
  of(expr: Expr, program: Program): Type {
    if (expr.kind === "import") return this.exported(expr.module, expr.name);
    if (expr.kind === "ref") return this.of(program[expr.step] as Expr, program);
    if (!/^(get|await|call|new)$/.test(expr.kind)) return UNKNOWN;
    const inner = this.of(partsOf(expr)[0] as Expr, program);
    if (expr.kind === "get") return this.member(inner, expr.key);
    if (expr.kind === "await") return inner.kind === "builtin" ? this.resolve(inner.of[0] ?? UNKNOWN) : inner;
    return this.resolve(("overloads" in inner && inner.overloads[0]?.returns) || UNKNOWN);
  }

  overloads(expr: Expr, program: Program): Signature[] {
    const callee = this.of(partsOf(expr)[0] as Expr, program);
    return "overloads" in callee ? callee.overloads : [];
  }

  /** The first overload that accepts the call's arguments. */
  signature(expr: Expr, program: Program): Signature | undefined {
    const args = partsOf(expr).slice(1);
    return this.overloads(expr, program).find(
      (signature) =>
        signature.params.every((param, i) => i < args.length || param.optional || param.rest || param.untyped) &&
        args.every((arg, i) => this.fitsParam(arg, paramAt(signature, i))),
    );
  }

  /** How many calls break their declared types. */
  violations(program: Program, exprs: Expr[] = program): number {
    let count = 0;
    for (const expr of exprs) {
      if (!("parts" in expr)) continue;
      const isCall = expr.kind === "call" || expr.kind === "new";
      if (isCall && this.overloads(expr, program).length && !this.signature(expr, program)) count++;
      count += this.violations(program, expr.parts);
    }
    return count;
  }

  private fitsParam(expr: Expr, param: Param | undefined): boolean {
    return Boolean(param && ((param.optional && kindOf(expr) === "undefined") || this.fits(expr, param.type)));
  }

  /** False only if the value is known to break the type. */
  fits(expr: Expr, declared: Type): boolean {
    const type = this.resolve(declared);
    const kind = kindOf(expr);
    if (!kind) return true;
    const parts = partsOf(expr);
    switch (type.kind) {
      case "any":
      case "unknown":
      case "variable":
        return true;
      case "key":
        return kind === "string" || kind === "number" || kind === "symbol";
      case "literal":
        return expr.kind === "literal" && expr.value === type.value;
      case "union":
        return this.members(type).some((one) => this.fits(expr, one));
      case "array":
        return kind === "array" && parts.every((part) => this.fits(part, type.of));
      case "tuple":
        return (
          kind === "array" &&
          parts.length === type.of.length &&
          type.of.every((one, i) => this.fits(parts[i] as Expr, one))
        );
      case "class":
      case "function":
        return kind === "function";
      case "builtin":
        return (
          kind === type.name ||
          (type.name === "Error" && kind.endsWith("Error")) ||
          (type.name === "Iterable" && /^(array|string|Set|Map)$/.test(kind))
        );
      case "instance":
        return false;
      case "object": {
        const props = Object.entries(type.props);
        if (expr.kind !== "object") return !props.length && /^(array|function|[A-Z])/.test(kind);
        const index: Param | undefined = type.index && { type: type.index };
        return (
          props.every(([key, prop]) => prop.optional || expr.keys.includes(key)) &&
          expr.keys.every((key, i) =>
            this.fitsParam(parts[i] as Expr, Object.hasOwn(type.props, key) ? type.props[key] : index),
          )
        );
      }
      default:
        return kind === type.kind;
    }
  }

  /** The declared type of one part of an array or object. */
  ofPart(expr: Expr, declared: Type, index: number): Type {
    const type = this.narrow(expr, declared);
    if (type.kind === "any" || type.kind === "variable") return { kind: "any" };
    if (type.kind === "array") return type.of;
    if (type.kind === "tuple") return type.of[index] ?? UNKNOWN;
    if (type.kind === "object" && expr.kind === "object") {
      const key = expr.keys[index] ?? "";
      return (Object.hasOwn(type.props, key) ? type.props[key]?.type : type.index) ?? UNKNOWN;
    }
    if (type.kind !== "unknown") return { kind: "unknown", declared: true };
    return { ...type, guess: type.guess && this.ofPart(expr, type.guess, index) };
  }

  /** Of a union, the member that the value belongs to. */
  narrow(expr: Expr, declared: Type): Type {
    const type = this.resolve(declared);
    return type.kind === "union" ? (this.members(type).find((one) => this.fits(expr, one)) ?? UNKNOWN) : type;
  }

  /** A union's members, with those of the unions in it. A union can contain itself. */
  private members(union: Type): Type[] {
    const found = new Set([union]);
    for (const one of found) if (one.kind === "union") for (const part of one.of) found.add(this.resolve(part));
    return [...found].filter((one) => one.kind !== "union");
  }
}
