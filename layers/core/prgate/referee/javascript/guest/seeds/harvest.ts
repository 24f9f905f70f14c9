// Runs the chosen test files, and keeps for each target the calls that came nearest to its changed lines.

import { addDomStandIns, needBehind, reset } from "../execute/environment.ts";
import { beat, contain, ticks } from "../execute/host.ts";
import { Loader } from "../execute/loader.ts";
import { print, some } from "../execute/programs.ts";
import { Rng } from "../generate/rng.ts";
import { Types } from "../generate/types.ts";
import type { Expr, Plan, Program, TestFile } from "../protocol.ts";
import { ENTERED, hits, MISSED, nearness, REACHED } from "../search/coverage.ts";
import { Framework } from "./framework.ts";
import { Recorder, type Step } from "./recorder.ts";
import { refsOf, slice } from "./slicer.ts";

const LOAD_TICKS = 1500;
const TEST_TICKS = 25;
/** How many calls are kept that missed a target, entered it, and reached its changed lines. */
const QUOTAS = [20, 30, 70];
const MAX_SEED_LENGTH = 6000;

interface Recording {
  file: TestFile;
  steps: Step[];
}

export function harvest(plan: Plan, work: number, skip: number[]): { programs: Program[]; byTarget: number[][] } {
  const recordings: Recording[] = [];
  const rng = new Rng(0);
  let unit = 0;
  let left = work;
  let framework = new Framework();
  let file: TestFile;
  const recorders = { old: newRecorder(), new: newRecorder() };
  const loaders = { old: newLoader("old"), new: newLoader("new") };

  function newRecorder(): Recorder {
    return new Recorder(() => {
      const found = plan.targets.map((target) =>
        Math.max(nearness(target, file.side), target.always ? ENTERED : MISSED),
      );
      hits.fill(0);
      return found;
    });
  }

  function newLoader(side: "old" | "new"): Loader {
    return new Loader(plan.modules[side], true, {
      replace: (specifier) => framework.replace(specifier),
      imported: (path, exports) => recorders[side].imported(path, exports),
    });
  }

  for (const [index, next] of plan.tests.entries()) {
    file = next;
    const recorder = recorders[file.side];
    const run = (limit: number, body: () => unknown): unknown => {
      if (skip.includes(++unit) || !beat(unit)) return undefined;
      reset(0);
      const result = contain(limit, body);
      recorder.recover();
      return "error" in result ? result.error : undefined;
    };
    framework = new Framework();
    recorder.begin();
    Object.assign(globalThis, framework.globals, recorder.hooks);
    const load = (): unknown => run(LOAD_TICKS, () => loaders[file.side].load(file.path));
    if (needBehind(load()) === "a DOM") {
      addDomStandIns();
      load();
    }
    for (const setup of framework.setups) run(TEST_TICKS, setup);
    const start = ticks;
    const share = left / Math.min(plan.tests.length - index, 2);
    while (framework.tests.length && ticks - start < share) {
      recorder.test++;
      // When there is no time for all tests, a random choice covers more than the first ones do.
      const [test] = framework.tests.splice(rng.below(framework.tests.length), 1);
      if (test) run(TEST_TICKS, test);
    }
    left -= ticks - start;
    recordings.push({ file, steps: recorder.steps });
  }
  beat(0);
  return choose(plan, recordings, rng);
}

const isOwnImport = (expr: Expr): boolean => expr.kind === "import" && !expr.module.startsWith("node_modules/");

function choose(plan: Plan, recordings: Recording[], rng: Rng): { programs: Program[]; byTarget: number[][] } {
  const types = new Types(plan);
  const programs: Program[] = [];
  const numbers = new Map<string, number>();
  const sliced = new Map<Step, number | undefined>();

  function numberOf({ file, steps }: Recording, index: number): number | undefined {
    const program = slice(steps, index, file.effects);
    if (!program) return undefined;
    // A test that the change brings may use what the old version does not have.
    const isNew = (module: string): boolean => !(module in plan.modules.old && module in plan.modules.new);
    if (some(program, (expr) => expr.kind === "import" && isNew(expr.module))) return undefined;
    if (file.side === "new" && types.violations(program)) return undefined;
    const { statements, last } = print(program);
    const text = `${statements}${last}`;
    if (text.length > MAX_SEED_LENGTH) return undefined;
    if (!numbers.has(text)) numbers.set(text, programs.push(program) - 1);
    return numbers.get(text);
  }

  const refs = recordings.map(({ steps }) => steps.map((step) => refsOf(step.expr)));
  const byTarget = plan.targets.map((_, target) => {
    const groups: [Recording, number][][] = [[], [], []];
    recordings.forEach((recording, number) => {
      // A call on an object that came from the changed lines may show what they did.
      const levels: number[] = [];
      const isOwn: boolean[] = [];
      recording.steps.forEach((step, index) => {
        const inherited = refs[number]?.[index]?.map((ref) => levels[ref] ?? MISSED) ?? [];
        const level = Math.max(step.nearness[target] ?? MISSED, ...inherited);
        levels.push(level);
        isOwn.push(some([step.expr], isOwnImport) || Boolean(refs[number]?.[index]?.some((ref) => isOwn[ref])));
        if (step.expr.kind !== "code" && isOwn[index]) groups[level]?.push([recording, index]);
      });
    });
    const chosen = new Set<number>();
    for (const [level, group] of [...groups.entries()].reverse()) {
      // The nearest calls that there are get the largest quota.
      const quota = Math.ceil((QUOTAS[chosen.size || !level ? level : REACHED] ?? 0) / Math.sqrt(plan.targets.length));
      for (let end = chosen.size + quota, tries = quota * 2; group.length && chosen.size < end && tries--; ) {
        const [recording, index] = group.splice(rng.below(group.length), 1)[0] as [Recording, number];
        const step = recording.steps[index] as Step;
        if (!sliced.has(step)) sliced.set(step, numberOf(recording, index));
        const number = sliced.get(step);
        if (number !== undefined) chosen.add(number);
      }
    }
    return [...chosen];
  });
  return { programs, byTarget };
}
