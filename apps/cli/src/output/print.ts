import { fstatSync, writeSync } from "node:fs";
import { codeOf } from "@abreast/events-v3";
import type { ConsolaInstance } from "consola";

let loaded: ConsolaInstance | undefined;

/** Loaded at the first notice, which most commands never give. */
function consola(): ConsolaInstance {
  const { stderr } = process;
  const { createConsola }: typeof import("consola") = stderr.isTTY ? require("consola") : require("consola/basic");
  // The level is fixed, since consola would go quiet under NODE_ENV=test.
  loaded ??= createConsola({ stdout: stderr, stderr, level: 3, formatOptions: { date: false } });
  return loaded;
}

/** Notices for a person, on standard error. */
export const log = {
  info: (text: string): void => consola().info(text),
  warn: (text: string): void => consola().warn(text),
  error: (text: string): void => consola().error(text),
};

/** Writes all of the text before it returns. `process.stdout` would take longer to load than a hook may take. */
export function writeOut(text: string | Uint8Array): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(1, bytes, written);
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      Bun.sleepSync(1);
    }
  }
}

/** A result, on standard output. */
export function print(text: string): void {
  writeOut(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

export function usesColour(): boolean {
  const isTerminal = fstatSync(1).isCharacterDevice() && process.stdout.isTTY === true;
  return isTerminal && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

/** What a command prints: what it did, or what it has asked for. */
export function outcome({ requested }: { requested: boolean }, done: string, asked: string): string {
  return requested ? `Requested: ${asked}. Your next hook applies it, and tells you if it cannot.` : done;
}
