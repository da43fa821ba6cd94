import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { openStore } from "@abreast/engine";
import type { Diagnostic, Event } from "@abreast/events-v3";
import { type Checkout, stampOf, statOf } from "@abreast/git";

/** How often a command that follows the ledger looks for more. */
const POLL_MS = 250;

/** Tells the person of a problem that does not stop the command. */
export type Warn = (text: string) => void;

interface ReaderOptions {
  pending: boolean;
  since?: number;
  /** Hears once of each kind of damage in each file. */
  onDamage: (diagnostic: Diagnostic) => void;
}

/** A place in the ledger. It gives each event once, whether it meets it before or after its drain. */
export class LedgerReader {
  private readonly damage = new Set<string>();
  private last: string | undefined;
  private stamp: string | undefined;

  constructor(
    private readonly checkout: Checkout,
    private readonly options: ReaderOptions,
  ) {}

  /** The events that it has not given yet. */
  *read(): Generator<Event> {
    this.stamp = this.stampNow();
    const { pending, since } = this.options;
    const onDamage = (diagnostic: Diagnostic): void => this.report(diagnostic);
    for (const event of openStore(this.checkout).events({ pending, since, after: this.last, onDamage })) {
      this.last = event.id;
      yield event;
    }
  }

  /** Whether there may be more to read. It costs next to nothing. */
  hasMore(): boolean {
    return this.stampNow() !== this.stamp;
  }

  async more(): Promise<void> {
    do await Bun.sleep(POLL_MS);
    while (!this.hasMore());
  }

  /** Every event arrives through the ready WAL. */
  private stampNow(): string {
    const ready = join(this.checkout.stateDir, "ready");
    const names = existsSync(ready) ? readdirSync(ready) : [];
    return names.map((name) => `${name} ${stampOf(statOf(join(ready, name)))}`).join();
  }

  private report(diagnostic: Diagnostic): void {
    const key = `${diagnostic.kind} ${diagnostic.file}`;
    if (!this.damage.has(key)) this.options.onDamage(diagnostic);
    this.damage.add(key);
  }
}

export function damageWarning({ file, offset, message }: Diagnostic): string {
  return `Skipped damage in ${file} at byte ${offset}: ${message}. See agents ledger verify.`;
}
