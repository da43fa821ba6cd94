import type { Checkout } from "@abreast/checkout";
import { CliError } from "@abreast/checkout";
import { plural } from "@abreast/render";
import type { Resource } from "@opentelemetry/resources";
import { log } from "../../../../apps/cli/src/output.ts";
import { Progress } from "../history/progress.ts";
import { Roster } from "../history/roster.ts";
import { Tail } from "../history/tail.ts";
import { WorkTracker } from "../history/work.ts";
import { Collector } from "./collector.ts";
import { ExportCursor } from "./cursor.ts";
import type { Destination } from "./destination.ts";
import { resourceOf, type Span, spanOf } from "./spans.ts";

const MOST_SPANS_A_REQUEST = 512;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;

/** `through` is the event that finished its last span. */
interface Batch {
  spans: Span[];
  through: string;
}

/** Sends each turn and tool call once it has finished, in the ledger's order. */
export class Exporter {
  readonly tail: Tail;
  private readonly roster = new Roster();
  private readonly tracker = new WorkTracker();
  private readonly progress = new Progress();
  private readonly cursor: ExportCursor;
  private readonly collector: Collector;
  private readonly resource: Resource;

  /** When `patient`, it waits out an outage instead of failing. */
  constructor(
    checkout: Checkout,
    private readonly destination: Destination,
    private readonly patient: boolean,
  ) {
    this.cursor = new ExportCursor(checkout, destination);
    this.collector = new Collector(destination);
    this.resource = resourceOf(checkout);
    // From the beginning, not from the cursor: a span needs the name, task and turn that earlier events gave.
    this.tail = new Tail(checkout, { pending: true });
  }

  /** Gives the number of spans that the collector took. */
  async sendNew(): Promise<number> {
    let taken = 0;
    this.progress.clear();
    for (const { spans, through } of this.batches(() => `Exporting: ${plural(taken, "span")} sent`)) {
      taken += await this.deliver(spans);
      this.cursor.advanceTo(through);
    }
    this.progress.clear();
    return taken;
  }

  private *batches(status: () => string): Generator<Batch> {
    let batch: Batch = { spans: [], through: "" };
    for (const event of this.tail.read()) {
      this.progress.show(status);
      this.roster.learn(event);
      const work = this.tracker.learn(event);
      if (!work || this.cursor.isPast(event.id)) continue;
      batch.spans.push(spanOf(work, this.roster, this.resource));
      batch.through = event.id;
      if (batch.spans.length < MOST_SPANS_A_REQUEST) continue;
      yield batch;
      batch = { spans: [], through: "" };
    }
    if (batch.spans.length > 0) yield batch;
  }

  private async deliver(spans: Span[]): Promise<number> {
    const { name } = this.destination;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      const answer = await this.collector.send(spans);
      if (answer.is === "accepted") {
        const { rejected, reason } = answer;
        // OTLP forbids sending a partly accepted request again.
        const loss = `${name} rejected ${rejected} of ${plural(spans.length, "span")} for good`;
        if (rejected > 0) this.warn(`${loss}: ${reason || "it gave no reason"}`);
        else if (reason) this.warn(`${name} warns: ${reason}`);
        return Math.max(0, spans.length - rejected);
      }

      const problem = `${answer.is === "refused" ? `${name} refused the spans` : `Cannot send to ${name}`}: ${answer.reason}`;
      if (answer.is === "refused" || !this.patient) {
        this.progress.clear();
        throw new CliError(problem, "Nothing is lost: the next run goes on from the last span that was accepted.");
      }
      this.warn(`${problem}. Trying again in ${pauseMs / 1000}s.`);
      await Bun.sleep(pauseMs);
    }
  }

  private warn(text: string): void {
    this.progress.clear();
    log.warn(text);
  }
}
