import type { Event } from "@abreast/events-v3";
import type { Contest, ContestedFile, ToolUse } from "@abreast/render";
import type { ToolCall } from "../history/work.ts";

export class ToolTally {
  readonly uses = new Map<string, ToolUse>();

  add({ tool, start, ending }: ToolCall): void {
    const use = this.uses.getOrInsertComputed(tool, () => ({ tool, calls: 0, failed: 0, refused: 0, durationsMs: [] }));
    use.calls += 1;
    if (ending?.outcome === "failed") use.failed += 1;
    if (ending?.outcome === "refused") use.refused += 1;
    // An abandoned call is closed whenever that is noticed, which says nothing of how long it ran.
    else if (ending && ending.outcome !== "abandoned") use.durationsMs.push(ending.at - start);
  }
}

export class ContestTally {
  private readonly files = new Map<string, { counts: ContestedFile["counts"]; sessions: Set<string> }>();

  learn(event: Event): void {
    const found = contestIn(event);
    if (!found) return;
    const { contest, paths, rivals } = found;
    for (const path of new Set(paths)) {
      const { counts, sessions } = this.files.getOrInsertComputed(path, () => ({ counts: {}, sessions: new Set() }));
      counts[contest] = (counts[contest] ?? 0) + 1;
      for (const id of [...rivals, event.instance_id]) sessions.add(id);
    }
  }

  list(label: (id: string) => string): ContestedFile[] {
    return Array.from(this.files, ([path, { counts, sessions }]) => ({
      path,
      counts,
      labels: [...sessions].map(label),
    }));
  }
}

function contestIn(event: Event): { contest: Contest; paths: string[]; rivals: string[] } | undefined {
  switch (event.type) {
    case "guard.objected":
      return { contest: event.verdict, paths: event.paths, rivals: event.holders };
    case "wait.started":
      return { contest: "waited for", paths: event.paths, rivals: [] };
    case "claim.taken":
      if (!event.from || event.basis === "inherited" || event.basis === "returned") return undefined;
      return { contest: "taken over", paths: [event.path], rivals: [event.from] };
    case "work.disturbed":
      // A file that merely changed, as in a person's editor, lost nothing. Nor is `agents commit NAME` a contest.
      if (event.how === "changed" || (event.how === "committed" && event.meant)) return undefined;
      return { contest: "disturbed", paths: [event.path], rivals: event.by ? [event.by] : [] };
    default:
      return undefined;
  }
}
