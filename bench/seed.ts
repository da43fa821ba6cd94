// Fills an initialised repository with past sessions, through the real writer: bun run bench:seed REPO COUNT
import { resolve } from "node:path";
import { fileKey, type View } from "@abreast/coord";
import { openStore } from "@abreast/engine";
import type { Draft, EventBody, EventOf } from "@abreast/events-v3";
import { findCheckout } from "@abreast/git";

const EVENTS_PER_SESSION = 100;
const EVENTS_PER_PUBLISH = 2000;
const EVENT_INTERVAL_MS = 3000;
const LOCK_WAIT_MS = 10_000;

const CLIENTS = ["claude-code", "claude-code", "cursor", "codex"];
const AREAS = ["auth", "billing", "search", "sync", "router", "export", "settings"];
const PARTS = ["index", "schema", "handlers", "client", "cache"];

/** Three reads, two commands and two edits, between the turn's opening and closing events. */
const EVENTS_PER_TURN = 25;

/** One session's events. They follow from its number alone, so a publish that has to decide again gives the same. */
class PastSession {
  readonly #id: string;
  #emitted = 0;

  constructor(
    private readonly draft: Draft<View>,
    private readonly number: number,
    private readonly startedAt: number,
  ) {
    this.#id = `${this.#pick(CLIENTS)}:${this.#hex(32).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")}`;
  }

  /** Emits exactly `events`, at least two, and leaves nothing open or claimed. */
  play(events: number): void {
    const started = this.#emit({ type: "session.started", client: this.#pick(CLIENTS), source: "startup" });
    const left = () => events - 1 - this.#emitted;
    if (left() > 0) this.#emit({ type: "session.named", name: `past${this.number}` }, started);
    while (left() >= EVENTS_PER_TURN) this.#turn(started);
    while (left() >= 2) this.#call("Read", "read", started, [this.#path()]);
    if (left() > 0) this.#emit({ type: "session.heartbeat" });
    this.#emit({ type: "session.ended", reason: "exit" }, started);
  }

  #turn(session: string): void {
    const turn = this.#emit({ type: "turn.started", turn_id: this.#hex(32) }, session);
    this.#emit({ type: "task.set", task: `Tidy the ${this.#pick(AREAS)} module and extend its tests` }, turn);
    for (let reads = 0; reads < 3; reads++) this.#call("Read", "read", turn, [this.#path()]);
    this.#call("Bash", "script", turn);
    const paths = [this.#path(), this.#path().replace(/\.ts$/, ".test.ts")];
    for (const path of paths) this.#edit(path, turn);
    this.#call("Bash", "shell", turn);
    for (const path of paths) this.#claim({ type: "claim.released", path, holder: this.#id, reason: "clean" });
    this.#emit({ type: "status.shown" }, turn);
    this.#emit({ type: "news.shown", table: this.#hex(8) }, turn);
    this.#emit({ type: "turn.completed", outcome: "completed" }, turn);
  }

  #edit(path: string, turn: string): void {
    const state = () => ({ stamp: this.#hex(24), digest: this.#hex(40), reflog: this.number });
    this.#call("Edit", "edit", turn, [path], (call) => {
      this.#claim({ type: "claim.taken", path, basis: "edit", call, state: state() });
      this.#claim({ type: "claim.updated", path, change: "edit", state: state() });
    });
  }

  #call(
    tool: string,
    action: EventOf<"tool.requested">["action"],
    cause: string,
    paths?: string[],
    meanwhile?: (request: string) => void,
  ): void {
    const call = { tool_call_id: `toolu_${this.#hex(24)}`, tool };
    const subject = paths ? { paths } : { command_hash: this.#hex(16) };
    const request = this.#emit({ type: "tool.requested", ...call, action, ...subject }, cause);
    meanwhile?.(request);
    this.#emit({ type: "tool.completed", ...call, outcome: "succeeded", duration_ms: 17 * this.#emitted }, request);
  }

  #claim(body: Extract<EventBody, { type: `claim.${string}` }>): void {
    const { claims, freed } = this.draft.state;
    this.#emit(body, claims.get(body)?.event ?? freed[fileKey(body)]);
  }

  #emit(body: EventBody, cause?: string): string {
    const time = new Date(this.startedAt + this.#emitted++ * EVENT_INTERVAL_MS).toISOString();
    return this.draft.emit({ ...body, time, instance_id: this.#id, caused_by: cause ? [cause] : [] }).id;
  }

  /** Under a folder of their own, so that no claim of a real session is disturbed. */
  #path(): string {
    return `seeded/${this.#pick(AREAS)}/${PARTS[this.#emitted % PARTS.length]}.ts`;
  }

  #pick(choices: string[]): string {
    return choices[this.number % choices.length] ?? "";
  }

  #hex(digits: number): string {
    return Bun.SHA1.hash(`${this.startedAt} ${this.#emitted}`, "hex").slice(0, digits);
  }
}

const [repository = "", countText = ""] = process.argv.slice(2);
const count = Number(countText);
if (!Number.isInteger(count) || count < 2) {
  console.error("Usage: bun run bench:seed REPO COUNT, where COUNT is at least 2");
  process.exit(2);
}
const checkout = findCheckout(resolve(repository));
if (!checkout) {
  console.error(`${repository} is not an initialised checkout. Run agents init there first.`);
  process.exit(1);
}

const store = openStore(checkout);
const beganAt = Date.now() - count * EVENT_INTERVAL_MS;
const sessions = Math.max(1, Math.floor(count / EVENTS_PER_SESSION));
const sessionsPerPublish = EVENTS_PER_PUBLISH / EVENTS_PER_SESSION;

for (let first = 0; first < sessions; first += sessionsPerPublish) {
  const playSessions = (draft: Draft<View>) => {
    for (let number = first; number < Math.min(first + sessionsPerPublish, sessions); number++) {
      const before = number * EVENTS_PER_SESSION;
      const events = number === sessions - 1 ? count - before : EVENTS_PER_SESSION;
      new PastSession(draft, number, beganAt + before * EVENT_INTERVAL_MS).play(events);
    }
  };
  store.publish(playSessions, { deadline: Date.now() + LOCK_WAIT_MS });
  store.drain(Date.now() + LOCK_WAIT_MS);
}
console.log(`Seeded ${count} events of ${sessions} past sessions in ${(performance.now() / 1000).toFixed(1)} s.`);
