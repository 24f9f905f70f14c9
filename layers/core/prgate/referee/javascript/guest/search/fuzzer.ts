// The coverage-guided search for an input on which the two versions of one target disagree.

import { beat, inspect, ticks } from "../execute/host.ts";
import { print, some, uses } from "../execute/programs.ts";
import { compile, type Outcome, Version } from "../execute/run.ts";
import { Mutator, type Shape, shapeOf, sideEffectChecks, sitesOf } from "../generate/mutator.ts";
import { Rng } from "../generate/rng.ts";
import { Types } from "../generate/types.ts";
import { Values } from "../generate/values.ts";
import {
  type Expr,
  type Plan,
  type Program,
  type SearchReply,
  SIDES,
  type Side,
  type Target,
  type Witness,
} from "../protocol.ts";
import { Corpus, type Kept } from "./corpus.ts";
import { goalsMet, hits, MISSED, nearness, pathThrough, REACHED } from "./coverage.ts";
import { dropSteps, narrow, shrinkValues } from "./shrinker.ts";
import { caveatOf, disagree, type Pair, repeatable } from "./witnesses.ts";

// Work is counted and not timed, so that a search repeats. A unit is about a millisecond on a slow core.
const TICK_COST = 0.5;
const INPUT_COST = 0.8;
const CHARACTER_COST = 1 / 90;
const SHRINK_WORK = 300;
const MAX_CANDIDATES = 12;
/** The search gives up after this many tries in a row that bring no input which can be compared. */
const MAX_FRUITLESS = 400;
/** It also gives up when this many inputs got to the changed lines, and each needed what the sandbox lacks. */
const MAX_BLOCKED = 60;
/** And when this many inputs in a row were compared at the changed lines, and none took a new path. */
const MAX_STALE = 500;

const NO_SHAPE: Shape = { promised: false, callable: false, members: [] };

/** What one input did, on both versions. */
interface Trace {
  near: number;
  path: string;
  goals: string;
  /** Which of the change's own strings and names the input has. */
  words: string;
}

export class Fuzzer {
  private readonly rng = new Rng(0);
  private readonly types: Types;
  private readonly values: Values;
  private readonly mutator: Mutator;
  private versions: Record<Side, Version>;
  private readonly corpus = new Corpus(this.rng);
  private readonly words: string[];
  private readonly tried = new Set<string>();
  private readonly paths = new Set<string>();
  private readonly obstacles = new Map<string, number>();
  private readonly queue: Program[] = [];
  private witness: Witness | undefined;
  private unit = 0;
  private runs = 0;
  private inputs = 0;
  private disagreements = 0;
  private candidates = 0;
  private fruitless = 0;
  private blocked = 0;
  private inputsAtLastPath = 0;
  private readonly madeUp = { all: 0, useful: 0 };
  private overhead = 0;
  /** The limit that the new version alone has reached, if any. */
  private unfinished = "";
  private inTime = true;
  private isSeeding = true;
  /** A mutation that adds a step is kept only if it takes a new path. */
  private parentSteps = 1;

  constructor(
    private readonly plan: Plan,
    private readonly target: Target,
    private readonly explained: Target[],
    private readonly skip: number[],
  ) {
    this.types = new Types(plan);
    this.values = new Values(this.types, this.rng, target);
    this.mutator = new Mutator(this.types, this.values, this.rng);
    this.versions = this.freshVersions();
    this.words = [...target.near.strings, ...target.near.keys].filter((word) => word.length > 3).slice(0, 6);
  }

  search(seeds: Program[], work: number): SearchReply {
    for (const seed of seeds) this.mutator.learn(seed);
    hits.fill(0);
    for (const side of SIDES) {
      for (const { module } of this.target.entries) this.versions[side].load(module);
      // A function that runs at import can leave its mark on anything that the module exports.
      this.target.always ||= nearness(this.target, side) === REACHED;
    }
    const start = this.workDone();
    this.values.separatePatterns(this.mutator.strings);
    let end = start + work;
    const goesOn = (until: number): boolean => this.inTime && this.witness?.caveat !== "" && this.workDone() < until;
    for (const seed of seeds) if (goesOn(start + work / 3)) this.attempt(seed, Number.POSITIVE_INFINITY);
    this.isSeeding = false;
    for (this.fruitless = 0; goesOn(end) && this.fruitless++ < MAX_FRUITLESS; ) {
      this.attemptNext();
      if (this.inputs ? this.inputs - this.inputsAtLastPath > MAX_STALE : this.blocked > MAX_BLOCKED) break;
      // With a doubtful witness in hand, a better one gets a shorter search.
      if (this.witness) end = Math.min(end, this.workDone() + work / 4);
    }
    const witnesses = this.witness ? [this.witness] : [];
    const lacking = [...this.obstacles.keys()].find((why) => why.startsWith("it needs the module")) ?? "";
    return { inputs: this.inputs, disagreements: this.disagreements, witnesses, obstacle: this.obstacle(), lacking };
  }

  private workDone(): number {
    return ticks * TICK_COST + this.overhead;
  }

  private freshVersions(): Record<Side, Version> {
    return { old: new Version(this.plan, "old", true), new: new Version(this.plan, "new", true) };
  }

  /** Why the absence of a witness does not mean that the versions agree. */
  private obstacle(): string {
    const [common] = [...this.obstacles].sort((one, other) => other[1] - one[1]);
    if (!this.inTime) return "the time ran out before the search ended";
    if (this.disagreements) return "its results differ, but not in a way that repeats";
    if (this.unfinished) return `on some inputs, only the new version ${this.unfinished}`;
    if (this.inputs) return "";
    if (common && common[1] >= this.runs / 4) return common[0];
    return "no input reached the changed lines";
  }

  private attemptNext(): void {
    const { rng, corpus, target } = this;
    const queued = this.queue.pop();
    const [missed, entered, reached] = corpus.levels;
    const pool = rng.weighted([
      [reached.length && 8, reached],
      [entered.length && (reached.length ? 1.5 : 6), entered],
      [missed.length && (entered.length + reached.length ? 0.5 : 6), missed],
      // Where made-up calls seldom get as far as the tests' do, fewer are made.
      [target.entries.length && 0.4 + (4 * (this.madeUp.useful + 3)) / (this.madeUp.all + 6), []],
    ]);
    if (queued) this.attempt(queued, 0);
    else if (pool.length) {
      const parent = corpus.pick(pool);
      this.parentSteps = parent.program.length;
      parent.sites ??= sitesOf(parent.program, this.types);
      let child = this.mutator.mutate(parent.program, parent.sites, parent.shape);
      while (child && rng.oneIn(3)) {
        child = this.mutator.mutate(child, sitesOf(child, this.types), NO_SHAPE) ?? child;
      }
      if (child) this.attempt(child, parent.violations);
    } else if (target.entries.length) {
      const { inputs } = this;
      this.attempt(this.values.program(rng.pick(target.entries)), 0);
      this.madeUp.all++;
      this.madeUp.useful += this.inputs - inputs;
    }
  }

  private usesInternals(program: Program): boolean {
    const { adapted, hidden } = this.plan;
    const isHidden = (key: string): boolean => key[0] === "_" || hidden.includes(key);
    return uses(program, adapted) || some(program, (expr) => "key" in expr && isHidden(expr.key));
  }

  /** `allowed` is the number of type violations that the input inherits from a test. */
  private attempt(program: Program, allowed: number): void {
    const printed = print(program);
    const { statements, last, imports } = printed;
    const modules = `${[...imports.values()].map(({ module }) => module)}`;
    const key = `${modules}${statements}${last}`;
    if (this.tried.has(key) || key.length > 20_000) return;
    this.tried.add(key);
    const violations = this.types.violations(program);
    if (violations > allowed || this.usesInternals(program) || this.skip.includes(++this.unit)) return;
    this.inTime = beat(this.unit);
    const compiled = compile(program, printed);
    if (!compiled) return;
    this.runs++;
    const size = statements.join("").length + last.length;
    this.overhead += INPUT_COST + size * CHARACTER_COST;
    let near = MISSED;
    let isExplained = false;
    let path = "";
    let goals = "";
    const pair = SIDES.map((side) => {
      const outcome = this.versions[side].run(compiled, 0, undefined, () => hits.fill(0));
      near = Math.max(near, nearness(this.target, side));
      isExplained ||= this.target.always && this.explained.some((other) => nearness(other, side) === REACHED);
      path += pathThrough(this.target, side);
      goals += `${goalsMet(this.target, side)} `;
      return outcome;
    }) as Pair;
    // Any input may show a change made at import, except one that runs a change which already has a witness.
    if (this.target.always && !isExplained) near = REACHED;
    const [old, next] = pair;
    const need = old.need || next.need;
    const stuck = pair.find((outcome) => outcome.ending === "limit");
    const obstacle = need ? `it needs ${need}` : stuck && `it ${stuck.text}`;
    // What stops an input at the changed lines says more than what stops one on the way.
    if (obstacle)
      this.obstacles.set(obstacle, (this.obstacles.get(obstacle) ?? 0) + (near === REACHED ? this.runs : 1));
    if (need && near === REACHED) this.blocked++;
    if (stuck === next && !need && near === REACHED) this.unfinished = next.text;
    if (stuck) this.versions = this.freshVersions();
    if (!obstacle && pair.some(({ ending }) => ending !== "crashes")) {
      this.fruitless = 0;
      if (near === REACHED) this.inputs++;
    }
    if (near === REACHED && disagree(pair)) this.consider(program, pair, violations);
    else if (!need && !stuck) {
      const words = this.words.flatMap((word, i) => (key.includes(word, modules.length) ? [i] : [])).join("");
      this.keep({ program, violations, cost: size + old.ticks * 100 }, old, { near, path, goals, words });
    }
  }

  private keep(input: Omit<Kept, "shape">, old: Outcome, { near, path, goals, words }: Trace): void {
    const { program } = input;
    const isGuess = some(program, (expr) => expr.guessed);
    if (program.at(-1)?.kind === "ref") return; // It only looks at a side effect of a call that is kept already.
    // A call that is only made twice tests for leftover state. Its mutations would run at half the speed.
    const isRepeat = program.length > this.parentSteps && !some(program.slice(-1), (expr) => expr.kind === "ref");
    if (isRepeat && !this.isSeeding) return;
    const works = old.ending === "returns";
    const kind = `${goals}${words} ${works} ${isGuess} ${typeof old.value === "boolean" && old.value}`;
    const promise = (goals.length + 2 * words.length) ** 2 / (works ? 1 : 8) / (isGuess ? 4 : 1);
    const group = this.corpus.groupOf(near, kind, promise);
    const feature = `${near} ${kind} ${path} ${old.ending} ${typeof old.value}`;
    const isNew = !this.paths.has(feature);
    this.paths.add(feature);
    if (isNew) this.inputsAtLastPath = this.inputs;
    // A call that returns little is made for its side effects.
    const oneIn = isNew ? 1 : old.value === undefined || typeof old.value === "boolean" ? 3 : 25;
    if (near === REACHED && works && this.rng.oneIn(oneIn)) this.queue.push(...sideEffectChecks(program));
    // Inputs that take a known path are kept now and then, since strings can differ where branches do not.
    const isCheap = group.kept.length < 10 || input.cost < this.rng.pick(group.kept).cost / 2;
    const isSpare = works && program.length <= this.parentSteps && this.rng.oneIn(isCheap ? 2 : 20);
    if (!isNew && !isSpare && !this.isSeeding) return;
    const kept = {
      ...input,
      shape:
        typeof old.value === "object" || typeof old.value === "function"
          ? inspect(() => shapeOf(old, this.versions.old.rules), NO_SHAPE)
          : NO_SHAPE,
    };
    this.corpus.add(group, kept);
  }

  private runBoth(program: Program, versions: Record<Side, Version>): Pair | undefined {
    const compiled = compile(program);
    this.overhead += INPUT_COST * 2;
    this.inTime = beat(this.unit);
    return compiled && [versions.old.run(compiled), versions.new.run(compiled)];
  }

  private caveat(program: Program, pair: Pair): string {
    if (uses(program, this.plan.internal)) return "it is internal, and the change edits its callers too";
    if (!this.mutator.vouchesFor(program)) return "no type and no test shows that a caller could pass this input";
    return inspect(() => caveatOf(program, pair, this.versions.old), "its result cannot be read");
  }

  private consider(found: Program, pair: Pair, violations: number): void {
    this.disagreements++;
    const realistic = !this.caveat(found, pair);
    if ((this.witness && !realistic) || this.candidates >= MAX_CANDIDATES) return;
    const end = this.workDone() + (pair.some(({ ending }) => ending === "limit") ? 4 : 1) * SHRINK_WORK;
    const keepsDifference = (fresh: boolean) => (program: Program) => {
      if (this.workDone() > end || !this.inTime || this.types.violations(program) > violations) return false;
      const now = this.runBoth(program, fresh ? this.freshVersions() : this.versions);
      const same = now && disagree(now) && now.every(({ ending }, i) => ending === pair[i]?.ending);
      return Boolean(same && (!realistic || !this.caveat(program, now)));
    };
    const isReal = keepsDifference(true)(found);
    const shorter = isReal ? dropSteps(found, keepsDifference(true)) : undefined;
    const choices = shorter ? [shrinkValues(shorter, this.types, keepsDifference(false)), shorter] : [];
    if (!choices.some((program) => this.accept(program))) this.candidates++;
    // The two versions' module state may have drifted apart.
    this.versions = this.freshVersions();
  }

  private repeat(program: Program): Pair | undefined {
    this.inTime = beat(this.unit);
    const old = repeatable(this.plan, "old", program);
    const next = old && repeatable(this.plan, "new", program);
    return old && next && disagree([old, next]) ? [old, next] : undefined;
  }

  /** Takes the program as the witness if it repeats, in the form that is easiest to read. */
  private accept(program: Program): boolean {
    const pair = this.repeat(program);
    if (!pair) return false;
    let shown = inspect(() => narrow(program, pair, this.versions.old.rules), program);
    if (shown.at(-1) === program.at(-1) && pair.some(({ promised }) => promised)) {
      shown = program.with(-1, { kind: "await", parts: [program.at(-1) as Expr] });
    }
    const isBetter = shown.at(-1) !== program.at(-1) && this.repeat(shown);
    this.witness = { program: isBetter ? shown : program, caveat: this.caveat(program, pair) };
    return true;
  }
}
