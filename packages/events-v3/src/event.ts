import * as v from "valibot";

/** The `instance_id` of what a person did through the CLI. */
export const PERSON = "person";

const text = v.string();
const count = v.pipe(v.number(), v.minValue(0));
const flag = v.optional(v.literal(true));

/** A file of the checkout. `worktree` is git's name for a linked worktree, and is left out for the main one. */
const file = { worktree: v.optional(text), path: text };

/** A file as a session left it. `digest` is git's blob id; it is left out for a file that is absent or too large. */
const FileState = v.object({ stamp: text, digest: v.optional(text), reflog: count });

/** An operating-system process. A pid means something only within its `scope`: one host, boot and pid namespace. */
export function processSchema() {
  return v.object({ pid: count, scope: text });
}

/** What a hook newly learned about its session. */
export function factsSchema() {
  return v.partial(
    v.object({
      worktree: text,
      branch: text,
      parent: text,
      process: processSchema(),
      transcript: text,
      context_window: count,
      context_tokens: count,
    }),
  );
}

/** What a call can do to files. `shell` writes only where its text says; a `script` may write anywhere. */
export const ACTIONS = ["read", "edit", "shell", "script", "delegate", "other"] as const;
export const LIFECYCLES = ["active", "blocked", "done"] as const;
export const WAIT_OUTCOMES = ["claimed", "timed_out", "holder_idle", "yielded", "abandoned"] as const;

/** `finished`: the client does not say how it went. `abandoned`: the client never closed it. */
export const TOOL_OUTCOMES = ["succeeded", "failed", "refused", "interrupted", "finished", "abandoned"] as const;

function body<const Type extends string, const Fields extends v.ObjectEntries>(type: Type, fields: Fields) {
  return v.object({ type: v.literal(type), ...fields });
}

/** A function, so that only the commands that check rows against it pay for building it. */
export function bodySchema() {
  return v.variant("type", [
    body("session.started", { client: text, source: v.optional(text) }),
    body("session.named", { name: text }),
    body("session.heartbeat", {}),
    body("session.inherited", { from: text }),
    body("session.ended", { reason: text }),
    body("activity.changed", { activity: v.picklist(["idle", "working", "needs_input"]) }),
    body("context.compacted", { phase: text, generation: count }),
    body("head.moved", { from: text, to: text }),

    body("turn.started", { turn_id: v.optional(text), plan_mode: flag }),
    body("turn.bounced", { missing: v.array(v.picklist(["task", "status", "box"])) }),
    body("turn.completed", {
      turn_id: v.optional(text),
      outcome: v.picklist(["completed", "interrupted", "failed", "abandoned"]),
    }),

    body("tool.requested", {
      tool_call_id: text,
      tool: text,
      action: v.picklist(ACTIONS),
      worktree: v.optional(text),
      paths: v.optional(v.array(text)),
      command_hash: v.optional(text),
      invokes_cli: flag,
      moves_head: flag,
      alias: flag,
    }),
    body("tool.completed", { tool_call_id: text, tool: text, outcome: v.picklist(TOOL_OUTCOMES), duration_ms: count }),
    body("guard.objected", {
      tool_call_id: v.optional(text),
      verdict: v.picklist(["refused", "warned"]),
      rule: text,
      holders: v.array(text),
      paths: v.array(text),
    }),

    body("task.set", { task: text }),
    body("lifecycle.set", { lifecycle: v.picklist(LIFECYCLES), reason: v.optional(text) }),
    body("status.shown", {}),

    body("claim.taken", {
      ...file,
      basis: v.picklist(["edit", "asked", "inferred", "inherited", "returned"]),
      from: v.optional(text),
      call: v.optional(text),
      state: FileState,
    }),
    body("claim.joined", file),
    body("claim.left", file),
    body("claim.updated", {
      ...file,
      state: FileState,
      change: v.picklist(["edit", "script", "outside", "none"]),
    }),
    body("claim.released", {
      ...file,
      holder: text,
      reason: v.picklist(["clean", "asked", "unused", "disowned"]),
    }),
    body("work.disturbed", {
      ...file,
      how: v.picklist(["removed", "reverted", "overwritten", "changed"]),
      by: v.optional(text),
      restorable: v.boolean(),
      /** The version that the holder had left. */
      digest: v.optional(text),
    }),
    body("work.restored", { ...file, digest: text }),
    body("stash.pushed", { commit: text }),

    body("message.sent", { to: text, text }),
    body("wait.started", { worktree: v.optional(text), paths: v.array(text), until: text, process: processSchema() }),
    body("wait.ended", {
      outcome: v.picklist(WAIT_OUTCOMES),
      cycle: v.optional(v.array(text)),
    }),
    body("request.rejected", { command: text, reason: text }),
    body("news.shown", {
      notices: v.optional(v.array(text)),
      remarks: v.optional(v.array(text)),
      table: v.optional(text),
      reminder: flag,
      intro: flag,
    }),
  ]);
}

export function envelopeSchema() {
  return v.object({
    id: text,
    type: text,
    time: v.pipe(text, v.isoTimestamp()),
    instance_id: text,
    caused_by: v.array(text),
    facts: v.optional(factsSchema()),
    /** On the last event made from a spooled signal: that signal's id. */
    intake: v.optional(text),
  });
}

type Envelope = Omit<v.InferOutput<ReturnType<typeof envelopeSchema>>, "type">;

export type EventBody = v.InferOutput<ReturnType<typeof bodySchema>>;
export type Event = EventBody & Envelope;
export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

/** An event before the store has given it an id. */
export type NewEvent = EventBody & Omit<Envelope, "id" | "intake">;

export type Facts = v.InferOutput<ReturnType<typeof factsSchema>>;
export type FileState = v.InferOutput<typeof FileState>;
export type Process = v.InferOutput<ReturnType<typeof processSchema>>;
