import type { Event, EventOf } from "@abreast/coord";
import { oneLine, pad, plural, quoted, quotedPath, quotedPaths } from "./text.ts";
import { dateAndTime, elapsed } from "./time.ts";

/** How a session is shown, given its instance id. */
type Labeller = (instanceId: string) => string;

/** A refusal, a message or the like. Its text is one safe line. */
export interface Incident {
  at: number;
  label: string;
  text: string;
}

const LABEL_COLUMNS = 12;
const TYPE_COLUMNS = 17;

/** One line of `agents log`. */
export function renderLogLine(event: Event, label: Labeller): string {
  const who = pad(oneLine(label(event.instance_id)), LABEL_COLUMNS);
  const type = pad(oneLine(event.type), TYPE_COLUMNS);
  return `${dateAndTime(Date.parse(event.time))}  ${who}  ${type}  ${describeEvent(event, label)}`.trimEnd();
}

export function incidentOf(event: Event, label: Labeller): Incident {
  return { at: Date.parse(event.time), label: label(event.instance_id), text: describeEvent(event, label) };
}

/** What an event says beyond its type, its time and its session, on one safe line. */
export function describeEvent(event: Event, label: Labeller): string {
  return oneLine(details(event, label).filter(Boolean).join(" "));
}

function details(event: Event, label: Labeller): (string | false | undefined)[] {
  switch (event.type) {
    case "session.started":
      return [
        event.client,
        event.source && `(${event.source})`,
        event.facts?.parent && `for ${label(event.facts.parent)}`,
      ];
    case "session.named":
      return [event.instance_id];
    case "session.inherited":
      return [`from ${label(event.from)}`];
    case "session.ended":
      return [words(event.reason)];
    case "activity.changed":
      return [words(event.activity)];
    case "context.compacted":
      return [`${event.phase}, generation ${event.generation}`];
    case "branch.changed":
      return [quoted(event.branch.name), event.how, `at ${event.branch.tip.slice(0, 7)}`];
    case "work.merged":
      return [files([event.path], event.worktree), event.markers ? "has conflict markers" : "has both sides' lines"];
    case "head.moved":
      return [`from ${quoted(event.from)} to ${quoted(event.to)}`];
    case "turn.bounced":
      return [`missing ${event.missing.join(", ")}`];
    case "turn.completed":
      return [event.outcome];
    case "tool.requested":
      return [event.tool, files(event.paths ?? [], event.worktree)];
    case "tool.completed":
      return [event.tool, event.outcome, `after ${elapsed(event.duration_ms)}`];
    case "guard.objected":
      return [
        event.confirm && event.verdict === "refused" ? "stopped once:" : `${event.verdict}:`,
        objection(event, label),
      ];
    case "guard.noticed":
      return [stakes(event.conflicts, label)];
    case "guard.confirmed":
      return ["went ahead:", stakes(event.stakes, label)];
    case "base.moved":
      return [`from ${event.from.slice(0, 12)} to ${event.to.slice(0, 12)}`];
    case "task.set":
      return [quoted(event.task)];
    case "lifecycle.set":
      return [event.lifecycle, event.reason && quoted(event.reason)];
    case "claim.taken":
      return [file(event), event.from && `from ${label(event.from)}`, `(${event.basis})`];
    case "claims.deferred":
      return [
        files(
          event.files.map(([path]) => path),
          event.worktree,
        ),
      ];
    case "entry.changed":
    case "step.kept":
      return [file(event)];
    case "work.restored":
      return [file(event), event.written_off && "(written off, since its step is damaged)"];
    case "work.dropped":
      return [file(event), `(${event.kind})`, `work of ${event.owners.map(label).join(" and ")}`];
    case "steps.collected":
      return [`from before ${event.before}`];
    case "state.migrated":
      return [`from format ${event.from}`];
    case "claim.updated":
      return [file(event), `(${event.change})`];
    case "claim.released":
      return [file(event), event.holder !== event.instance_id && `from ${label(event.holder)}`, `(${event.reason})`];
    case "work.disturbed":
      return [file(event), `was ${event.how}`, event.by && `by ${label(event.by)}`, event.restorable && "(restorable)"];
    case "stash.dropped":
    case "stash.pushed":
      return [event.commit.slice(0, 12)];
    case "commit.made":
      return [
        event.commit.slice(0, 12),
        event.authors && `of ${event.authors.map(label).join(" and ")}`,
        event.inferred && "(inferred)",
      ];
    case "turns.committed":
      return [plural(event.turns.length, "turn"), event.commit ? `in ${event.commit.slice(0, 12)}` : "no longer"];
    case "work.assigned":
      return [quotedPaths(event.paths), `to ${label(event.to)}`];
    case "commit.undone":
      return [...event.commits.map((commit) => commit.slice(0, 12)), `by ${label(event.by)}`];
    case "branch.switched":
      return [`to ${quoted(event.to)}`, event.inferred && "(inferred)"];
    case "message.sent":
      return [`to ${label(event.to)}:`, quoted(event.text)];
    case "wait.started":
      return [`for ${files(event.paths, event.worktree)}`];
    case "wait.ended":
      return [words(event.outcome), event.cycle && `in a cycle of ${event.cycle.map(label).join(", ")}`];
    case "request.rejected":
      return [`${event.command}:`, event.reason];
    case "news.shown":
      return [news(event)];
    case "session.heartbeat":
    case "turn.started":
    case "status.shown":
    case "batch.ended":
    case "worktree.examined":
    case "reflog.read":
    case "update.started":
    case "background.started":
    case "background.ended":
      return [];
    default:
      return [unknownFields(event)];
  }
}

function objection({ rule, paths, holders }: EventOf<"guard.objected">, label: Labeller): string {
  const owners = holders.map(label).join(", ");
  if (rule === "stash") return `a stash of ${owners}`;
  return paths.length > 0 ? `${rule} ${quotedPaths(paths)}, concerning ${owners}` : `${rule}, concerning ${owners}`;
}

function stakes(all: EventOf<"guard.confirmed">["stakes"], label: Labeller): string {
  const byReason = Map.groupBy(all, ({ reason }) => reason);
  return Array.from(byReason, ([reason, alike]) => {
    const holders = [...new Set(alike.map(({ holder }) => label(holder)))].join(", ");
    const paths = quotedPaths([...new Set(alike.flatMap((stake) => stake.paths))]);
    return `${words(reason)}${paths && ` ${paths}`}, concerning ${holders}`;
  }).join("; ");
}

function news({ intro, table, reminder, notices, remarks }: EventOf<"news.shown">): string {
  const parts = { introduction: intro, "peer table": table, reminder, notices, remarks };
  return Object.entries(parts)
    .flatMap(([name, shown]) => (shown ? [name] : []))
    .join(", ");
}

/** For a type that a newer release wrote. */
function unknownFields(event: Event): string {
  const { id, type, time, instance_id, caused_by, ...fields } = event;
  return Object.keys(fields).length > 0 ? JSON.stringify(fields) : "";
}

function file({ path, worktree }: { path: string; worktree?: string }): string {
  return files([path], worktree);
}

function files(paths: string[], worktree?: string): string {
  return quotedPaths(paths) + (worktree && paths.length > 0 ? ` in worktree ${quotedPath(worktree)}` : "");
}

/** One of our own snake_case values, for a person. */
function words(value: string): string {
  return value.replaceAll("_", " ");
}
