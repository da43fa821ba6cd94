import { LIFECYCLES, PERSON } from "@abreast/events-v3";
import * as v from "valibot";
import { judge } from "./claims/judge.ts";
import { settle } from "./claims/settle.ts";
import { type Conflict, conflictsWith, isAuthor, standingOf } from "./claims/standing.ts";
import { fileFields, fileKey, type Holding, holdings, holdingsOf } from "./files.ts";
import { MOST_NOTICES } from "./fold/notices.ts";
import type { Moment } from "./moment.ts";
import { fileSchema } from "./plan.ts";
import { inSameGroup, labelOf } from "./session.ts";
import type { FileRef } from "./view.ts";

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
    v.object({ command: v.literal("send"), to: text, text }),
    v.object({
      command: v.literal("restore"),
      copies: v.array(v.object({ file: fileSchema(), digest: text, owner: v.optional(text) })),
    }),
  ]);
}

/** A change that a session or a person asks for through the CLI. */
export type Request = v.InferOutput<ReturnType<typeof requestSchema>>;

export type Rejection =
  | { why: "held"; conflicts: Conflict[] }
  | { why: "not_stale"; conflicts: Conflict[] }
  | { why: "not_yours"; conflicts: Conflict[] }
  | { why: "inbox_full"; label: string }
  | { why: "ended"; label: string };

/** A rejected request has changed nothing. `files` are those that an accepted one claimed or released. */
export type Result = { rejection: Rejection } | { rejection?: undefined; files: FileRef[]; takenFrom: Conflict[] };

export function applyRequest(moment: Moment, actor: string, request: Request): Result {
  switch (request.command) {
    case "status":
      if (request.task !== undefined) moment.emit(actor, { type: "task.set", task: request.task });
      moment.emit(actor, { type: "status.shown" });
      break;
    case "set-task":
      moment.emit(actor, { type: "task.set", task: request.task });
      break;
    case "lifecycle":
      moment.emit(actor, { type: "lifecycle.set", lifecycle: request.lifecycle, reason: request.reason });
      break;
    case "name":
      moment.emit(actor, { type: "session.named", name: request.name });
      break;
    case "claim":
      return claim(moment, actor, request.files);
    case "release":
      return release(moment, actor, request.files, request.from);
    case "send":
      return send(moment, actor, request.to, request.text);
    case "restore":
      return restored(moment, actor, request);
  }
  return accepted([]);
}

/** Claims all the files or none. */
export function claim(moment: Moment, actor: string, files: FileRef[]): Result {
  const { view, world } = moment;
  const touches = files.map((file) => ({ file, kind: "write" as const, sweep: false }));
  const { conflicts, takeovers, shared } = judge(moment, actor, touches);
  if (conflicts.length > 0) return { rejection: { why: "held", conflicts } };

  const takenFrom = conflictsWith(moment, holdingsOf(view, takeovers));
  const statusOf = world.statuses(files);
  for (const file of files) {
    const held = view.claims[fileKey(file)];
    if (shared.some((touch) => touch.file === file)) {
      moment.emitClaim(actor, { type: "claim.joined", ...fileFields(file) });
      continue;
    }
    const basis = statusOf(file) === "changed" ? "edit" : "asked";
    const isOwn = held !== undefined && isAuthor(view, held, actor);
    if (isOwn && (held.basis === basis || !inSameGroup(view, held.holder, actor))) continue;
    const state = basis === "edit" ? world.keep(file, "held", actor) : world.state(file);
    moment.emitClaim(actor, {
      type: "claim.taken",
      ...fileFields(file),
      basis,
      from: isOwn ? undefined : held?.holder,
      state,
    });
  }
  return { files, takenFrom };
}

function release(moment: Moment, actor: string, files: FileRef[], from: string | undefined): Result {
  const { view } = moment;
  const owner = from ?? actor;
  // A subagent that releases everything means its own files, not its parent's.
  const named = (): Holding[] =>
    files.length > 0 ? holdingsOf(view, files) : holdings(view, ({ holder }) => holder === owner);
  const isOwners = ({ claim }: Holding): boolean => inSameGroup(view, claim.holder, owner);
  const foreign = (): Holding[] => named().filter((holding) => !isOwners(holding));
  settle(moment, foreign());
  if (foreign().length > 0) return { rejection: { why: "not_yours", conflicts: conflictsWith(moment, foreign()) } };

  const held = named();
  const live = held.filter(({ file, claim }) => standingOf(moment, claim.holder, file) === "live");
  if (actor !== PERSON && !inSameGroup(view, actor, owner) && live.length > 0) {
    return { rejection: { why: "not_stale", conflicts: conflictsWith(moment, live) } };
  }
  for (const { file, claim } of held) {
    const [coauthor] = claim.coauthors ?? [];
    const { holder, state } = claim;
    moment.emitClaim(actor, { type: "claim.released", ...fileFields(file), holder, reason: "asked" });
    // The file still holds that session's changes.
    if (coauthor) moment.emitClaim(coauthor, { type: "claim.taken", ...fileFields(file), basis: "inherited", state });
  }
  return accepted(held.map(({ file }) => file));
}

function send(moment: Moment, actor: string, to: string, text: string): Result {
  const recipient = moment.view.sessions[to];
  const label = labelOf(moment.view, to);
  if (!recipient || recipient.ended) return { rejection: { why: "ended", label } };
  const unread = recipient.inbox.filter(({ kind }) => kind === "message").length;
  if (unread >= MOST_NOTICES / 2) return { rejection: { why: "inbox_full", label } };
  moment.emit(actor, { type: "message.sent", to, text });
  return accepted([]);
}

/** Records files that have been written back from rescue copies, so that the change is not taken for damage. */
function restored(moment: Moment, actor: string, { copies }: Extract<Request, { command: "restore" }>): Result {
  const { view, world } = moment;
  for (const { file, digest, owner } of copies) {
    const fields = fileFields(file);
    moment.emit(actor, { type: "work.restored", ...fields, digest });
    const held = view.claims[fileKey(file)];
    if (held)
      moment.emitClaim(held.holder, { type: "claim.updated", ...fields, state: world.state(file), change: "none" });
    else if (actor === PERSON && owner && view.sessions[owner]) claim(moment, owner, [file]);
  }
  const files = copies.map(({ file }) => file);
  return actor === PERSON ? accepted(files) : claim(moment, actor, files);
}

function accepted(files: FileRef[]): Result {
  return { files, takenFrom: [] };
}
