import { readFileSync } from "node:fs";
import { codeOf, messageOf } from "@abreast/events-v3";
import type { Repository } from "@abreast/git";
import { Declined } from "../problems.ts";

/** A message from a file, or with `-` from standard input. Editors and PowerShell save one with a byte order mark. */
export function readMessage(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path === "-" ? 0 : path);
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "missing" : "unreadable";
    throw new Declined({ why: "message_file", path, cause, detail: messageOf(error) });
  }
  const encoding = ({ fffe: "utf-16le", feff: "utf-16be" } as const)[bytes.toString("hex", 0, 2)] ?? "utf-8";
  const text = new TextDecoder(encoding as Bun.Encoding).decode(bytes);
  if (/[\0\ufffd]/.test(text)) throw new Declined({ why: "message_file", path, cause: "not_text" });
  return text.replace(/\r\n?/g, "\n");
}

/** As `git commit` does with a message that was not written in an editor. */
export function tidyMessage(repository: Repository, message: string): string {
  const mode = repository.config("commit.cleanup");
  const command = ["stripspace", ...(mode === "strip" ? ["--strip-comments"] : [])];
  return mode === "verbatim" ? message : repository.require(command, { input: message }).stdout;
}

/** Git takes a message that has nothing but a sign-off for an empty one. */
export function requireMessage(message: string): void {
  if (message.replace(/^Signed-off-by: .*/gm, "").trim() === "") throw new Declined({ why: "empty_message" });
}

export function signedOff(repository: Repository, message: string): string {
  const committer = repository.require(["var", "GIT_COMMITTER_IDENT"]).stdout.replace(/>[^>]*$/, ">");
  const placing = ["--no-divider", "--where=end", "--if-exists=addIfDifferentNeighbor", "--if-missing=add"];
  const command = ["interpret-trailers", ...placing, `--trailer=Signed-off-by: ${committer}`];
  return repository.require(command, { input: message }).stdout;
}

export function subjectOf(message: string): string {
  return message.trim().split("\n")[0] ?? "";
}
