import type { TextEdit, TextReplacement } from "./adapter.ts";

const BOM = "\ufeff";

/** The file as the edit tool would leave it. Undefined if the tool would fail, or is bound to guess what was meant. */
export function applyEdit(edit: TextEdit, before: Buffer | undefined): Buffer | undefined {
  if ("content" in edit) {
    // A model is never shown a byte order mark, and the tools put it back.
    const lostItsMark = before?.subarray(0, 3).toString() === BOM && !edit.content.startsWith(BOM);
    const content = lostItsMark ? BOM + edit.content : edit.content;
    return Buffer.from(edit.keepsCrlf && before ? withLineEndsOf(before.toString(), content) : content);
  }
  if ("transform" in edit) {
    const after = before && edit.transform(before.toString());
    return after === undefined ? undefined : Buffer.from(after);
  }
  // Latin-1 keeps every byte, in a file that is not UTF-8 too.
  let text = before?.toString("latin1") ?? "";
  for (const replacement of edit.replacements) {
    const next = replace(text, replacement);
    if (next === undefined) return undefined;
    text = next;
  }
  return Buffer.from(text, "latin1");
}

function replace(text: string, replacement: TextReplacement): string | undefined {
  const { from, to, everywhere, takesLineEnd, keepsFinalNewline } = replacement;
  // Quoting nothing is how these tools create a file.
  if (from === "") return text.trim() === "" ? bytesOf(to) : undefined;
  // A model quotes and writes LF whatever the file has, and the tools keep the file's line ends.
  const isCrlf = text.includes("\r\n") && (!/(?<!\r)\n/.test(text) || !text.includes(bytesOf(from)));
  const asInFile = (quoted: string) => bytesOf(isCrlf ? quoted.replace(/\r?\n/g, "\r\n") : quoted);
  const withLineEnd = takesLineEnd && to === "" && !from.endsWith("\n") && text.includes(asInFile(`${from}\n`));
  const parts = text.split(asInFile(withLineEnd ? `${from}\n` : from));
  if (parts.length !== 2 && !(everywhere && parts.length > 2)) return undefined;
  const next = parts.join(asInFile(to));
  if (!keepsFinalNewline || next.endsWith("\n") === text.endsWith("\n")) return next;
  return text.endsWith("\n") ? next + asInFile("\n") : next.replace(/\r?\n$/, "");
}

/**
 * Gives the content CRLF if the old file has any. A line that the old file has with LF is left so: the tool converts
 * that one too, but that is reformatting, and no part of what was asked for.
 */
function withLineEndsOf(old: string, content: string): string {
  if (!old.includes("\r\n")) return content;
  const lines = new Set(old.split(/(?<=\n)/));
  return content.replace(/([^\n]*?)\r?\n/g, (_, line: string) =>
    lines.has(`${line}\n`) && !lines.has(`${line}\r\n`) ? `${line}\n` : `${line}\r\n`,
  );
}

function bytesOf(text: string): string {
  return Buffer.from(text).toString("latin1");
}
