import { readFileSync } from "node:fs";
import { codeOf, messageOf } from "@abreast/events-v3";
import { Repository } from "@abreast/git";
import { quotedPath } from "@abreast/render";
import { CliError } from "../errors.ts";
import { Declined } from "../problems.ts";

/** A message from a file, or with `-` from standard input. Editors and PowerShell save one with a byte order mark. */
export function readMessage(path: string): string {
  const name = path === "-" ? "Standard input" : quotedPath(path);
  let bytes: Buffer;
  try {
    bytes = readFileSync(path === "-" ? 0 : path);
  } catch (error) {
    if (codeOf(error) === "ENOENT") throw new CliError(`${name} does not exist, so there is no message.`);
    throw new CliError(`${name} could not be read: ${messageOf(error)}`);
  }
  const encoding = ({ fffe: "utf-16le", feff: "utf-16be" } as const)[bytes.toString("hex", 0, 2)] ?? "utf-8";
  const text = new TextDecoder(encoding as Bun.Encoding).decode(bytes);
  if (/[\0\ufffd]/.test(text)) throw new CliError(`${name} is not UTF-8 text.`, "Save the message as UTF-8.");
  return text.replace(/\r\n?/g, "\n");
}

/** As `git commit` does with a message that was not written in an editor. */
export function tidyMessage(root: string, message: string): string {
  const mode = new Repository(root).ask(["config", "commit.cleanup"])?.trim();
  const command = ["stripspace", ...(mode === "strip" ? ["--strip-comments"] : [])];
  const tidied = mode === "verbatim" ? message : new Repository(root).require(command, { input: message }).stdout;
  if (tidied.trim() === "") throw new Declined({ why: "empty_message" });
  return tidied;
}

export function subjectOf(message: string): string {
  return message.trim().split("\n")[0] ?? "";
}
