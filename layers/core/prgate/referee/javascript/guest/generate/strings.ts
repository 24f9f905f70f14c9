// Strings that match a regular expression, and small edits of a string.

import type { Rng } from "./rng.ts";

const ALPHABET = [..."abcxzAZ0129 _-.,:;/\\\n\t'\"`<>[](){}*+=!?#@&|^~%$é"];
const FILLERS = [" ", " ", "  ", "\n", "\n", "\n\n", "\t", "-", ".", "/", "0", "1", "a", "A", "\\", "%", "é", "😀"];
const ATOM =
  /\[(?:\\.|[^\]\\])*\]|\\(?:[pPu]\{[^}]*\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|k<\w+>|.)|\((?:\?(?:[:=!]|<[=!]|<\w+>))?|./sy;
const QUANTIFIER = /(?:[*+?]|\{(\d+)(,(\d*))?\})\??/y;
const TOKEN = /[A-Za-z]+|\d+|./gsu;

type Sampler = (rng: Rng) => string;
const samplers = new Map<string, Sampler>();

function characters(atom: string): string[] {
  try {
    const pattern = new RegExp(`^${atom}$`, /\\[pPu]\{/.test(atom) ? "u" : "");
    return [...new Set([...ALPHABET, ...atom])].filter((character) => pattern.test(character));
  } catch {
    return [];
  }
}

function parse(pattern: string): Sampler {
  let at = 0;

  function quantified(one: Sampler): Sampler {
    QUANTIFIER.lastIndex = at;
    const found = QUANTIFIER.exec(pattern);
    if (!found) return one;
    at = QUANTIFIER.lastIndex;
    const sign = found[0][0];
    const least = Math.min(sign === "+" ? 1 : Number(found[1] ?? 0), 300);
    const most = sign === "?" ? 1 : sign === "{" && !found[2] ? least : Math.min(Number(found[3] || least + 3), 300);
    return (rng) => {
      const count = rng.oneIn(8) ? most : least + rng.below(Math.min(most - least, 2) + 1);
      return rng.times(count, () => one(rng)).join("");
    };
  }

  function alternatives(): Sampler {
    const branches: Sampler[][] = [[]];
    while (at < pattern.length) {
      ATOM.lastIndex = at;
      const atom = ATOM.exec(pattern)?.[0] ?? ")";
      at += atom.length;
      if (atom === ")") break;
      if (atom === "|") {
        branches.push([]);
        continue;
      }
      let one: Sampler = () => "";
      if (atom[0] === "(") {
        const inner = alternatives();
        // What a lookaround names is added at times, whether it is asked for or forbidden.
        one = /[=!]$/.test(atom) ? (rng) => (rng.oneIn(4) ? inner(rng) : "") : inner;
      } else if (!/^(\^|\$|\\[bBk1-9].*)$/.test(atom)) {
        const choices = /^[\\[.]/.test(atom) ? characters(atom) : [atom];
        one = (rng) => (choices.length > 20 && !rng.oneIn(3) ? choices[0] : rng.pick(choices)) ?? "";
      }
      branches.at(-1)?.push(quantified(one));
    }
    return (rng) =>
      rng
        .pick(branches)
        .map((part) => part(rng))
        .join("");
  }

  return alternatives();
}

/** A string that probably matches. */
export function sample(pattern: string, rng: Rng): string {
  if (!samplers.has(pattern)) samplers.set(pattern, parse(pattern));
  return samplers.get(pattern)?.(rng).slice(0, 600) ?? "";
}

/** `word` gives a constant of the change, and `other` another string that was passed in the same place. */
export function editString(text: string, rng: Rng, word: () => string, other: () => string): string {
  const tokens: string[] = text.match(TOKEN) ?? [];
  const index = rng.below(tokens.length);
  const gap = rng.pick([0, tokens.length, rng.below(tokens.length + 1), rng.below(tokens.length + 1)]);
  const token = tokens[index] ?? "";
  const splice = (start: number, count: number, added = ""): string => tokens.toSpliced(start, count, added).join("");
  const piece = (): string => {
    const others = other().match(TOKEN) ?? [];
    const start = rng.below(others.length);
    return others.slice(start, start + 1 + rng.below(4)).join("");
  };
  const renumber = (): string => {
    const digits = tokens.flatMap((one, i) => (/\d/.test(one) ? [i] : []));
    const at = digits.length ? rng.pick(digits) : index;
    const near = String(Math.abs((Number(tokens[at]) || 0) + rng.pick([-1, 1])));
    return splice(at, 1, rng.pick(["0", "0", "1", near, near, `0${near}`, "99", "9".repeat(rng.pick([5, 17, 40]))]));
  };
  return rng.weighted<() => string>([
    [4, () => splice(gap, 0, word())],
    [3, () => splice(index, 1, word())],
    [4, () => splice(gap, 0, rng.pick(FILLERS))],
    [2, () => splice(index, 1 + rng.below(3))],
    [2, () => splice(gap, rng.below(2), piece())],
    [2, () => text + rng.pick(["", " ", "\n"]) + other()],
    [3, renumber],
    [1, () => splice(index, 0, tokens.slice(index, index + 1 + rng.below(3)).join(""))],
    [1, () => splice(index, 1, token === token.toUpperCase() ? token.toLowerCase() : token.toUpperCase())],
    [1, () => tokens.slice(0, gap).join("")],
    [1, () => splice(gap, 0, rng.pick(ALPHABET))],
    [2, word],
  ])();
}
