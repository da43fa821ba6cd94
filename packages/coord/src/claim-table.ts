import { UNKNOWN } from "@abreast/events-v3";
import { type EventFile, fileKey, fileOf, type Holding, holdersOf } from "./files.ts";
import type { Claim, FileRef } from "./view.ts";

/** After this many searches, it is quicker to parse what is left. */
const MOST_SEARCHES = 32;
/** So that one author's thousand claims are not all parsed for the sake of one. */
const MOST_IN_PART = 100;

/** What can be asked of a claim without parsing it. Claims that have all of it in common are stored together. */
export interface ClaimGroup extends Pick<Claim, "repository" | "head"> {
  worktree: string;
  /** See `holdersOf`. */
  parties: string[];
  deferred?: true;
  inDoubt?: true;
  reserved?: true;
}

/** Some claims of one group: how many, and a sum of the hashes of their files, which does not depend on their order. */
export interface GroupTally extends ClaimGroup {
  size: number;
  sum: number;
}

type GroupFilter = (group: ClaimGroup) => boolean;

interface Unparsed {
  group: GroupTally;
  /** Two lines of JSON: each claim's key and settled stamp, and then the claims. */
  part: Buffer;
  outline?: [key: string, stamp: string][];
}

/** The claims, by file. There can be thousands and most hooks need few, so each part is parsed when it is first needed. */
export class ClaimTable {
  /** In the order in which they were taken, once `isSorted`. */
  private parsed = new Map<string, Claim>();
  private isSorted = true;
  private unparsed: Unparsed[];
  private searches = 0;

  constructor(groups: readonly GroupTally[] = [], parts: readonly Buffer[] = []) {
    this.unparsed = groups.flatMap((group, at) => (parts[at] ? { group, part: parts[at] } : []));
  }

  get(file: EventFile): Claim | undefined {
    const key = fileKey(file);
    if (this.unparsed.length > 0 && !this.parsed.has(key)) {
      const quoted = JSON.stringify(key);
      this.searches += 1;
      this.parse(({ part }) => this.searches > MOST_SEARCHES || part.subarray(0, part.indexOf("\n")).includes(quoted));
    }
    return this.parsed.get(key);
  }

  /** The claim becomes the newest, even if the file had one. */
  add(file: EventFile, claim: Claim): void {
    this.delete(file);
    this.parsed.set(fileKey(file), claim);
  }

  delete(file: EventFile): void {
    if (this.get(file)) this.parsed.delete(fileKey(file));
  }

  /** All of them, or those of the groups that are wanted. Oldest first. */
  list(wanted?: GroupFilter): Holding[] {
    this.parse(({ group }) => wanted?.(group) ?? true);
    return this.holdings(wanted);
  }

  /** The claims that any of these authors has a part in. */
  of(ids: readonly string[]): Holding[] {
    return this.list(({ parties }) => parties.some((id) => ids.includes(id)));
  }

  /**
   * The claims whose files have another stamp now, and those with no lines, which may be due to end. No others are
   * parsed.
   */
  unsettled(wanted: GroupFilter, stampOf: (file: FileRef) => string): Holding[] {
    const isUnsettled = ([key, stamp]: [string, string]): boolean => stamp !== stampOf(fileOf(key));
    this.parse((unparsed) => wanted(unparsed.group) && outlineOf(unparsed).some(isUnsettled));
    return this.holdings(wanted).filter(({ file, claim }) => settledStamp(claim) !== stampOf(file));
  }

  /** The `fileKey` of each, with its group, in no order. It parses no claim. */
  keys(wanted: GroupFilter = () => true): { group: ClaimGroup; keys: string[] }[] {
    const stored = this.unparsed.filter(({ group }) => wanted(group));
    return [
      ...stored.map((unparsed) => ({ group: unparsed.group, keys: outlineOf(unparsed).map(([key]) => key) })),
      ...this.holdings(wanted).map((holding) => ({ group: groupOf(holding), keys: [fileKey(holding.file)] })),
    ];
  }

  /** The groups with their sizes, without parsing any claim. A group can occur more than once. */
  tallies(): GroupTally[] {
    return [...this.unparsed.map(({ group }) => group), ...this.holdings().map((holding) => tallyOf([holding]))];
  }

  /** Everyone who has a part in any claim. */
  parties(): Set<string> {
    return new Set(this.tallies().flatMap(({ parties }) => parties));
  }

  /** What the constructor takes. */
  pack(): { groups: GroupTally[]; parts: Buffer[] } {
    const stored = [...this.unparsed];
    for (const alike of Map.groupBy(this.holdings(), (holding) => JSON.stringify(groupOf(holding))).values()) {
      for (let start = 0; start < alike.length; start += MOST_IN_PART) {
        const some = alike.slice(start, start + MOST_IN_PART);
        const outline = some.map(({ file, claim }) => [fileKey(file), settledStamp(claim)]);
        const part = Buffer.from(`${JSON.stringify(outline)}\n${JSON.stringify(some.map(({ claim }) => claim))}`);
        stored.push({ group: tallyOf(some), part });
      }
    }
    return { groups: stored.map(({ group }) => group), parts: stored.map(({ part }) => part) };
  }

  private holdings(wanted?: GroupFilter): Holding[] {
    if (!this.isSorted)
      this.parsed = new Map(
        [...this.parsed].sort(([, a], [, b]) => Number(a.taken > b.taken) - Number(a.taken < b.taken)),
      );
    this.isSorted = true;
    const all = Array.from(this.parsed, ([key, claim]) => ({ file: fileOf(key), claim }));
    return wanted ? all.filter((holding) => wanted(groupOf(holding))) : all;
  }

  private parse(isNeeded: (unparsed: Unparsed) => boolean): void {
    const { needed = [], left = [] } = Object.groupBy(this.unparsed, (one) => (isNeeded(one) ? "needed" : "left"));
    this.unparsed = left;
    for (const unparsed of needed) {
      const claims: Claim[] = JSON.parse(unparsed.part.toString("utf8", unparsed.part.indexOf("\n")));
      for (const [at, [key]] of outlineOf(unparsed).entries()) this.parsed.set(key, claims[at] as Claim);
      this.isSorted = false;
    }
  }
}

function outlineOf(unparsed: Unparsed): [string, string][] {
  unparsed.outline ??= JSON.parse(unparsed.part.toString("utf8", 0, unparsed.part.indexOf("\n"))) as [string, string][];
  return unparsed.outline;
}

/** The stamp with which the file needs no further look. Empty if it always does. */
function settledStamp({ shares, step, deferred, state }: Claim): string {
  return deferred?.stamp ?? (shares.length > 0 && step ? state.stamp : "");
}

function tallyOf(alike: readonly Holding[]): GroupTally {
  const sum = alike.reduce((total, { file }) => total + Bun.hash.crc32(fileKey(file)), 0);
  return { ...groupOf(alike[0] as Holding), size: alike.length, sum };
}

function groupOf({ file: { worktree }, claim }: Holding): ClaimGroup {
  const { repository, head, deferred, shares, reservation } = claim;
  const inDoubt = shares.some(({ id, mark }) => id === UNKNOWN || mark === "inferred") || undefined;
  return {
    worktree,
    repository,
    head,
    parties: holdersOf(claim),
    deferred: deferred && true,
    inDoubt,
    reserved: reservation && true,
  };
}
