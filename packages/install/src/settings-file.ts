import { existsSync } from "node:fs";
import { join } from "node:path";
import { readJsonc, runGit } from "@abreast/checkout";
import type { Adapter } from "@abreast/hooks";
import { personalCommand, sharedCommand } from "./command.ts";
import { addEntries, removeEntries, wiredHooks } from "./entries.ts";
import { JsonDocument } from "./json-document.ts";
import { type Operation, remove, write } from "./operations.ts";
import type { WiringRecord } from "./record.ts";

type Original = WiringRecord["originals"][string];

/** A file that is not there reads as an empty one. */
export function openSettings(file: string): JsonDocument {
  return new JsonDocument(file, readJsonc(file)?.text ?? "");
}

/** Whether git may carry the client's file to other machines. Some teams commit even a file meant to be personal. */
function isShared(root: string, { wiring }: Adapter): boolean {
  return wiring.committed || runGit(root, ["ls-files", "--error-unmatch", "--", wiring.file]).ok;
}

export function wireSettings(
  root: string,
  adapter: Adapter,
  cli: string,
  earlier: Original | undefined,
): { operations: Operation[]; original: Original } {
  const settings = openSettings(join(root, adapter.wiring.file));
  const { file, text } = settings;
  const unwired = withoutEntries(settings, adapter, earlier);
  addEntries(settings, adapter.wiring, (isShared(root, adapter) ? sharedCommand : personalCommand)(adapter), cli);
  return {
    operations: settings.text === text ? [] : [write(file, settings.text)],
    original: { text: unwired, wiredHash: hashOf(settings.text) },
  };
}

export function unwireSettings(file: string, adapter: Adapter, original: Original | undefined): Operation[] {
  const settings = openSettings(file);
  const text = withoutEntries(settings, adapter, original);
  if (text === settings.text) return [];
  return [text === null ? remove(file) : write(file, text)];
}

/** The recorded original if nothing has changed the file since; otherwise the file less our entries. Null: no file. */
function withoutEntries(
  { file, text }: JsonDocument,
  { wiring }: Adapter,
  original: Original | undefined,
): string | null {
  if (!existsSync(file)) return null;
  if (original?.wiredHash === hashOf(text)) return original.text;
  const settings = new JsonDocument(file, text);
  // Rules like ours in a file that we never wired are the user's own.
  if (!original && wiredHooks(settings, wiring).length === 0) return text;
  removeEntries(settings, wiring, original?.text ?? "");
  const isEmptyObject = /^\s*\{\s*\}\s*$/.test(settings.text);
  return isEmptyObject && !original?.text ? (original?.text ?? null) : settings.text;
}

function hashOf(text: string): string {
  return Bun.hash(text).toString(16);
}
