import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Adapter } from "@abreast/hooks";
import * as v from "valibot";
import type { Checkout } from "../checkout/locate.ts";
import { HOOK_MARK } from "./command.ts";

/** What `init` did. Paths start from the main checkout's root, so that the checkout can be moved. */
function recordSchema() {
  return v.object({
    /** How an agent runs the CLI here. */
    cli: v.string(),
    hookBinary: v.optional(v.string()),
    clients: v.array(v.object({ name: v.string(), title: v.string(), files: v.array(v.string()) })),
    gitHook: v.optional(v.string()),
    /** The files and directories that did not exist before. */
    created: v.array(v.string()),
    /** By settings file: its text without our entries, and the hash of the text that we last left in it. */
    originals: v.record(v.string(), v.object({ text: v.string(), wiredHash: v.string() })),
  });
}

export type WiringRecord = v.InferOutput<ReturnType<typeof recordSchema>>;

export function recordPath(checkout: Checkout): string {
  return join(checkout.stateDir, "wiring.json");
}

/** A damaged record reads as an empty one: `doctor` then asks for the `init` that writes it again. */
export function readRecord(checkout: Checkout): WiringRecord {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), recordSchema()), textOf(recordPath(checkout)));
  return parsed.success ? parsed.output : { cli: "agents", clients: [], created: [], originals: {} };
}

/** The command that runs the CLI in this checkout, for text that an agent is given. */
export function cliCommand(checkout: Checkout): string {
  return readRecord(checkout).cli;
}

/** Whether the client's settings file in this worktree holds our command. */
export function isWired(checkout: Checkout, adapter: Adapter): boolean {
  return holdsCommand(join(checkout.worktree.root, adapter.wiring.file));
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

function holdsCommand(file: string): boolean {
  return textOf(file).includes(HOOK_MARK);
}

function textOf(file: string): string {
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}
