import { fileKey, fileOf, type Holding, holdersOf } from "./files.ts";
import type { Claim } from "./view.ts";

/** After this many searches in vain, it is quicker to parse what is left. */
const MOST_MISSES = 32;

/** What can be asked of a claim without parsing it. Claims that have all of it in common are stored together. */
export interface ClaimGroup extends Pick<Claim, "repository" | "head"> {
  worktree: string;
  /** Its holders. */
  parties: string[];
}

interface Unparsed {
  group: ClaimGroup;
  json: Buffer;
}

type File = Parameters<typeof fileKey>[0];

/** The claims, by file. There can be thousands and most hooks need few, so each group is parsed when it is first needed. */
export class ClaimTable {
  /** In the order in which they were taken. */
  private parsed = new Map<string, Claim>();
  private unparsed: Unparsed[];
  private misses = 0;

  constructor(groups: readonly ClaimGroup[] = [], parts: readonly Buffer[] = []) {
    this.unparsed = groups.flatMap((group, at) => (parts[at] ? { group, json: parts[at] } : []));
  }

  get(file: File): Claim | undefined {
    const key = fileKey(file);
    if (this.unparsed.length > 0 && !this.parsed.has(key)) {
      const quoted = JSON.stringify(key);
      this.parse(({ json }) => this.misses >= MOST_MISSES || json.includes(quoted));
      if (!this.parsed.has(key)) this.misses += 1;
    }
    return this.parsed.get(key);
  }

  /** Makes it the newest. */
  add(file: File, claim: Claim): void {
    this.delete(file);
    this.parsed.set(fileKey(file), claim);
  }

  delete(file: File): void {
    if (this.get(file)) this.parsed.delete(fileKey(file));
  }

  /** All of them, or those of the groups that are wanted. Oldest first. */
  list(wanted?: (group: ClaimGroup) => boolean): Holding[] {
    this.parse(({ group }) => wanted?.(group) ?? true);
    const all = Array.from(this.parsed, ([key, claim]) => ({ file: fileOf(key), claim }));
    return wanted ? all.filter((holding) => wanted(groupOf(holding))) : all;
  }

  /** Those that any of these authors has a part in. */
  of(ids: readonly string[]): Holding[] {
    return this.list(({ parties }) => parties.some((id) => ids.includes(id)));
  }

  /** Everyone who has a part in any. */
  parties(): Set<string> {
    const parsed = Array.from(this.parsed, ([key, claim]) => groupOf({ file: fileOf(key), claim }));
    return new Set([...this.unparsed.map(({ group }) => group), ...parsed].flatMap(({ parties }) => parties));
  }

  /** What the constructor takes. */
  pack(): { groups: ClaimGroup[]; parts: Buffer[] } {
    const byGroup = Map.groupBy(this.parsed, ([key, claim]) => JSON.stringify(groupOf({ file: fileOf(key), claim })));
    return {
      groups: [...this.unparsed.map(({ group }) => group), ...byGroup.keys().map((json) => JSON.parse(json))],
      parts: [
        ...this.unparsed.map(({ json }) => json),
        ...byGroup.values().map((entries) => Buffer.from(JSON.stringify(entries))),
      ],
    };
  }

  private parse(isNeeded: (unparsed: Unparsed) => boolean): void {
    const needed = this.unparsed.filter(isNeeded);
    if (needed.length === 0) return;
    this.unparsed = this.unparsed.filter((unparsed) => !needed.includes(unparsed));
    const entries = needed.flatMap(({ json }): [string, Claim][] => JSON.parse(json.toString()));
    this.parsed = new Map([...this.parsed, ...entries].sort(([, a], [, b]) => (a.taken < b.taken ? -1 : 1)));
  }
}

function groupOf({ file: { worktree }, claim }: Holding): ClaimGroup {
  const { repository, head } = claim;
  return { worktree, repository, head, parties: holdersOf(claim) };
}
