import { join } from "node:path";
import { isId, replaceFile, systemDisk } from "@abreast/events-v3";
import type { Checkout } from "@abreast/git";
import { CliError } from "@abreast/render";
import type { Destination } from "./destination.ts";

/** How far one collector has accepted the ledger. Only one process at a time can have it, until that one ends. */
export class ExportCursor {
  private readonly path: string;
  private eventId: string;

  constructor(checkout: Checkout, { name }: Destination) {
    const directory = join(checkout.stateDir, "export");
    this.path = join(directory, Bun.SHA256.hash(name, "hex").slice(0, 16));
    systemDisk.makeDirectory(directory);
    if (!systemDisk.lock(`${this.path}.lock`, Date.now())) {
      throw new CliError(`Another agents export is sending to ${name}.`, "Leave it to that one, or end it.");
    }
    this.eventId = systemDisk.read(this.path)?.toString().trim() ?? "";
    if (this.eventId !== "" && !isId(this.eventId)) {
      throw new CliError(`The export cursor ${this.path} is damaged.`, "Delete it to send everything again.");
    }
  }

  isPast(eventId: string): boolean {
    return eventId <= this.eventId;
  }

  advanceTo(eventId: string): void {
    replaceFile(this.path, `${eventId}\n`, { flush: true });
    this.eventId = eventId;
  }
}
