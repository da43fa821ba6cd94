import type { Draft, Event, Projection } from "../../src/index.ts";

/** Who holds which file: the least projection in which order and exactly-once matter. */
export interface Holders {
  files: Record<string, { holder?: string; event: string; step?: string }>;
  events: number;
  /** A checksum of every id, in order. */
  digest: number;
  /** Times that a held file was taken. */
  doubleClaims: number;
}

export const holders: Projection<Holders> = {
  version: 1,
  initial: () => ({ files: {}, events: 0, digest: 0, doubleClaims: 0 }),
  pack: ({ files, ...json }) => ({ json, parts: [Buffer.from(JSON.stringify(files))] }),
  unpack: (json: Omit<Holders, "files">, [files]) => ({ ...json, files: JSON.parse(String(files)) }),
  apply(state, event) {
    state.events++;
    state.digest = Bun.hash.crc32(state.digest + event.id);
    if (event.type === "claim.taken") {
      if (state.files[event.path]?.holder) state.doubleClaims++;
      state.files[event.path] = { holder: event.instance_id, event: event.id, ...stepOf(event) };
    } else if (event.type === "claim.released") {
      state.files[event.path] = { event: event.id, ...stepOf(state.files[event.path]) };
    }
  },
};

export const TIME = "2026-01-01T00:00:00.000Z";

/** One tool call. Without a path it is one event; with one, it also takes the file if free or frees it if held. */
export interface Call {
  tag: string;
  session?: string;
  path?: string;
  time?: string;
  /** Taking the file stores a step, which is much like the one before. */
  hasStep?: boolean;
}

export function bodyOf(tag: string): Buffer {
  return Buffer.from(`${"the same line each time\n".repeat(50)}${tag}\n`);
}

function stepOf({ step }: { step?: string } = {}): { step?: string } {
  return step ? { step } : {};
}

export function emitCall(draft: Draft<Holders>, { tag, session = "ada", path, time = TIME, hasStep }: Call): void {
  const envelope = { time, instance_id: session, caused_by: [] };
  const request = draft.emit({ type: "tool.requested", ...envelope, tool_call_id: tag, tool: "Edit", action: "edit" });
  if (path === undefined) return;

  const file = draft.state.files[path];
  const claim = { ...envelope, path, caused_by: file ? [request.id, file.event] : [request.id] };
  if (file?.holder) return void draft.emit({ type: "claim.released", ...claim, holder: file.holder, reason: "asked" });
  const step = hasStep ? draft.steps.add({ head: { tag }, body: () => bodyOf(tag), like: file?.step }) : undefined;
  draft.emit({ type: "claim.taken", ...claim, basis: "edit", state: { stamp: tag }, step });
}

export function tagsOf(events: Iterable<Event>): string[] {
  return [...events].flatMap((event) => (event.type === "tool.requested" ? [event.tool_call_id] : []));
}

export function foldOf(events: Iterable<Event>): Holders {
  const state = holders.initial();
  for (const event of events) holders.apply(state, event);
  return state;
}
