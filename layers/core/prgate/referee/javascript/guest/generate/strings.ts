// Strings that match a regular expression, and small edits of a string.

import type { Rng } from "./rng.ts";

const ALPHABET = [..."abcxzAZ0129 _-.,:;/\\\n\t'\"`<>[](){}*+=!?#@&|^~%$é"];
const FILLERS = [..." \n\n\t\r-./01aA\\%é😀\u00a0", " ", "  ", "\n\n", "\r\n"];
const ATOM =
  /\[(?:\\.|[^\]\\])*\]|\\(?:[pPu]\{[^}]*\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|k<\w+>|.)|\((?:\?(?:[:=!]|<[=!]|<\w+>))?|./sy;
const QUANTIFIER = /(?:[*+?]|\{(\d+)(,(\d*))?\})\??/y;
const TOKEN = /[A-Za-z]+|\d+|./gsu;

type Sampler = (rng: Rng) => string;
const samplers = new Map<string, Sampler>();

function characters(atom: string): string[] {
  try {
    const pattern = new RegExp(`^${atom}$`, /\\[pPu]\{/.test(atom) ? "u" : "");
    const escaped = [...atom.matchAll(/\\[ux]\{?([\da-f]{2,5})/gi)].map(([, digits = ""]) =>
      String.fromCodePoint(Number.parseInt(digits, 16)),
    );
    return [...new Set([...ALPHABET, ...atom, ...escaped, ..."345678\r"])].filter((character) =>
      pattern.test(character),
    );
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
    return splice(
      at,
      1,
      rng.pick(["0", "0", "1", String(rng.below(13)), near, near, `0${near}`, "99", "9".repeat(rng.pick([5, 17, 40]))]),
    );
  };
  // A word or a line of another input keeps more of the syntax than its tokens do.
  const exchange = (): string => {
    const separator = text.includes("\n") && !rng.oneIn(3) ? "\n" : " ";
    const parts = text.split(separator);
    const added = rng.pick(other().split(separator));
    return parts.toSpliced(rng.below(parts.length + 1), rng.below(2), added).join(separator);
  };
  // The punctuation stays, so the text is likely to stay well formed.
  const replaceWord = (): string => {
    const words = tokens.flatMap((one, i) => (/\w/.test(one) ? [i] : []));
    const added = rng.oneIn(2) ? word() : rng.pick(other().match(/\w+/g) ?? ["a"]);
    return splice(words.length ? rng.pick(words) : index, 1, added);
  };
  return rng.weighted<() => string>([
    [3, replaceWord],
    [Math.min(text.length / 15, 15), () => tokens.slice(index, index + (tokens.length >> 1)).join("")],
    [3, exchange],
    [1, () => splice(gap, 0, other())],
    [1, other],
    [1, () => tokens.slice(gap).join("")],
    [1, () => splice(index, 1, token.slice(0, rng.below(token.length)))],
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

/** Moves one field of an ISO date to the edge of its range. */
export function editDate(text: string, rng: Rng): string {
  const [pattern, edges] = rng.pick<[RegExp, string[]]>([
    [/^\d{4}/, ["1969", "1999", "2000", "2020", "2021", "2024", "0099"]],
    [/(?<=^\d{4}-)\d\d-\d\d/, ["01-01", "01-03", "01-31", "02-28", "03-01", "03-31", "06-30", "12-29", "12-31"]],
    [/\d\d:\d\d:\d\d(\.\d+)?/, ["00:00:00", "00:30:00", "12:00:00", "13:05:09.007", "23:59:59.999"]],
  ]);
  return text.replace(pattern, rng.pick(edges));
}
