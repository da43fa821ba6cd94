import { existsSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { usageError } from "@abreast/checkout";
import { adapters } from "@abreast/hooks";
import {
  applyChanges,
  CLIENT_NAMES,
  clientsNamed,
  fromRecord,
  locateSite,
  planUnwiring,
  removeEmptyFolders,
  type Site,
  saveRecord,
  shown,
  type WiringRecord,
} from "@abreast/install";
import { defineCommand } from "citty";
import { print } from "../output.ts";

export default defineCommand({
  meta: { name: "deinit", description: "Take Abreast's wiring out of this checkout" },
  args: {
    clients: { type: "positional", required: false, description: `Any of ${CLIENT_NAMES}. By default, all` },
    purge: { type: "boolean", description: "Also delete the history, the claims and the rescue copies" },
  },
  run({ args }) {
    const clients = args._.length > 0 ? clientsNamed(args._) : adapters;
    const site = locateSite();
    const { changes, record } = planUnwiring(site, clients);
    const stillWired = record.clients.map(({ title }) => title).join(", ");
    if (args.purge && stillWired) {
      throw usageError(`--purge would delete the state from under ${stillWired}.`, "Name no client, or drop --purge.");
    }

    applyChanges(changes);
    removeOwnFolders(site, record);
    for (const { kind, path } of changes) print(`${kind === "remove" ? "Removed" : "Unwired"} ${shown(site, path)}`);
    if (changes.length === 0) print("Nothing was wired.");

    const { stateDir } = site.checkout;
    if (!existsSync(stateDir)) return;
    if (args.purge) {
      rmSync(stateDir, { recursive: true });
      print(`Deleted the history in ${shown(site, stateDir)}.`);
      return;
    }
    saveRecord(site.checkout, { ...record, created: record.created.filter((p) => existsSync(fromRecord(site, p))) });
    print(
      stillWired ? `Still wired: ${stillWired}.` : `Kept the history in ${shown(site, stateDir)}; --purge deletes it.`,
    );
  },
});

/** A client that stays wired may need its folder in a linked worktree, empty as it is. */
function removeOwnFolders(site: Site, { clients, created }: WiringRecord): void {
  const needed = clients.flatMap(({ files }) => files.map((file) => basename(dirname(file))));
  removeEmptyFolders(created.filter((path) => !needed.includes(basename(path))).map((path) => fromRecord(site, path)));
}
