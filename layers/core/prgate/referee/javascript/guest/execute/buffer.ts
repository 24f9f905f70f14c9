// Node's `Buffer`, for UTF-8, hex and base64. Any other use touches a stand-in.

import { touch } from "./standins.ts";

const MISSING = "write copy compare fill includes indexOf lastIndexOf".split(" ");
const NUMBERS =
  "Int8 Int16LE Int16BE Int32LE Int32BE UInt8 UInt16LE UInt16BE UInt32LE UInt32BE DoubleLE DoubleBE".split(" ");

function lacking(): never {
  touch("more of Buffer than the sandbox has");
  throw new TypeError("not supported");
}

function encode(text: string, encoding = "utf8"): ArrayLike<number> {
  if (/^utf-?8$/i.test(encoding)) return new TextEncoder().encode(text);
  if (encoding === "hex" && /^([\da-f]{2})*$/i.test(text))
    return (text.match(/../g) ?? []).map((pair) => Number.parseInt(pair, 16));
  if (!/^base64(url)?$/.test(encoding) || !/^([\w+/-]{4})*([\w+/-]{2}(==)?|[\w+/-]{3}=?)?$/.test(text))
    return lacking();
  return [...atob(text.replaceAll("-", "+").replaceAll("_", "/"))].map((character) => character.charCodeAt(0));
}

export function bufferClass(): unknown {
  const Bytes: new (from: ArrayLike<number>) => Uint8Array = Uint8Array;
  class Buffer extends Bytes {
    static from(value: unknown, encoding?: string): Buffer {
      if (typeof value === "string") return new Buffer(encode(value, encoding));
      return Array.isArray(value) || value instanceof Uint8Array ? new Buffer(value) : lacking();
    }
    static isBuffer = (value: unknown): boolean => value instanceof Buffer;
    static byteLength = (value: unknown, encoding?: string): number => Buffer.from(value, encoding).length;
    static concat = (parts: Uint8Array[], length?: number): Buffer =>
      length === undefined ? new Buffer(parts.flatMap((part) => [...part])) : lacking();
    static alloc = lacking;
    static allocUnsafe = lacking;
    static compare = lacking;

    override slice(start?: number, end?: number): Uint8Array<ArrayBuffer> {
      return this.subarray(start, end) as Uint8Array<ArrayBuffer>;
    }
    equals(other: Uint8Array): boolean {
      return this.join() === other.join();
    }
    toJSON(): object {
      return { type: "Buffer", data: [...this] };
    }
    override toString(encoding = "utf8", start?: number): string {
      if (start !== undefined) return lacking();
      if (/^utf-?8$/i.test(encoding)) return new TextDecoder("utf-8", { ignoreBOM: true }).decode(this);
      if (encoding === "hex") return Array.from(this, (byte) => byte.toString(16).padStart(2, "0")).join("");
      const base64 = btoa(Array.from(this, (byte) => String.fromCharCode(byte)).join(""));
      if (encoding === "base64url") return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
      return encoding === "base64" ? base64 : lacking();
    }
  }
  const accessors = NUMBERS.flatMap((kind) => [`read${kind}`, `write${kind}`]);
  for (const name of [...accessors, ...MISSING]) Object.defineProperty(Buffer.prototype, name, { value: lacking });
  return Buffer;
}
