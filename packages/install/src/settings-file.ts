import { existsSync } from "node:fs";
import { readJsonc } from "@abreast/engine";
import type { SettingsWiring } from "@abreast/hooks";
import { addEntries, removeEntries, wiredHooks } from "./entries.ts";
import { JsonDocument } from "./json-document.ts";
import { type Operation, remove, write } from "./operations.ts";
import type { WiringRecord } from "./record.ts";

type Original = WiringRecord["originals"][string];

/** A file that is not there reads as an empty one. */
export function openSettings(file: string): JsonDocument {
  return new JsonDocument(file, readJsonc(file)?.text ?? "");
}

export function wireSettings(
  file: string,
  wiring: SettingsWiring,
  { command, cli }: { command: string; cli: string },
  earlier: Original | undefined,
): { operations: Operation[]; original: Original } {
  const settings = openSettings(file);
  const { text } = settings;
  const unwired = withoutEntries(settings, wiring, earlier);
  addEntries(settings, wiring, command, cli);
  return {
    operations: settings.text === text ? [] : [write(file, settings.text)],
    original: { text: unwired, wiredHash: hashOf(settings.text) },
  };
}

export function unwireSettings(file: string, wiring: SettingsWiring, original: Original | undefined): Operation[] {
  const settings = openSettings(file);
  const text = withoutEntries(settings, wiring, original);
  if (text === settings.text) return [];
  return [text === null ? remove(file) : write(file, text)];
}

/** The recorded original if nothing has changed the file since; otherwise the file less our entries. Null: no file. */
function withoutEntries(
  { file, text }: JsonDocument,
  wiring: SettingsWiring,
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
