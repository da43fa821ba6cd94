import type { Checkout } from "@abreast/git";
import { CliError, plural } from "@abreast/render";
import type { Resource } from "@opentelemetry/resources";
import { ProgressLine } from "../history/progress.ts";
import { damageWarning, LedgerReader, type Warn } from "../history/reader.ts";
import { Roster } from "../history/roster.ts";
import { WorkTracker } from "../history/work.ts";
import { Collector } from "./collector.ts";
import { ExportCursor } from "./cursor.ts";
import type { Destination } from "./destination.ts";
import { type ExportedSpan, resourceOf, spanOf } from "./spans.ts";

const MOST_SPANS_A_REQUEST = 512;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;

/** `through` is the event that finished its last span. */
interface SpanBatch {
  spans: ExportedSpan[];
  through: string;
}

interface ExportOptions {
  /** Keep sending as work finishes, and wait out an outage instead of failing. */
  follow: boolean;
  onSent(spans: number): void;
  warn: Warn;
}

/** Sends each turn and tool call once it has finished, in the ledger's order. */
export async function exportSpans(checkout: Checkout, destination: Destination, options: ExportOptions): Promise<void> {
  const exporter = new Exporter(checkout, destination, options);
  options.onSent(await exporter.sendNew());
  while (options.follow) {
    await exporter.reader.more();
    const spans = await exporter.sendNew();
    if (spans > 0) options.onSent(spans);
  }
}

class Exporter {
  readonly reader: LedgerReader;
  private readonly roster = new Roster();
  private readonly tracker = new WorkTracker();
  private readonly progress = new ProgressLine();
  private readonly cursor: ExportCursor;
  private readonly collector: Collector;
  private readonly resource: Resource;

  constructor(
    checkout: Checkout,
    private readonly destination: Destination,
    private readonly options: ExportOptions,
  ) {
    this.cursor = new ExportCursor(checkout, destination);
    this.collector = new Collector(destination, options.warn);
    this.resource = resourceOf(checkout);
    // From the beginning, not from the cursor: a span needs the name, task and turn that earlier events gave.
    this.reader = new LedgerReader(checkout, { pending: true, onDamage: (found) => this.warn(damageWarning(found)) });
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

  private *batches(status: () => string): Generator<SpanBatch> {
    let batch: SpanBatch = { spans: [], through: "" };
    for (const event of this.reader.read()) {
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

  private async deliver(spans: ExportedSpan[]): Promise<number> {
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
      if (answer.is === "refused" || !this.options.follow) {
        this.progress.clear();
        throw new CliError(problem, "Nothing is lost: the next run goes on from the last span that was accepted.");
      }
      this.warn(`${problem}. Trying again in ${pauseMs / 1000}s.`);
      await Bun.sleep(pauseMs);
    }
  }

  private warn(text: string): void {
    this.progress.clear();
    this.options.warn(text);
  }
}
