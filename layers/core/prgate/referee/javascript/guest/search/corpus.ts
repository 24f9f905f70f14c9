// The inputs that are worth mutating, in groups by what they did at the changed lines.
// A group that few inputs fall into is mutated most, since a fix is usually about a rare case.

import type { Shape, Site } from "../generate/mutator.ts";
import type { Rng } from "../generate/rng.ts";
import type { Program } from "../protocol.ts";

const MAX_GROUP = 40;

export interface Kept {
  program: Program;
  shape: Shape;
  violations: number;
  /** Short and quick inputs run sooner, and their mutations are better aimed. */
  cost: number;
  sites?: Site[];
}

export interface Group {
  kept: Kept[];
  /** How likely its inputs are to lead to a witness. */
  promise: number;
  /** How often an input fell into it, or was taken from it. */
  uses: number;
}

export class Corpus {
  private readonly groups = new Map<string, Group>();
  /** By how near their inputs came to the changed lines. */
  readonly levels: [Group[], Group[], Group[]] = [[], [], []];

  constructor(private readonly rng: Rng) {}

  groupOf(near: number, key: string, promise: number): Group {
    const group = this.groups.get(near + key) ?? { kept: [], promise, uses: 0 };
    if (!group.uses++) {
      this.groups.set(near + key, group);
      this.levels[near]?.push(group);
    }
    return group;
  }

  /** Once a group is full, the input takes the place of a costly one. */
  add({ kept }: Group, input: Kept): void {
    if (kept.length < MAX_GROUP) kept.push(input);
    else kept[kept.indexOf(this.best(kept, 2, (one) => one.cost))] = input;
  }

  pick(level: Group[]): Kept {
    const group = this.best(level, 3, ({ promise, uses }) => promise / (uses + 10));
    group.uses++;
    return this.best(group.kept, 2, (one) => -one.cost);
  }

  private best<T>(items: T[], draws: number, score: (item: T) => number): T {
    let found = this.rng.pick(items);
    for (let i = 1; i < draws; i++) {
      const other = this.rng.pick(items);
      if (score(other) > score(found)) found = other;
    }
    return found;
  }
}
