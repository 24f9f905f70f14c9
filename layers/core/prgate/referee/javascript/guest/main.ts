// The guest's entry point. The host calls `answer` with one JSON request, and gets one JSON reply.

import { describe, forComparison, forDisplay } from "./execute/describe.ts";
import { install, isEngineError, reset } from "./execute/environment.ts";
import { pasteable } from "./execute/programs.ts";
import { type Outcome, Version } from "./execute/run.ts";
import type { Plan, Program, Side, Target } from "./protocol.ts";
import { installProbes } from "./search/coverage.ts";
import { Fuzzer } from "./search/fuzzer.ts";
import { repeatable } from "./search/witnesses.ts";
import { harvest } from "./seeds/harvest.ts";

type Request =
  | { step: "start"; plan: Plan }
  | { step: "load"; side: Side; path: string }
  | { step: "harvest"; work: number; skip: number[] }
  | { step: "search"; target: number; seeds: Program[]; explained: number[]; work: number; skip: number[] }
  | { step: "confirm"; side: Side; program: Program };

const { parse, stringify } = JSON;
let plan: Plan;

function shown(outcome: Outcome | undefined): object {
  const text = outcome?.text ?? "";
  return { ending: outcome?.ending ?? "", need: outcome?.need ?? "", text: forDisplay(text), key: forComparison(text) };
}

function reply(request: Request): object {
  switch (request.step) {
    case "start":
      plan = request.plan;
      install((value) => describe(value, { hidden: new Set(plan.hidden), isEngineError }));
      installProbes(plan.probes);
      reset(0);
      return {};
    case "load":
      return shown(new Version(plan, request.side, false).load(request.path, true));
    case "harvest":
      return harvest(plan, request.work, request.skip);
    case "search": {
      const explained = plan.targets.filter((_, number) => request.explained.includes(number));
      const fuzzer = new Fuzzer(plan, plan.targets[request.target] as Target, explained, request.skip);
      return fuzzer.search(request.seeds, request.work);
    }
    case "confirm":
      return { ...shown(repeatable(plan, request.side, request.program)), ...pasteable(request.program) };
  }
}

export function answer(request: string): string {
  try {
    return stringify(reply(parse(request)));
  } catch (error) {
    // Judged code can use up the memory. Any other error that gets here is a fault of the guest.
    if (!error || /out of memory/.test(String(error))) return stringify({ stopped: "it runs out of memory" });
    return stringify({ broken: String(error) });
  }
}
