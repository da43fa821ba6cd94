import type { Reply } from "@abreast/coord";
import { recordFailure } from "@abreast/engine";
import { codeOf, messageOf } from "@abreast/events-v3";
import type { Checkout } from "@abreast/git";
import { type Adapter, adapterFor } from "@abreast/hooks";
import { oneLine } from "@abreast/render";
import { explain } from "../output/explain.ts";
import { writeOut } from "../output/print.ts";

/** A failure that repeats is shown again after this many, so that it neither floods the client nor is forgotten. */
const ALERT_EVERY = 50;

/** A hook's way out: one reply on standard output, and every failure where a person will find it. */
export class HookOutput {
  adapter: Adapter;
  event?: string;
  checkout?: Checkout;
  private readonly alerts: string[] = [];
  private readonly reported = new Set<string>();
  private state: "open" | "quiet" | "spoken" = "open";

  constructor(wiredAs: string | undefined) {
    this.adapter = adapterFor(undefined, wiredAs);
  }

  fail(error: unknown): void {
    const message = oneLine(explain(error).text.replace(/\.?\n/g, ". ")).slice(0, 500);
    if (this.reported.has(message)) return;
    this.reported.add(message);
    const alert = `Abreast's hook met a problem: ${message}`;
    console.error(alert);
    try {
      // A newer release's state is not ours to write in.
      const checkout = codeOf(error) === "NEWER_FORMAT" ? undefined : this.checkout;
      if (checkout && recordFailure(checkout, message).count % ALERT_EVERY !== 1) return;
    } catch (cause) {
      console.error(`Abreast could not note that for agents doctor: ${messageOf(cause)}`);
    }
    this.alerts.push(alert);
  }

  /** Only the first reply is written. */
  reply(reply: Reply): void {
    if (this.state !== "open") return;
    this.state = Object.values(reply).some(Boolean) ? "spoken" : "quiet";
    const text = this.adapter.write(
      { ...reply, alert: [reply.alert, ...this.alerts].filter(Boolean).join("\n") || undefined },
      this.event,
    );
    if (text) writeOut(`${text}\n`);
  }

  close(): void {
    this.reply({});
    if (this.state === "spoken" && this.adapter.lingerMs > 0) Bun.sleepSync(this.adapter.lingerMs);
  }
}
