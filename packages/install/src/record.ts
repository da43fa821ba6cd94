import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "@abreast/events-v3";
import type { Checkout } from "@abreast/git";
import type { Adapter } from "@abreast/hooks";
import * as v from "valibot";
import { HOOK_MARK } from "./command.ts";

/** What `init` did. Paths start from the main checkout's root, so that the checkout can be moved. */
function recordSchema() {
  return v.object({
    /** How an agent runs the CLI here. */
    cli: v.string(),
    /** How it does from a login shell, if that cannot run `cli`. */
    loginCli: v.optional(v.string()),
    hookBinary: v.optional(v.string()),
    clients: v.array(v.object({ name: v.string(), title: v.string(), files: v.array(v.string()) })),
    /** By pre-commit hook: whether this checkout added our check, or found it there, as in a shared directory. */
    gitHooks: v.record(v.string(), v.picklist(["added", "found"])),
    /** The files and directories that did not exist before. */
    created: v.array(v.string()),
    /** By settings file: its text without our entries (null for no file), and the hash of what we last left in it. */
    originals: v.record(v.string(), v.object({ text: v.nullable(v.string()), wiredHash: v.string() })),
  });
}

export type WiringRecord = v.InferOutput<ReturnType<typeof recordSchema>>;

function recordPath(checkout: Checkout): string {
  return join(checkout.stateDir, "wiring.json");
}

/** A damaged record reads as an empty one: `doctor` then asks for the `init` that writes it again. */
export function readRecord(checkout: Checkout): WiringRecord {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), recordSchema()), textOf(recordPath(checkout)));
  return parsed.success ? parsed.output : { cli: "agents", clients: [], gitHooks: {}, created: [], originals: {} };
}

export function saveRecord(checkout: Checkout, record: WiringRecord): void {
  replaceFile(recordPath(checkout), JSON.stringify(record, null, 2), { flush: true });
}

/** The command that runs the CLI in this checkout, for text that an agent of this client is given. */
export function cliCommand(checkout: Checkout, reader?: Adapter): string {
  const { cli, loginCli = cli } = readRecord(checkout);
  return reader?.loginShell ? loginCli : cli;
}

/** The root whose settings file the client reads when it works in this worktree. */
export function settingsRoot(checkout: Checkout, adapter: Adapter): string {
  return adapter.wiring.worktreeNeeds === "file" ? checkout.worktree.root : checkout.mainRoot;
}

/** Whether the settings file that the client reads here holds our command. */
export function isWired(checkout: Checkout, adapter: Adapter): boolean {
  return holdsCommand(join(settingsRoot(checkout, adapter), adapter.wiring.file));
}

/** The titles of the clients that `init` wired, and whose wiring or hook binary has since gone. */
export function missingWiring(checkout: Checkout): string[] {
  const { clients, hookBinary } = readRecord(checkout);
  const binaryIsGone = hookBinary !== undefined && !existsSync(hookBinary);
  // The first file is the main checkout's. The others go with their worktrees, which is no loss.
  return clients
    .filter(({ files: [main = ""] }) => binaryIsGone || !holdsCommand(join(checkout.mainRoot, main)))
    .map(({ title }) => title);
}

export function holdsCommand(file: string): boolean {
  return textOf(file).includes(HOOK_MARK);
}

/** A file that we cannot read holds no wiring, since the client cannot read it either. */
function textOf(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}
