import { LIFECYCLES, PERSON, processSchema, WAIT_OUTCOMES } from "@abreast/events-v3";
import * as v from "valibot";
import { claim, release } from "./claims/asked.ts";
import { fileFields, fileKey } from "./files.ts";
import { MOST_NOTICES } from "./fold/notices.ts";
import { fileSchema } from "./plan.ts";
import { accepted, type Result } from "./result.ts";
import { labelOf } from "./session.ts";
import type { Transaction } from "./transaction.ts";
import { joinQueue, leaveQueue } from "./waits.ts";

/** A function, so that a hook builds it only when a sandboxed command has left it a request. */
export function requestSchema() {
  const text = v.string();
  const files = v.array(fileSchema());
  return v.variant("command", [
    v.object({ command: v.literal("status"), task: v.optional(text) }),
    v.object({ command: v.literal("set-task"), task: text }),
    v.object({ command: v.literal("lifecycle"), lifecycle: v.picklist(LIFECYCLES), reason: v.optional(text) }),
    v.object({ command: v.literal("name"), name: text }),
    v.object({ command: v.literal("claim"), files }),
    v.object({ command: v.literal("release"), files, from: v.optional(text) }),
    // From a sandbox: a place in the queue, or with `outcome` the end of it.
    v.object({
      command: v.literal("wait"),
      files,
      until: v.number(),
      process: processSchema(),
      outcome: v.optional(v.picklist(WAIT_OUTCOMES)),
    }),
    v.object({ command: v.literal("send"), to: text, text }),
    v.object({
      command: v.literal("restore"),
      copies: v.array(v.object({ file: fileSchema(), digest: text, owner: v.optional(text) })),
    }),
  ]);
}

/** A change that a session or a person asks for through the CLI. */
export type Request = v.InferOutput<ReturnType<typeof requestSchema>>;

export function applyRequest(tx: Transaction, actor: string, request: Request): Result {
  switch (request.command) {
    case "status":
      if (request.task !== undefined) tx.emit(actor, { type: "task.set", task: request.task });
      tx.emit(actor, { type: "status.shown" });
      break;
    case "set-task":
      tx.emit(actor, { type: "task.set", task: request.task });
      break;
    case "lifecycle":
      tx.emit(actor, { type: "lifecycle.set", lifecycle: request.lifecycle, reason: request.reason });
      break;
    case "name":
      tx.emit(actor, { type: "session.named", name: request.name });
      break;
    case "claim":
      return claim(tx, actor, request.files);
    case "release":
      return release(tx, actor, request.files, request.from);
    case "wait":
      if (request.outcome) leaveQueue(tx, { ...request, session: actor }, request.outcome);
      else joinQueue(tx, { ...request, session: actor });
      break;
    case "send":
      return send(tx, actor, request.to, request.text);
    case "restore":
      return restored(tx, actor, request);
  }
  return accepted([]);
}

function send(tx: Transaction, actor: string, to: string, text: string): Result {
  const recipient = tx.view.sessions[to];
  const label = labelOf(tx.view, to);
  if (!recipient || recipient.ended) return { rejection: { why: "ended", label } };
  const unread = recipient.inbox.filter(({ kind }) => kind === "message").length;
  if (unread >= MOST_NOTICES / 2) return { rejection: { why: "inbox_full", label } };
  tx.emit(actor, { type: "message.sent", to, text });
  return accepted([]);
}

/** Records files that have been written back from rescue copies, so that the change is not taken for damage. */
function restored(tx: Transaction, actor: string, { copies }: Extract<Request, { command: "restore" }>): Result {
  const { view, world } = tx;
  for (const { file, digest, owner } of copies) {
    const fields = fileFields(file);
    tx.emit(actor, { type: "work.restored", ...fields, digest });
    const held = view.claims[fileKey(file)];
    if (held)
      tx.emitClaim(held.holder, {
        type: "claim.updated",
        ...fields,
        state: world.tree.state(file),
        change: "none",
      });
    else if (actor === PERSON && owner && view.sessions[owner]) claim(tx, owner, [file]);
  }
  const files = copies.map(({ file }) => file);
  return actor === PERSON ? accepted(files) : claim(tx, actor, files);
}
