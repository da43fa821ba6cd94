import type { TextEdit } from "./adapter.ts";

type Replacement = Extract<TextEdit, { replacements: unknown }>["replacements"][number];

/** The file as the edit tool would leave it. Undefined if the tool would fail, or is bound to guess what was meant. */
export function applyEdit(edit: TextEdit, before: Buffer | undefined): Buffer | undefined {
  if ("content" in edit) return Buffer.from(edit.content);
  // Latin-1 keeps every byte, in a file that is not UTF-8 too.
  let text = before?.toString("latin1") ?? "";
  for (const replacement of edit.replacements) {
    const next = replace(text, replacement);
    if (next === undefined) return undefined;
    text = next;
  }
  return Buffer.from(text, "latin1");
}

function replace(text: string, { from, to, everywhere }: Replacement): string | undefined {
  // Quoting nothing is how these tools create a file.
  if (from === "") return text.trim() === "" ? bytesOf(to) : undefined;
  // A model quotes and writes LF whatever the file has, and the tools keep the file's line ends.
  const isCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const asInFile = (quoted: string) => bytesOf(isCrlf ? quoted.replace(/\r?\n/g, "\r\n") : quoted);
  const parts = text.split(asInFile(from));
  return parts.length === 2 || (everywhere && parts.length > 2) ? parts.join(asInFile(to)) : undefined;
}

function bytesOf(text: string): string {
  return Buffer.from(text).toString("latin1");
}
