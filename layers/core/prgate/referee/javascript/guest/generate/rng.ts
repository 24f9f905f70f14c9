/** A seeded xorshift generator, so that one change always gives one report. */
export class Rng {
  private state: number;

  constructor(seed: number) {
    this.state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  }

  fraction(): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (this.state >>> 0) / 2 ** 32;
  }

  below(count: number): number {
    return Math.floor(this.fraction() * count);
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)] as T;
  }

  /** Picks the earlier items more often. */
  pickEarly<T>(items: readonly T[]): T {
    return items[Math.min(this.below(items.length), this.below(items.length))] as T;
  }

  /** Picks from one of the lists that are not empty. Each list is as likely as another. */
  pickFrom<T>(...lists: (readonly T[])[]): T {
    return this.pick(this.pick(lists.filter((list) => list.length)));
  }

  /** Picks by weight from `[weight, item]` pairs. */
  weighted<T>(choices: readonly (readonly [number, T])[]): T {
    let left = this.fraction() * choices.reduce((sum, [weight]) => sum + weight, 0);
    for (const [weight, item] of choices) {
      left -= weight;
      if (left < 0) return item;
    }
    return (choices[0] as [number, T])[1];
  }

  times<T>(count: number, make: () => T): T[] {
    return Array.from({ length: count }, make);
  }
}
